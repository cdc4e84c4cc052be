"""Collects views for enrolment from a camera, while a person turns the object before it."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.pipeline.boxes import side_in
from mitd_ros.pipeline.confirmation import Fit
from mitd_ros.pipeline.following import find_again, follow
from mitd_ros.pipeline.frames import Canvas
from mitd_ros.pipeline.track import Track
from mitd_ros.settings import Settings
from mitd_ros.vision.evidence import CORRELATION, PROOF
from mitd_ros.vision.geometry import SQUARE, area, rectify, region_corners, transform, warp_onto

MOST_VIEWS = 16
_NEW_SHAPE = 0.15  # the log of a stretch that makes a view worth keeping: about 30 degrees from the front
_SHARP = 0.65  # of the sharpest frame of a face
_FOLDED = 0.8  # of a face's widest; from here its neighbours may show
_UNFOLDED = 1.2  # the growth by which a strip beside a shrinking face proves to be the next face


@dataclass(frozen=True, eq=False)
class CaptureProgress:
    following: bool
    views: int
    corners: np.ndarray | None
    hint: str
    full: bool
    """No more views will be kept."""


class _Face:
    """A flat part of the object, followed from the frame in which it was cut out."""

    def __init__(self, canvas: Canvas, corners: np.ndarray, stamp: float) -> None:
        self.track = Track(0, side_in(canvas, corners, "face")[0], corners, stamp, usual=0.8, held=True)
        self.first, self.widest, self.sharpest = corners, _proportions(corners), _sharpness(canvas, corners)
        self.kept: list[np.ndarray] = []

    def step(self, canvas: Canvas, stamp: float, anywhere: bool = False) -> Fit | None:
        track, least = self.track, Settings().min_score
        if stamp < track.stamp:
            track.restart(track.corners, stamp)
        fit = follow(track.side, canvas, track.expected(stamp), track.corners, track.usual, least)
        fit = fit or (find_again(track.side, canvas, track.corners, least) if anywhere else None)
        if fit:
            track.take(fit, stamp)
        track.held = fit is not None
        return fit


def _axes(corners: np.ndarray) -> np.ndarray:
    """(2, 2): the mean of the top and bottom edges, and of the left and right ones."""
    return SQUARE.T @ corners / 2


def _proportions(corners: np.ndarray) -> float:
    width, height = np.linalg.norm(_axes(corners), axis=1)
    return float(width / height)


def _stretch(first: np.ndarray, second: np.ndarray) -> float:
    """How much two outlines differ in shape; growing to twice the size counts like a stretch of a quarter."""
    longer, shorter = np.log(np.linalg.svd(np.linalg.solve(_axes(first), _axes(second)), compute_uv=False))
    return float(max(longer - shorter, shorter / 3))


def _sharpness(canvas: Canvas, corners: np.ndarray) -> float:
    """Second differences relative to contrast, in the direction that has less, since motion blurs only one."""
    grey = rectify(canvas.image, corners)[0]
    bends = [cv2.Sobel(grey, cv2.CV_32F, *order, ksize=3).std() for order in ((2, 0), (0, 2))]
    return float(min(bends) / (grey.std() + 1))


class Capture:
    """Give `views` and `regions` to `Library.enroll`. The first view is the box in the first image."""

    def __init__(self, image: np.ndarray, box: Any) -> None:
        canvas = Canvas(image, None)
        self.views: list[np.ndarray] = []
        self.regions: list[np.ndarray] = []
        self._face = _Face(canvas, region_corners(box, canvas.shape, "the box"), np.inf)
        self._strips: list[_Face] = []
        self._keep(canvas, self._face.first)

    def update(self, image: np.ndarray, stamp: float) -> CaptureProgress:
        canvas = Canvas(image, None)
        fit = self._face.step(canvas, stamp, anywhere=True)
        if self._turn_to_next_face(canvas, stamp):
            hint = "a new side; keep turning slowly"
        elif fit:
            hint = self._consider(canvas, fit)
            self._cut_strips(canvas, fit.corners, stamp)
        else:
            hint = "lost; turn the object back to how it was last followed"
        following, full = self._face.track.held, len(self.views) >= MOST_VIEWS
        corners = self._face.track.corners if following else None
        return CaptureProgress(following, len(self.views), corners, "enough views" if full else hint, full)

    def _keep(self, canvas: Canvas, corners: np.ndarray) -> None:
        self._face.kept.append(corners)
        if len(self.views) < MOST_VIEWS:
            self.views.append(canvas.image.copy())
            self.regions.append(corners)

    def _consider(self, canvas: Canvas, fit: Fit) -> str:
        face, corners = self._face, fit.corners
        if (corners < -1).any() or (corners > canvas.shape[::-1]).any():
            return "bring all of the object into view"
        if (
            min(np.linalg.norm(_axes(corners), axis=1)) < 24
            or _stretch(face.first, corners) > 0.7
            and area(corners) < area(face.first)
        ):
            return "keep turning slowly"
        sharpness = _sharpness(canvas, corners)
        face.sharpest = max(0.98 * face.sharpest, sharpness)
        if any(_stretch(kept, corners) < _NEW_SHAPE for kept in face.kept):
            return "turn the object slowly"
        if sharpness < _SHARP * face.sharpest:
            return "blurred; turn it more slowly"
        if fit.agreement < 0.5:
            return "partly hidden; keep hands and glare off it"
        self._keep(canvas, corners)
        return "kept a view; keep turning slowly"

    def _cut_strips(self, canvas: Canvas, corners: np.ndarray, stamp: float) -> None:
        """Once the face has turned away far enough, start to follow what lies beyond its two closing edges."""
        face = self._face
        ratio = _proportions(corners) / face.widest
        if area(corners) >= max(area(kept) for kept in [face.first, *face.kept]):
            face.widest = _proportions(corners)
        if self._strips or _FOLDED < ratio < 1 / _FOLDED:
            return
        axis = int(ratio > 1)
        across = _axes(corners)[axis] * 0.4 / min(ratio, 1 / ratio)
        for sign in (-1, 1):
            unit = SQUARE.copy()
            unit[:, axis] = sign
            strip = transform(warp_onto(corners), unit) + np.outer(SQUARE[:, axis] == sign, sign * across)
            try:
                self._strips.append(_Face(canvas, region_corners(strip, canvas.shape, "a strip"), stamp))
            except MitdError:
                continue  # blank, tiny or out of view

    def _turn_to_next_face(self, canvas: Canvas, stamp: float) -> bool:
        """A strip that widens is the object's next side. Background keeps its shape, and is dropped in time."""
        for strip in list(self._strips):
            fit = strip.step(canvas, stamp)
            if not fit or _stretch(self._face.track.corners, self._face.first) < _NEW_SHAPE:
                self._strips.remove(strip)
            elif area(fit.corners) > area(strip.first) and _stretch(strip.first, fit.corners) > np.log(_UNFOLDED):
                rows, columns = np.nonzero((fit.cells[PROOF] > 0.3) & (fit.cells[CORRELATION] > 0.8))
                if len(rows) < 12:
                    continue
                low, high = np.array([columns.min(), rows.min()]), np.array([columns.max(), rows.max()]) + 1
                unit = ((SQUARE + 1) / 2 * (high - low) + low) / fit.cells.shape[:0:-1] * 2 - 1
                self._face, self._strips = _Face(canvas, transform(fit.warp, unit), stamp), []
                return True
        return False
