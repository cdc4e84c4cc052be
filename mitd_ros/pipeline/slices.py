"""A frame cut into parts of about 640x480 pixels, which are searched for features one by one.

They keep the scale space in the processor's cache, and let the work be shared among threads or spread over frames.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mitd_ros.vision.pyramid import Pyramid
from mitd_ros.vision.sift import Features, Sift

USUAL_PIXELS = 640 * 480
_MARGIN = 16  # of context, for the features near a slice's edge


class Slice(NamedTuple):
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

    def features(self, frame: Pyramid, sift: Sift, density: int) -> Features:
        """In frame pixels. `density` is the budget of a usual frame."""
        left, top = max(self.left - _MARGIN, 0), max(self.top - _MARGIN, 0)
        part = frame.level(self.octave)[top : self.bottom + _MARGIN, left : self.right + _MARGIN]
        mask = None
        if part.shape != (self.bottom - self.top, self.right - self.left):
            mask = np.zeros(part.shape, np.uint8)
            mask[self.top - top : self.bottom - top, self.left - left : self.right - left] = 1
        features = sift.extract(part, round(density * self.share), mask)
        features.frames[:, 0] += (left, top)
        features.frames[:] *= 1 << self.octave
        return features


@lru_cache(maxsize=8)
def slices_of(rows: int, columns: int) -> tuple[Slice, ...]:
    """Tiles of every second octave, up to the one that is a single tile, which comes first."""
    slices: list[Slice] = []
    for octave in range(0, 32, 2):
        height, width = -(-rows >> octave), -(-columns >> octave)
        count = max(1, round(height * width / USUAL_PIXELS - 0.2))
        down = min(count, max(1, round((count * height / width) ** 0.5)))
        across = round(count / down)
        slices[:0] = [
            Slice(octave, x * width // across, y * height // down, (x + 1) * width // across, (y + 1) * height // down)
            for y in range(down)
            for x in range(across)
        ]
        if count == 1 or min(height, width) < 64:
            break
    return tuple(slices)


class Rota:
    """Hands out a frame's slices in turn, so that each is searched once a period."""

    def __init__(self) -> None:
        self._owed, self._next = 0.0, 0

    def due(self, shape: tuple[int, int], elapsed: float, period: float) -> Sequence[Slice]:
        slices = slices_of(*shape)
        if elapsed >= period:
            self._owed = 0.0
            return slices
        self._owed += len(slices) * elapsed / period
        first, count = self._next, min(int(self._owed), len(slices))
        self._owed, self._next = self._owed - count, (first + count) % len(slices)
        return [slices[turn % len(slices)] for turn in range(first, first + count)]
