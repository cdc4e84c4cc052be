"""What a track knows of its name. Following is too coarse to tell look-alikes apart, so that is asked now and then."""

import math
from dataclasses import dataclass

import numpy as np

from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.verifier import IDENTIFIED, TRACKED, Prior, Verdict
from mitd_ros.vision.geometry.homography import area

# Seconds, and a change of agreement such as a look-alike brings; for a patch without enrolled rivals, and with them.
# Less finds a mistake sooner, at a few milliseconds a time.
_LIMITS = {False: (1.0, 0.1), True: (0.2, 0.02)}
_GROWTH = 1.3  # of the area, which may show print that was too small before
_NEAR = 250  # cells of an alignment that would show a label's other print


@dataclass
class Identity:
    age: float = math.inf
    """Seconds since it was last judged in full."""
    area: float = 0.0
    agreement: float = 0.0
    chance: float = 1.0
    """That it is no look-alike."""
    repeats: tuple[np.ndarray, ...] = ()
    is_certain: bool = False
    """Whether it has been seen whole and near, and held ever since."""
    present: Candidate | None = None
    """The last one since then whose presence was measured."""

    @property
    def prior(self) -> Prior:
        return IDENTIFIED if self.is_certain else TRACKED

    def is_due(self, followed: Alignment, has_rivals: bool) -> bool:
        period, surprise = _LIMITS[has_rivals]
        has_grown = not self.is_certain and area(followed.corners) > _GROWTH * self.area
        return self.age >= period or has_grown or abs(followed.descent.agreement - self.agreement) > surprise

    def renewed(self, judged: Candidate, followed: Alignment | None = None) -> "Identity":
        """Later frames are compared with `followed`, since a coarser level agrees more."""
        seen, like = judged.alignment, followed or judged.alignment
        is_certain = self.is_certain or (seen.cells.zncc.size >= _NEAR and seen.is_whole)
        is_settled = seen.pose is not None and self.age < math.inf and not self.repeats  # a solid cannot flip unseen
        repeats = () if is_settled else judged.repeats
        return Identity(0.0, area(like.corners), like.descent.agreement, judged.verdict.identity, repeats, is_certain)

    def lent_to(self, followed: Candidate) -> Candidate:
        """A followed candidate with what was last found of its identity."""
        if not (self.present and self.present.evidence is followed.evidence):
            self.present = followed
        verdict = Verdict(min(followed.verdict.score, self.chance), None, self.chance)
        return Candidate(followed.alignment, followed.inliers, followed.evidence, verdict, repeats=self.repeats)
