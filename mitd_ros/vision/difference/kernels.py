"""The few loops that the maps are made with.

The pictures are so small that a call of OpenCV or NumPy takes longer to start than to run.
"""

from typing import Any

import numpy as np

from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.lanes import WIDTH, load, spread, store

_Index = np.uint64  # never counts from the end, which lets a loop be vectorised


@step
def _reflected(index: int, length: int) -> int:
    while length > 1 and not 0 <= index < length:
        index = -index if index < 0 else 2 * length - 2 - index
    return index if length > 1 else 0


@step
def _weighted(values: np.ndarray, start: int, stride: int, taps: np.ndarray) -> Any:
    result = spread(0)
    for tap in range(len(taps)):
        result += load(values, start + tap * stride) * taps[tap]
    return result


@kernel
def _correlate(image: np.ndarray, rows: int, channels: int, across: np.ndarray, down: np.ndarray, room: np.ndarray) -> None:
    """The result starts `room`, where it replaces the rows that are filtered across. A bordered row ends it."""
    width, reach = len(image) // rows, len(across) // 2
    columns, line = width // channels, (rows + len(down)) * width + WIDTH
    for row in range(rows + len(down) - 1):
        first = _reflected(row - len(down) // 2, rows) * width
        for x in range(width):
            room[_Index(line + reach * channels + x)] = image[_Index(first + x)]
        for x in range(2 * reach):
            column = x if x < reach else x + columns
            source = first + _reflected(column - reach, columns) * channels
            for channel in range(channels):
                room[line + column * channels + channel] = image[source + channel]
        for x in range(0, width, WIDTH):
            store(room, row * width + x, _weighted(room, line + x, channels, across))
    for at in range(0, len(image), WIDTH):
        store(room, at, _weighted(room, at, width, down))


def correlate(image: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """As `cv2.sepFilter2D`, with odd numbers of float32 taps. The result is float32."""
    shape, size = image.shape, image.size
    rows, channels = shape[0], size // (shape[0] * shape[1])
    room = np.empty((rows + len(down) + 1) * (size // rows) + len(across) * channels + 2 * WIDTH, np.float32)
    _correlate(np.asarray(image, np.float32).ravel(), rows, channels, across, down, room)
    return room[:size].reshape(shape)


@kernel
def _rise(values: np.ndarray, low: float, high: float) -> None:
    start, slope = np.float32(low), np.float32(1 / (high - low))
    for at in range(len(values)):
        value = (values[at] - start) * slope
        values[at] = np.float32(1) if value > 1 else value if value > 0 else np.float32(0)


def rise(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """A soft threshold: 0 up to `low`, 1 from `high`."""
    result = values.astype(np.float32, "C")
    _rise(result.ravel(), float(low), float(high))
    return result


@kernel
def _mean_products(first: np.ndarray, second: np.ndarray, line: np.ndarray, means: np.ndarray) -> None:
    width = len(line)
    for row in range(len(means)):
        for start in range(0, width, WIDTH):
            x, column = min(start, width - WIDTH), spread(0)
            for at in range(4 * row * width + x, 4 * (row + 1) * width, width):
                column += load(first, at) * load(second, at)
            store(line, x, column * (1 / 16))
        for x in range(width // 4):
            means[row, x] = line[4 * x] + line[4 * x + 1] + line[4 * x + 2] + line[4 * x + 3]


def mean_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Over blocks of 4x4 pixels, of two float32 pictures of one shape that are at least two cells wide."""
    rows, columns = first.shape
    means = np.empty((rows // 4, columns // 4), np.float32)
    _mean_products(first.ravel(), second.ravel(), np.empty(columns, np.float32), means)
    return means


@kernel
def _moments(rows: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for first in range(len(rows)):
        for second in range(first + 1):
            total = np.float32(0)
            for at in range(len(weights)):
                total += rows[first, at] * rows[second, at] * weights[at]
            sums[first, second] = sums[second, first] = total


def moments(maps: list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """(n, n): the weighted sums of the products of n maps, as a fit by least squares needs them."""
    sums = np.empty((len(maps), len(maps)))
    _moments(np.array(maps, np.float32).reshape(len(maps), -1), np.asarray(weights, np.float32).ravel(), sums)
    return sums
