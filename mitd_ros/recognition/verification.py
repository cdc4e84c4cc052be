"""Aligns and judges hypotheses in turn, the likeliest first, within a budget for those that fail."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from mitd_ros.recognition.aligning import align_at
from mitd_ros.recognition.alignment import FROM_NEARBY, Alignment
from mitd_ros.recognition.candidate import Candidate, check_presence
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.identification import identify
from mitd_ros.recognition.model import ObjectModel, Patch
from mitd_ros.recognition.second_look import is_near_miss, second_look
from mitd_ros.recognition.suppression import refutation
from mitd_ros.recognition.verifier import SEARCHED, Verifier
from mitd_ros.vision.alignment.mitd import AlignmentSchedule
from mitd_ros.vision.geometry.homography import overlap
from mitd_ros.vision.retrieval.consensus import Hypotheses
from mitd_ros.vision.simd.workers import Workers

_FAILURE = 100  # cells that a failed hypothesis counts for at least
_DEAREST = 900  # and at most, so that a building's other planes and views get their turn
_LIKELY_INLIERS = 10  # from which a hypothesis is so often a find that those after it are not aligned ahead
_SECOND_LOOKS = 1  # a frame; each takes about as long as finding its features
_RIVAL_INLIERS = 5  # with which another patch is tried on pixels that are already explained
_REPEAT = 0.5  # the overlap from which a find of the same object counts as a failure
_BETTER_POSE = 0.02  # of agreement
_WELL_ALIGNED = 0.5  # the agreement from which a refused look-alike is not tried from other starts
_SCHEDULES = (  # by the least inliers. Few give a rough warp, which is only worth pursuing if most cells agree.
    (25, AlignmentSchedule(200, min_agreement=(0.05, 0.05, 0.05))),
    (10, AlignmentSchedule(56, min_agreement=(0.06, 0.06, 0.06))),
    (4, FROM_NEARBY._replace(first_cells=56)),
    (3, AlignmentSchedule(14)),
    (0, AlignmentSchedule(14, min_agreement=(0.3, 0.3, 0.2))),
)


def schedule_for(inliers: int) -> AlignmentSchedule:
    return next(schedule for least, schedule in _SCHEDULES if inliers >= least)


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
        self._aligned: dict[int, tuple[Alignment | None, int]] = {}

    def pop(self, expected: int) -> tuple[Alignment | None, int, int] | None:
        """The next one's alignment if it has any, the cells that this compared, and its inliers.

        Other threads meanwhile align those after it, of which about `expected` will be asked for.
        """
        rows = filter(self._is_wanted, range(self._next, len(self._open)))
        if (row := next(rows, None)) is None:
            return None
        self._next, inliers = row + 1, int(self._hypotheses.inliers[row])
        if self._workers.count == 1 or (inliers >= _LIKELY_INLIERS and row not in self._aligned):
            return *self._align(row), inliers
        if row not in self._aligned:
            batch = [row, *islice(rows, max(expected, self._workers.count) - 1)]
            self._aligned = dict(zip(batch, self._workers.map(self._align, batch), strict=True))
        return *self._aligned[row], inliers

    def _is_wanted(self, row: int) -> bool:
        if self._only is not None and self._hypotheses.templates.item(row) not in self._only:
            return False
        return bool(self._open[row] and self._patch(row))

    def _align(self, row: int) -> tuple[Alignment | None, int]:
        hypotheses, patch = self._hypotheses, self._patch(row)
        if patch is None:
            return None, 0
        schedule = schedule_for(int(hypotheses.inliers[row]))
        return align_at(patch, self.frame, hypotheses.warps[row], schedule, hypotheses.pairs_of(row))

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


def _look_again(near_miss: Candidate, queue: Queue, verifier: Verifier) -> Candidate | None:
    for patch, warp, inliers in second_look(near_miss, queue.frame, queue.catalogue):
        aligned = align_at(patch, queue.frame, warp, schedule_for(inliers))[0]
        if aligned and (candidate := check_presence(aligned, verifier, SEARCHED, inliers)).is_accepted:
            return candidate
    return None


def verify_in_turn(queue: Queue, verifier: Verifier, held: Sequence[Candidate], failures: int) -> list[Candidate]:
    """Until the hypotheses that show nothing new have cost as much as so many quick `failures`.

    A frame that has shown nothing yet gets twice as much, which is about the time that a find would have taken.
    """
    absent: list[Candidate] = []
    judged, found, spent, looks = list(held), [candidate.alignment for candidate in held], 0, _SECOND_LOOKS
    for alignment in found:
        queue.drop_explained(alignment)
    while (left := failures * _FAILURE * (1 if found else 2) - spent) > 0 and (
        hypothesis := queue.pop(left // (2 * _FAILURE))
    ):
        aligned, work, inliers = hypothesis
        spent += (cost := min(max(work, _FAILURE), _DEAREST))
        if aligned is None or _is_judged(aligned, judged) or refutation(aligned, judged):
            continue
        if not (candidate := check_presence(aligned, verifier, SEARCHED, inliers)).is_accepted:
            absent.append(candidate)
            if not (looks and is_near_miss(candidate)):
                continue
            looks -= 1
            if not (closer := _look_again(candidate, queue, verifier)) or _is_judged(closer.alignment, judged):
                continue
            candidate = closer
        judged += (family := identify(candidate, queue.frame, queue.catalogue, verifier))
        best = family[-1].alignment
        if family[-1].is_accepted or best.descent.agreement > _WELL_ALIGNED:
            queue.drop_explained(best)
        if family[-1].is_accepted:
            copies = (other for other in found if other.patch.model is best.patch.model)
            spent -= cost * all(overlap(best.corners, other.corners) <= _REPEAT for other in copies)
            found.append(best)
        else:
            spent += _DEAREST
    return [_upheld(candidate, judged) for candidate in judged[len(held) :]] + absent


def _upheld(candidate: Candidate, judged: list[Candidate]) -> Candidate:
    """With the verdict on a later and better alignment of its pixels, if that was refused."""
    if candidate.is_accepted and (better := refutation(candidate.alignment, judged)):
        return replace(candidate, verdict=better.verdict)
    return candidate
