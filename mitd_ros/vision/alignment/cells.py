"""One cell of a template beside the frame pixels that a warp puts under it."""

from typing import Any

import numpy as np

from mitd_ros.vision.alignment.relief import PARALLAX_UNIT, Relief
from mitd_ros.vision.alignment.template import CELL
from mitd_ros.vision.image.pyramid import Pyramid, sample
from mitd_ros.vision.simd.jit import step
from mitd_ros.vision.simd.lanes import WIDTH, floor, if_above, load, load_rows, minimum, ramp, spread, store, total

PIXELS = CELL * CELL
MODEL, SEEN, MASK, DX, DY, U, V, PARALLAX, END = range(0, 9 * PIXELS, PIXELS)
"""Where a cell's buffer keeps the template, the frame, their shared mask, its gradient, place and parallax."""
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
    n = total(count) + 1e-6
    return n, total(squares) / n - (total(sum_) / n) ** 2


@step
def read_relief(
    template: Pyramid, relief: Relief, level: int, column: int, row: int, cell: np.ndarray
) -> tuple[bool, tuple[float, float, float]]:
    """Fill in a cell's parallax. Gives whether it faces the camera, and its normal over the camera's distance."""
    if not len(relief.parallaxes):
        return True, (0.0, 0.0, 0.0)
    stride, rays, eye = template.levels[level, 1], relief.rays, relief.eye
    u, v = (cell[U] + cell[U + CELL - 1]) / 2, (cell[V] + cell[V + PIXELS - 1]) / 2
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
    z = 1 + total(mean) / PIXELS - x * (u * rays[0] + rays[2]) - y * (v * rays[1] + rays[3])
    distance = 1 - x * eye[0] - y * eye[1] - z * eye[2]
    held = max(distance, _STEEP * eye[3])
    return distance > _EDGE_ON * eye[3], (x / held, y / held, z / held)


@step
def read_frame(frame: Pyramid, warp: np.ndarray, relief: Relief, pixel_area: float, cell: np.ndarray) -> float:
    """Sample the octave whose pixels are about as large as the template's. Gives the number of pixels in view."""
    size, octave = magnification(warp, cell[U + 4], cell[V + 4 * CELL]) * pixel_area, 0
    while size > 2.4 and octave + 1 < len(frame.levels):
        size, octave = size / 4, octave + 1
    start, width, height = frame.levels[octave, 0], frame.levels[octave, 1], frame.levels[octave, 2]
    count = spread(0)
    for at in range(0, PIXELS, WIDTH):
        u, v = load(cell, U + at), load(cell, V + at)
        x, y = u * warp[0, 0] + v * warp[0, 1] + warp[0, 2], u * warp[1, 0] + v * warp[1, 1] + warp[1, 2]
        w = u * warp[2, 0] + v * warp[2, 1] + warp[2, 2]
        if len(relief.parallaxes):
            parallax, epipole = load(cell, PARALLAX + at), relief.epipole
            x, y, w = x + parallax * epipole[0], y + parallax * epipole[1], w + parallax * epipole[2]
        depth = (1 / (1 << octave)) / w
        x, y = x * depth, y * depth
        inside = minimum(minimum(minimum(x, y), minimum(width - 1 - x, height - 1 - y)) + 0.01, depth)
        mask = if_above(inside, 0, load(cell, MASK + at), 0)
        store(cell, SEEN + at, sample(frame.pixels, start, width, height, x, y))
        store(cell, MASK + at, mask)
        count += mask
    return total(count)


@step
def dot(cell: np.ndarray, first: int, second: int) -> Any:
    sums = spread(0)
    for at in range(0, PIXELS, WIDTH):
        sums += load(cell, first + at) * load(cell, second + at)
    return total(sums)


@step
def centre(cell: np.ndarray, part: int, count: float) -> None:
    """Subtract a part's mean, and zero it outside the mask."""
    mean = dot(cell, part, MASK) / count
    for at in range(0, PIXELS, WIDTH):
        store(cell, part + at, (load(cell, part + at) - mean) * load(cell, MASK + at))


@step
def correlate(cell: np.ndarray, count: float) -> tuple[float, float, float]:
    """Centre template and frame. Gives their correlation and their variances, which are kept above the noise."""
    centre(cell, MODEL, count)
    centre(cell, SEEN, count)
    model, seen = dot(cell, MODEL, MODEL) / count + 0.5, dot(cell, SEEN, SEEN) / count + 0.5
    return dot(cell, MODEL, SEEN) / count / np.sqrt(model * seen), model, seen
