"""From a print that is there to its name: the right place on a repeating print, and the right one of its look-alikes."""

from dataclasses import replace

import numpy as np

from mitd_ros.recognition.alignment import Alignment, align
from mitd_ros.recognition.candidate import Candidate, check_presence
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.comparison import Comparison
from mitd_ros.recognition.cues import identity_cues
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.lookalikes import Lookalike
from mitd_ros.recognition.verifier import SEARCHED, Prior, Verifier
from mitd_ros.vision.alignment.mitd import AlignmentSchedule

_SCHEDULE = AlignmentSchedule(100, min_agreement=(0.1, 0.1, 0.09))
_TIE = 0.03  # of agreement; less trusts noise to place a repeating print, more widens its covariance needlessly
_REPEAT_SLACK = 0.1  # by which a repeat may fit a frame better than it fits its own template
_MOST_MOVES = 8  # along a repeating print
_MOST_TRIED = 3  # of a family of look-alikes. Each is the best rival of the last, so the second is nearly always right.


def _best_repeat(
    alignment: Alignment, repeats: list[Lookalike], frame: UndistortedFrame
) -> tuple[Alignment, tuple[np.ndarray, ...]]:
    """Climb from one period to the next while that fits better. Also gives the places that tie with the last."""
    for _ in range(_MOST_MOVES):
        own = alignment.descent.agreement
        starts = (alignment.warp @ repeat.warp for repeat in repeats if repeat.agreement + _REPEAT_SLACK > own)
        moved = (align(alignment.patch, frame.pyramid, start, _SCHEDULE)[0] for start in starts)
        others = [other for other in moved if other and not other.coincides(alignment)]
        best = max(others, key=lambda other: other.descent.agreement, default=None)
        if best is None or best.descent.agreement < own + _TIE / 3:
            break
        alignment = best
    back = np.linalg.inv(alignment.warp)
    return alignment, tuple(back @ other.warp for other in others if other.descent.agreement > own - _TIE)


def identify(
    present: Candidate, frame: UndistortedFrame, catalogue: Catalogue, verifier: Verifier, prior: Prior = SEARCHED
) -> list[Candidate]:
    """The candidate, judged in full; then its look-alikes, for as long as the frame prefers one. The last is best."""
    judged: list[Candidate] = []
    alignment: Alignment | None = present.alignment
    while alignment and len(judged) < _MOST_TRIED:
        alignment, repeats = _best_repeat(alignment, catalogue.repeats(alignment.patch), frame)
        candidate, comparison = (
            check_presence(alignment, verifier, prior, present.inliers),
            Comparison(alignment, frame),
        )
        contests = [(comparison.against(rival), rival) for rival in catalogue.rivals(alignment.patch)]
        evidence = candidate.evidence | identity_cues(comparison, [contest for contest, _ in contests])
        contest, rival = max(contests, key=lambda pair: pair[0].preference, default=(None, None))
        verdict, nearest = verifier.judge(evidence, prior), rival.patch if rival else None
        judged.append(replace(candidate, evidence=evidence, verdict=verdict, rival=nearest, repeats=repeats))
        if not (contest and rival) or contest.preference <= 1 or any(one.alignment.patch is nearest for one in judged):
            break
        alignment, prior = align(rival.patch, frame.pyramid, alignment.warp @ rival.warp, _SCHEDULE)[0], SEARCHED
    return judged
