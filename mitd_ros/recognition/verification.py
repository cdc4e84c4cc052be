"""Aligns and judges hypotheses in turn, the likeliest first, within a budget for those that fail."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from mitd_ros.recognition.aligning import align_at
from mitd_ros.recognition.alignment import FROM_NEARBY, Alignment
from mitd_ros.recognition.candidate import Candidate, check_presence
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.identification import identify
from mitd_ros.recognition.model import ObjectModel, Patch
from mitd_ros.recognition.second_look import Miss, nearest_miss, second_look
from mitd_ros.recognition.suppression import refutation
from mitd_ros.recognition.verifier import SEARCHED, Verifier
from mitd_ros.vision.alignment.mitd import AlignmentSchedule
from mitd_ros.vision.geometry.homography import overlap
from mitd_ros.vision.retrieval.consensus import Hypotheses
from mitd_ros.vision.simd.workers import Workers

_FAILURE = 100  # cells that a failed hypothesis counts for at least
_DEAREST = 900  # and at most, so that a building's other planes and views get their turn
_LIKELY_INLIERS = 10  # from which a hypothesis is so often a find that those after it are not aligned ahead
_RIVAL_INLIERS = 5  # with which another patch is tried on pixels that are already explained
_REPEAT = 0.5  # the overlap from which a find of the same object counts as a failure
_BETTER_POSE = 0.02  # of agreement
_WELL_ALIGNED = 0.5  # the agreement from which a refused look-alike is not tried from other starts
_SCHEDULES = (  # by the least inliers. Few give a rough warp, which is only worth pursuing if most cells agree.
    (25, AlignmentSchedule(200, min_agreement=(0.05, 0.05, 0.05), patience=20)),
    (10, AlignmentSchedule(56, min_agreement=(0.06, 0.06, 0.06), patience=20)),
    (4, FROM_NEARBY._replace(first_cells=56)),
    (3, AlignmentSchedule(14)),
    (0, AlignmentSchedule(14, min_agreement=(0.3, 0.3, 0.2))),
)


def schedule_for(inliers: int) -> AlignmentSchedule:
    return next(schedule for least, schedule in _SCHEDULES if inliers >= least)


class _Tried(NamedTuple):
    start: Miss
    """What it is if nothing comes of it."""
    alignment: Alignment | None
    work: int
    """Cells compared."""


class Queue:
    """The hypotheses that are still worth aligning with a frame."""

    def __init__(
        self,
        catalogue: Catalogue,
        hypotheses: Hypotheses,
        frame: UndistortedFrame,
        only: ObjectModel | None,
        workers: Workers,
    ) -> None:
        self.catalogue, self.frame, self._hypotheses, self._workers = catalogue, frame, hypotheses, workers
        self._only = None if only is None else catalogue.numbers(only)  # so that no other patch is read from the disk
        self._open, self._next = np.ones(len(hypotheses.votes), bool), 0
        self._aligned: dict[int, _Tried] = {}

    def pop(self, expected: int) -> _Tried | None:
        """Align the next. Other threads meanwhile align those after it, of which about `expected` will be needed."""
        starts = self._starts()
        if (first := next(starts, None)) is None:
            return None
        row, start = first
        self._next = row + 1
        if row not in self._aligned:
            is_alone = self._workers.count == 1 or start.inliers >= _LIKELY_INLIERS
            batch = [first, *islice(starts, 0 if is_alone else max(expected, self._workers.count) - 1)]
            self._aligned = dict(self._workers.map(self._align, batch))
        return self._aligned[row]

    def _starts(self) -> Iterator[tuple[int, Miss]]:
        hypotheses = self._hypotheses
        for row in range(self._next, len(self._open)):
            is_wanted = self._open[row] and (self._only is None or hypotheses.templates.item(row) in self._only)
            if is_wanted and (patch := self._patch(row)):
                yield row, Miss(patch, hypotheses.warps[row], hypotheses.inliers.item(row))

    def _align(self, item: tuple[int, Miss]) -> tuple[int, _Tried]:
        row, start = item
        schedule, pairs = schedule_for(start.inliers), self._hypotheses.pairs_of(row)
        return row, _Tried(start, *align_at(start.patch, self.frame, start.warp, schedule, pairs))

    def drop_explained(self, found: Alignment) -> None:
        """Those that start on pixels which are explained, but for well supported ones that it has not ruled out."""
        explained = found.explains(self._hypotheses.anchors)
        ruled_out = {
            found.patch,
            *(found.patch.model.patches if found.pose is not None and found.descent.agreement > _WELL_ALIGNED else ()),
            *(rival.patch for rival in self.catalogue.rivals(found.patch)),
        }
        for row in np.flatnonzero(explained & (self._hypotheses.inliers >= _RIVAL_INLIERS)).tolist():
            explained[row] = self._patch(row) in ruled_out
        self._open &= ~explained

    def _patch(self, row: int) -> Patch | None:
        return self.catalogue.patches.get(int(self._hypotheses.templates[row]))


def _is_judged(alignment: Alignment, judged: list[Candidate]) -> bool:
    """Whether it adds nothing: the same patch in the same place, or a worse pose of a solid that is there."""
    return any(
        (other.patch is alignment.patch and other.coincides(alignment))
        or (other.is_at(alignment) and other.merit > alignment.merit - _BETTER_POSE)
        for other in (one.alignment for one in judged)
    )


class _Verification:
    def __init__(self, queue: Queue, verifier: Verifier, held: Sequence[Candidate]) -> None:
        self._queue, self._verifier = queue, verifier
        self.judged, self.found = list(held), [candidate.alignment for candidate in held]
        self.absent, self.misses = list[Candidate](), list[Miss]()
        for alignment in self.found:
            queue.drop_explained(alignment)

    def judge(self, tried: _Tried) -> int:
        """Gives what it counts for in the budget, in cells: nothing if it shows something new."""
        aligned, cost = tried.alignment, min(max(tried.work, _FAILURE), _DEAREST)
        if aligned is None:
            self.misses.append(tried.start)
            return cost
        if _is_judged(aligned, self.judged) or refutation(aligned, self.judged):
            return cost
        if not (candidate := check_presence(aligned, self._verifier, SEARCHED, tried.start.inliers)).is_accepted:
            self.absent.append(candidate)
            self.misses.append(Miss(aligned.patch, aligned.warp, candidate.inliers, candidate.verdict.score))
            return cost
        self.judged += (family := identify(candidate, self._queue.frame, self._queue.catalogue, self._verifier))
        best = family[-1].alignment
        if family[-1].is_accepted or best.descent.agreement > _WELL_ALIGNED:
            self._queue.drop_explained(best)
        if not family[-1].is_accepted:
            return cost + _DEAREST
        copies = [other for other in self.found if other.patch.model is best.patch.model]
        self.found.append(best)
        return cost * any(overlap(best.corners, other.corners) > _REPEAT for other in copies)

    def look_again(self) -> None:
        """At one place, since that takes about as long as finding a frame's features."""
        frame, known = self._queue.frame, len(self.judged)
        if miss := nearest_miss(self.misses, [one.alignment for one in self.judged]):
            for patch, warp, inliers in second_look(miss, frame, self._queue.catalogue):
                if len(self.judged) == known:
                    self.judge(_Tried(Miss(patch, warp, inliers), *align_at(patch, frame, warp, schedule_for(inliers))))


def verify_in_turn(queue: Queue, verifier: Verifier, held: Sequence[Candidate], failures: int) -> list[Candidate]:
    """Until the hypotheses that show nothing new have cost as much as so many quick `failures`.

    A frame that has shown nothing yet gets twice as much, which is about the time that a find would have taken.
    """
    state, spent = _Verification(queue, verifier, held), 0
    while (left := failures * _FAILURE * (1 if state.found else 2) - spent) > 0:
        if not (tried := queue.pop(left // (2 * _FAILURE))):
            break
        spent += state.judge(tried)
    state.look_again()
    return [_upheld(candidate, state.judged) for candidate in state.judged[len(held) :]] + state.absent


def _upheld(candidate: Candidate, judged: list[Candidate]) -> Candidate:
    """With the verdict on a later and better alignment of its pixels, if that was refused."""
    if candidate.is_accepted and (better := refutation(candidate.alignment, judged)):
        return replace(candidate, verdict=better.verdict)
    return candidate
