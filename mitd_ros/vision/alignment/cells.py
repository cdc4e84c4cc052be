"""One cell of a template beside the frame pixels that a warp puts under it."""

from typing import Any, NamedTuple

import numpy as np

from mitd_ros.vision.alignment.relief import PARALLAX_UNIT, Relief
from mitd_ros.vision.alignment.template import CELL
from mitd_ros.vision.image.pyramid import Pyramid, sample
from mitd_ros.vision.simd.jit import step
from mitd_ros.vision.simd.lanes import (
    WIDTH,
    floor,
    if_above,
    load,
    load_rows,
    minimum,
    ramp,
    spread,
    store,
    total,
    totals,
)

PIXELS = CELL * CELL
MODEL, MASK, DX, DY, U, V, PARALLAX, SEEN = range(0, 8 * PIXELS, PIXELS)
"""Where a cell's buffer keeps the template, the shared mask, its gradient, place and parallax, and the frame."""
END = SEEN + 4 * PIXELS  # with room for sampling
FLAT = 4.0
"""A cell whose grey values have less variance than this says nothing."""
_EDGE_ON, _STEEP = (
    0.2,
    0.45,
)  # of a cell's width to the key camera: where it is left out, and from where its shear is held


@step
def grid(template: Pyramid, level: int) -> tuple[int, int]:
    """The number of cells across and down."""
    return template.levels[level, 1] // CELL, template.levels[level, 2] // CELL


@step
def magnification(warp: np.ndarray, u: float, v: float) -> float:
    """Frame pixels per square unit of the template, at one of its points; negative behind the camera or mirrored."""
    h = warp
    determinant = (
        h[0, 0] * (h[1, 1] * h[2, 2] - h[1, 2] * h[2, 1])
        - h[0, 1] * (h[1, 0] * h[2, 2] - h[1, 2] * h[2, 0])
        + h[0, 2] * (h[1, 0] * h[2, 1] - h[1, 1] * h[2, 0])
    )
    return determinant / (h[2, 0] * u + h[2, 1] * v + h[2, 2]) ** 3


@step
def read_template(template: Pyramid, level: int, column: int, row: int, cell: np.ndarray) -> tuple[float, float]:
    """Fill in the template's part of a cell, with gradients by central differences. Gives its pixels and variance."""
    pixels, stride = template.pixels, template.levels[level, 1]
    across, down = grid(template, level)
    count = sum_ = squares = spread(0)
    lane_row = floor(ramp() / CELL)
    u = (ramp() - lane_row * CELL + (column * CELL + 0.5)) * (2 / (across * CELL)) - 1
    for at in range(0, PIXELS, WIDTH):
        y = row * CELL + at // CELL
        index = template.levels[level, 0] + (y + 1) * stride + column * CELL + 1
        left, right = load_rows(pixels, index - 1, stride), load_rows(pixels, index + 1, stride)
        above, below = load_rows(pixels, index - stride, stride), load_rows(pixels, index + stride, stride)
        value = load_rows(pixels, index, stride)
        mask = minimum(left * right * above * below * value, 1)
        store(cell, MODEL + at, value)
        store(cell, MASK + at, mask)
        store(cell, DX + at, (right - left) * 0.5)
        store(cell, DY + at, (below - above) * 0.5)
        store(cell, U + at, u)
        store(cell, V + at, (lane_row + (y + 0.5)) * (2 / (down * CELL)) - 1)
        count, sum_, squares = count + mask, sum_ + value * mask, squares + value * value * mask
    n, summed, squared, _ = totals(count + 1e-7, sum_, squares, squares)
    return n, squared / n - (summed / n) * (summed / n)


@step
def middle(cell: np.ndarray) -> tuple[float, float]:
    return (cell[U] + cell[U + CELL - 1]) / 2, (cell[V] + cell[V + PIXELS - 1]) / 2


@step
def read_relief(
    template: Pyramid, relief: Relief, level: int, column: int, row: int, cell: np.ndarray
) -> tuple[bool, tuple[float, float, float, float]]:
    """Fill in a cell's parallax. Gives whether it faces the camera, and its shape.

    That is its normal over the camera's distance, then its mean parallax.
    """
    if not len(relief.parallaxes):
        return True, (0.0, 0.0, 0.0, 0.0)
    stride, rays, eye = template.levels[level, 1], relief.rays, relief.eye
    u, v = middle(cell)
    mean = across = down = spread(0)
    for at in range(0, PIXELS, WIDTH):
        index = template.levels[level, 0] + (row * CELL + at // CELL + 1) * stride + column * CELL + 1
        value = load_rows(relief.parallaxes, index, stride) * (1 / PARALLAX_UNIT)
        store(cell, PARALLAX + at, value)
        mean, across, down = (
            mean + value,
            across + value * (load(cell, U + at) - u),
            down + value * (load(cell, V + at) - v),
        )
    moment = PIXELS * (CELL * CELL - 1) / 12
    x = total(across) / (moment * (cell[U + 1] - cell[U]) ** 2 * rays[0])
    y = total(down) / (moment * (cell[V + CELL] - cell[V]) ** 2 * rays[1])
    parallax = total(mean) / PIXELS
    z = 1 + parallax - x * (u * rays[0] + rays[2]) - y * (v * rays[1] + rays[3])
    distance = 1 - x * eye[0] - y * eye[1] - z * eye[2]
    held = max(distance, _STEEP * eye[3])
    return distance > _EDGE_ON * eye[3], (x / held, y / held, z / held, parallax)


@step
def _row(warp: np.ndarray, row: int) -> tuple[Any, Any, Any]:
    return np.float32(warp[row, 0]), np.float32(warp[row, 1]), np.float32(warp[row, 2])


@step
def read_frame(frame: Pyramid, warp: np.ndarray, relief: Relief, pixel_area: float, cell: np.ndarray) -> float:
    """Sample the octave whose pixels are about as large as the template's. Gives the number of pixels in view."""
    size, octave = magnification(warp, cell[U + 4], cell[V + 4 * CELL]) * pixel_area, 0
    while size > 2.4 and octave + 1 < len(frame.levels):
        size, octave = size / 4, octave + 1
    start, width, height = frame.levels[octave, 0], frame.levels[octave, 1], frame.levels[octave, 2]
    count, across, down, away = spread(0), _row(warp, 0), _row(warp, 1), _row(warp, 2)
    for at in range(0, PIXELS, WIDTH):
        u, v = load(cell, U + at), load(cell, V + at)
        x, y = u * across[0] + (v * across[1] + across[2]), u * down[0] + (v * down[1] + down[2])
        w = u * away[0] + (v * away[1] + away[2])
        if len(relief.parallaxes):
            parallax, epipole = load(cell, PARALLAX + at), relief.epipole
            x, y, w = x + parallax * epipole[0], y + parallax * epipole[1], w + parallax * epipole[2]
        depth = (1 / (1 << octave)) / w
        x, y = x * depth, y * depth
        inside = minimum(minimum(minimum(x, y), minimum(width - 1 - x, height - 1 - y)) + 0.01, depth)
        mask = if_above(inside, 0, load(cell, MASK + at), 0)
        store(cell, SEEN + at, x)
        store(cell, SEEN + PIXELS + at, y)
        store(cell, MASK + at, mask)
        count += mask
    sample(frame.pixels, start, width, height, cell, SEEN, PIXELS)
    return total(count)


class Moments(NamedTuple):
    """Of the template and the frame in a cell. The variances are kept above the noise."""

    zncc: float
    model_mean: float
    seen_mean: float
    model_variance: float
    seen_variance: float


@step
def correlate(cell: np.ndarray, count: float) -> Moments:
    models = seens = model_squares = seen_squares = products = spread(0)
    for at in range(0, PIXELS, WIDTH):
        mask = load(cell, MASK + at)
        model, seen = load(cell, MODEL + at) * mask, load(cell, SEEN + at) * mask
        models, seens, products = models + model, seens + seen, products + model * seen
        model_squares, seen_squares = model_squares + model * model, seen_squares + seen * seen
    share = 1 / count
    m, s, mm, ss = totals(models, seens, model_squares, seen_squares)
    m, s = m * share, s * share
    mm, ss = mm * share - m * m + 0.5, ss * share - s * s + 0.5
    return Moments((total(products) * share - m * s) / np.sqrt(mm * ss), m, s, mm, ss)
