"""A frame cut into tiles of about 640x480 pixels, which are searched for features one by one.

They keep the scale space in the processor's cache, and let the work be shared among threads or spread over frames.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mitd_ros.vision.features.keypoints import X, Y
from mitd_ros.vision.features.sift import Features, Sift
from mitd_ros.vision.image.pyramid import Pyramid
from mitd_ros.vision.simd.workers import ALONE, Workers

USUAL_PIXELS = 640 * 480
_MARGIN = 16  # of context, for the features near a tile's edge


class Keypoints(NamedTuple):
    """Of a tile, yet to be described. They last until `sift` is given another image."""

    sift: Sift
    points: np.ndarray
    origin: tuple[int, int]
    scale: int

    @property
    def places(self) -> np.ndarray:
        """(n, 2), in frame pixels."""
        return (self.points[:, X : Y + 1] + np.array(self.origin, np.float32)) * self.scale

    def take(self, chosen: np.ndarray | slice) -> "Keypoints":
        return self._replace(points=self.points[chosen])

    def describe(self) -> Features:
        """In frame pixels."""
        features = self.sift.describe(self.points)
        if any(self.origin) or self.scale > 1:
            features.affine_frames[:, 0] += np.array(self.origin, np.float32)
            features.affine_frames[:] *= self.scale
        return features


class Tile(NamedTuple):
    octave: int
    left: int
    top: int
    right: int
    bottom: int

    @property
    def share(self) -> float:
        """Of the work of a usual frame. A small frame is cheap, so it is searched more closely."""
        share = (self.right - self.left) * (self.bottom - self.top) / USUAL_PIXELS
        return max(share, min(1.5 * share, 1))

    def keypoints(self, pixels: Pyramid, sift: Sift, density: int, workers: Workers = ALONE) -> Keypoints:
        """`density` is the budget of a usual frame."""
        left, top = max(self.left - _MARGIN, 0), max(self.top - _MARGIN, 0)
        part = pixels.level(self.octave)[top : self.bottom + _MARGIN, left : self.right + _MARGIN]
        mask = None
        if part.shape != (self.bottom - self.top, self.right - self.left):
            mask = np.zeros(part.shape, np.uint8)
            mask[self.top - top : self.bottom - top, self.left - left : self.right - left] = 1
        return Keypoints(
            sift, sift.locate(part, round(density * self.share), mask, workers), (left, top), 1 << self.octave
        )


@lru_cache(maxsize=8)
def tiles_of(rows: int, columns: int) -> tuple[Tile, ...]:
    """Tiles of every second octave, up to the one that is a single tile, which comes first."""
    tiles: list[Tile] = []
    for octave in range(0, 32, 2):
        height, width = -(-rows >> octave), -(-columns >> octave)
        count = max(1, round(height * width / USUAL_PIXELS - 0.2))
        down = min(count, max(1, round((count * height / width) ** 0.5)))
        across = round(count / down)
        tiles[:0] = [
            Tile(octave, x * width // across, y * height // down, (x + 1) * width // across, (y + 1) * height // down)
            for y in range(down)
            for x in range(across)
        ]
        if count == 1 or min(height, width) < 64:
            break
    return tuple(tiles)
