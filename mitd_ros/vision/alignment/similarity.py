"""An aligned template beside the frame, cell by cell."""

from typing import Any, NamedTuple

import numpy as np

from mitd_ros.vision.alignment import cells
from mitd_ros.vision.alignment.cells import MASK, MODEL, PIXELS, SEEN
from mitd_ros.vision.alignment.relief import FLAT, Relief
from mitd_ros.vision.alignment.template import CELL
from mitd_ros.vision.image.pyramid import Pyramid
from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.lanes import WIDTH, floor, if_above, load, ramp, spread, total, totals

_ZNCC, _DETAIL_ZNCC, _TEMPLATE_CONTRAST, _FRAME_CONTRAST, _DETAIL, _MATCHED_DETAIL, _BRIGHTNESS = range(7)
_GRADIENT_NOISE = (0.03, 10)  # a share of a cell's gradient energy, and a floor; less lets bent edges pass for corners
_FAINT_DETAIL = 30  # gradient energy at which a corner counts half
_MATCHING_DETAIL, _MATCHING_ZNCC = (0.25, 0.8), (0.45, 0.85)  # from what chance gives to what print gives
_TEXTURED = 2  # grey levels; a cell with less contrast is sensor noise
_FEW_CORNERS = 5  # cells added to a template's detail, so that a nearly plain one is not matched cheaply


class Cells(NamedTuple):
    """Each field is (down, across) float32, and 0 where a cell was not compared."""

    zncc: np.ndarray
    """Of the grey values."""
    detail_zncc: np.ndarray
    """Of the gradients in the template's weakest direction, where a straight edge has none."""
    template_contrast: np.ndarray
    """The standard deviation of the grey values."""
    frame_contrast: np.ndarray
    detail: np.ndarray
    """From 0 to 1: how far the template has more than a straight edge here."""
    matched_detail: np.ndarray
    """From 0 to 1: how far the frame has that detail too."""
    brightness: np.ndarray
    """The frame's mean."""


class Similarity(NamedTuple):
    """The cells of three octaves, summed up. Blur or relief can spoil the finest."""

    matched_detail: float
    """Its sum, over the root of the sum of the template's detail; at the best octave."""
    significance: float
    """The t statistic of the detail's ZNCC: how surely it is above 0 in all; at the best octave."""
    agreement: float
    """The mean cubed ZNCC, at the middle octave."""
    inlier_zncc: float
    """The mean ZNCC where detail matches, at the middle octave: high for flat print, lower for relief."""


@step
def _gradient(cell: np.ndarray, at: int, mask: Any) -> tuple[Any, Any]:
    """Between each pixel and the three to its right and below."""
    falling, rising = load(cell, at + CELL + 1) - load(cell, at), load(cell, at + 1) - load(cell, at + CELL)
    return (falling + rising) * mask * 0.5, (falling - rising) * mask * 0.5


@step
def _gradient_moments(cell: np.ndarray) -> tuple[float, float, float, float, float, float, float, float, float]:
    """Centred sums of products of gradients: xx, xy and yy of the template, of the frame, and of the two together."""
    inner = if_above(ramp() - floor(ramp() / CELL) * CELL, CELL - 1.5, 0, 1)
    count = xs = ys = us = vs = xx = xy = yy = uu = uv = vv = xu = mixed = yv = spread(0)
    for at in range(0, PIXELS, WIDTH):
        mask = inner * if_above(ramp() + at, PIXELS - CELL - 0.5, 0, load(cell, MASK + at))
        mask = mask * load(cell, MASK + at + 1) * load(cell, MASK + at + CELL) * load(cell, MASK + at + CELL + 1)
        (x, y), (u, v) = _gradient(cell, MODEL + at, mask), _gradient(cell, SEEN + at, mask)
        count, xs, ys, us, vs = count + mask, xs + x, ys + y, us + u, vs + v
        xx, xy, yy, uu, uv, vv = xx + x * x, xy + x * y, yy + y * y, uu + u * u, uv + u * v, vv + v * v
        xu, mixed, yv = xu + x * u, mixed + x * v + y * u, yv + y * v
    (a, b, c, d), share = totals(xs, ys, us, vs), 1 / (total(count) + 1e-6)
    model, seen, shared = totals(xx, xy, yy, xu), totals(uu, uv, vv, mixed), total(yv)
    return (
        model[0] - a * a * share,
        model[1] - a * b * share,
        model[2] - b * b * share,
        seen[0] - c * c * share,
        seen[1] - c * d * share,
        seen[2] - d * d * share,
        model[3] - a * c * share,
        seen[3] - (a * d + b * c) * share,
        shared - b * d * share,
    )


@step
def _weak_direction(cell: np.ndarray) -> tuple[float, float]:
    """The correlation of the gradients along the template's weakest direction, and how much the template has there.

    A straight edge has nothing in that direction, so borders and horizons earn nothing.
    """
    xx, xy, yy, seen_x, seen_xy, seen_y, shared_x, shared_xy, shared_y = _gradient_moments(cell)
    lead = np.sqrt((xx - yy) ** 2 + 4 * xy * xy) + 1e-6
    x2, y2, both = (1 - (xx - yy) / lead) / 2, (1 + (xx - yy) / lead) / 2, -xy / lead
    model, seen = (xx + yy - lead) / 2, x2 * seen_x + 2 * both * seen_xy + y2 * seen_y
    shared = x2 * shared_x + both * shared_xy + y2 * shared_y
    share, least = _GRADIENT_NOISE
    noise, seen_noise = share * (xx + yy) + least, share * (seen_x + seen_y) + least
    return shared / np.sqrt((model + noise) * (seen + seen_noise)), model / (model + noise + _FAINT_DETAIL)


@step
def _rise(value: float, bounds: tuple[float, float]) -> float:
    low, high = bounds
    return min(max((value - low) / (high - low), 0), 1)


@kernel
def _compare(template: Pyramid, level: int, frame: Pyramid, warp: np.ndarray, relief: Relief) -> np.ndarray:
    """(7, down, across) float32."""
    across, down = cells.grid(template, level)
    found, cell = np.zeros((7, down, across), np.float32), np.zeros(cells.END, np.float32)
    for row in range(down):
        for column in range(across):
            count, variance = cells.read_template(template, level, column, row, cell)
            if count < PIXELS / 2 or not cells.read_relief(template, relief, level, column, row, cell)[0]:
                continue
            found[_TEMPLATE_CONTRAST, row, column] = np.sqrt(max(variance, 0.01))
            count = cells.read_frame(frame, warp, relief, 4 / (across * down * PIXELS), cell)
            if count >= PIXELS / 2:
                correlation, _, found[_BRIGHTNESS, row, column], _, seen = cells.correlate(cell, count)
                detail, found[_DETAIL, row, column] = _weak_direction(cell)
                found[_ZNCC, row, column], found[_DETAIL_ZNCC, row, column] = correlation, detail
                found[_FRAME_CONTRAST, row, column] = np.sqrt(seen)
                found[_MATCHED_DETAIL, row, column] = _rise(detail, _MATCHING_DETAIL) * _rise(
                    correlation, _MATCHING_ZNCC
                )
    return found


@step
def _sum_up(found: np.ndarray) -> tuple[float, float, float, float]:
    """The fields of `Similarity` at one level."""
    matched = possible = detail = squares = cubes = textured = seen = correlations = 0.0
    for row in range(found.shape[1]):
        for column in range(found.shape[2]):
            cell = found[:, row, column]
            matched, possible = matched + cell[_MATCHED_DETAIL], possible + cell[_DETAIL]
            detail, squares = detail + cell[_DETAIL_ZNCC], squares + cell[_DETAIL_ZNCC] ** 2
            if cell[_TEMPLATE_CONTRAST] > _TEXTURED:
                cubes, textured, seen = (
                    cubes + max(cell[_ZNCC], 0) ** 3,
                    textured + 1,
                    seen + (cell[_FRAME_CONTRAST] > 0),
                )
            correlations += cell[_ZNCC] * cell[_MATCHED_DETAIL]
    significance = max(detail, 0) / (np.sqrt(squares) + 1)
    return (
        matched / np.sqrt(possible + _FEW_CORNERS),
        significance,
        cubes / max(seen, textured / 2, 1),
        correlations / (matched + 1e-6),
    )


@kernel
def _compare_octaves(
    template: Pyramid, level: int, frame: Pyramid, warp: np.ndarray, relief: Relief
) -> tuple[np.ndarray, tuple[float, float, float, float]]:
    finest, coarsest = _compare(template, level, frame, warp, relief), len(template.levels) - 1
    fine = _sum_up(finest)
    middle = _sum_up(_compare(template, min(level + 2, coarsest), frame, warp, relief))
    coarse = _sum_up(_compare(template, min(level + 4, coarsest), frame, warp, relief))
    return finest, (max(fine[0], middle[0], coarse[0]), max(fine[1], middle[1], coarse[1]), middle[2], middle[3])


def compare_cells(template: Pyramid, level: int, frame: Pyramid, warp: np.ndarray) -> Cells:
    return Cells(*_compare(template, level, frame, warp, FLAT))


def measure_similarity(
    template: Pyramid, level: int, frame: Pyramid, warp: np.ndarray, relief: Relief
) -> tuple[Cells, Similarity]:
    """The cells of `level`, and the sums over it and the two octaves above."""
    cells, sums = _compare_octaves(template, level, frame, warp, relief)
    return Cells(*cells), Similarity(*sums)
