"""The affine motion of a part of a small square picture, by robust Gauss-Newton steps.

A motion is (2, 3), between places that are measured from the pictures' middles.
"""

import numpy as np

from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.linear import solve_spd

_UNKNOWNS = 8  # the affine six, a gain and an offset
_GREY, _X, _Y, _WEIGHT, _ERROR, _TRUST = 6, 8, 9, 10, 11, 12  # rows beside their tangents
_OUTLIER = 8.0  # grey levels
_SETTLED = 0.02  # pixels


@step
def bilinear(plane: np.ndarray, x: float, y: float) -> float:
    """At a place that is within the plane."""
    left, top = np.uint32(x), np.uint32(y)
    right, down, next_left, next_top = x - left, y - top, np.uint32(left + 1), np.uint32(top + 1)
    upper = plane[top, left] + (plane[top, next_left] - plane[top, left]) * right
    return upper + (plane[next_top, left] + (plane[next_top, next_left] - plane[next_top, left]) * right - upper) * down


@step
def _take_edges(before: np.ndarray, weights: np.ndarray, rows: np.ndarray) -> int:
    """A column for the pixel with the most gradient in each 2x2 block that has weight. Gives their number."""
    count, middle = 0, (len(before) - 1) / 2
    for top in range(1, len(before) - 2, 2):
        for left in range(1, len(before) - 2, 2):
            weight, most, row, column = weights[top // 2, left // 2], np.float32(4), 0, 0
            if weight < 0.1:
                continue
            for y in range(top, top + 2):
                for x in range(left, left + 2):
                    energy = (before[y, x + 1] - before[y, x - 1]) ** 2 + (before[y + 1, x] - before[y - 1, x]) ** 2
                    if energy > most:
                        most, row, column = energy, y, x
            if row:
                dx = (before[row, column + 1] - before[row, column - 1]) / 2
                dy = (before[row + 1, column] - before[row - 1, column]) / 2
                u, v, own = column - middle, row - middle, rows[:, count]
                own[0], own[1], own[2], own[3], own[4], own[5] = dx * u, dx * v, dx, dy * u, dy * v, dy
                own[_GREY], own[7], own[_X], own[_Y], own[_WEIGHT] = before[row, column], 1, u, v, weight
                count += 1
    return count


@step
def _compare(
    rows: np.ndarray, count: int, after: np.ndarray, motion: np.ndarray, light: np.ndarray, outlier: float
) -> None:
    middle = (len(after) - 1) / 2
    for at in range(count):
        x = motion[0, 0] * rows[_X, at] + motion[0, 1] * rows[_Y, at] + motion[0, 2] + middle
        y = motion[1, 0] * rows[_X, at] + motion[1, 1] * rows[_Y, at] + motion[1, 2] + middle
        rows[_ERROR, at] = rows[_TRUST, at] = 0
        if 0 <= x < 2 * middle and 0 <= y < 2 * middle:
            rows[_ERROR, at] = rows[_GREY, at] * (1 - light[0]) - light[1] - bilinear(after, x, y)
            rows[_TRUST, at] = rows[_WEIGHT, at] / (1 + (rows[_ERROR, at] / outlier) ** 2)


@step
def _weighted(rows: np.ndarray, count: int, first: int, second: int) -> float:
    one, other, trust, total = rows[first], rows[second], rows[_TRUST], np.float32(0)
    for at in range(count):
        total += one[at] * other[at] * trust[at]
    return float(total)


@kernel
def fit_motion(
    before: np.ndarray, after: np.ndarray, weights: np.ndarray, motion: np.ndarray, shape_prior: float
) -> None:
    """Improve `motion` in place, on the pixels with weight. `weights` has half the pictures' resolution.

    `shape_prior` is what a change of shape costs, beside the pixels' gradients.
    """
    rows, change = np.empty((_TRUST + 1, weights.size + 16), np.float32), np.zeros(_UNKNOWNS)
    count, hessian, gradient = _take_edges(before, weights, rows), np.empty((_UNKNOWNS, _UNKNOWNS)), np.empty(_UNKNOWNS)
    for number in range(5):
        _compare(rows, count, after, motion, change[6:], _OUTLIER * (1 + 3 / (1 + number) ** 2))
        for i in range(_UNKNOWNS):
            for j in range(i + 1):
                hessian[i, j] = _weighted(rows, count, i, j)
            prior = 100 * (1.0 if i in (2, 5) else 0.1 if i == 7 else 1000.0 if i == _GREY else shape_prior)
            hessian[i, i], gradient[i] = hessian[i, i] + prior, _weighted(rows, count, i, _ERROR) - prior * change[i]
        if not solve_spd(hessian, gradient, _UNKNOWNS):
            return
        for i in range(_UNKNOWNS):
            change[i] += gradient[i]
        for i in range(6):
            motion[i // 3, i % 3] += gradient[i]
        if abs(gradient[2]) + abs(gradient[5]) < _SETTLED and number:
            return


@kernel
def best_shift(before: np.ndarray, after: np.ndarray, weights: np.ndarray, reach: int) -> tuple[int, int]:
    """The whole shift, of at most `reach` pixels, at which the pixels with weight differ least."""
    side, least, best = len(before), np.inf, (0, 0)
    inner = np.zeros_like(weights)
    for y in range(reach, side - reach):
        for x in range(reach, side - reach):
            inner[y, x] = weights[y, x]
    start, end = reach * side + reach, side * side - reach * side - reach
    own, weight = before.ravel()[start:end], inner.ravel()[start:end]
    for down in range(-reach, reach + 1):
        for right in range(-reach, reach + 1):
            other, total = after.ravel()[start + down * side + right :], np.float32(0)
            for at in range(len(own)):
                total += weight[at] * min(abs(own[at] - other[at]), np.float32(3 * _OUTLIER))
            cost = float(total + 1) * (1 + 0.02 * (abs(down) + abs(right)))
            if cost < least:
                least, best = cost, (right, down)
    return best


@kernel
def carried(planes: np.ndarray, motion: np.ndarray, zoom: float) -> np.ndarray:
    """(n, side, side) planes after a motion whose shift counts `zoom` times; 0 where they showed nothing."""
    moved, middle = np.zeros_like(planes), (planes.shape[1] - 1) / 2
    determinant = motion[0, 0] * motion[1, 1] - motion[0, 1] * motion[1, 0]
    for row in range(planes.shape[1]):
        for column in range(planes.shape[1]):
            u, v = column - middle - zoom * motion[0, 2], row - middle - zoom * motion[1, 2]
            x = np.float32((motion[1, 1] * u - motion[0, 1] * v) / determinant + middle)
            y = np.float32((motion[0, 0] * v - motion[1, 0] * u) / determinant + middle)
            if 0 <= x < 2 * middle and 0 <= y < 2 * middle:
                for plane in range(len(planes)):
                    moved[plane, row, column] = bilinear(planes[plane], x, y)
    return moved
