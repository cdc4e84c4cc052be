"""Images at several resolutions in one buffer, and sampling between their pixels."""

from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.simd.jit import step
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


def gaussian_pyramid(image: np.ndarray, least: int = 8) -> Pyramid:
    """Grey octaves of a uint8 grey, BGR or BGRA image of at least 2x2. Pixel x of level l lies at x * 2**l."""
    pyramid = Pyramid.empty(halvings(image.shape[1], image.shape[0], least), np.uint8)
    finer = pyramid.level(0)
    if image.ndim == 2:
        finer[:] = image
    else:
        cv2.cvtColor(image, cv2.COLOR_BGR2GRAY, dst=finer)
    for index in range(1, len(pyramid.levels)):
        finer = cv2.pyrDown(finer, dst=pyramid.level(index))
    return pyramid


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
