"""The views of an object that is not turned far enough for a shape: a few of each flat face."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mitd_ros.enrollment.capture import hints
from mitd_ros.enrollment.capture.face_tracker import FaceTracker
from mitd_ros.enrollment.capture.sharpness import sharpness_within
from mitd_ros.recognition.alignment import OUTLIER_ZNCC, Alignment
from mitd_ros.recognition.frame import SMALLEST, UndistortedFrame
from mitd_ros.tracking.lock.flat import axes, stretch
from mitd_ros.vision.geometry.homography import area

MOST_FACE_VIEWS = 16
_NEW_SHAPE = 0.15  # the log of a stretch that makes a view worth keeping: about 30 degrees from the front
_STEEP = 0.55  # beyond this stretch, about 55 degrees, a view shows too little
_SHARP = 0.65  # of the sharpness of the frames before
_HIDDEN = 0.1  # the share of a face's detail that a kept view may lack
_RIM = 0.15  # of a face's sides
_TEXTURED = 6  # grey levels of contrast; less takes faint print under blur for cover
_LEAST_AGREEMENT = 0.3  # of a kept view; less keeps views that are half background
_NARROWEST = 24  # pixels of a kept view's short side
_FOLDED = 0.2  # the stretch from which a face's neighbours may show
_UNFOLDED = 1.15  # the growth by which a strip beside a shrinking face proves to be the next face
_MOVED = 0.1  # of its size: how far a face must have moved to be told from what is behind it


class _KeptView(NamedTuple):
    image: np.ndarray
    corners: np.ndarray


@dataclass(eq=False)
class _Side:
    face: FaceTracker
    sharpness: float
    views: list[_KeptView] = field(default_factory=list)
    """The one most from the front comes first, since enrolment makes the template of that."""


def _hidden_share(aligned: Alignment) -> float:
    """Without the rim, where a loose box has background and where fingers hold the object."""
    rows, columns = (round(_RIM * length) for length in aligned.cells.zncc.shape)
    inner = np.s_[rows : -rows or None, columns : -columns or None]
    textured = aligned.cells.template_contrast[inner] > _TEXTURED
    return float((textured & (aligned.cells.zncc[inner] < OUTLIER_ZNCC)).sum() / max(textured.sum(), 1))


class Faces:
    """Each view has the outline of one face. The first is `corners` in the first frame."""

    def __init__(self, frame: UndistortedFrame, corners: np.ndarray) -> None:
        face = FaceTracker(frame, corners, np.inf, "the box")
        self._side = _Side(face, sharpness_within(frame, face.first), [_KeptView(frame.image.copy(), face.first)])
        self._sides, self._sought = [self._side], 0
        self._strips: list[FaceTracker] = []
        self._strips_cut_at = 0.0

    @property
    def views(self) -> list[np.ndarray]:
        return [view.image for side in self._sides for view in side.views]

    @property
    def regions(self) -> list[np.ndarray]:
        return [view.corners for side in self._sides for view in side.views]

    def update(
        self, frame: UndistortedFrame, outline: np.ndarray | None, stamp: float
    ) -> tuple[np.ndarray | None, str]:
        """With the lock's outline, if it has one. Gives the corners of the face, if one is followed, and a hint."""
        aligned = self._follow(frame, outline, stamp) if min(frame.shape) >= SMALLEST else None
        if self._turn_to_next_side(frame, stamp):
            return self._side.face.corners, hints.NEW_SIDE
        if not aligned:
            return None, hints.LOST
        self._cut_strips(frame, stamp)
        hint = self._consider(frame, aligned, stamp)
        return self._side.face.corners, hint

    def _follow(self, frame: UndistortedFrame, outline: np.ndarray | None, stamp: float) -> Alignment | None:
        """While the side is lost, the object is tried for one of the known sides in each frame."""
        if aligned := self._side.face.step(frame, stamp):
            self._sought = self._sides.index(self._side)
            return aligned
        side, self._sought = self._sides[self._sought], (self._sought - 1) % len(self._sides)
        if outline is not None and (aligned := side.face.seek(frame, outline, stamp)):
            self._side, self._strips = side, []
        return aligned

    def _consider(self, frame: UndistortedFrame, aligned: Alignment, stamp: float) -> str:
        """Keep the frame if it is good and adds something. Gives the hint."""
        side, face, corners = self._side, self._side.face, aligned.corners
        if (corners < -1).any() or (corners > frame.shape[::-1]).any():
            return hints.OUT_OF_VIEW
        is_opening = side is not self._sides[0] and face.growth.min() > 0.95 and face.growth.prod() > 0.97
        is_steep = stretch(face.first, corners) > _STEEP and area(corners) < area(face.first)
        if is_steep or np.linalg.norm(axes(corners), axis=1).min() < _NARROWEST:
            return hints.KEEP_TURNING
        sharpness, usual = sharpness_within(frame, corners), side.sharpness
        side.sharpness = max(sharpness, 0.998 * usual)
        if sharpness < _SHARP * usual:
            return hints.BLURRED
        if aligned.descent.agreement < _LEAST_AGREEMENT or _hidden_share(aligned) > _HIDDEN:
            return hints.HIDDEN
        if len(self.views) >= MOST_FACE_VIEWS:
            return hints.ENOUGH
        if is_opening:
            has_moved = np.abs(corners - face.first).max() > _MOVED * area(corners) ** 0.5
            if has_moved and (better := face.outlined(frame, stamp)):
                side.face, side.views[:1] = better, [_KeptView(frame.image.copy(), better.first)]
                side.sharpness = sharpness_within(frame, better.first)
            return hints.KEEP_TURNING
        if any(stretch(view.corners, corners) < _NEW_SHAPE for view in side.views):
            return hints.TURN
        side.views.append(_KeptView(frame.image.copy(), corners))
        return hints.KEPT

    def _cut_strips(self, frame: UndistortedFrame, stamp: float) -> None:
        """Once a face has folded away far enough, and again each time it has folded further."""
        face = self._side.face
        folded = stretch(face.first, face.corners) if face.growth.prod() < 1 else 0.0
        if folded < _FOLDED - 0.05:
            self._strips, self._strips_cut_at = [], 0.0
        elif folded > max(_FOLDED, self._strips_cut_at + 0.12):
            self._strips, self._strips_cut_at = self._strips[-4:] + face.strips(frame, stamp), folded

    def _turn_to_next_side(self, frame: UndistortedFrame, stamp: float) -> bool:
        """A strip that widens is the object's next side. Background keeps its shape."""
        self._strips = [strip for strip in self._strips if strip.step(frame, stamp)]
        for strip in self._strips:
            has_unfolded = strip.growth.max() > _UNFOLDED * max(strip.growth.min(), 0.95)
            if has_unfolded and (face := strip.outlined(frame, stamp)):
                self._side = _Side(face, sharpness_within(frame, face.first))
                self._sides = [side for side in self._sides if side.views] + [self._side]
                self._strips, self._strips_cut_at, self._sought = [], 0.0, 0
                return True
        return False
