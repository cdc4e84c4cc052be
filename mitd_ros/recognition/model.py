"""What is known of an enrolled object: its surface, its frame and its size."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mitd_ros.vision.image.pyramid import Pyramid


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


class Repeat(NamedTuple):
    """A place at which a patch fits its own print."""

    warp: np.ndarray
    """Within its unit coordinates."""
    agreement: float


@dataclass(eq=False)
class Patch:
    """A piece of an object's surface that is flat enough for one homography."""

    view: int
    """Index of the enrolled picture that it was cut from."""
    template: Pyramid
    from_view: np.ndarray
    """(3, 3), from the pixels of that picture as it was given to the template's unit coordinates."""
    placement: Placement | None = None
    """None if its place on the object is not known. It then gives a name, but no pose."""
    aspect: float = 1.0
    """Width over height, as its picture shows it."""
    colour: np.ndarray | None = None
    """A small BGR picture over the template's square; None if it was enrolled in grey."""
    repeats: tuple[Repeat, ...] = ()
    model: "ObjectModel" = field(init=False, repr=False)


class ObjectModel:
    """One enrolled object. Two patches show the same object if their `model` is the same; names are for people.

    The object's frame is the one in which its patches are placed.
    """

    def __init__(self, name: str, patches: Iterable[Patch]) -> None:
        self.name, self.patches = name, tuple(patches)
        for patch in self.patches:
            patch.model = self
        self.extent = _extent([patch.placement for patch in self.patches if patch.placement])
        """Metres along the frame's x, y and z; None if no patch is placed."""

    def __repr__(self) -> str:
        return f"<ObjectModel {self.name!r} of {len(self.patches)} patches>"


def _extent(placements: list[Placement]) -> tuple[float, float, float] | None:
    if not placements:
        return None
    reaches = [(pose[:3, 3], np.abs(pose[:3, :2]) @ size / 2) for pose, size, _ in placements]
    x, y, z = np.ptp([centre + side * reach for centre, reach in reaches for side in (-1, 1)], axis=0).tolist()
    return x, y, z
