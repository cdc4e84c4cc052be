"""What a correlation filter sees: oriented gradients and mean colours, in cells of 4x4 fine pixels.

A cell is one vector of lanes: six directions without their sign, the same with it, the luma and two chromas.
"""

from typing import Any

import numpy as np

from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.lanes import WIDTH, if_above, load, maximum, minimum, ramp, spread, store, total

_DIRECTIONS = 6
_LUMA_LANE = 2 * _DIRECTIONS
_ANGLES = np.arange(WIDTH) % _DIRECTIONS * np.pi / _DIRECTIONS
_COSINES, _SINES = ((turn(_ANGLES) * (np.arange(WIDTH) < _LUMA_LANE)).astype(np.float32) for turn in (np.cos, np.sin))
_BESIDE = np.float32(np.cos(np.pi / _DIRECTIONS))
_NOISE = 0.3  # of the pooled gradients; with less, a plain wall's grain counts like an edge
_CLIP = 0.7  # of a cell's normalised gradients, so that one hard edge does not outweigh the rest
_POLARITY = 0.6  # what an edge's sign counts for; an outline changes its sign with the background
_LUMA, _CHROMA = 1 / 200, 1.2


@step
def _oriented(fine: np.ndarray, x: int, y: int) -> Any:
    """One pixel's gradient, shared between the two nearest directions."""
    dx, dy = fine[y, x + 1] - fine[y, x - 1], fine[y + 1, x] - fine[y - 1, x]
    along = load(_COSINES, 0) * dx + load(_SINES, 0) * dy
    share = maximum(maximum(along, 0 - along) - _BESIDE * np.sqrt(dx * dx + dy * dy), 0)
    return if_above(if_above(ramp(), _DIRECTIONS - 0.5, along, 1), 0, share, 0 - share)


@step
def _pool(fine: np.ndarray, cells: np.ndarray, count: int) -> None:
    """Every second pixel goes to the four cells around it."""
    for row in range(count - 1):
        for column in range(count - 1):
            every = right = lower = both = spread(0)
            for y in range(4):
                for x in range(y & 1, 4, 2):
                    own = _oriented(fine, np.uint32(4 * column + 2 + x), np.uint32(4 * row + 2 + y)) * (1 / 8)
                    across, down = np.float32(x + 0.5) / 4, np.float32(y + 0.5) / 4
                    every, right = every + own, right + own * across
                    lower, both = lower + own * down, both + own * (across * down)
            at, below = (row * count + column) * WIDTH, ((row + 1) * count + column) * WIDTH
            store(cells, at, load(cells, at) + every - right - lower + both)
            store(cells, at + WIDTH, load(cells, at + WIDTH) + right - both)
            store(cells, below, load(cells, below) + lower - both)
            store(cells, below + WIDTH, load(cells, below + WIDTH) + both)


@step
def _normalise(cells: np.ndarray, energy: np.ndarray) -> None:
    """Each cell's gradients by those of the 3x3 cells around it."""
    count, weights = len(energy), if_above(ramp(), _DIRECTIONS - 0.5, _POLARITY, 1)
    for at in range(count * count):
        unsigned = if_above(ramp(), _DIRECTIONS - 0.5, 0, load(cells, at * WIDTH))
        energy[at // count, at % count] = total(unsigned * unsigned)
    for y in range(count):
        for x in range(count):
            around, at = np.float32(0), (y * count + x) * WIDTH
            for row in (max(y - 1, 0), y, min(y + 1, count - 1)):
                around += energy[row, max(x - 1, 0)] + energy[row, x] + energy[row, min(x + 1, count - 1)]
            own = load(cells, at) * (1 / np.sqrt(around / 9 + _NOISE**2))
            store(cells, at, minimum(maximum(own, -_CLIP), _CLIP) * weights)


@kernel
def cell_features(fine: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """The cells of a window's fine greys and its colours, row by row, with a mean of 0."""
    count = len(colours) // 2
    cells, mean = np.zeros(count * count * WIDTH, np.float32), spread(0)
    _pool(fine, cells, count)
    _normalise(cells, np.empty((count, count), np.float32))
    for y in range(count):
        for x in range(count):
            blue = green = red = 0
            for row in range(2 * y, 2 * y + 2):
                for column in range(2 * x, 2 * x + 2):
                    blue, green = blue + colours[row, column, 0], green + colours[row, column, 1]
                    red += colours[row, column, 2]
            at, luma = (y * count + x) * WIDTH + _LUMA_LANE, (blue + green + red) / 12
            cells[at], cells[at + 1] = _LUMA * luma, _CHROMA * (red - green) / (8 * luma + 160)
            cells[at + 2] = _CHROMA * ((red + green) / 2 - blue) / (8 * luma + 160)
    for at in range(0, len(cells), WIDTH):
        mean = mean + load(cells, at) * (1 / count**2)
    for at in range(0, len(cells), WIDTH):
        store(cells, at, load(cells, at) - mean)
    return cells
