"""From a print that is there to its name: its place on a repeating print, and the right one of its look-alikes."""

from dataclasses import replace

from mitd_ros.recognition.aligning import align_at
from mitd_ros.recognition.alignment import FROM_NEARBY, Alignment
from mitd_ros.recognition.candidate import Candidate, check_presence
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.comparison import Comparison
from mitd_ros.recognition.cues import identity_cues, mirror_cues
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.mirror import mirror_gain
from mitd_ros.recognition.repeats import best_repeat
from mitd_ros.recognition.verifier import SEARCHED, Prior, Verifier

_MOST_TRIED = 3  # of a family of look-alikes. Each is the best rival of the last, so the second is nearly always right.


def identify(
    present: Candidate, frame: UndistortedFrame, catalogue: Catalogue, verifier: Verifier, prior: Prior = SEARCHED
) -> list[Candidate]:
    """The candidate, judged in full; then its look-alikes, for as long as the frame prefers one. The last is best."""
    judged: list[Candidate] = []
    alignment: Alignment | None = present.alignment
    while alignment and len(judged) < _MOST_TRIED:
        alignment, repeats = best_repeat(alignment, frame)
        candidate, comparison = (
            check_presence(alignment, verifier, prior, present.inliers),
            Comparison(alignment, frame),
        )
        contests = [(comparison.against(rival), rival) for rival in catalogue.rivals(alignment.patch)]
        evidence = candidate.evidence | identity_cues(
            comparison,
            [contest for contest, _ in contests],
        )
        if verifier.judge(evidence, prior).reason is None:
            evidence |= mirror_cues(mirror_gain(alignment, frame, catalogue))
        contest, rival = max(contests, key=lambda pair: pair[0].preference, default=(None, None))
        verdict, nearest = verifier.judge(evidence, prior), rival.patch if rival else None
        judged.append(replace(candidate, evidence=evidence, verdict=verdict, rival=nearest, repeats=repeats))
        if (
            not (contest and rival)
            or contest.preference <= 1
            or any(one.alignment.patch.model is rival.patch.model for one in judged)
        ):
            break
        judged[-1] = replace(judged[-1], is_outdone=True)
        alignment, prior = align_at(rival.patch, frame, alignment.warp @ rival.warp, FROM_NEARBY)[0], SEARCHED
    return judged
