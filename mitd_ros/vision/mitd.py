"""The multi-resolution iterative tangent distance (Wang et al., equation 5), giving up early on a bad guess."""

import numpy as np

from mitd_ros.vision.cells import grid, magnification
from mitd_ros.vision.jit import kernel, step
from mitd_ros.vision.pyramid import Pyramid
from mitd_ros.vision.tangent import Steps, align
from mitd_ros.vision.template import CELL

_COARSE = 28  # cells. Up to here every cell has a say and the fit is nearly affine.


@step
def _cells(template: Pyramid, level: int) -> int:
    across, down = grid(template, level)
    return across * down


@step
def is_plausible(warp: np.ndarray) -> bool:
    """Whether a camera could see the template so: its front, not too small, not edge on, and before the lens."""
    size, lean = magnification(warp, 0, 0), abs(warp[2, 0]) + abs(warp[2, 1])
    energy = 0.0
    for row in range(2):
        for column in range(2):
            energy += (warp[row, column] - warp[row, 2] * warp[2, column]) ** 2
    return size > 50 and energy < 40 * size and lean < 0.9


@kernel
def descend(
    template: Pyramid,
    frame: Pyramid,
    warp: np.ndarray,
    first: int,
    last: int,
    least: tuple[float, float, float],
    information: np.ndarray,
) -> tuple[int, float, float, int]:
    """Align `warp` in place, from the level of at most `first` cells to that of at most `last` or the frame's detail.

    It gives up where the cells agree less than `least` has it for a level of up to 14, 28, and more cells.
    Gives the last level (-1 if it gave up), the MITD, the agreement, and the number of cells compared.
    """
    level, work, coarsest = 0, 0, len(template.levels) - 1
    while level < coarsest and _cells(template, level) > first:
        level += 1
    while is_plausible(warp):
        finest = min(last, 4.6 * magnification(warp, 0, 0) / CELL**2)
        while not work and level < coarsest and _cells(template, level) > finest:
            level += 1
        count = _cells(template, level)
        final = level == 0 or _cells(template, level - 1) > finest
        stiffness = 10 / (0.06 + np.sqrt(magnification(warp, 0, 0)) / 1000) ** 2
        if count <= _COARSE:
            steps = Steps(8, 0.1, 4 * stiffness, -0.1)
        else:
            steps = Steps(5 if count < 300 else 3, (0.17 if count < 200 else 0.03) if final else 0.25, stiffness, 0.3)
        distance, agreement, spent = align(template, level, frame, warp, steps, information)
        work += spent
        if agreement < least[(2 * count > _COARSE) + (count > _COARSE)] or not is_plausible(warp):
            break
        if final:
            return level, distance, agreement, work
        level -= 2 if level > 1 and 2 * count > _COARSE and _cells(template, level - 2) <= finest else 1
    return -1, 1.0, 0.0, work
