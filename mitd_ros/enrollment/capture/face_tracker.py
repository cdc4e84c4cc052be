"""The flat parts of an object that is being turned: following one, outlining it, and finding the next."""

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.verifier import SCANNED, Verifier
from mitd_ros.settings import Settings
from mitd_ros.tracking.following import align_near
from mitd_ros.tracking.lock.flat import FlatFollower, axes
from mitd_ros.vision.alignment.similarity import compare_cells
from mitd_ros.vision.alignment.template import make_template
from mitd_ros.vision.geometry.box import Box
from mitd_ros.vision.geometry.homography import SQUARE, outline, rectify, region_corners, transform, warp_onto

_REACH = 1.8  # of a face's outline, within which its true edges are sought
_STRIP = 0.25  # of a face's unfolded width
_TEXTURED = 4  # grey levels of contrast
_MOVED_ZNCC, _MOVED_LEAD = 0.6, 0.03  # what a cell needs where the face went, and beyond what it has where it was
_STAYED_COST, _BLANK_COST = 0.8, 0.03  # beside the gain of 1 for a cell that moved; more gives tighter outlines
_FEWEST_MOVED = 15  # cells
_VERIFIER = Verifier(Settings().min_score)


def _best_run(gains: np.ndarray) -> tuple[int, int]:
    """The start and end of the stretch with the largest sum."""
    sums = np.concatenate([[0], np.cumsum(gains)])
    end = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return int(np.argmin(sums[: end + 1])), end


class FaceTracker(FlatFollower):
    """Raises `MitdError` if it is blank, tiny or out of view."""

    def __init__(self, frame: UndistortedFrame, region: np.ndarray, stamp: float, what: str = "a face") -> None:
        super().__init__(frame, region_corners(region, frame.shape, what), stamp)
        self._frame = frame.pyramid

    @property
    def growth(self) -> np.ndarray:
        """Of its width and its height, since it was cut out."""
        return np.linalg.norm(axes(self.corners), axis=1) / np.linalg.norm(axes(self.first), axis=1)

    def step(self, frame: UndistortedFrame, stamp: float) -> Alignment | None:
        return self.take(self.expected(frame, stamp, _VERIFIER), stamp)

    def seek(self, frame: UndistortedFrame, outline: np.ndarray, stamp: float) -> Alignment | None:
        """Within the object's outline, the face as it was last seen and as it was cut out."""
        starts = (self.placed(was, Box.around(outline)) for was in (self.corners, self.first))
        tries = (align_near(self.track.patch, frame, start, _VERIFIER, SCANNED) for start in starts)
        return self.take(next(filter(None, tries), None), stamp)

    def outlined(self, frame: UndistortedFrame, stamp: float) -> "FaceTracker | None":
        """Cut anew to all that has moved with it and has not stayed in its place, if there is any such thing."""
        across, down = axes(self.corners)
        lengths = np.linalg.norm([across, down], axis=1)
        x, y = (across + down[::-1] * (1, -1)) / np.linalg.norm(across + down[::-1] * (1, -1))
        halves = np.array([[x, y], [-y, x]]) * (_REACH * lengths / 2 + 8)[:, None]
        around = warp_onto(self.corners.mean(0) + SQUARE @ halves)
        template = make_template(*rectify(frame.pyramid.level(0), outline(around)), most_cells=1200)
        back = warp_onto(self.first) @ np.linalg.inv(warp_onto(self.corners))
        moved, stayed = (compare_cells(template, 0, self._frame, warp / warp[2, 2]) for warp in (back @ around, around))
        textured = np.maximum(moved.template_contrast, moved.frame_contrast) > _TEXTURED
        follows = moved.zncc > np.maximum(_MOVED_ZNCC, stayed.zncc + _MOVED_LEAD)
        gains = np.where(textured, np.where(follows, 1.0, -_STAYED_COST), -_BLANK_COST)
        rows, columns = gains.shape
        top, bottom = round(0.3 * rows), round(0.7 * rows)
        for _ in range(2):
            left, right = _best_run(gains[top:bottom].sum(0))
            top, bottom = _best_run(gains[:, left:right].sum(1))
        if gains[top:bottom, left:right].sum() < _FEWEST_MOVED:
            return None
        unit = ((SQUARE + 1) / 2 * (right - left, bottom - top) + (left, top)) / (columns, rows) * 2 - 1
        return _face_at(frame, transform(around, unit), stamp)

    def strips(self, frame: UndistortedFrame, stamp: float) -> "list[FaceTracker]":
        """What lies beyond the two edges that are closing in on each other. One may be the object's next side."""
        axis, strips = int(self.growth.argmin()), []
        across = axes(self.corners)[axis] * _STRIP * self.growth.max() / self.growth.min()
        for sign in (-1, 1):
            edge = SQUARE * 0.9
            edge[:, axis] = sign
            beyond = np.outer(SQUARE[:, axis] == sign, sign * across)
            strips.append(_face_at(frame, transform(warp_onto(self.corners), edge) + beyond, stamp))
        return [strip for strip in strips if strip]


def _face_at(frame: UndistortedFrame, corners: np.ndarray, stamp: float) -> FaceTracker | None:
    try:
        return FaceTracker(frame, corners, stamp)
    except MitdError:
        return None
