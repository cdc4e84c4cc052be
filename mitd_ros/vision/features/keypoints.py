"""Extrema of the difference of Gaussians (Lowe 2004, sections 3.1 and 4), and a choice spread over the image."""

import math
from typing import Any

import numpy as np

from mitd_ros.vision.features.scale_space import BASE_BLUR, GREY, LEVELS, STEPS, begin_space, fill_levels
from mitd_ros.vision.image.pyramid import Pyramid
from mitd_ros.vision.simd.jit import kernel, step, trailing_zeros
from mitd_ros.vision.simd.shorts import SHORTS, bits_outside, larger, load_shorts, smaller, store_shorts
from mitd_ros.vision.simd.workers import Workers

X, Y, SIGMA, LEVEL, STRENGTH = range(5)
"""The columns of a keypoint. Position and scale are in image pixels."""
_LEAST_CONTRAST = round(0.45 * GREY)  # just above sensor noise: the budget, not this, decides in a lit scene
_EDGE_RATIO = 12.0
_BORDER = 3


@step
def _interpolate(rows: np.ndarray, at: int, up: int, down: int, layer: int, out: np.ndarray, point: int) -> bool:
    """Fit a parabola to an extremum, and write its offsets and strength. An edge gives False."""
    value, left, right = _value(rows, at), _value(rows, at - 1), _value(rows, at + 1)
    above, below = _value(rows, at + up), _value(rows, at + down)
    dx, dy, dxx, dyy = (right - left) / 2, (below - above) / 2, right + left - 2 * value, below + above - 2 * value
    falling = _value(rows, at + down + 1) + _value(rows, at + up - 1)
    dxy = (falling - _value(rows, at + down - 1) - _value(rows, at + up + 1)) / 4
    determinant, trace = dxx * dyy - dxy * dxy, dxx + dyy
    coarser, finer = _value(rows, at + layer), _value(rows, at - layer)
    out[point, X] = min(max((dxy * dy - dyy * dx) / determinant, -0.7), 0.7)
    out[point, Y] = min(max((dxy * dx - dxx * dy) / determinant, -0.7), 0.7)
    out[point, SIGMA] = (finer - coarser) / (2 * (coarser + finer - 2 * value))
    out[point, STRENGTH] = abs(value / trace) * 2 * math.sqrt(abs(determinant))
    return trace * trace * _EDGE_RATIO < (_EDGE_RATIO + 1) ** 2 * determinant


@step
def _value(rows: np.ndarray, at: int) -> float:
    return float(rows[np.uint64(at)])


@step
def _range(rows: np.ndarray, a: int, b: int, c: int, d: int, e: int) -> tuple[Any, Any]:
    first, second, third = load_shorts(rows, a), load_shorts(rows, b), load_shorts(rows, c)
    fourth, fifth = load_shorts(rows, d), load_shorts(rows, e)
    return (
        smaller(smaller(smaller(first, second), smaller(third, fourth)), fifth),
        larger(larger(larger(first, second), larger(third, fourth)), fifth),
    )


@step
def _extrema(rows: np.ndarray, at: int, up: int, down: int, layer: int) -> int:
    """A bit for each pixel that beats its eight neighbours, and itself a scale above and below.

    It wins a tie with those that come after it, or the centre of a symmetric blob would be lost.
    """
    low, high = _range(rows, at - layer, at + up - 1, at + up, at + up + 1, at - 1)
    later_low, later_high = _range(rows, at + layer, at + down - 1, at + down, at + down + 1, at + 1)
    return bits_outside(
        load_shorts(rows, at),
        smaller(smaller(low, later_low + 1), -_LEAST_CONTRAST),
        larger(larger(high, later_high - 1), _LEAST_CONTRAST),
    )


@step
def _list_extrema(rows: np.ndarray, at: int, up: int, down: int, layer: int, width: int, places: np.ndarray) -> int:
    """Of one row. Bits are written two at a time, set or not, since a branch on each is often mispredicted."""
    count = 0
    for left in range(_BORDER, width - _BORDER, SHORTS):
        bits = _extrema(rows, at + left, up, down, layer) & (1 << min(width - _BORDER - left, SHORTS)) - 1
        while True:
            for _ in range(2):
                places[np.uint64(count)] = left + trailing_zeros(bits)
                count, bits = count + (bits != 0), bits & (bits - 1)
            if not bits:
                break
    return count


@step
def _scan_octave(
    pixels: np.ndarray, start: int, width: int, height: int, octave: int, rows: np.ndarray, found: np.ndarray
) -> int:
    """Fill in `found`, and give their number. `rows` is room for the last three of each difference, and one more."""
    stride, count, size = len(rows) // (3 * LEVELS), 0, 1 << octave
    layer, places = 3 * stride, rows[-stride:]
    for y in range(_BORDER - 1, height - _BORDER + 1):
        for x in range(0, width, SHORTS):
            finer = load_shorts(pixels, start + y * width + x)
            for level in range(1, LEVELS):
                coarser = load_shorts(pixels, start + (level * height + y) * width + x)
                store_shorts(rows, (level - 1) * layer + y % 3 * stride + x, coarser - finer)
                finer = coarser
        middle = (y - 1) % 3 * stride
        up, down = (y - 2) % 3 * stride - middle, y % 3 * stride - middle
        for level in range(1, STEPS + 1 if y > _BORDER and count + STEPS * width <= len(found) else 0):
            for place in range(_list_extrema(rows, level * layer + middle, up, down, layer, width, places)):
                x, point = places[place], np.uint64(count)
                count += _interpolate(rows, level * layer + middle + x, up, down, layer, found, point)
                found[point, X], found[point, Y] = (x + found[point, X]) * size, (y - 1 + found[point, Y]) * size
                found[point, SIGMA], found[point, LEVEL] = (
                    found[point, SIGMA] + octave * STEPS + level,
                    octave * LEVELS + level,
                )
    return count


@kernel
def _scan_octaves(
    pixels: np.ndarray, levels: np.ndarray, first: int, end: int, rows: np.ndarray, found: np.ndarray
) -> int:
    count = 0
    for octave in range(first, end):
        level = levels[octave * LEVELS]
        count += _scan_octave(pixels, level[0], level[1], level[2], octave, rows, found[count:])
    return count


def _scan(space: Pyramid, levels: range) -> np.ndarray:
    """Fill in the last levels of one or more octaves, and give the keypoints of those."""
    fill_levels(space, levels)
    _, width, height = space.levels[levels.start].tolist()
    rows = np.zeros(3 * LEVELS * (width // SHORTS + 2) * SHORTS, np.int16)
    found = np.empty((width * height // 6 + STEPS * width, 5), np.float32)
    count = _scan_octaves(*space, levels.start // LEVELS, levels.stop // LEVELS, rows, found)
    found[:count, SIGMA] = BASE_BLUR * np.exp(found[:count, SIGMA] * (math.log(2) / STEPS))
    return found[:count]


def find_keypoints(space: Pyramid, grey: np.ndarray, workers: Workers) -> np.ndarray:
    """(n, 5) float32, of an image whose scale space is left in `space`."""
    begin_space(space, grey)
    parts = [levels for levels in (range(STEPS + 1, LEVELS), range(LEVELS, len(space.levels))) if levels]
    return np.concatenate(workers.map(lambda levels: _scan(space, levels), parts))


@kernel
def _discount(worth: np.ndarray, tiles: np.ndarray, keys: np.ndarray, crowding: float, taken: np.ndarray) -> None:
    for place in range(len(keys) - 1, -1, -1):
        index = keys[place] & 0xFFFFFFFF
        worth[index] /= 1 + crowding * taken[tiles[index]]
        taken[tiles[index]] += 1


def spread_choice(weights: np.ndarray, tiles: np.ndarray, count: int, crowding: float) -> np.ndarray:
    """Indices of the `count` heaviest, where each is discounted by the heavier ones in its tile. None is negative."""
    if not 0 < count < len(weights):
        return np.arange(min(count, len(weights)))
    worth = np.array(weights, np.float32)
    keys = worth.view(np.int32).astype(np.int64) << 32 | np.arange(len(worth))  # quicker to sort than by `argsort`
    keys.sort()
    _discount(worth, np.ascontiguousarray(tiles, np.int32), keys, crowding, np.zeros(tiles.max() + 1, np.int32))
    least = np.partition(worth, -count)[-count]
    chosen = worth > least
    chosen[np.flatnonzero(worth == least)[: count - np.count_nonzero(chosen)]] = True
    return np.flatnonzero(chosen)
