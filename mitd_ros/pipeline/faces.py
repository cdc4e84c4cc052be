"""The flat parts of an object that is being turned: following one, outlining it, and finding the next."""

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.pipeline.boxes import side_in
from mitd_ros.pipeline.canvas import Canvas
from mitd_ros.pipeline.confirmation import Fit
from mitd_ros.pipeline.following import find_again, follow
from mitd_ros.pipeline.track import Track
from mitd_ros.settings import Settings
from mitd_ros.vision.evidence import CORRELATION, MODEL_CONTRAST, SEEN_CONTRAST, examine
from mitd_ros.vision.geometry import SQUARE, outline, rectify, region_corners, transform, warp_onto
from mitd_ros.vision.template import make_template

_REACH = 1.8  # of a face's outline, within which its true edges are sought
_STRIP = 0.25  # of a face's unfolded width


def axes(corners: np.ndarray) -> np.ndarray:
    """(2, 2): the mean of the top and bottom edges, and of the left and right ones."""
    return SQUARE.T @ corners / 2


def stretch(first: np.ndarray, second: np.ndarray) -> float:
    """The log of how much two outlines differ in shape; growing to twice the size counts like a quarter."""
    longer, shorter = np.log(np.linalg.svd(np.linalg.solve(axes(first), axes(second)), compute_uv=False))
    return float(max(longer - shorter, shorter / 3))


def _best_run(gains: np.ndarray) -> tuple[int, int]:
    """The start and end of the stretch with the largest sum."""
    sums = np.concatenate([[0], np.cumsum(gains)])
    end = int(np.argmax(sums - np.minimum.accumulate(sums)))
    return int(np.argmin(sums[: end + 1])), end


class Face:
    """Followed from the frame in which it was cut out. Raises `MitdError` if it is blank, tiny or out of view."""

    def __init__(self, canvas: Canvas, region: np.ndarray, stamp: float, what: str = "a face") -> None:
        self.first = region_corners(region, canvas.shape, what)
        self._frame = canvas.whole()
        self._track = Track(0, side_in(canvas, self.first, what)[0], self.first, stamp, usual=0.8, held=True)

    @property
    def corners(self) -> np.ndarray:
        """Where it was last seen."""
        return self._track.corners

    @property
    def growth(self) -> np.ndarray:
        """Of its width and its height, since it was cut out."""
        return np.linalg.norm(axes(self.corners), axis=1) / np.linalg.norm(axes(self.first), axis=1)

    def step(self, canvas: Canvas, stamp: float) -> Fit | None:
        track = self._track
        if stamp < track.stamp:
            track.restart(track.corners, stamp)
        fit = follow(track.side, canvas, track.expected(stamp), track.corners, track.usual, Settings().min_score)
        return self._taken(fit, stamp)

    def seek(self, canvas: Canvas, stamp: float) -> Fit | None:
        """Look all over the frame, for the face as it was last seen and as it was cut out."""
        fits = (find_again(self._track.side, canvas, was, Settings().min_score) for was in (self.corners, self.first))
        return self._taken(next(filter(None, fits), None), stamp)

    def _taken(self, fit: Fit | None, stamp: float) -> Fit | None:
        if fit:
            self._track.take(fit, stamp)
        self._track.held = fit is not None
        return fit

    def outlined(self, canvas: Canvas, stamp: float) -> "Face | None":
        """Cut anew to all that has moved with it and has not stayed in its place, if there is any such thing."""
        across, down = axes(self.corners)
        lengths = np.linalg.norm([across, down], axis=1)
        x, y = (across + down[::-1] * (1, -1)) / np.linalg.norm(across + down[::-1] * (1, -1))
        halves = np.array([[x, y], [-y, x]]) * (_REACH * lengths / 2 + 8)[:, None]
        around = warp_onto(self.corners.mean(0) + SQUARE @ halves)
        template = make_template(*rectify(canvas.image, outline(around)), most_cells=1200)
        back = warp_onto(self.first) @ np.linalg.inv(warp_onto(self.corners))
        moved, stayed = (examine(template, 0, self._frame, warp / warp[2, 2]) for warp in (back @ around, around))
        textured = np.maximum(moved[MODEL_CONTRAST], moved[SEEN_CONTRAST]) > 4
        follows = moved[CORRELATION] > np.maximum(0.6, stayed[CORRELATION] + 0.03)
        gains = np.where(textured, np.where(follows, 1.0, -0.8), -0.03)
        rows, columns = gains.shape
        top, bottom = round(0.3 * rows), round(0.7 * rows)
        for _ in range(2):
            left, right = _best_run(gains[top:bottom].sum(0))
            top, bottom = _best_run(gains[:, left:right].sum(1))
        if gains[top:bottom, left:right].sum() < 15:
            return None
        unit = ((SQUARE + 1) / 2 * (right - left, bottom - top) + (left, top)) / (columns, rows) * 2 - 1
        return _face_at(canvas, transform(around, unit), stamp)

    def strips(self, canvas: Canvas, stamp: float) -> "list[Face]":
        """What lies beyond the two edges that are closing in on each other. One may be the object's next side."""
        axis, strips = int(self.growth.argmin()), []
        across = axes(self.corners)[axis] * _STRIP * self.growth.max() / self.growth.min()
        for sign in (-1, 1):
            edge = SQUARE * 0.9
            edge[:, axis] = sign
            beyond = np.outer(SQUARE[:, axis] == sign, sign * across)
            strips.append(_face_at(canvas, transform(warp_onto(self.corners), edge) + beyond, stamp))
        return [strip for strip in strips if strip]


def _face_at(canvas: Canvas, corners: np.ndarray, stamp: float) -> Face | None:
    try:
        return Face(canvas, corners, stamp)
    except MitdError:
        return None
