"""Detail that is not where the template has it, but close by: parallax, a dent, or another layout of the same print."""

import numpy as np

from mitd_ros.vision.difference.blocks import MARGIN, enlarge, reduce
from mitd_ros.vision.difference.imaging import detail_of
from mitd_ros.vision.difference.kernels import rise
from mitd_ros.vision.difference.structure import Structure
from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.lanes import if_above, load, lowest, minimum, ramp, root, spread

# In pixels of half the template's size. The margin leaves room to read sixteen lanes.
_REACH, _WINDOW, _STRIDE, _BORDER = 4, 5, 4, MARGIN // 2
_NOISE = 100.0  # energy of a window
_FOUND = (0.55, 0.8)  # ZNCCs; less takes any line of text for any other


@step
def _best_zncc(model: np.ndarray, seen: np.ndarray, left: int, top: int, right: int, bottom: int) -> float:
    """Of one window, over all shifts. Each lane holds a shift across."""
    best, own = spread(0), _NOISE
    for y in range(top, bottom):
        for x in range(left, right):
            own += model[y, x] ** 2
    for down in range(-_REACH, _REACH + 1):
        shared, other = spread(0), spread(_NOISE)
        for y in range(top, bottom):
            row_shared, row_other = spread(0), spread(0)  # so that a row need not wait for the last
            for x in range(left, right):
                values = load(seen, (y + _BORDER + down) * seen.shape[1] + x + _BORDER - _REACH)
                row_shared, row_other = row_shared + values * model[y, x], row_other + values * values
            shared, other = shared + row_shared, other + row_other
        best = minimum(best, 0 - shared / root(other * own))
    return -lowest(if_above(ramp(), 2 * _REACH + 0.5, 0, best))


@kernel
def _match_blocks(model: np.ndarray, seen: np.ndarray, blocks: np.ndarray) -> None:
    """Those that are above 0 get their best ZNCC, and the others 1."""
    for row in range(blocks.shape[0]):
        for column in range(blocks.shape[1]):
            best = 1.0
            if blocks[row, column] > 0:
                x, y = column * _STRIDE + _STRIDE // 2, row * _STRIDE + _STRIDE // 2
                right, bottom = min(x + _WINDOW, model.shape[1]), min(y + _WINDOW, model.shape[0])
                best = _best_zncc(model, seen, max(x - _WINDOW, 0), max(y - _WINDOW, 0), right, bottom)
            blocks[row, column] = best


def displaced(structure: Structure, around: np.ndarray) -> np.ndarray:
    """From 0 to 1: where block matching finds the template's detail within a few pixels.

    `around` is the grey frame with its margin, at half the size.
    """
    best = reduce(structure.mismatch, 2)
    _match_blocks(reduce(structure.template_detail, 2), detail_of(around, 0.5), best)
    return rise(enlarge(best, structure.valid.shape), *_FOUND)
