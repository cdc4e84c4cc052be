"""The loops that the maps are made with. On pictures so small, OpenCV and NumPy take longer to start than to run.

Kernels here and in the other modules take contiguous float32 arrays. A template has at least two cells a side, so a row
of its pixels and a map of its blocks both fill the lanes.
"""

from typing import Any

import numpy as np

from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.lanes import WIDTH, load, maximum, minimum, spread, store

_Index = np.uint64  # never counts from the end, which lets a loop be vectorised


@step
def _reflected(index: int, length: int) -> int:
    while length > 1 and not 0 <= index < length:
        index = -index if index < 0 else 2 * length - 2 - index
    return index if length > 1 else 0


@step
def _filter_row(room: np.ndarray, source: int, stride: int, taps: np.ndarray, target: int, width: int) -> None:
    """Two sets of lanes at a time, so it writes beyond the row."""
    for x in range(0, width, 2 * WIDTH):
        left, right = spread(0), spread(0)
        for tap in range(len(taps)):
            left += load(room, source + x + tap * stride) * taps[tap]
            right += load(room, source + x + tap * stride + WIDTH) * taps[tap]
        store(room, target + x, left)
        store(room, target + x + WIDTH, right)


@kernel
def _correlate(image: np.ndarray, channels: int, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """One array has the rows with a border above and below, which the result replaces; then with one at the sides."""
    (rows, width), reach = image.shape, len(across) // 2
    second, stride = (rows + len(down)) * width + 2 * WIDTH, width + 2 * reach * channels
    room, columns = np.empty(second + (rows + 1) * stride + 2 * WIDTH, np.float32), width // channels
    for row in range(rows + len(down) - 1):
        source = _reflected(row - len(down) // 2, rows)
        for x in range(width):
            room[_Index(row * width + x)] = image[source, x]
    for row in range(rows):
        _filter_row(room, row * width, width, down, second + row * stride + reach * channels, width)
    for x in range(2 * reach * channels):
        column, channel = x // channels + columns * (x >= reach * channels), x % channels
        shift = (_reflected(column - reach, columns) + reach - column) * channels
        for row in range(rows):
            at = second + row * stride + column * channels + channel
            room[_Index(at)] = room[_Index(at + shift)]
    for row in range(rows):
        _filter_row(room, second + row * stride, channels, across, row * width, width)
    return room[: rows * width].reshape(rows, width)


def correlate(image: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """As `cv2.sepFilter2D`, with odd numbers of float32 taps. The result is float32."""
    image = np.ascontiguousarray(image, np.float32)
    if image.ndim == 2:
        return _correlate(image, 1, across, down)
    return _correlate(image.reshape(len(image), -1), image.shape[2], across, down).reshape(image.shape)


@step
def lanes_at(start: int, values: np.ndarray) -> int:
    """Where lanes are taken in a loop over a map. The last ones overlap those before."""
    return min(start, values.size - WIDTH)


@step
def risen(values: Any, bounds: tuple[float, float]) -> Any:
    """`rise`, of lanes."""
    return minimum(maximum((values - bounds[0]) * (1 / (bounds[1] - bounds[0])), 0), 1)


@kernel
def _rise(values: np.ndarray, low: float, high: float, out: np.ndarray) -> None:
    for start in range(0, out.size, WIDTH):
        at = lanes_at(start, out)
        store(out, at, risen(load(values, at), (low, high)))


def rise(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """A soft threshold on a map: 0 up to `low`, 1 from `high`."""
    out = np.empty(values.shape, np.float32)
    _rise(np.ascontiguousarray(values, np.float32), float(low), float(high), out)
    return out


@step
def block_mean(line: np.ndarray, at: int) -> float:
    """From the sums down four rows."""
    return (line[_Index(at)] + line[_Index(at + 1)] + line[_Index(at + 2)] + line[_Index(at + 3)]) * np.float32(1 / 16)


@kernel
def _mean_products(first: np.ndarray, second: np.ndarray, line: np.ndarray, means: np.ndarray) -> None:
    width = len(line)
    for row in range(len(means)):
        for start in range(0, width, WIDTH):
            x, column = min(start, width - WIDTH), spread(0)
            for at in range(4 * row * width + x, 4 * (row + 1) * width, width):
                column += load(first, at) * load(second, at)
            store(line, x, column)
        for x in range(width // 4):
            means[row, x] = block_mean(line, 4 * x)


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


def moments(maps: np.ndarray | list[np.ndarray], weights: np.ndarray) -> np.ndarray:
    """(n, n): the weighted sums of the products of n maps, as a fit by least squares needs them."""
    sums = np.empty((len(maps), len(maps)))
    rows = np.ascontiguousarray(maps, np.float32).reshape(len(maps), -1)
    _moments(rows, np.asarray(weights, np.float32).ravel(), sums)
    return sums
