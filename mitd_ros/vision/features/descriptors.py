"""Orientations and RootSIFT descriptors (Lowe 2004, sections 5 and 6), for sixteen keypoints at a time.

Each lane holds one keypoint, so the code reads as if it handled one.
"""

from typing import Any

import numpy as np

from mitd_ros.vision.features.keypoints import LEVEL, SIGMA, X, Y
from mitd_ros.vision.features.scale_space import LEVELS
from mitd_ros.vision.image.pyramid import sample
from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.lanes import WIDTH, floor, load, maximum, minimum, root, spread, store

LENGTH = 200
"""Of every descriptor, so that its elements fill signed bytes."""
_GRID, _SPACING = 16, 0.87  # gradients a side of the descriptor, and the distance between them in sigmas
_TURN_GRID, _TURN_SPACING = 10, 0.9  # the same for the orientation
_HARMONICS, _ANGLES = 6, 36
_SECOND_PEAK = 0.8


def _window(side: int, width: float) -> np.ndarray:
    return np.exp(-0.5 * ((np.arange(side) - (side - 1) / 2) / width) ** 2)


_TURN_WINDOW = _window(_TURN_GRID, 2.3).astype(np.float32)
_SHARES = np.maximum(0, 1 - abs((np.arange(_GRID) + 0.5) * 4.4 / _GRID - 0.7 - np.arange(4)[:, None]))
_POOLING = (_SHARES * _window(_GRID, _GRID / 2)).astype(np.float32)
"""(4, grid): what each gradient of a row or column gives to each of the four spatial bins."""
_PHASES = np.arange(_ANGLES)[:, None] * np.arange(1, _HARMONICS + 1) * 2 * np.pi / _ANGLES
_WAVES = (np.stack([np.cos(_PHASES), np.sin(_PHASES)], 2) * np.exp(-0.035 * np.arange(1, 7)[:, None] ** 2)).astype("f4")


@step
def _next_batch(points: np.ndarray, angles: np.ndarray, first: int, batch: np.ndarray) -> int:
    """Put x, y and the first axis of up to sixteen points of one level into lanes, in that level's pixels."""
    count, shrink = 0, 1 / (1 << int(points[first, LEVEL]) // LEVELS)
    while count < WIDTH and first + count < len(points) and points[first + count, LEVEL] == points[first, LEVEL]:
        point, angle = points[first + count], angles[first + count]
        batch[0, count], batch[1, count] = point[X] * shrink, point[Y] * shrink
        batch[2, count], batch[3, count] = point[SIGMA] * shrink * np.cos(angle), point[SIGMA] * shrink * np.sin(angle)
        count += 1
    return count


@step
def _cut(
    pixels: np.ndarray, level: np.ndarray, batch: np.ndarray, grid: int, spacing: float, patch: np.ndarray
) -> None:
    """Sample the (grid + 1) squared corners of a turned and scaled grid."""
    start, width, height = level[0], level[1], level[2]
    cos, sin = load(batch, 2 * WIDTH) * spacing, load(batch, 3 * WIDTH) * spacing
    for row in range(grid + 1):
        x = load(batch, 0) - cos * (grid / 2) - sin * (row - grid / 2)
        y = load(batch, WIDTH) - sin * (grid / 2) + cos * (row - grid / 2)
        for column in range(grid + 1):
            store(patch, (row * (grid + 1) + column) * WIDTH, sample(pixels, start, width, height, x, y))
            x, y = x + cos, y + sin


@step
def _gradient(patch: np.ndarray, grid: int, row: int, column: int) -> Any:
    at, below = (row * (grid + 1) + column) * WIDTH, (grid + 1) * WIDTH
    falling = load(patch, at + below + WIDTH) - load(patch, at)
    rising = load(patch, at + WIDTH) - load(patch, at + below)
    return falling + rising, falling - rising


@step
def _direction_histogram(patch: np.ndarray, moments: np.ndarray, histogram: np.ndarray) -> None:
    """A smooth histogram from the Fourier moments of the directions: no arctangent, and no scattered writes."""
    for index in range(len(moments)):
        store(moments, index * WIDTH, 0)
    mass = spread(0)
    for row in range(_TURN_GRID):
        for column in range(_TURN_GRID):
            gx, gy = _gradient(patch, _TURN_GRID, row, column)
            size, weight = root(gx * gx + gy * gy) + 1e-3, _TURN_WINDOW[row] * _TURN_WINDOW[column]
            real, imaginary, inverse = gx * weight, gy * weight, 1 / size
            cos, sin, mass = gx * inverse, gy * inverse, mass + size * weight
            for at in range(0, 2 * _HARMONICS * WIDTH, 2 * WIDTH):
                store(moments, at, load(moments, at) + real)
                store(moments, at + WIDTH, load(moments, at + WIDTH) + imaginary)
                real, imaginary = real * cos - imaginary * sin, real * sin + imaginary * cos
    for angle in range(_ANGLES):
        value = mass * 0.5
        for index in range(2 * _HARMONICS):
            value += load(moments, index * WIDTH) * _WAVES[angle, index // 2, index % 2]
        store(histogram, angle * WIDTH, value)


@step
def _peaks(histogram: np.ndarray, lane: int, angles: np.ndarray) -> None:
    """Write the highest direction, and the next peak if that is nearly as high."""
    best = second = np.float32(0)
    for index in range(_ANGLES):
        left, value, right = histogram[index - 1, lane], histogram[index, lane], histogram[index + 1 - _ANGLES, lane]
        if (value > left) & (value >= right) & (value > second):
            angle = (index + (left - right) / (2 * (left + right - 2 * value))) * (2 * np.pi / _ANGLES)
            if value > best:
                best, second, angles[0], angles[1] = value, best, angle, angles[0]
            else:
                second, angles[1] = value, angle
    if second < _SECOND_PEAK * best:
        angles[1] = np.nan


@kernel
def orient(pixels: np.ndarray, levels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(n, 2) directions of keypoints that are sorted by level; NaN where there is none."""
    angles, upright = np.full((len(points), 2), np.nan, np.float32), np.zeros(len(points), np.float32)
    batch, patch = np.zeros((4, WIDTH), np.float32), np.empty(((_TURN_GRID + 1) ** 2, WIDTH), np.float32)
    moments, histogram = np.empty((2 * _HARMONICS, WIDTH), np.float32), np.empty((_ANGLES, WIDTH), np.float32)
    first = 0
    while first < len(points):
        count = _next_batch(points, upright, first, batch)
        _cut(pixels, levels[int(points[first, LEVEL])], batch, _TURN_GRID, _TURN_SPACING, patch)
        _direction_histogram(patch, moments, histogram)
        for lane in range(count):
            _peaks(histogram, lane, angles[first + lane])
        first += count
    return angles


@step
def _pool(patch: np.ndarray, row_bins: np.ndarray, bins: np.ndarray) -> None:
    """Split each gradient between the two nearest of eight directions, and sum over 4x4 overlapping bins."""
    for index in range(128):
        store(bins, index * WIDTH, 0)
    for row in range(_GRID):
        for index in range(32):
            store(row_bins, index * WIDTH, 0)
        for column in range(_GRID):
            x, y = _gradient(patch, _GRID, row, column)
            left, up = 0 - x, 0 - y
            wide, tall = maximum(x, left), maximum(y, up)
            axes = (x - tall, y - wide, left - tall, up - wide)
            diagonals = (minimum(x, y), minimum(left, y), minimum(left, up), minimum(x, up))
            for place in range(4):
                share = _POOLING[place, column]
                for turn in range(4 if share > 0 else 0):
                    at = (place * 8 + 2 * turn) * WIDTH
                    store(row_bins, at, load(row_bins, at) + maximum(axes[turn], 0) * share)
                    store(
                        row_bins, at + WIDTH, load(row_bins, at + WIDTH) + maximum(diagonals[turn], 0) * (share * 1.414)
                    )
        for place in range(4):
            share = _POOLING[place, row]
            for index in range(32 if share > 0 else 0):
                at = (place * 32 + index) * WIDTH
                store(bins, at, load(bins, at) + load(row_bins, index * WIDTH) * share)


@step
def _take_roots(bins: np.ndarray) -> None:
    """Cap the largest bins as Lowe does, then take the roots of their shares (Arandjelovic and Zisserman 2012)."""
    energy, mass = spread(0), spread(1e-6)
    for at in range(0, 128 * WIDTH, WIDTH):
        energy += load(bins, at) * load(bins, at)
    cap = root(energy) * 0.2
    for at in range(0, 128 * WIDTH, WIDTH):
        mass += minimum(load(bins, at), cap)
    scale = 1 / mass
    for at in range(0, 128 * WIDTH, WIDTH):
        store(bins, at, root(minimum(load(bins, at), cap) * scale))


@step
def _project(bins: np.ndarray, projection: np.ndarray, out: np.ndarray) -> None:
    energy = spread(1e-12)
    for row in range(0, len(projection), 4):
        a = b = c = d = spread(0)
        for index in range(129):
            value = load(bins, index * WIDTH)
            a, b = a + value * projection[row, index], b + value * projection[row + 1, index]
            c, d = c + value * projection[row + 2, index], d + value * projection[row + 3, index]
        for offset, value in enumerate((a, b, c, d)):
            store(out, (row + offset) * WIDTH, value)
            energy += value * value
    scale = LENGTH / root(energy)
    for at in range(0, len(projection) * WIDTH, WIDTH):
        store(out, at, floor(minimum(maximum(load(out, at) * scale, -127), 127) + 0.5))


@kernel
def describe(
    pixels: np.ndarray, levels: np.ndarray, points: np.ndarray, angles: np.ndarray, projection: np.ndarray
) -> np.ndarray:
    """(n, d) int8 descriptors of keypoints that are sorted by level. `projection` is (d, 129): a matrix and a shift."""
    descriptors, batch = np.empty((len(points), len(projection)), np.int8), np.zeros((4, WIDTH), np.float32)
    patch, row_bins = np.empty(((_GRID + 1) ** 2, WIDTH), np.float32), np.empty((32, WIDTH), np.float32)
    bins, projected = np.ones((129, WIDTH), np.float32), np.empty((len(projection), WIDTH), np.int8)
    exact, first = np.empty((len(projection), WIDTH), np.float32), 0
    while first < len(points):
        count = _next_batch(points, angles, first, batch)
        _cut(pixels, levels[int(points[first, LEVEL])], batch, _GRID, _SPACING, patch)
        _pool(patch, row_bins, bins)
        _take_roots(bins)
        _project(bins, projection, exact)
        for at in range(0, exact.size, WIDTH):
            store(projected, at, load(exact, at))
        for lane in range(count):
            for index in range(len(projection)):
                descriptors[first + lane, index] = projected[index, lane]
        first += count
    return descriptors
