"""SIFT features of an image, within a budget."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mitd_ros.vision.features.descriptors import describe, orient
from mitd_ros.vision.features.keypoints import LEVEL, SIGMA, STRENGTH, X, Y, find_keypoints, spread_choice
from mitd_ros.vision.features.scale_space import LEVELS, empty_space, fill_space
from mitd_ros.vision.simd.lanes import WIDTH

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
    back, seen = np.linalg.inv(warp), features.affine_frames
    mapped = seen @ back[:, :2].T
    mapped[:, 0] += back[:, 2]
    position = mapped[:, :1, :2] / mapped[:, :1, 2:]
    axes = (mapped[:, 1:, :2] - position * mapped[:, 1:, 2:]) / mapped[:, :1, 2:]
    return features._replace(affine_frames=np.concatenate([position, axes], 1).astype(np.float32))


@cache
def _projection() -> np.ndarray:
    return np.load(_PROJECTION)


class Sift:
    """Keeps its scale space between images of one size, so it serves one thread at a time."""

    def __init__(self, projection: np.ndarray | None = None) -> None:
        self._projection = _projection() if projection is None else projection
        self._space = empty_space(WIDTH, WIDTH)

    def extract(self, grey: np.ndarray, budget: int, mask: np.ndarray | None = None) -> Features:
        """The `budget` best keypoints where `mask` is set; one with two directions gives two features."""
        if min(grey.shape) < WIDTH:
            return NO_FEATURES
        if self._space.level(0).shape != grey.shape:
            self._space = empty_space(grey.shape[1], grey.shape[0])
        fill_space(self._space, grey)
        points = find_keypoints(self._space)
        column, row = points[:, X].astype(np.int32), points[:, Y].astype(np.int32)
        if mask is not None:
            inside = mask[row, column] > 0
            points, column, row = points[inside], column[inside], row[inside]
        large = points[:, LEVEL] >= LEVELS  # these have tiles of their own, or small ones would crowd them out
        tile = _TILE << large
        tiles = 2 * (row // tile * (grey.shape[1] // _TILE + 1) + column // tile) + large
        chosen = spread_choice(points[:, STRENGTH] * np.exp(_FAVOUR * np.log(points[:, SIGMA])), tiles, budget, _CROWDING)
        points = points.take(chosen[np.argsort(points[chosen, LEVEL].astype(np.uint8), kind="stable")], 0)
        angles = orient(self._space, points)
        owners, which = np.nonzero(angles == angles)
        points, angles = points.take(owners, 0), angles[owners, which]
        cos, sin = points[:, SIGMA] * np.cos(angles), points[:, SIGMA] * np.sin(angles)
        affine_frames = np.stack([points[:, X], points[:, Y], cos, sin, -sin, cos], 1).reshape(-1, 3, 2)
        descriptors = describe(self._space, points, np.array([cos, sin]), self._projection)
        return Features(affine_frames, descriptors, points[:, STRENGTH])
