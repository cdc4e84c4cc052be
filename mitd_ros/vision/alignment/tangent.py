"""Tangent distance at one resolution (Wang et al., equations 2 to 4): ED, TD and ITD are 0, 1 and many steps.

The steps are inverse compositional: the tangent vectors are the template's, and each step is undone in the warp.
Beside the paper's six affine tangents there are two of perspective. Together they are the residual's Jacobian.
A template with relief has the six of a rigid motion instead.

The equations are summed over *samples*: a place, a gradient and a residual. For grey values each pixel is one. For ZNCC
a cell is reduced to two at its middle, which say how far it has moved and how surely, at a fraction of the cost.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from mitd_ros.vision.alignment import cells
from mitd_ros.vision.alignment.cells import DX, DY, MASK, MODEL, PIXELS, SEEN, Moments, U, V
from mitd_ros.vision.alignment.relief import Relief, rigid_tangents, undo_motion
from mitd_ros.vision.alignment.template import CELL
from mitd_ros.vision.image.pyramid import Pyramid
from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.lanes import WIDTH, load, spread, store, total, totals
from mitd_ros.vision.simd.linear import solve_spd

_SUMS = cells.END  # the buffer goes on with lanes of the normal equations' 44 sums, and then with samples
_U, _V, _DU, _DV, _RESIDUAL, _SHAPE, _END = (_SUMS + 44 * WIDTH + field * (PIXELS + WIDTH) for field in (*range(6), 9))
_EDGE_WEIGHT = 0.1  # beside a corner's 1; more lets a straight edge pull, such as that of the case around a cover
_FULL_WEIGHT_ZNCC = 0.9  # from here a cell is an inlier; less lets cover pull, more wastes blurred cells
_NOISE_FLOOR = 0.06  # of a cell's variance; less lets a few perfect cells outweigh the rest
_LEAST_GAIN_ZNCC = 0.6  # bounds the gain that makes up for a poor ZNCC, which also amplifies noise
_LEAST_PACE = 0.02  # the agreement that a step is hoped to add; less drops hypotheses that start slowly
_LONGEST_STEP = 2.5  # pixels of the level; tangents hold no further


class Residual(IntEnum):
    """What is compared."""

    GREY = 0
    """Plain grey values, as in the paper."""
    ZNCC = 1
    """Each cell with its mean and contrast taken out, and weighted by its zero-mean normalised cross-correlation."""


class Steps(NamedTuple):
    """How to iterate at one level."""

    most: int
    tolerance: float
    """Stop at a step shorter than this, in pixels of the level."""
    perspective_prior: float
    """The weight that holds perspective near none. A huge one gives the paper's affine fit."""
    residual: Residual
    min_zncc: float = 0.0
    """Below this a cell is an outlier. Above 0, a cell also needs neighbours that agree."""
    min_agreement: float = 0.0
    """Stop as soon as the remaining steps, at the pace of the last, would not reach this."""


@step
def _accumulate(cell: np.ndarray, count: int, relief: Relief, scale_u: float, scale_v: float) -> None:
    """Add the samples' tangent vectors and residuals to the normal equations."""
    store(cell, _DU + count, 0)
    store(cell, _DV + count, 0)
    for at in range(0, count, WIDTH):
        u, v, residual = load(cell, _U + at), load(cell, _V + at), load(cell, _RESIDUAL + at)
        du, dv = load(cell, _DU + at) * scale_u, load(cell, _DV + at) * scale_v
        if len(relief.parallaxes):
            shape, row = _SHAPE + at, PIXELS + WIDTH
            plane = load(cell, shape), load(cell, shape + row), load(cell, shape + 2 * row)
            away, roll, right, down, pitch, yaw = rigid_tangents(
                relief, plane, u, v, load(cell, shape + 3 * row), du, dv
            )
            tangents = (away, roll, right, spread(0), spread(0), down, pitch, yaw, residual)
        else:
            outward = 0 - du * u - dv * v
            tangents = (du * u, du * v, du, dv * u, dv * v, dv, outward * u, outward * v, residual)
        for i in range(8):
            for j in range(i, 9):
                place = _SUMS + (i * (17 - i) // 2 + j) * WIDTH
                store(cell, place, load(cell, place) + tangents[i] * tangents[j])


@step
def _lucas_kanade(cell: np.ndarray, count: float, moments: Moments) -> tuple[float, float, float, float, float]:
    """A cell's sums xx, xy and yy of its gradient, and those of x and y times its residual, gain * frame - template.

    What a change of brightness or contrast explains is taken from the gradient first.
    """
    xs = ys = xx = xy = yy = x_model = y_model = x_seen = y_seen = spread(0)
    for at in range(0, PIXELS, WIDTH):
        x, y = load(cell, DX + at) * load(cell, MASK + at), load(cell, DY + at) * load(cell, MASK + at)
        model, seen = load(cell, MODEL + at) - moments.model_mean, load(cell, SEEN + at) - moments.seen_mean
        xs, ys, xx, xy, yy = xs + x, ys + y, xx + x * x, xy + x * y, yy + y * y
        x_model, y_model, x_seen, y_seen = (
            x_model + x * model,
            y_model + y * model,
            x_seen + x * seen,
            y_seen + y * seen,
        )
    (sx, sy, sxx, syy), (xm, ym, xf, yf) = totals(xs, ys, xx, yy), totals(x_model, y_model, x_seen, y_seen)
    energy, ratio = count * moments.model_variance, np.sqrt(moments.model_variance / moments.seen_variance)
    gain, a, b = ratio / max(moments.zncc, _LEAST_GAIN_ZNCC), xm / energy, ym / energy
    shared = moments.zncc * energy / ratio
    return (
        sxx - sx * sx / count - a * xm,
        total(xy) - sx * sy / count - a * ym,
        syy - sy * sy / count - b * ym,
        gain * (xf - a * shared),
        gain * (yf - b * shared),
    )


@step
def _sample_cell(cell: np.ndarray, at: int, count: float, moments: Moments, shape: Any, trust: float) -> None:
    """Write the two samples whose sums are the cell's: the Cholesky factor of its gradient's moments."""
    xx, xy, yy, x, y = _lucas_kanade(cell, count, moments)
    xx, yy = max(xx, 0.0) + 0.01, max(yy, 0.0) + 0.01
    determinant = max(xx * yy - xy * xy, 1e-4 * xx * yy)
    cornerness = 4 * determinant / ((xx + yy) * (xx + yy) + 1)
    weight = (
        trust
        * trust
        * (_EDGE_WEIGHT + cornerness)
        / (moments.model_variance * (1 + _NOISE_FLOOR - moments.zncc * moments.zncc))
    )
    first, second = np.sqrt(weight / xx), np.sqrt(weight / (xx * determinant))
    cell[_DU + at], cell[_DV + at], cell[_RESIDUAL + at] = xx * first, xy * first, x * first
    cell[_DU + at + 1], cell[_DV + at + 1], cell[_RESIDUAL + at + 1] = (
        0,
        determinant * second,
        (xx * y - xy * x) * second,
    )
    for place in range(at, at + 2):
        cell[_U + place], cell[_V + place] = cells.middle(cell)
        for field in range(4):
            cell[_SHAPE + field * (PIXELS + WIDTH) + place] = shape[field]


@step
def _sample_pixels(cell: np.ndarray) -> float:
    """Make each pixel a sample, and give the sum of their squared residuals."""
    squares = spread(0)
    for at in range(0, PIXELS, WIDTH):
        mask = load(cell, MASK + at)
        residual = (load(cell, SEEN + at) - load(cell, MODEL + at)) * mask
        store(cell, _U + at, load(cell, U + at))
        store(cell, _V + at, load(cell, V + at))
        store(cell, _DU + at, load(cell, DX + at) * mask)
        store(cell, _DV + at, load(cell, DY + at) * mask)
        store(cell, _RESIDUAL + at, residual)
        squares += residual * residual
    return total(squares)


@step
def _neighbour_support(agreements: np.ndarray, row: int, column: int) -> float:
    """How well the cells around one agree, as far as is known. Chance makes lone cells agree, and seldom patches."""
    summed, known = 0.2, 0.5
    for y in range(row, row + 3):
        for x in range(column, column + 3):
            summed, known = summed + max(agreements[y, x], 0), known + (agreements[y, x] >= 0)
    return min(max((summed / known - 0.2) / 0.3, 0), 1)


@step
def _linearise(
    template: Pyramid,
    level: int,
    frame: Pyramid,
    warp: np.ndarray,
    relief: Relief,
    steps: Steps,
    cell: np.ndarray,
    agreements: np.ndarray,
) -> tuple[float, float]:
    """Sum the normal equations over the cells. Gives the mean squared residual, and the mean agreement of cells."""
    across, down = cells.grid(template, level)
    for at in range(_SUMS, _U, WIDTH):
        store(cell, at, 0)
    squares = agreement = pixels = whole = 0.0
    samples = row = column = 0
    while row < down or samples:
        if samples == PIXELS or row == down:
            _accumulate(cell, samples, relief, across * CELL / 2, down * CELL / 2)
            samples = 0
            continue
        here, row, column = (row, column), row + (column + 1 == across), (column + 1) * (column + 1 < across)
        count, variance = cells.read_template(template, level, here[1], here[0], cell)
        if count < PIXELS / 4 or (variance < cells.FLAT and steps.residual == Residual.ZNCC):
            continue
        is_facing, shape = cells.read_relief(template, relief, level, here[1], here[0], cell)
        if not is_facing:
            continue
        whole, count = whole + count, cells.read_frame(frame, warp, relief, 4 / (across * down * PIXELS), cell)
        if count < PIXELS / 4:
            continue
        pixels += count
        if steps.residual == Residual.GREY:
            squares, samples = squares + _sample_pixels(cell), PIXELS
            continue
        moments = cells.correlate(cell, count)
        cubed = agreements[here[0] + 1, here[1] + 1] = max(moments.zncc, 0.0) ** 3
        squares, agreement = squares + count * (1 - moments.zncc), agreement + count * cubed
        trust = min((moments.zncc - steps.min_zncc) / (_FULL_WEIGHT_ZNCC - steps.min_zncc), 1.0)
        trust *= _neighbour_support(agreements, here[0], here[1]) if steps.min_zncc > 0 else 1.0
        if trust > 0:
            _sample_cell(cell, samples, count, moments, shape, trust)
            samples += 2
    return (squares / pixels, agreement / max(pixels, whole / 2)) if pixels else (np.inf, 0.0)


@step
def _undo(warp: np.ndarray, alpha: np.ndarray) -> None:
    """Compose the warp with the inverse of the small warp that `alpha` stands for."""
    a, b, c, d, e, f, g, h = 1 + alpha[0], alpha[1], alpha[2], alpha[3], 1 + alpha[4], alpha[5], alpha[6], alpha[7]
    scale = 1 / (warp[2, 0] * (b * f - c * e) + warp[2, 1] * (c * d - a * f) + warp[2, 2] * (a * e - b * d))
    for row in range(3):
        x, y, z = warp[row, 0] * scale, warp[row, 1] * scale, warp[row, 2] * scale
        warp[row, 0] = x * (e - f * h) + y * (f * g - d) + z * (d * h - e * g)
        warp[row, 1] = x * (c * h - b) + y * (a - c * g) + z * (b * g - a * h)
        warp[row, 2] = x * (b * f - c * e) + y * (c * d - a * f) + z * (a * e - b * d)


@step
def _take_step(
    cell: np.ndarray,
    warp: np.ndarray,
    relief: Relief,
    perspective_prior: float,
    half: float,
    hessian: np.ndarray,
    work: np.ndarray,
) -> float:
    """Solve for alpha and apply it. Gives the step's length in pixels of a level `2 * half` wide."""
    alpha = work[8]
    for i in range(8):
        alpha[i] = total(load(cell, _SUMS + (i * (17 - i) // 2 + 8) * WIDTH))
        for j in range(i, 8):
            value = np.float64(total(load(cell, _SUMS + (i * (17 - i) // 2 + j) * WIDTH)))
            value += (i == j) * (half * half + perspective_prior * (i >= 6))  # damps what the cells leave open
            work[i, j] = work[j, i] = hessian[i, j] = hessian[j, i] = value
    if not len(relief.parallaxes):
        alpha[6], alpha[7] = alpha[6] + perspective_prior * warp[2, 0], alpha[7] + perspective_prior * warp[2, 1]
    if not solve_spd(work, alpha, 8):
        return 0.0
    length = 0.0
    for i in range(8):
        length += alpha[i] ** 2 * (1 if i == 2 or i == 5 else 0.4)
    length = half * np.sqrt(length)
    for i in range(8):
        alpha[i] *= min(1, _LONGEST_STEP / (length + 1e-9))
    if len(relief.parallaxes):
        undo_motion(relief, alpha, warp)
    else:
        _undo(warp, alpha)
    return length


@kernel
def align_level(
    template: Pyramid, level: int, frame: Pyramid, warp: np.ndarray, relief: Relief, steps: Steps, hessian: np.ndarray
) -> tuple[float, float, int]:
    """Improve `warp`, and the pose of a relief, in place, and leave the last (8, 8) Hessian in `hessian`.

    Gives the mean squared residual and the cells' agreement before the last step, and the number of cells compared.
    """
    room, work = np.zeros(_END + WIDTH, np.float32), np.empty((9, 8))
    cell = room[-(np.int64(room.ctypes.data) // 4) % WIDTH :]
    across, down = cells.grid(template, level)
    agreements = np.full((down + 2, across + 2), -1, np.float32)
    half, squares, agreement, turn = CELL * np.sqrt(across * down) / 2, np.inf, 0.0, 0
    for turn in range(max(steps.most, 1)):
        before = agreement
        squares, agreement = _linearise(template, level, frame, warp, relief, steps, cell, agreements)
        if (
            turn == steps.most
            or agreement + max(agreement - before, _LEAST_PACE) * (steps.most - 1 - turn) < steps.min_agreement
            or _take_step(cell, warp, relief, steps.perspective_prior, half, hessian, work) < steps.tolerance
        ):
            break
    return squares, agreement, (turn + 1) * across * down
