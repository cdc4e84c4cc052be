"""The one place where a detection is accepted or refused. Search, tracking and the self-test all ask it.

Evidence becomes named cues, and their weighted sum is the log odds. The weights are in `weights.json`, which
`tools/fit_verifier.py` fits.
"""

import json
import math
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.evidence import Evidence
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.lookalike import FLAT, shows_other_print

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
_SOFTNESS = 6.0  # log odds per unit of a score's logit, so that scores do not crowd at 1
_AGREEMENT_SLOPE = 30.0  # log odds per unit of agreement, where that alone holds a track
_MOST_INLIERS = 40  # more say nothing new
_CHANCE_INLIERS = 6  # as many as repeated structure gives


class Prior(NamedTuple):
    """What is known before the pixels are looked at."""

    odds: float
    """Log odds beyond those of a search."""
    enough_agreement: float = math.inf
    """That of grey values which suffices without any detail: for a blurred or a plain object."""


SEARCHED = Prior(0.0)
TRACKED = Prior(4.0, 0.6)
"""One try at a predicted place is far less likely to be fooled than a search."""
COASTING = Prior(0.5)
"""At the place where a lost track is expected."""
SCANNED = Prior(0.5, 0.8)
"""At the best place of a scan of the whole frame for one template."""


class Reason(Enum):
    """Why a candidate was refused."""

    TOO_LITTLE_MATCHES = "too little of its detail matches"
    OTHER_PRINT = "a part of it has other print"
    AMBIGUOUS = "another enrolled target fits as well"


class Verdict(NamedTuple):
    score: float
    reason: Reason | None
    """None if it was accepted."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """An alignment, with what was measured of it and what the verifier made of that."""

    alignment: Alignment
    evidence: Evidence
    verdict: Verdict

    @property
    def is_accepted(self) -> bool:
        return self.verdict.reason is None


def presence_cues(evidence: Evidence) -> dict[str, float]:
    """What speaks for the print being there, against chance. The offsets keep the logarithms finite."""
    similarity, inliers = evidence.similarity, min(evidence.inliers, _MOST_INLIERS)
    has_relief = similarity.inlier_zncc < FLAT  # its cells then agree less than its matches deserve
    return {
        "bias": 1.0,
        "matched_detail": math.log(similarity.matched_detail + 0.2),
        "significance": math.log(similarity.significance + 1),
        "agreement": math.log(similarity.agreement + 0.03),
        "inliers": math.log((inliers + 1) / 2),
        "inliers_on_relief": has_relief * math.log(max(inliers / _CHANCE_INLIERS, 1)),
    }


class Verifier:
    def __init__(self, min_score: float) -> None:
        self.min_score = min_score

    def judge(self, evidence: Evidence, prior: Prior = SEARCHED) -> Verdict:
        weights = WEIGHTS["presence"]
        odds = prior.odds + sum(weights[name] * value for name, value in presence_cues(evidence).items())
        odds = max(odds, _AGREEMENT_SLOPE * (evidence.similarity.agreement - prior.enough_agreement))
        score = 1 / (1 + math.exp(-odds / _SOFTNESS))
        if score < self.min_score:
            return Verdict(score, Reason.TOO_LITTLE_MATCHES)
        if evidence.is_other_print:
            return Verdict(score, Reason.OTHER_PRINT)
        return Verdict(score, Reason.AMBIGUOUS if evidence.is_ambiguous else None)

    def verify(
        self, alignment: Alignment, prior: Prior, frame: UndistortedFrame | None = None, inliers: int = 1
    ) -> Candidate:
        """Measure and judge. With the `frame`, a print that is there is also checked for being a look-alike."""
        evidence = Evidence(alignment.similarity, inliers)
        verdict = self.judge(evidence, prior)
        if frame and verdict.reason is None:
            evidence = evidence._replace(is_other_print=shows_other_print(alignment, frame.pyramid))
            verdict = self.judge(evidence, prior)
        return Candidate(alignment, evidence, verdict)
