"""Images at several resolutions in one buffer, and sampling between their pixels."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.lanes import (
    WIDTH,
    fetch_pairs,
    floor,
    load,
    load_pairs,
    maximum,
    minimum,
    store,
    store_offsets,
)

_RUN = 32  # pixels. Rows are halved in whole runs, which spares them a slow tail; what spills over is overwritten.


class Pyramid(NamedTuple):
    pixels: np.ndarray
    """Every level, row by row, with room at the end for a read of whole lanes."""
    levels: np.ndarray
    """(n, 3) int64: each level's start in `pixels`, its width and its height; the finest comes first."""

    @staticmethod
    def empty(sizes: list[tuple[int, int]], dtype: type) -> "Pyramid":
        """Room for levels of these widths and heights."""
        rows, end = [], 0
        for width, height in sizes:
            rows.append((end, width, height))
            end += width * height
        return Pyramid(np.empty(end + WIDTH, dtype), np.array(rows, np.int64))

    def level(self, index: int) -> np.ndarray:
        start, width, height = self.levels[index].tolist()
        return self.pixels[start : start + width * height].reshape(height, width)


def halvings(width: int, height: int, least: int) -> list[tuple[int, int]]:
    """The sizes reached by keeping every second pixel, while the short side has `least` pixels."""
    sizes = [(width, height)]
    while min(sizes[-1]) >= 2 * least:
        sizes.append(((sizes[-1][0] + 1) // 2, (sizes[-1][1] + 1) // 2))
    return sizes


def to_grey(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


@lru_cache(maxsize=256)
def _layout(width: int, height: int, least: int) -> tuple[int, np.ndarray]:
    """The length of a pyramid's `pixels`, and its `levels`."""
    pixels, levels = Pyramid.empty(halvings(width, height, max(least, 2)), np.uint8)
    return len(pixels) + _RUN, levels


@kernel
def _fill_octaves(pixels: np.ndarray, levels: np.ndarray) -> None:
    """Gives what `cv2.pyrDown` gives, in less than half the time. Unsigned indices let the loops be vectorised."""
    u, line = np.uint64, np.empty(levels[0, 1] + 4 * _RUN, np.uint16)
    for level in range(1, len(levels)):
        start, width, last = levels[level - 1, 0], levels[level - 1, 1], levels[level - 1, 2] - 1
        for y in range(levels[level, 2]):
            a, b, c = u(start + abs(2 * y - 2) * width), u(start + abs(2 * y - 1) * width), u(start + 2 * y * width)
            d, e = u(start + (last - abs(last - 2 * y - 1)) * width), u(start + (last - abs(last - 2 * y - 2)) * width)
            for x in range(u((width + _RUN - 1) & -_RUN)):
                outer, inner = pixels[a + x] + pixels[e + x], pixels[b + x] + pixels[d + x]
                line[x + u(2)] = outer + u(4) * inner + u(6) * pixels[c + x]
            line[0], line[1], line[width + 2], line[width + 3] = line[4], line[3], line[width], line[width - 1]
            row = u(levels[level, 0] + y * levels[level, 1])
            for x in range(u((levels[level, 1] + _RUN - 1) & -_RUN)):
                at = x + x
                outer, inner = line[at] + line[at + u(4)], line[at + u(1)] + line[at + u(3)]
                pixels[row + x] = np.uint16(outer + u(4) * inner + u(6) * line[at + u(2)] + u(128)) >> u(8)


def gaussian_pyramid(image: np.ndarray, least: int = 8) -> Pyramid:
    """Grey octaves of a uint8 grey, BGR or BGRA image of at least 2x2. Pixel x of level l lies at x * 2**l."""
    height, width = image.shape[:2]
    length, levels = _layout(width, height, least)
    pixels = np.empty(length, np.uint8)
    finest = pixels[: height * width].reshape(height, width)
    if image.ndim == 2:
        finest[:] = image
    else:
        cv2.cvtColor(image, cv2.COLOR_BGR2GRAY, finest)
    _fill_octaves(pixels, levels)
    return Pyramid(pixels, levels)


@step
def sample(pixels: np.ndarray, start: int, width: int, height: int, room: np.ndarray, at: int, count: int) -> None:
    """Replace `count` x in `room`, which their y follow, by one level's bilinear values. It needs twice that room.

    The border repeats, so any position is safe. The pixels are fetched in a pass of their own, by plain loads, which
    then do not wait for the vector arithmetic.
    """
    right, bottom = np.float32((width - 1) * 0.9999995), np.float32((height - 1) * 0.9999995)
    for index in range(at, at + count, WIDTH):
        x, y = minimum(maximum(load(room, index), 0), right), minimum(maximum(load(room, index + count), 0), bottom)
        store_offsets(room, index + 2 * count, width, x, y)
        store(room, index, x - floor(x))
        store(room, index + count, y - floor(y))
    for first in range(at + 2 * count, at + 3 * count, WIDTH):
        for lane in range(WIDTH):
            fetch_pairs(pixels, start, width, room, first + lane, count)
    for index in range(at, at + count, WIDTH):
        (a, b), (c, d) = load_pairs(room, index + 2 * count, pixels), load_pairs(room, index + 3 * count, pixels)
        upper, lower = a + (b - a) * load(room, index), c + (d - c) * load(room, index)
        store(room, index, upper + (lower - upper) * load(room, index + count))
