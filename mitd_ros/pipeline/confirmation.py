"""The pixels have the last word: MITD aligns a guess, and the evidence of its cells accepts or rejects it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.pipeline.catalogue import Side
from mitd_ros.vision.evidence import CORRELATION, MODEL_CONTRAST, PROOF, weigh_evidence
from mitd_ros.vision.geometry import outline, transform, whole
from mitd_ros.vision.mitd import descend
from mitd_ros.vision.pyramid import Pyramid

FLAT = 0.85
"""The closeness that flat things reach, and buildings and toys seldom do."""
_SOFTNESS = 6.0  # log odds per unit of a score's logit, so that scores do not crowd at 1


class Effort(NamedTuple):
    """How `descend` treats a guess."""

    first: int
    """Cells of the level to start at. A rough guess needs a coarse one; a good one could be led astray there."""
    last: int = 1000
    least: tuple[float, float, float] = (0.16, 0.16, 0.1)
    odds: float = 0.0
    """The log odds that the guess brings with it, beyond those of a single match."""
    relief_odds: float = 0.0
    """More, if the fit is not that of a flat print: then its cells agree less than its matches deserve."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A side, aligned with a frame."""

    side: Side
    warp: np.ndarray
    score: float
    distance: float
    agreement: float
    """From 0 to 1: the mean cubed correlation of the cells."""
    closeness: float
    """The mean correlation where the proof is, an octave coarser than the fit, so that blur does not lower it."""
    cells: np.ndarray
    """See `examine`."""
    information: np.ndarray

    @cached_property
    def corners(self) -> np.ndarray:
        return outline(self.warp)

    @property
    def is_whole(self) -> bool:
        """Whether the frame shows nearly all of the target's detail."""
        textured = self.cells[MODEL_CONTRAST] > 8
        return np.count_nonzero(self.cells[CORRELATION][textured] < 0.3) <= 0.05 * np.count_nonzero(textured)

    def explains(self, points: np.ndarray) -> np.ndarray:
        """Which frame points lie on a part of the target that the frame confirms."""
        column, row = np.rint(transform(self._to_cells, points).clip(-1, 1e4)).astype(int).T + 1
        rows, columns = self._confirmed.shape
        return self._confirmed[np.minimum(row, rows - 1), np.minimum(column, columns - 1)]

    def witnesses(self) -> tuple[np.ndarray, np.ndarray]:
        """The frame points that speak for the target, and how much each does."""
        row, column = np.nonzero(self.cells[PROOF])
        to_frame = self.warp @ np.linalg.inv(whole(self.cells.shape[1:]))
        return transform(to_frame, np.column_stack([column, row])), self.cells[PROOF, row, column]

    @cached_property
    def _to_cells(self) -> np.ndarray:
        return whole(self.cells.shape[1:]) @ cv2.invert(self.warp)[1]

    @cached_property
    def _confirmed(self) -> np.ndarray:
        """With a rim of False."""
        textured = (self.cells[MODEL_CONTRAST] > 3).astype(np.float32)
        confirmed = np.zeros((len(textured) + 2, textured.shape[1] + 2), bool)
        confirmed[1:-1, 1:-1] = cv2.blur((self.cells[CORRELATION] - 0.4) * textured, (3, 3)) > 0
        return confirmed


def confirm(side: Side, frame: Pyramid, guess: np.ndarray, effort: Effort) -> tuple[Fit | None, int]:
    """The fit, however low its score, or None if MITD gave up; and the number of cells that were compared."""
    warp, information = guess / guess.item(8), np.empty((8, 8))
    level, distance, agreement, work = descend(side.template, frame, warp, *effort[:3], information)
    if level < 0:
        return None, work
    odds, closeness, cells = weigh_evidence(side.template, level, frame, warp)
    odds += effort.odds + effort.relief_odds * (closeness < FLAT)
    score = 1 / (1 + math.exp(-odds / _SOFTNESS))
    return Fit(side, warp, score, distance, agreement, closeness, cells, information), work + 2 * cells[0].size
