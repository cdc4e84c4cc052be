"""Detail that is not where the template has it, but close by: parallax, a dent, or another layout of the same print."""

import numpy as np

from mitd_ros.vision.difference.blocks import MARGIN, enlarge, reduce, rise
from mitd_ros.vision.difference.imaging import detail_of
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
            for x in range(left, right):
                values = load(seen, (y + _BORDER + down) * seen.shape[1] + x + _BORDER - _REACH)
                shared, other = shared + values * model[y, x], other + values * values
        best = minimum(best, 0 - shared / root(other * own))
    return -lowest(if_above(ramp(), 2 * _REACH + 0.5, 0, best))


@kernel
def _match_blocks(model: np.ndarray, seen: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    best = np.ones(wanted.shape, np.float32)
    for row in range(wanted.shape[0]):
        for column in range(wanted.shape[1]):
            if wanted[row, column]:
                x, y = column * _STRIDE + _STRIDE // 2, row * _STRIDE + _STRIDE // 2
                right, bottom = min(x + _WINDOW, model.shape[1]), min(y + _WINDOW, model.shape[0])
                best[row, column] = _best_zncc(model, seen, max(x - _WINDOW, 0), max(y - _WINDOW, 0), right, bottom)
    return best


def displaced(structure: Structure, around: np.ndarray) -> np.ndarray:
    """From 0 to 1: where block matching finds the template's detail within a few pixels."""
    wanted = reduce(structure.mismatch, 2) > 0
    best = _match_blocks(reduce(structure.template_detail, 2), reduce(detail_of(around), 2), wanted)
    return rise(enlarge(best, structure.valid.shape), *_FOUND)
