"""The one place where a detection is accepted or refused. Search, tracking, the lock and the self-test all ask it.

A candidate has to pass a row of tests. Each is a logistic function of a few named cues (see `cues`), with the weights
in `weights.json`, which `tools/fit_verifier.py` fits, but for those of a lock. The test that does worst is the reason
for a refusal.
"""

import json
import math
from enum import Enum
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from mitd_ros.recognition.cues import Evidence


class Reason(Enum):
    """The tests, by what their failing means. `weights.json` has them under their names in lower case."""

    ABSENT = "too little of its detail matches"
    LITTLE_SHARED = "it shares only a part of the print, and the rest is not hidden"
    LITTLE_SEEN = "too little of the solid is seen to be sure of its name and pose"
    OTHER_LETTERING = "a word or a sign on it differs"
    OTHER_PICTURE = "a picture within it differs"
    OTHER_PANEL = "a panel at its edge differs, though the edge is in view"
    OTHER_LAYOUT = "it has the target's colours, with other print"
    OTHER_COLOUR = "its colours differ"
    MIRRORED = "its mirror image fits better"
    OUTDONE = "an enrolled look-alike fits better"
    AMBIGUOUS = "the part that tells it from another enrolled target is hidden, too small or not its own"
    UNLIKE = "it is too unlike what a lock has learnt of its object"
    STRANGER = "it is not enough like a lock's object to be taken for it after a loss"


WEIGHTS_FILE = Path(__file__).with_name("weights.json")
Weights = dict[Reason, dict[str, float]]
WEIGHTS: Weights = {
    Reason[name.upper()]: weights for name, weights in json.loads(WEIGHTS_FILE.read_text(encoding="utf-8")).items()
}
_SOFTNESS = 6.0  # log odds of presence per unit of a score's logit, so that scores do not crowd at 1
_LOCK_SOFTNESS = 2.0
_AGREEMENT_SLOPE = 30.0  # log odds per unit of agreement, where that alone holds a track
_UNTESTED = 30.0  # log odds
OF_A_LOCK = (Reason.UNLIKE, Reason.STRANGER)
_OF_IDENTITY = tuple(test for test in Reason if test not in (Reason.ABSENT, *OF_A_LOCK))
_BY_COVER = frozenset(
    (
        Reason.LITTLE_SHARED,
        Reason.LITTLE_SEEN,
        Reason.OTHER_PICTURE,
        Reason.OTHER_PANEL,
        Reason.OTHER_LAYOUT,
        Reason.AMBIGUOUS,
    )
)


class Prior(NamedTuple):
    """What is known before the pixels are looked at. These are set by hand, not fitted."""

    odds: float
    """Log odds of presence beyond those in a search."""
    enough_agreement: float = math.inf
    """That of grey values which suffices without any detail: for a blurred or a plain object."""
    identity_odds: float = 0.0
    """Log odds that each other test gets."""
    waived: frozenset[Reason] = frozenset()


SEARCHED = Prior(odds=0.0)
TRACKED = Prior(odds=4.0, enough_agreement=0.6, identity_odds=1.0)
"""One try at a predicted place is far less likely to be fooled than a search."""
IDENTIFIED = TRACKED._replace(identity_odds=3.0, waived=_BY_COVER)
"""A track that was seen whole and near keeps its name under cover."""
COASTING = Prior(odds=0.5)
"""At the place where a lost track is expected."""
SCANNED = Prior(odds=0.5, enough_agreement=0.8)
"""At the best place of a scan of the frame for one template."""


class Verdict(NamedTuple):
    score: float
    reason: Reason | None
    """None if it was accepted."""
    identity: float = 1.0
    """The chance that it is no look-alike."""

    @property
    def is_present(self) -> bool:
        """Whether the print is there, or that of a look-alike."""
        return self.reason is not Reason.ABSENT


def log_odds(test: Reason, evidence: Evidence, weights: Weights = WEIGHTS) -> float:
    """A test is passed for as long as one of its cues has not been measured."""
    odds = 0.0
    try:
        for cue, weight in weights[test].items():
            odds += weight if cue == "bias" else weight * evidence[cue]
    except KeyError:
        return _UNTESTED
    return odds


def _chance(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)


class Verifier:
    def __init__(self, min_score: float, weights: Weights = WEIGHTS) -> None:
        self.min_score, self._weights = min_score, weights

    def judge_presence(self, evidence: Evidence, prior: Prior = SEARCHED) -> Verdict:
        """From `presence_cues` alone. It suffices where no look-alike can have come in: from one frame to the next."""
        by_agreement = _AGREEMENT_SLOPE * (evidence["grey_agreement"] - prior.enough_agreement)
        score = _chance(max(prior.odds + log_odds(Reason.ABSENT, evidence, self._weights), by_agreement) / _SOFTNESS)
        return Verdict(score, None if score >= self.min_score else Reason.ABSENT)

    def judge_likeness(self, evidence: Evidence) -> Verdict:
        """Of a lock's sighting, which has no enrolled print to go by."""
        odds, test = min(((log_odds(test, evidence, self._weights), test) for test in OF_A_LOCK), key=itemgetter(0))
        score = _chance(odds / _LOCK_SOFTNESS)
        return Verdict(score, None if score >= self.min_score else test)

    def judge(self, evidence: Evidence, prior: Prior = SEARCHED) -> Verdict:
        """From `presence_cues` and `identity_cues`. The score is the lesser of presence and identity."""
        if (presence := self.judge_presence(evidence, prior)).reason:
            return presence
        tests = [test for test in _OF_IDENTITY if test not in prior.waived] if prior.waived else _OF_IDENTITY
        chances = [_chance(log_odds(test, evidence, self._weights) + prior.identity_odds) for test in tests]
        score = min(presence.score, identity := math.prod(chances))
        return Verdict(score, None if score >= self.min_score else tests[chances.index(min(chances))], identity)
