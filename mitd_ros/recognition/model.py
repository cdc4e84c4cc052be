"""What is known of an enrolled object: its surface, its frame and its size."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.image.pyramid import Pyramid

_LOYALTY = 0.04  # radians; less changes keyframes back and forth, more aligns with one that is further off


class Margins(NamedTuple):
    """Of a reference in which the object's edges were not marked."""

    content: np.ndarray
    """(2, 2): the top left and bottom right of what is not plain margin, in unit coordinates."""
    measured: np.ndarray
    """(2,) bool: whether the width and the height were given."""


class Placement(NamedTuple):
    """Where a patch lies on its object."""

    pose: np.ndarray
    """(4, 4), patch to object. A patch's origin is its centre, with x right, y up and z out of its face."""
    size: tuple[float, float]
    """Width and height in metres."""
    margins: Margins | None = None


class Keyframe(NamedTuple):
    """The shape under a template of a solid, and where it was seen from. See `vision.alignment.relief`."""

    parallaxes: np.ndarray
    rays: np.ndarray
    pose: np.ndarray
    """(4, 4), object to key camera."""
    depth: float
    """The key camera's unit of length, in the object's."""


class Accuracy(NamedTuple):
    """Standard deviations of a model itself, which no frame averages away."""

    angle: float
    """In radians."""
    scale: float
    """As a share."""


class Body(NamedTuple):
    """A solid as a whole, in its own frame."""

    hull: np.ndarray
    """(n, 3): its outermost points."""
    accuracy: Accuracy | None
    """None if its size is not known, and so its unit is not the metre."""


class Repeat(NamedTuple):
    """A place at which a patch fits its own print."""

    warp: np.ndarray
    """Within its unit coordinates; for a solid, a (4, 4) motion in the object's frame."""
    agreement: float


@dataclass(eq=False)
class Patch:
    """A piece of an object's surface as one picture shows it: flat, or with the depths of a keyframe."""

    view: int
    """Index of the enrolled picture that it was cut from."""
    template: Pyramid
    from_view: np.ndarray
    """(3, 3), from the pixels of that picture as it was given to the template's unit coordinates."""
    placement: Placement | None = None
    """Of a flat one. With neither this nor a keyframe, it gives a name but no pose."""
    aspect: float = 1.0
    """Width over height, as its picture shows it."""
    colour: np.ndarray | None = None
    """A small BGR picture over the template's square; None if it was enrolled in grey."""
    repeats: tuple[Repeat, ...] = ()
    keyframe: Keyframe | None = None
    model: "ObjectModel" = field(init=False, repr=False)

    def shape_at(self, size: float, least: int = 16) -> tuple[int, int]:
        """The rows and columns of a picture of it that has the area of a square of this side."""
        return max(round(size / self.aspect**0.5), least), max(round(size * self.aspect**0.5), least)

    def filled_level(self, index: int) -> np.ndarray:
        """A level of its template, without the rim, and with the mean grey where it is not part of the target."""
        level = self.template.level(index)[1:-1, 1:-1]
        return np.where(level, level, np.uint8(cv2.mean(level, level)[0]))

    @cached_property
    def key_camera(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(4, 4) from the object to the key camera in its own unit, the inverse, and the object's middle there."""
        assert self.keyframe is not None
        to_key = np.diag([1 / self.keyframe.depth] * 3 + [1]) @ self.keyframe.pose
        return to_key, np.linalg.inv(to_key), to_key[:3] @ (*self.model.middle, 1)


class ObjectModel:
    """One enrolled object. Two patches show the same object if their `model` is the same; names are for people.

    The object's frame is the one in which its patches are placed.
    """

    def __init__(self, name: str, patches: Iterable[Patch], body: Body | None = None) -> None:
        self.name, self.patches, self.body = name, tuple(patches), body
        for patch in self.patches:
            patch.model = self
        points = body.hull if body else _corners([patch.placement for patch in self.patches if patch.placement])
        self.bounds: np.ndarray = np.array([points.min(0), points.max(0)]) if len(points) else np.zeros((2, 3))
        self.middle: np.ndarray = self.bounds.mean(0)
        x, y, z = np.ptp(self.bounds, axis=0).tolist()
        self.extent = (x, y, z) if len(points) and (body is None or body.accuracy) else None
        """Metres along the frame's x, y and z; None if its size is not known."""
        keyframes = [(patch, patch.keyframe) for patch in self.patches if patch.keyframe]
        self._keyframes: dict[Patch | None, int] = {patch: row for row, (patch, _) in enumerate(keyframes)}
        self._keyframe_patches = [patch for patch, _ in keyframes]
        self._directions = np.array([self.direction(key.pose) for _, key in keyframes])

    @property
    def is_solid(self) -> bool:
        return self.body is not None

    def direction(self, pose: np.ndarray) -> np.ndarray:
        """The unit vector from the middle to a camera, in the object's frame."""
        towards = -pose[:3, 3] @ pose[:3, :3] - self.middle
        return towards / math.hypot(*towards.tolist())

    def nearest_keyframe(self, pose: np.ndarray, preferred: Patch | None = None) -> Patch:
        """That which saw it from the most similar direction. The `preferred` one stays unless clearly further."""
        cosines = self._directions @ self.direction(pose)
        nearest = int(cosines.argmax())
        if (own := self._keyframes.get(preferred)) is not None:
            angle, least = (math.acos(min(max(cosines.item(row), -1), 1)) for row in (own, nearest))
            nearest = own if angle - _LOYALTY < least else nearest
        return self._keyframe_patches[nearest]

    def __repr__(self) -> str:
        return f"<ObjectModel {self.name!r} of {len(self.patches)} patches>"


def _corners(placements: list[Placement]) -> np.ndarray:
    reaches = [(pose[:3, 3], np.abs(pose[:3, :2]) @ size / 2) for pose, size, _ in placements]
    return np.array([centre + side * reach for centre, reach in reaches for side in (-1, 1)])
