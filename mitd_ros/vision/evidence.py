"""What each cell of an aligned template says for or against the target."""

import numpy as np

from mitd_ros.vision import cells
from mitd_ros.vision.cells import DX, DY, MASK, MODEL, PIXELS, SEEN, U, V
from mitd_ros.vision.jit import kernel, step
from mitd_ros.vision.lanes import WIDTH, floor, if_above, load, ramp, store, total
from mitd_ros.vision.pyramid import Pyramid
from mitd_ros.vision.template import CELL

CORRELATION, DETAIL, MODEL_CONTRAST, SEEN_CONTRAST, SHAPE, PROOF, BRIGHTNESS = range(7)
"""Of a cell: the correlation of its grey values, and of its gradients across its main direction; the standard
deviations of template and frame (0 where not compared); from 0 to 1, how far it is more than an edge and how far it
speaks for the target; and the frame's mean."""


@step
def _differences(cell: np.ndarray) -> float:
    """Put the template's gradient in DX, DY, the frame's in U, V, and their mask in MASK. Gives their number."""
    inner = if_above(ramp() - floor(ramp() / CELL) * CELL, CELL - 1.5, 0, 1)
    count = 0.0
    for at in range(0, PIXELS, WIDTH):
        mask = inner * if_above(ramp() + at, PIXELS - CELL - 0.5, 0, load(cell, MASK + at))
        mask = mask * load(cell, MASK + at + 1) * load(cell, MASK + at + CELL) * load(cell, MASK + at + CELL + 1)
        for source, across, down in ((MODEL, DX, DY), (SEEN, U, V)):
            falling = load(cell, source + at + CELL + 1) - load(cell, source + at)
            rising = load(cell, source + at + 1) - load(cell, source + at + CELL)
            store(cell, across + at, (falling + rising) * 0.5)
            store(cell, down + at, (falling - rising) * 0.5)
        store(cell, MASK + at, mask)
        count += total(mask)
    return count


@step
def _weak_direction(cell: np.ndarray) -> tuple[float, float]:
    """The correlation of the gradients along the template's weakest direction, and how much the template has there.

    A straight edge has nothing in that direction, so borders and horizons earn nothing.
    """
    count = _differences(cell) + 1e-6
    for part in (DX, DY, U, V):
        cells.centre(cell, part, count)
    xx, xy, yy = cells.dot(cell, DX, DX), cells.dot(cell, DX, DY), cells.dot(cell, DY, DY)
    spread = np.sqrt((xx - yy) ** 2 + 4 * xy * xy) + 1e-6
    x2, y2, both = (1 - (xx - yy) / spread) / 2, (1 + (xx - yy) / spread) / 2, -xy / spread
    model = (xx + yy - spread) / 2
    seen_x, seen_y = cells.dot(cell, U, U), cells.dot(cell, V, V)
    seen = x2 * seen_x + 2 * both * cells.dot(cell, U, V) + y2 * seen_y
    shared = (
        x2 * cells.dot(cell, DX, U)
        + both * (cells.dot(cell, DX, V) + cells.dot(cell, DY, U))
        + y2 * cells.dot(cell, DY, V)
    )
    noise, seen_noise = 0.03 * (xx + yy) + 10, 0.03 * (seen_x + seen_y) + 10
    return shared / np.sqrt((model + noise) * (seen + seen_noise)), model / (model + noise + 30)


@step
def _rise(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0), 1)


@kernel
def examine(template: Pyramid, level: int, frame: Pyramid, warp: np.ndarray) -> np.ndarray:
    """(7, down, across) float32."""
    across, down = cells.grid(template, level)
    found, cell = np.zeros((7, down, across), np.float32), np.zeros(cells.END, np.float32)
    for row in range(down):
        for column in range(across):
            count, variance = cells.read_template(template, level, column, row, cell)
            if count < PIXELS / 2:
                continue
            found[MODEL_CONTRAST, row, column] = np.sqrt(max(variance, 0.01))
            count = cells.read_frame(frame, warp, 4 / (across * down * PIXELS), cell)
            if count >= PIXELS / 2:
                found[BRIGHTNESS, row, column] = cells.dot(cell, SEEN, MASK) / count
                correlation, _, seen = cells.correlate(cell, count)
                detail, found[SHAPE, row, column] = _weak_direction(cell)
                found[CORRELATION, row, column], found[DETAIL, row, column] = correlation, detail
                found[SEEN_CONTRAST, row, column] = np.sqrt(seen)
                found[PROOF, row, column] = _rise(detail, 0.25, 0.8) * _rise(correlation, 0.45, 0.85)
    return found


@step
def _sum_up(found: np.ndarray) -> tuple[float, float, float, float]:
    """The proof against what the template could give; how surely the detail correlates in all; the agreement of grey
    values; and the mean correlation where the proof is."""
    proof = possible = detail = squares = cubes = textured = seen = correlations = 0.0
    for row in range(found.shape[1]):
        for column in range(found.shape[2]):
            cell = found[:, row, column]
            proof, possible = proof + cell[PROOF], possible + cell[SHAPE]
            detail, squares = detail + cell[DETAIL], squares + cell[DETAIL] ** 2
            if cell[MODEL_CONTRAST] > 2:
                cubes, textured, seen = (
                    cubes + max(cell[CORRELATION], 0) ** 3,
                    textured + 1,
                    seen + (cell[SEEN_CONTRAST] > 0),
                )
            correlations += cell[CORRELATION] * cell[PROOF]
    sureness = max(detail, 0) / (np.sqrt(squares) + 1)
    return proof / np.sqrt(possible + 5), sureness, cubes / max(seen, textured / 2, 1), correlations / (proof + 1e-6)


@kernel
def weigh_evidence(template: Pyramid, level: int, frame: Pyramid, warp: np.ndarray) -> tuple[float, float, np.ndarray]:
    """The log odds that the target is there; the closeness of the match where its proof is; and `examine`.

    Proof and sureness count at the best of three octaves, since blur or relief can spoil the finest, the rest at
    the middle one. The weights are a logistic fit to true and false alignments of covers, streets and clutter.
    """
    finest, coarsest = examine(template, level, frame, warp), len(template.levels) - 1
    fine = _sum_up(finest)
    middle = _sum_up(examine(template, min(level + 2, coarsest), frame, warp))
    coarse = _sum_up(examine(template, min(level + 4, coarsest), frame, warp))
    proof, sureness = max(fine[0], middle[0], coarse[0]), max(fine[1], middle[1], coarse[1])
    odds = 3.25 * np.log(proof + 0.2) + 9.3 * np.log(sureness + 1) + 4.44 * np.log(middle[2] + 0.03) - 12.3
    return odds, middle[3], finest
