"""An alignment, with what was measured of it and what the verifier made of that."""

from dataclasses import dataclass

import numpy as np

from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.cues import Evidence, presence_cues
from mitd_ros.recognition.model import Patch
from mitd_ros.recognition.verifier import Prior, Verdict, Verifier


@dataclass(frozen=True, eq=False)
class Candidate:
    alignment: Alignment
    inliers: int
    """Feature matches behind the hypothesis that led to it."""
    evidence: Evidence
    verdict: Verdict
    rival: Patch | None = None
    """The enrolled look-alike that came nearest to it."""
    repeats: tuple[np.ndarray, ...] = ()
    """The moves to other places that fit as well. See `Repeat`."""

    is_outdone: bool = False
    """Whether the frame preferred its rival, which then speaks for its pixels."""

    @property
    def is_accepted(self) -> bool:
        return self.verdict.reason is None


def check_presence(alignment: Alignment, verifier: Verifier, prior: Prior, inliers: int = 1) -> Candidate:
    evidence = presence_cues(alignment.similarity, inliers, alignment.pose is not None)
    return Candidate(alignment, inliers, evidence, verifier.judge_presence(evidence, prior))
