"""Extrema of the difference of Gaussians (Lowe 2004, sections 3.1 and 4), and a choice spread over the image."""

import numpy as np

from mitd_ros.vision.features.scale_space import BASE_BLUR, GREY, LEVELS, STEPS
from mitd_ros.vision.image.pyramid import Pyramid
from mitd_ros.vision.simd.jit import kernel, step, trailing_zeros
from mitd_ros.vision.simd.lanes import WIDTH, bits_above, if_above, load, maximum, minimum, ramp, store

X, Y, SIGMA, LEVEL, STRENGTH = range(5)
"""The columns of a keypoint. Position and scale are in image pixels."""
_LEAST_CONTRAST = 0.45 * GREY  # just above sensor noise: the budget, not this, decides in a lit scene
_EDGE_RATIO = 12.0
_BORDER = 3


@step
def _interpolate(rows: np.ndarray, at: int, up: int, down: int, layer: int, out: np.ndarray) -> bool:
    """Fit a parabola to an extremum, and write its offsets and strength. An edge gives False."""
    value = rows[at]
    dx, dy = (rows[at + 1] - rows[at - 1]) / 2, (rows[at + down] - rows[at + up]) / 2
    dxx, dyy = rows[at + 1] + rows[at - 1] - 2 * value, rows[at + down] + rows[at + up] - 2 * value
    dxy = (rows[at + down + 1] - rows[at + down - 1] - rows[at + up + 1] + rows[at + up - 1]) / 4
    determinant, trace = dxx * dyy - dxy * dxy, dxx + dyy
    if trace * trace * _EDGE_RATIO >= (_EDGE_RATIO + 1) ** 2 * determinant:
        return False
    coarser, finer = rows[at + layer], rows[at - layer]
    out[X] = min(max((dxy * dy - dyy * dx) / determinant, -0.7), 0.7)
    out[Y] = min(max((dxy * dx - dxx * dy) / determinant, -0.7), 0.7)
    out[SIGMA] = (finer - coarser) / (2 * (coarser + finer - 2 * value))
    out[STRENGTH] = abs(value) * (4 * determinant / (trace * trace)) ** 0.5
    return True


@step
def _extrema(rows: np.ndarray, at: int, up: int, down: int, layer: int) -> int:
    """A bit for each of sixteen pixels that beats its eight neighbours, and itself a scale above and below."""
    high = low = load(rows, at - layer)
    for offset in (layer, -1, 1, up - 1, up, up + 1, down - 1, down, down + 1):
        other = load(rows, at + offset)
        high, low = maximum(high, other), minimum(low, other)
    value = load(rows, at)
    return bits_above(
        if_above(value, 0, value - high, low - value), if_above(value * value, _LEAST_CONTRAST**2, 0, 1e9)
    )


@kernel
def _scan_octave(pixels: np.ndarray, start: int, width: int, height: int, octave: int) -> np.ndarray:
    stride = (width // WIDTH + 2) * WIDTH
    layer = 3 * stride
    rows = np.zeros((LEVELS - 1) * layer, np.float32)  # the last three rows of each difference
    found, count = np.empty((width * height // 8 + STEPS * width, 5), np.float32), 0
    for y in range(_BORDER - 1, height - _BORDER + 1):
        for x in range(0, width, WIDTH):
            finer = load(pixels, start + y * width + x)
            slope = ramp() / 64 + y % 2 / 4  # breaks ties, which would lose the centre of a symmetric blob
            for level in range(1, LEVELS):
                coarser = load(pixels, start + (level * height + y) * width + x)
                store(rows, (level - 1) * layer + y % 3 * stride + x, coarser - finer + slope)
                finer = coarser
        middle = (y - 1) % 3 * stride
        up, down = (y - 2) % 3 * stride - middle, y % 3 * stride - middle
        for level in range(1, STEPS + 1 if y > _BORDER and count + STEPS * width <= len(found) else 0):
            for left in range(_BORDER, width - _BORDER, WIDTH):
                bits = _extrema(rows, level * layer + middle + left, up, down, layer)
                while bits:
                    x, bits, point = left + trailing_zeros(bits), bits & (bits - 1), found[count]
                    if x < width - _BORDER and _interpolate(rows, level * layer + middle + x, up, down, layer, point):
                        point[X], point[Y] = (x + point[X]) * (1 << octave), (y - 1 + point[Y]) * (1 << octave)
                        point[SIGMA] = BASE_BLUR * np.exp2(octave + (level + point[SIGMA]) / STEPS)
                        point[LEVEL] = octave * LEVELS + level
                        count += 1
    return found[:count]


def find_keypoints(space: Pyramid) -> np.ndarray:
    """(n, 5) float32."""
    octaves = enumerate(space.levels[::LEVELS].tolist())
    return np.concatenate([_scan_octave(space.pixels, *level, octave) for octave, level in octaves])


@kernel
def _discount(weights: np.ndarray, tiles: np.ndarray, order: np.ndarray, crowding: float) -> np.ndarray:
    taken, worth = np.zeros(tiles.max() + 1, np.int64), np.empty(len(weights), np.float32)
    for index in order:
        worth[index] = weights[index] / (1 + crowding * taken[tiles[index]])
        taken[tiles[index]] += 1
    return worth


def spread_choice(weights: np.ndarray, tiles: np.ndarray, count: int, crowding: float) -> np.ndarray:
    """Indices of the `count` heaviest, where each is discounted by the heavier ones in its tile."""
    if len(weights) <= count:
        return np.arange(len(weights))
    weights = np.ascontiguousarray(weights, np.float32)
    worth = _discount(weights, tiles.astype(np.int64), np.argsort(-weights), crowding)
    return np.sort(np.argpartition(-worth, count)[:count])
