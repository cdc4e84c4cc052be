"""The multi-resolution iterative tangent distance (Wang et al., equation 5), giving up early on a bad hypothesis."""

from typing import NamedTuple

import numpy as np

from mitd_ros.vision.alignment.cells import grid, magnification
from mitd_ros.vision.alignment.relief import FLAT, Relief, project
from mitd_ros.vision.alignment.tangent import Residual, Steps, align_level
from mitd_ros.vision.alignment.template import CELL
from mitd_ros.vision.image.pyramid import Pyramid
from mitd_ros.vision.simd.jit import kernel, step

_COARSE = 28  # cells. Up to here every cell has a say and the warp is nearly affine.
_LEAST_AREA = 50  # frame pixels per square unit; smaller templates match anything
_MOST_STRETCH = 40  # about the ratio of a warp's axes; more admits slivers that match any edge
_MOST_PERSPECTIVE = 0.9  # at 1 a corner reaches the horizon
_OVERSAMPLING = 1.15  # template pixels per frame pixel at the finest level; more costs time and compares only blur
_USUAL_PERSPECTIVE = (0.06, 1000)  # the spread of a small target's perspective, and the focal length that adds to it
_INLIER_ZNCC = 0.3  # at fine levels; more resists occlusion, less holds a blurred target


class AlignmentSchedule(NamedTuple):
    """Which levels an alignment visits, and where it gives up."""

    first_cells: int
    """Of the level to start at. A rough hypothesis needs a coarse one; a good one could be led astray there."""
    last_cells: int = 1000
    """Of the finest level that is used, if the frame has that much detail."""
    min_agreement: tuple[float, float, float] = (0.16, 0.16, 0.1)
    """To go on from a level of up to 14, up to 28, and more cells. More saves time and loses hidden targets."""
    tolerance: float = 0.17
    """The step, in its pixels, that ends a final level of few cells. A finer level is always settled closely."""
    patience: int = 5
    """Steps at a level before the last. A target that is mostly hidden needs many: its far corners start far off."""


class Descent(NamedTuple):
    """How an alignment ended."""

    converged: bool
    """False if it gave up."""
    level: int
    distance: float
    """The MITD: the cells' mean of 1 - ZNCC."""
    agreement: float
    """From 0 to 1: the cells' mean cubed ZNCC, which is about the share of them that match."""
    work: int
    """Cells compared."""
    hessian: np.ndarray
    """(8, 8), of the last Gauss-Newton step."""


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
    return size > _LEAST_AREA and energy < _MOST_STRETCH * size and lean < _MOST_PERSPECTIVE


@step
def _steps(count: int, is_final: bool, warp: np.ndarray, least: float, rough: float, patience: int) -> Steps:
    """For a level of `count` cells. Only the final level, which gives the pose, is worth settling finely."""
    spread = _USUAL_PERSPECTIVE[0] + np.sqrt(magnification(warp, 0, 0)) / _USUAL_PERSPECTIVE[1]
    if count <= _COARSE:
        return Steps(8, 0.1, 40 / spread**2, Residual.ZNCC, -0.1, least)
    tolerance = (rough if count < 200 else 0.03) if is_final else 0.25
    most = (5 if count < 300 else 3) if is_final else patience
    return Steps(most, tolerance, 10 / spread**2, Residual.ZNCC, _INLIER_ZNCC, least)


@kernel
def _descend(
    template: Pyramid,
    frame: Pyramid,
    warp: np.ndarray,
    relief: Relief,
    first: int,
    last: int,
    least: tuple[float, float, float],
    tolerance: float,
    patience: int,
    hessian: np.ndarray,
) -> tuple[bool, int, float, float, int]:
    if len(relief.parallaxes):
        project(relief, warp)
    distance, agreement = 1.0, 0.0
    level, work, coarsest = 0, 0, len(template.levels) - 1
    while level < coarsest and _cells(template, level) > first:
        level += 1
    while is_plausible(warp):
        finest = min(last, 4 * _OVERSAMPLING * magnification(warp, 0, 0) / CELL**2)
        while not work and level < coarsest and _cells(template, level) > finest:
            level += 1
        count = _cells(template, level)
        final = level == 0 or _cells(template, level - 1) > finest
        steps = _steps(count, final, warp, least[(2 * count > _COARSE) + (count > _COARSE)], tolerance, patience)
        distance, agreement, spent = align_level(template, level, frame, warp, relief, steps, hessian)
        work += spent
        if agreement < steps.min_agreement or not is_plausible(warp):
            break
        if final:
            return True, level, distance, agreement, work
        level -= 2 if level > 1 and 2 * count > _COARSE and _cells(template, level - 2) <= finest else 1
    return False, level, distance, agreement, work


def align_coarse_to_fine(
    template: Pyramid, frame: Pyramid, warp: np.ndarray, schedule: AlignmentSchedule, relief: Relief = FLAT
) -> Descent:
    """Improve `warp` in place. With a relief, its pose is improved, and `warp` is set from that."""
    hessian = np.empty((8, 8))
    converged, level, distance, agreement, work = _descend(template, frame, warp, relief, *schedule, hessian)
    return Descent(converged, level, distance, agreement, work, hessian)
