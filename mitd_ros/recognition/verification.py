"""Aligns and judges hypotheses in turn, the likeliest first, within a budget for those that fail."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mitd_ros.recognition.aligning import align_at
from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.candidate import Candidate, check_presence
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.hypothesis_queue import WELL_ALIGNED, Queue, Tried, schedule_for
from mitd_ros.recognition.identification import identify
from mitd_ros.recognition.model import ObjectModel
from mitd_ros.recognition.second_look import Miss, nearest_miss, second_look
from mitd_ros.recognition.suppression import refutation
from mitd_ros.recognition.verifier import SEARCHED, Verifier
from mitd_ros.vision.geometry.homography import overlap
from mitd_ros.vision.retrieval.consensus import Hypotheses
from mitd_ros.vision.simd.workers import ALONE, Workers

_FAILURE = 100  # cells that a failed hypothesis counts for at least
_DEAREST = 900  # and at most, so that a building's other planes and views get their turn
_SOLID = 0.6  # of that for a solid, whose many keyframes give many hypotheses before the right one
_QUEUE = 20  # hypotheses that are looked at, per failure allowed
_REPEAT = 0.5  # the overlap from which a find of the same object counts as a failure
_BETTER_POSE = 0.02  # of agreement
_GLANCED_INLIERS = 10  # that a glance has to give
_UNGLANCED = 4  # times as many come from all features, for which the tests of identity are fitted


class Budget(NamedTuple):
    """In quick failures."""

    failures: float
    until_a_find: float
    """More for a frame that has shown nothing yet: about the time that a find would have taken."""


def _is_judged(alignment: Alignment, judged: list[Candidate]) -> bool:
    """Whether it adds nothing: the same patch in the same place, or a worse pose of a solid that is there."""
    return any(
        (other.patch is alignment.patch and other.coincides(alignment))
        or (other.is_at(alignment) and other.merit > alignment.merit - _BETTER_POSE)
        for other in (one.alignment for one in judged)
    )


class Verification:
    """Of one frame, beside the candidates that are `held` in it. With `only`, of that object alone."""

    def __init__(
        self,
        catalogue: Catalogue,
        frame: UndistortedFrame,
        verifier: Verifier,
        held: Sequence[Candidate] = (),
        only: ObjectModel | None = None,
    ) -> None:
        self._catalogue, self._frame, self._verifier, self._only, self._held = (
            catalogue,
            frame,
            verifier,
            only,
            len(held),
        )
        self._judged, self._found = list(held), [candidate.alignment for candidate in held]
        self._settled = self._found.copy()  # whose pixels are not tried again
        self._absent, self._misses, self._spent = list[Candidate](), list[Miss](), 0.0

    def glance(self, hypotheses: Hypotheses, budget: Budget) -> None:
        """Judge those of a few features, for as long as they are beyond doubt. The rest can wait for all features."""
        if not (is_strong := hypotheses.inliers >= _GLANCED_INLIERS).any():
            return
        queue = self._queue(hypotheses.take(is_strong), ALONE)
        while self._left(budget) > 0 and (tried := queue.pop(0)) and self._is_beyond_doubt(tried):
            start = tried.start._replace(inliers=_UNGLANCED * tried.start.inliers)
            self._spent += self._judge(tried._replace(start=start), queue)

    def is_open(self, points: np.ndarray) -> np.ndarray:
        """Which frame points lie on no pixels that a new find has explained. Any thread may ask."""
        is_open = np.ones(len(points), bool)
        for found in self._found[self._held :]:
            is_open &= ~found.explains(points)
        return is_open

    def finish(self, hypotheses: Hypotheses, budget: Budget, workers: Workers = ALONE) -> list[Candidate]:
        """All new candidates, once the hypotheses that show nothing have used up the budget."""
        queue = self._queue(hypotheses.take(slice(math.ceil(_QUEUE * budget.failures))), workers)
        while (left := self._left(budget)) > 0 and (tried := queue.pop(int(left) // (2 * _FAILURE))):
            self._spent += self._judge(tried, queue)
        if len(self._found) == self._held:
            self._look_again(queue)
        return [_upheld(candidate, self._judged) for candidate in self._judged[self._held :]] + self._absent

    def _left(self, budget: Budget) -> float:
        """In cells."""
        return (budget.failures + budget.until_a_find * (not self._found)) * _FAILURE - self._spent

    def _is_beyond_doubt(self, tried: Tried) -> bool:
        if tried.alignment is None or tried.alignment.descent.agreement <= WELL_ALIGNED:
            return False
        return check_presence(tried.alignment, self._verifier, SEARCHED, tried.start.inliers).is_accepted

    def _queue(self, hypotheses: Hypotheses, workers: Workers) -> Queue:
        queue = Queue(self._catalogue, hypotheses, self._frame, self._only, workers)
        for alignment in self._settled:
            queue.drop_explained(alignment)
        return queue

    def _judge(self, tried: Tried, queue: Queue) -> float:
        """Gives what it counts for in the budget, in cells: nothing if it shows something new."""
        aligned, cost = tried.alignment, float(min(max(tried.work, _FAILURE), _DEAREST))
        cost *= _SOLID if tried.start.patch.keyframe else 1
        if aligned is None:
            self._misses.append(tried.start)
            return cost
        if _is_judged(aligned, self._judged) or refutation(aligned, self._judged):
            return cost
        if not (candidate := check_presence(aligned, self._verifier, SEARCHED, tried.start.inliers)).is_accepted:
            self._absent.append(candidate)
            self._misses.append(Miss(aligned.patch, aligned.warp, candidate.inliers, candidate.verdict.score))
            return cost
        self._judged += (family := identify(candidate, self._frame, self._catalogue, self._verifier))
        best = family[-1].alignment
        if family[-1].is_accepted or best.descent.agreement > WELL_ALIGNED:
            self._settled.append(best)
            queue.drop_explained(best)
        if not family[-1].is_accepted:
            return cost + _DEAREST
        copies = [other for other in self._found if other.patch.model is best.patch.model]
        self._found.append(best)
        return cost * any(overlap(best.corners, other.corners) > _REPEAT for other in copies)

    def _look_again(self, queue: Queue) -> None:
        """At one place, since that takes about as long as finding a frame's features."""
        known = len(self._judged)
        if miss := nearest_miss(self._misses, [one.alignment for one in self._judged]):
            for patch, warp, inliers in second_look(miss, self._frame, self._catalogue):
                if len(self._judged) == known:
                    aligned = align_at(patch, self._frame, warp, schedule_for(inliers))
                    self._judge(Tried(Miss(patch, warp, inliers), *aligned), queue)


def _upheld(candidate: Candidate, judged: list[Candidate]) -> Candidate:
    """With the verdict on a later and better alignment of its pixels, if that was refused."""
    if candidate.is_accepted and (better := refutation(candidate.alignment, judged)):
        return replace(candidate, verdict=better.verdict)
    return candidate
