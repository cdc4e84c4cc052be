"""What a track knows of its name. Following is too coarse to tell look-alikes apart, so that is asked now and then."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.verifier import IDENTIFIED, TRACKED, Prior
from mitd_ros.vision.geometry.homography import area

_PERIOD = 1.0  # seconds; less finds a mistake sooner, at a millisecond or two a track
_GROWTH = 1.3  # of the area, which may show print that was too small before
_SURPRISE = 0.1  # a change of agreement, as from cover that has gone or a look-alike that has come
_NEAR = 250  # cells of an alignment that would show a label's other print


@dataclass
class Identity:
    age: float = math.inf
    """Seconds since it was last judged in full."""
    area: float = 0.0
    agreement: float = 0.0
    repeats: tuple[np.ndarray, ...] = ()
    is_certain: bool = False
    """Whether it has been seen whole and near, and held ever since."""

    @property
    def prior(self) -> Prior:
        return IDENTIFIED if self.is_certain else TRACKED

    def is_due(self, followed: Alignment) -> bool:
        has_grown = not self.is_certain and area(followed.corners) > _GROWTH * self.area
        return self.age >= _PERIOD or has_grown or abs(followed.descent.agreement - self.agreement) > _SURPRISE

    def renewed(self, judged: Candidate) -> "Identity":
        seen = judged.alignment
        is_certain = self.is_certain or (seen.cells.zncc.size >= _NEAR and seen.is_whole)
        return Identity(0.0, area(seen.corners), seen.descent.agreement, judged.repeats, is_certain)

    def lent_to(self, followed: Candidate) -> Candidate:
        """A followed candidate with what was last found of its identity."""
        return replace(followed, repeats=self.repeats) if self.repeats else followed
