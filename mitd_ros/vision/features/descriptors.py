"""Orientations and RootSIFT descriptors (Lowe 2004, sections 5 and 6), for sixteen keypoints at a time.

Each lane holds one keypoint, so the code reads as if it handled one.
"""

from typing import Any

import cv2
import numpy as np

from mitd_ros.vision.features.keypoints import LEVEL, SIGMA, X, Y
from mitd_ros.vision.features.scale_space import LEVELS
from mitd_ros.vision.image.pyramid import Pyramid, sample
from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.lanes import WIDTH, aligned_rows, floor, if_above, load, maximum, minimum, root, spread, store

LENGTH = 200
"""Of every descriptor, so that its elements fill signed bytes."""
_GRID, _SPACING = 14, 1.0  # gradients a side of the descriptor, and the distance between them in sigmas
_TURN_GRID, _TURN_SPACING = 8, 1.125  # the same for the orientation
_HARMONICS, _ANGLES = 6, 36
_SECOND_PEAK = 0.8


def _window(side: int, width: float) -> np.ndarray:
    return np.exp(-0.5 * ((np.arange(side) - (side - 1) / 2) / width) ** 2)


_TURN_WINDOW = _window(_TURN_GRID, 1.85).astype(np.float32)
_SHARES = np.maximum(0, 1 - abs((np.arange(_GRID) + 0.5) * 4.4 / _GRID - 0.7 - np.arange(4)[:, None]))
_POOLING = (_SHARES * _window(_GRID, _GRID / 2)).astype(np.float32)
"""(4, grid): what each gradient of a row or column gives to each of the four spatial bins."""
_COLUMNS, _PLACES = (
    np.array([np.flatnonzero(row)[[0, -1]] + (0, 1) for row in table]) for table in (_SHARES, _SHARES.T)
)
"""The first and the end of the gradients that each bin takes, and of the bins that each gradient gives to."""
_PHASES = np.arange(_ANGLES)[:, None] * np.arange(1, _HARMONICS + 1) * 2 * np.pi / _ANGLES
_WAVES = (np.stack([np.cos(_PHASES), np.sin(_PHASES)], 2) * np.exp(-0.035 * np.arange(1, 7)[:, None] ** 2)).astype("f4")


@step
def _next_batch(points: np.ndarray, axes: np.ndarray, first: int, batch: np.ndarray) -> int:
    """Put x, y and the first axis of up to sixteen points of one level into lanes, in that level's pixels."""
    count, shrink = 0, 1 / (1 << np.int64(points[first, LEVEL]) // LEVELS)
    while count < WIDTH and first + count < len(points) and points[first + count, LEVEL] == points[first, LEVEL]:
        batch[0, count], batch[1, count] = points[first + count, X] * shrink, points[first + count, Y] * shrink
        batch[2, count], batch[3, count] = axes[0, first + count] * shrink, axes[1, first + count] * shrink
        count += 1
    return count


@step
def _cut(
    pixels: np.ndarray, level: np.ndarray, batch: np.ndarray, grid: int, spacing: float, patch: np.ndarray
) -> None:
    """Sample the (grid + 1) squared corners of a turned and scaled grid. `patch` has three rows to spare."""
    cos, sin, count = load(batch, 2 * WIDTH) * spacing, load(batch, 3 * WIDTH) * spacing, (grid + 1) * WIDTH
    for row in range(grid + 1):
        x = load(batch, 0) - cos * (grid / 2) - sin * (row - grid / 2)
        y = load(batch, WIDTH) - sin * (grid / 2) + cos * (row - grid / 2)
        for at in range(row * count, (row + 1) * count, WIDTH):
            store(patch, at, x)
            store(patch, at + count, y)
            x, y = x + cos, y + sin
        sample(pixels, level[0], level[1], level[2], patch, row * count, count)


@step
def _gradient(patch: np.ndarray, grid: int, row: int, column: int) -> Any:
    at, below = (row * (grid + 1) + column) * WIDTH, (grid + 1) * WIDTH
    falling = load(patch, at + below + WIDTH) - load(patch, at)
    rising = load(patch, at + WIDTH) - load(patch, at + below)
    return falling + rising, falling - rising


@step
def _direction_histogram(patch: np.ndarray, moments: np.ndarray, histogram: np.ndarray) -> None:
    """A smooth histogram from the Fourier moments of the directions: no arctangent, and no scattered writes."""
    for index in range(2 * _HARMONICS):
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
def _peaks(histogram: np.ndarray) -> tuple[Any, Any]:
    """The highest direction, and the next peak if that is nearly as high; NaN where there is none."""
    best = second = spread(0)
    first_angle = second_angle = spread(np.nan)
    left, value = load(histogram, (_ANGLES - 1) * WIDTH), load(histogram, 0)
    for index in range(_ANGLES):
        right = load(histogram, (index + 1) % _ANGLES * WIDTH)
        peak = if_above(value, left, if_above(right, value, 0, value), 0)
        angle = ((left - right) / ((left + right - value * 2) * 2) + index) * (2 * np.pi / _ANGLES)
        second_angle = if_above(peak, best, first_angle, if_above(peak, second, angle, second_angle))
        first_angle, second = if_above(peak, best, angle, first_angle), maximum(second, minimum(peak, best))
        best, left, value = maximum(best, peak), value, right
    return first_angle, if_above(best * _SECOND_PEAK, second, np.nan, second_angle)


@kernel
def _orient(
    pixels: np.ndarray, levels: np.ndarray, points: np.ndarray, axes: np.ndarray, room: np.ndarray, angles: np.ndarray
) -> None:
    batch, moments, histogram, patch = room[:4], room[4:16], room[16:64], room[64:]
    first = 0
    while first < len(points):
        count = _next_batch(points, axes, first, batch)
        _cut(pixels, levels[np.int64(points[first, LEVEL])], batch, _TURN_GRID, _TURN_SPACING, patch)
        _direction_histogram(patch, moments, histogram)
        highest, next_highest = _peaks(histogram)
        store(angles, first, highest)
        store(angles, angles.shape[1] + first, next_highest)
        first += count


def orient(space: Pyramid, points: np.ndarray) -> np.ndarray:
    """(n, 2) directions of keypoints that are sorted by level; NaN where there is none."""
    upright, angles = np.zeros((2, len(points)), np.float32), np.empty((2, len(points) + WIDTH), np.float32)
    upright[0] = points[:, SIGMA]
    _orient(*space, points, upright, aligned_rows(64 + (_TURN_GRID + 1) * (_TURN_GRID + 4)), angles)
    return angles[:, : len(points)].T


@step
def _split(patch: np.ndarray, row: int, turns: np.ndarray) -> None:
    """Share each gradient of a row between the two nearest of eight directions."""
    for column in range(_GRID):
        x, y = _gradient(patch, _GRID, row, column)
        right, down, left, up = maximum(x, 0), maximum(y, 0), maximum(0 - x, 0), maximum(0 - y, 0)
        a, b, c, d = minimum(right, down), minimum(left, down), minimum(left, up), minimum(right, up)
        diagonal, at = a + b + c + d, column * 8 * WIDTH
        store(turns, at, maximum(right - diagonal, 0))
        store(turns, at + WIDTH, a * 1.414)
        store(turns, at + 2 * WIDTH, maximum(down - diagonal, 0))
        store(turns, at + 3 * WIDTH, b * 1.414)
        store(turns, at + 4 * WIDTH, maximum(left - diagonal, 0))
        store(turns, at + 5 * WIDTH, c * 1.414)
        store(turns, at + 6 * WIDTH, maximum(up - diagonal, 0))
        store(turns, at + 7 * WIDTH, d * 1.414)


@step
def _pool(patch: np.ndarray, turns: np.ndarray, bins: np.ndarray) -> None:
    """Sum the gradients' directions over 4x4 overlapping bins, four directions at a time."""
    for index in range(128):
        store(bins, index * WIDTH, 0)
    for row in range(_GRID):
        _split(patch, row, turns)
        for part in range(8):
            a = b = c = d = spread(0)
            for column in range(_COLUMNS[part >> 1, 0], _COLUMNS[part >> 1, 1]):
                at, share = (column * 8 + (part & 1) * 4) * WIDTH, _POOLING[part >> 1, np.uint64(column)]
                a, b = a + load(turns, at) * share, b + load(turns, at + WIDTH) * share
                c, d = c + load(turns, at + 2 * WIDTH) * share, d + load(turns, at + 3 * WIDTH) * share
            for place in range(_PLACES[row, 0], _PLACES[row, 1]):
                at, share = (place * 32 + part * 4) * WIDTH, _POOLING[np.uint64(place), row]
                store(bins, at, load(bins, at) + a * share)
                store(bins, at + WIDTH, load(bins, at + WIDTH) + b * share)
                store(bins, at + 2 * WIDTH, load(bins, at + 2 * WIDTH) + c * share)
                store(bins, at + 3 * WIDTH, load(bins, at + 3 * WIDTH) + d * share)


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
def _describe(
    pixels: np.ndarray,
    levels: np.ndarray,
    points: np.ndarray,
    axes: np.ndarray,
    projection: np.ndarray,
    room: np.ndarray,
    out: np.ndarray,
) -> None:
    """`out` has a column for each keypoint."""
    batch, bins, turns, patch = room[:4], room[4:133], room[133 : 133 + 8 * _GRID], room[133 + 8 * _GRID :]
    store(bins, 128 * WIDTH, 1)
    first = 0
    while first < len(points):
        count = _next_batch(points, axes, first, batch)
        _cut(pixels, levels[np.int64(points[first, LEVEL])], batch, _GRID, _SPACING, patch)
        _pool(patch, turns, bins)
        _take_roots(bins)
        _project(bins, projection, patch)
        for index in range(len(projection)):
            store(out, index * out.shape[1] + first, load(patch, index * WIDTH))
        first += count


def describe(space: Pyramid, points: np.ndarray, axes: np.ndarray, projection: np.ndarray) -> np.ndarray:
    """(n, d) int8 descriptors of keypoints that are sorted by level, given the (2, n) x and y of their first axes.

    `projection` is (d, 129): a matrix and a shift, with d at most 128.
    """
    columns = np.empty((len(projection), len(points) + WIDTH), np.int8)
    _describe(*space, points, axes, projection, aligned_rows(133 + 8 * _GRID + (_GRID + 1) * (_GRID + 4)), columns)
    return cv2.transpose(columns)[: len(points)]
