"""SIFT features of an image, within a budget."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mitd_ros.vision.features.descriptors import describe, orient
from mitd_ros.vision.features.keypoints import LEVEL, SIGMA, STRENGTH, X, Y, find_keypoints, spread_choice
from mitd_ros.vision.features.scale_space import LEVELS, empty_space
from mitd_ros.vision.simd.lanes import WIDTH
from mitd_ros.vision.simd.workers import ALONE, Workers

DESCRIPTOR_BYTES = 64
"""Bytes in a descriptor: one cache line."""
_TILE, _CROWDING = 24, 1.0
_FAVOUR = -0.2  # the power of scale in the ranking: a far target has only small features, and a near one has plenty
_PROJECTION = Path(__file__).with_name("projection.npy")


class Features(NamedTuple):
    affine_frames: np.ndarray
    """(n, 3, 2) float32: each feature's position, then its two axes, one sigma long."""
    descriptors: np.ndarray
    """(n, 64) int8."""
    strengths: np.ndarray

    def take(self, chosen: np.ndarray) -> "Features":
        return Features(self.affine_frames[chosen], self.descriptors[chosen], self.strengths[chosen])

    @staticmethod
    def join(parts: "list[Features]") -> "Features":
        return Features(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


NO_FEATURES = Features(
    np.empty((0, 3, 2), np.float32), np.empty((0, DESCRIPTOR_BYTES), np.int8), np.empty(0, np.float32)
)


def in_template(features: Features, warp: np.ndarray) -> Features:
    """Features of an image, with their frames taken back through a warp into a template's unit coordinates."""
    back, seen = np.linalg.inv(warp), features.affine_frames.T  # features last, where NumPy is fastest
    mapped = (back[:, :2] @ seen.reshape(2, -1)).reshape(3, *seen.shape[1:])
    mapped[:, 0] += back[:, 2:]
    mapped /= mapped[2, 0].copy()
    mapped[:2, 1:] -= mapped[:2, :1] * mapped[2, 1:]
    return features._replace(affine_frames=mapped[:2].T.astype(np.float32, order="C"))


@cache
def _projection() -> np.ndarray:
    return np.load(_PROJECTION)


def _choose(points: np.ndarray, width: int, budget: int, mask: np.ndarray | None) -> np.ndarray:
    """The strongest, spread over the image, and sorted by level."""
    if mask is not None:
        points = points.compress(mask.take(points[:, Y].astype(np.int32) * width + points[:, X].astype(np.int32)), 0)
    large = points[:, LEVEL] >= LEVELS  # these have tiles of their own, or small ones would crowd them out
    column, row = ((points[:, axis] * (1 / _TILE)).astype(np.int32) >> large for axis in (X, Y))
    weights = points[:, STRENGTH] * np.exp(_FAVOUR * np.log(points[:, SIGMA]))
    chosen = spread_choice(weights, 2 * (row * (width // _TILE + 1) + column) + large, budget, _CROWDING)
    return points.take(chosen[np.argsort(points[chosen, LEVEL].astype(np.uint8), kind="stable")], 0)


class Sift:
    """Keeps its scale space between images of one size, so it serves one thread at a time."""

    def __init__(self, projection: np.ndarray | None = None) -> None:
        self._projection = _projection() if projection is None else projection
        self._space = empty_space(WIDTH, WIDTH)

    def extract(self, grey: np.ndarray, budget: int, mask: np.ndarray | None = None) -> Features:
        """Of the `budget` best keypoints where `mask` is set."""
        return self.describe(self.locate(grey, budget, mask))

    def locate(
        self, grey: np.ndarray, budget: int, mask: np.ndarray | None = None, workers: Workers = ALONE
    ) -> np.ndarray:
        """Those keypoints, sorted by level. See `keypoints` for their columns."""
        if min(grey.shape) < WIDTH:
            return np.empty((0, 5), np.float32)
        if self._space.level(0).shape != grey.shape:
            self._space = empty_space(grey.shape[1], grey.shape[0], self._space.pixels)
        return _choose(find_keypoints(self._space, grey, workers), grey.shape[1], budget, mask)

    def describe(self, points: np.ndarray) -> Features:
        """Of some of the last image's keypoints, on any thread. One with two directions gives two features."""
        directions = orient(self._space, points).ravel()
        found = np.flatnonzero(directions == directions)
        points, angles = points.take(found >> 1, 0), directions.take(found)
        cos, sin = axes = np.array([np.cos(angles), np.sin(angles)]) * points[:, SIGMA]
        affine_frames = np.stack([points[:, X], points[:, Y], cos, sin, -sin, cos], 1).reshape(-1, 3, 2)
        return Features(affine_frames, describe(self._space, points, axes, self._projection), points[:, STRENGTH])
