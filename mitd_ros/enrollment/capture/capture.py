"""One capture: the views of flat faces, until the object has turned far enough to be a solid."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from mitd_ros.enrollment.capture import hints
from mitd_ros.enrollment.capture.faces import MOST_FACE_VIEWS, Faces
from mitd_ros.enrollment.capture.orbit import Orbit
from mitd_ros.errors import MitdError
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.tracking.tracker import Tracker
from mitd_ros.vision.geometry.camera import Camera

_PATIENCE = 8  # frames that are measured without the lock, as of a side that looks like the room, before it is set anew


@dataclass(frozen=True, eq=False)
class CaptureProgress:
    following: bool
    views: int
    corners: np.ndarray | None
    hint: str
    full: bool
    """No more views will be kept."""
    missing: tuple[str, ...] = ()
    """The sides that no view faces yet, of front, right, back, left, top and bottom. The start is the front."""


class Capture:
    """Give `views`, `regions` and `camera` to `Library.enroll`. `box` is x, y, width and height, or four corners.

    The first view is the first image. With a `camera`, the views are free of its distortion, as a pose needs.
    Without `solid`, they stay those of flat faces, each with its region, however far the object turns.
    """

    def __init__(self, image: np.ndarray, box: Any, camera: Camera | None = None, *, solid: bool = True) -> None:
        self._camera, self._may_be_solid, seen = camera, solid, UndistortedFrame(image, camera)
        frame, corners = _straightened(seen), seen.undistort_region(box, "the box")
        self.camera = Camera(seen.lens.k, size=(frame.shape[1], frame.shape[0]), off_centre=True) if seen.lens else None
        """That of the views, which has no distortion."""
        self._lock, self._unlocked = Tracker(), 0
        self._lock.lock_box(frame.image, corners)
        self._faces = Faces(frame, corners)
        self._orbit = Orbit(frame, corners, self.camera)

    @property
    def is_solid(self) -> bool:
        """Whether the object has been followed through more than a quarter turn, so that the views go round it."""
        return self._may_be_solid and self._orbit.is_solid

    @property
    def views(self) -> list[np.ndarray]:
        return self._orbit.views if self.is_solid else self._faces.views

    @property
    def regions(self) -> list[np.ndarray | None]:
        """Of a solid, only the first view has one."""
        regions = self._faces.regions
        return [regions[0], *[None] * (len(self.views) - 1)] if self.is_solid else [*regions]

    def update(self, image: np.ndarray, stamp: float) -> CaptureProgress:
        seen = UndistortedFrame(image, self._camera)
        frame = _straightened(seen)
        outline = next((found.corners for found in self._lock.update(frame.image, stamp)), None)
        measured, hint = self._orbit.update(frame, stamp)
        face = None
        if not self.is_solid:
            face, face_hint = self._faces.update(frame, outline, stamp)
            if face is not None or not (self._may_be_solid and self._orbit.has_turned):
                measured, hint = face, face_hint
        self._unlocked = self._unlocked + 1 if outline is None and measured is not None else 0
        if measured is not None and self._unlocked > _PATIENCE:
            with suppress(MitdError):
                self._lock.lock_box(frame.image, measured)
        corners = next((one for one in (face, outline, measured) if one is not None), None)
        hint = hints.TURN_BACK if hint == hints.LOST and corners is not None else hint
        full = self._orbit.is_full if self.is_solid else len(self.views) >= MOST_FACE_VIEWS
        corners = None if corners is None else seen.distort(corners)
        hint = hints.ENOUGH if full else hint
        return CaptureProgress(corners is not None, len(self.views), corners, hint, full, self._orbit.missing)


def _straightened(seen: UndistortedFrame) -> UndistortedFrame:
    return UndistortedFrame(seen.whole()) if seen.lens else seen
