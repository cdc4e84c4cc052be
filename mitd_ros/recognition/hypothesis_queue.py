"""The hypotheses that are still worth aligning with a frame, and how hard each is tried."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from mitd_ros.recognition.aligning import align_at
from mitd_ros.recognition.alignment import FROM_NEARBY, Alignment
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.model import ObjectModel, Patch
from mitd_ros.recognition.second_look import Miss
from mitd_ros.vision.alignment.mitd import AlignmentSchedule
from mitd_ros.vision.retrieval.consensus import Hypotheses
from mitd_ros.vision.simd.workers import Workers

# Of the hypotheses that threads share. Weaker ones fail before a thread wakes; after a stronger one, most are dropped.
_SHARED_INLIERS = range(3, 10)
_RIVAL_INLIERS = 5  # with which another patch is tried on pixels that are already explained
WELL_ALIGNED = 0.5
"""The agreement from which other starts would give no better alignment."""
_SCHEDULES = (  # by the least inliers. Few give a rough warp, which is only worth pursuing if most cells agree.
    (25, AlignmentSchedule(200, min_agreement=(0.05, 0.05, 0.05), patience=20)),
    (10, AlignmentSchedule(56, min_agreement=(0.06, 0.06, 0.06), patience=20)),
    (4, FROM_NEARBY._replace(first_cells=56)),
    (3, AlignmentSchedule(14)),
    (0, AlignmentSchedule(14, min_agreement=(0.3, 0.3, 0.2))),
)


def schedule_for(inliers: int) -> AlignmentSchedule:
    return next(schedule for least, schedule in _SCHEDULES if inliers >= least)


class Tried(NamedTuple):
    start: Miss
    """What it is if nothing comes of it."""
    alignment: Alignment | None
    work: int
    """Cells compared."""


class Queue:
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
        self._aligned: dict[int, Tried] = {}

    def pop(self, expected: int) -> Tried | None:
        """Align the next. Other threads meanwhile align those after it, of which about `expected` will be needed."""
        starts = self._starts()
        if (first := next(starts, None)) is None:
            return None
        row, start = first
        self._next = row + 1
        if row not in self._aligned:
            batch = [first]
            if self._workers.count > 1 and start.inliers in _SHARED_INLIERS:
                batch += [one for one in islice(starts, expected) if one[1].inliers in _SHARED_INLIERS]
            self._aligned |= self._workers.map(self._align, [one for one in batch if one[0] not in self._aligned])
        return self._aligned[row]

    def _starts(self) -> Iterator[tuple[int, Miss]]:
        hypotheses = self._hypotheses
        for row in range(self._next, len(self._open)):
            is_wanted = self._open[row] and (self._only is None or hypotheses.templates.item(row) in self._only)
            if is_wanted and (patch := self._patch(row)):
                yield row, Miss(patch, hypotheses.warps[row], hypotheses.inliers.item(row))

    def _align(self, item: tuple[int, Miss]) -> tuple[int, Tried]:
        row, start = item
        schedule, pairs = schedule_for(start.inliers), self._hypotheses.pairs_of(row)
        return row, Tried(start, *align_at(start.patch, self.frame, start.warp, schedule, pairs))

    def drop_explained(self, found: Alignment) -> None:
        """Those that start on pixels which are explained, but for well supported ones that it has not ruled out."""
        explained = found.explains(self._hypotheses.anchors)
        ruled_out = {
            found.patch,
            *(found.patch.model.patches if found.pose is not None and found.descent.agreement > WELL_ALIGNED else ()),
            *(rival.patch for rival in self.catalogue.rivals(found.patch)),
        }
        for row in np.flatnonzero(explained & (self._hypotheses.inliers >= _RIVAL_INLIERS)).tolist():
            explained[row] = self._patch(row) in ruled_out
        self._open &= ~explained

    def _patch(self, row: int) -> Patch | None:
        return self.catalogue.patches.get(int(self._hypotheses.templates[row]))
