"""Collects views for enrolment from a camera, while a person turns the object before it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cv2
import numpy as np

from mitd_ros.enrollment.face_tracker import FaceTracker, axes, stretch
from mitd_ros.recognition.alignment import OUTLIER_ZNCC, Alignment
from mitd_ros.recognition.frame import SMALLEST, UndistortedFrame
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.geometry.homography import area, rectify, region_corners

MOST_VIEWS = 16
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


@dataclass(frozen=True, eq=False)
class CaptureProgress:
    following: bool
    views: int
    corners: np.ndarray | None
    hint: str
    full: bool
    """No more views will be kept."""


class _KeptView(NamedTuple):
    image: np.ndarray
    corners: np.ndarray


@dataclass(eq=False)
class _Side:
    face: FaceTracker
    sharpness: float
    views: list[_KeptView] = field(default_factory=list)
    """The one most from the front comes first, since enrolment makes the template of that."""


def _sharpness(frame: UndistortedFrame, corners: np.ndarray) -> float:
    """Second differences relative to contrast, in the direction that has less, since motion blurs only one."""
    grey = cv2.GaussianBlur(rectify(frame.pyramid.level(0), corners)[0], (3, 3), 0)  # or noise would pass for detail
    edges = [cv2.Sobel(grey, cv2.CV_32F, *order).std() for order in ((2, 0), (0, 2))]
    return float(min(edges) / (grey.std() + 1))


def _hidden_share(aligned: Alignment) -> float:
    """Without the rim, where a loose box has background and where fingers hold the object."""
    rows, columns = (round(_RIM * length) for length in aligned.cells.zncc.shape)
    inner = np.s_[rows : -rows or None, columns : -columns or None]
    textured = aligned.cells.template_contrast[inner] > _TEXTURED
    return float((textured & (aligned.cells.zncc[inner] < OUTLIER_ZNCC)).sum() / max(textured.sum(), 1))


def _straightened(seen: UndistortedFrame) -> UndistortedFrame:
    return UndistortedFrame(seen.lens.crop(seen.image, 0, 0, *seen.shape[::-1]), None) if seen.lens else seen


def _straightened_region(seen: UndistortedFrame, region: Any) -> np.ndarray:
    """A box stays a box: it touches the middles of an object's bent edges."""
    corners = region_corners(region, seen.image.shape, "the box")
    if np.ndim(region) > 1:
        return seen.undistort(corners)
    (_, top), (right, _), (_, bottom), (left, _) = seen.undistort((corners + np.roll(corners, -1, axis=0)) / 2)
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


class Capture:
    """Give `views` and `regions` to `Library.enroll`. The first view is the box in the first image.

    With a `camera`, the views are free of its distortion, as a pose needs them to be.
    """

    def __init__(self, image: np.ndarray, box: Any, camera: Camera | None = None) -> None:
        self._camera, seen = camera, UndistortedFrame(image, camera)
        frame = _straightened(seen)
        face = FaceTracker(frame, _straightened_region(seen, box), np.inf, "the box")
        self._side = _Side(face, _sharpness(frame, face.first), [_KeptView(frame.image.copy(), face.first)])
        self._sides, self._sought = [self._side], 0
        self._strips: list[FaceTracker] = []
        self._strips_cut_at = 0.0

    @property
    def views(self) -> list[np.ndarray]:
        return [view.image for side in self._sides for view in side.views]

    @property
    def regions(self) -> list[np.ndarray]:
        return [view.corners for side in self._sides for view in side.views]

    def update(self, image: np.ndarray, stamp: float) -> CaptureProgress:
        seen = UndistortedFrame(image, self._camera)
        frame = _straightened(seen)
        aligned = self._follow(frame, stamp) if min(frame.shape) >= SMALLEST else None
        turned = self._turn_to_next_side(frame, stamp)
        if turned:
            hint = "a new side; keep turning slowly"
        elif aligned:
            self._cut_strips(frame, stamp)
            hint = self._consider(frame, aligned, stamp)
        else:
            hint = "lost; turn the object back to how it was last followed"
        following, count = bool(aligned or turned), len(self.views)
        corners, full = seen.distort(self._side.face.corners) if following else None, count >= MOST_VIEWS
        return CaptureProgress(following, count, corners, "enough views" if full else hint, full)

    def _follow(self, frame: UndistortedFrame, stamp: float) -> Alignment | None:
        """While the side is lost, each frame is searched for one of the known sides in turn."""
        if aligned := self._side.face.step(frame, stamp):
            self._sought = self._sides.index(self._side)
            return aligned
        side, self._sought = self._sides[self._sought], (self._sought - 1) % len(self._sides)
        if aligned := side.face.seek(frame, stamp):
            self._side, self._strips = side, []
        return aligned

    def _consider(self, frame: UndistortedFrame, aligned: Alignment, stamp: float) -> str:
        """Keep the frame if it is good and adds something. Gives the hint."""
        side, face, corners = self._side, self._side.face, aligned.corners
        if (corners < -1).any() or (corners > frame.shape[::-1]).any():
            return "bring all of the object into view"
        is_opening = side is not self._sides[0] and face.growth.min() > 0.95 and face.growth.prod() > 0.97
        is_steep = stretch(face.first, corners) > _STEEP and area(corners) < area(face.first)
        if is_steep or np.linalg.norm(axes(corners), axis=1).min() < _NARROWEST:
            return "keep turning slowly"
        sharpness, usual = _sharpness(frame, corners), side.sharpness
        side.sharpness = max(sharpness, 0.998 * usual)
        if sharpness < _SHARP * usual:
            return "blurred; turn it more slowly"
        if aligned.descent.agreement < _LEAST_AGREEMENT or _hidden_share(aligned) > _HIDDEN:
            return "partly hidden, or the box takes in background; keep hands and glare off it"
        if len(self.views) >= MOST_VIEWS:
            return "enough views"
        if is_opening:
            has_moved = np.abs(corners - face.first).max() > _MOVED * area(corners) ** 0.5
            if has_moved and (better := face.outlined(frame, stamp)):
                side.face, side.views[:1] = better, [_KeptView(frame.image.copy(), better.first)]
                side.sharpness = _sharpness(frame, better.first)
            return "keep turning slowly"
        if any(stretch(view.corners, corners) < _NEW_SHAPE for view in side.views):
            return "turn the object slowly"
        side.views.append(_KeptView(frame.image.copy(), corners))
        return "kept a view; keep turning slowly"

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
                self._side = _Side(face, _sharpness(frame, face.first))
                self._sides = [side for side in self._sides if side.views] + [self._side]
                self._strips, self._strips_cut_at, self._sought = [], 0.0, 0
                return True
        return False
