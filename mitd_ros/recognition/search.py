"""Frame, features, hypotheses, alignments, verdicts: the search that the detector, the tracker and enrolment share."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from mitd_ros.recognition.aligning import align_at
from mitd_ros.recognition.alignment import FROM_NEARBY, Alignment
from mitd_ros.recognition.candidate import Candidate, check_presence
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.identification import identify
from mitd_ros.recognition.model import ObjectModel, Patch
from mitd_ros.recognition.stopwatch import Stopwatch
from mitd_ros.recognition.suppression import refutation
from mitd_ros.recognition.tiles import USUAL_PIXELS, Tile, tiles_of
from mitd_ros.recognition.verifier import SEARCHED, Verifier
from mitd_ros.settings import Settings
from mitd_ros.vision.alignment.mitd import AlignmentSchedule
from mitd_ros.vision.features.sift import Features, Sift
from mitd_ros.vision.geometry.homography import overlap
from mitd_ros.vision.image.pyramid import Pyramid
from mitd_ros.vision.retrieval.consensus import Hypotheses, hypothesise
from mitd_ros.vision.retrieval.inverted_file import InvertedFile

_FAILURE = 150  # cells that a failed hypothesis counts for at least
_DEAREST = 900  # and at most, so that a building's other planes and views get their turn
# The powers of a large frame's area with which the budgets for solids grow. Their poses need more pixels than the
# smallest flat targets have, of which these would lose one in 25.
_FEATURE_GROWTH, _FAILURE_GROWTH = 0.7, 0.65
_FEWEST_FEATURES = 100  # as in `Settings`
_QUEUE = 20  # hypotheses that are looked at, per failure allowed
_RIVAL_INLIERS = 5  # with which another patch is tried on pixels that are already explained
_REPEAT = 0.5  # the overlap from which a find of the same object counts as a failure
_BETTER_POSE = 0.02  # of agreement
_WELL_ALIGNED = 0.5  # the agreement from which a refused look-alike is not tried from other starts
_SCHEDULES = (  # by the least inliers. Few give a rough warp, which is only worth pursuing if most cells agree.
    (25, FROM_NEARBY._replace(first_cells=200)),
    (4, FROM_NEARBY._replace(first_cells=56)),
    (3, AlignmentSchedule(14)),
    (0, AlignmentSchedule(14, min_agreement=(0.3, 0.3, 0.2))),
)


def schedule_for(inliers: int) -> AlignmentSchedule:
    return next(schedule for least, schedule in _SCHEDULES if inliers >= least)


def _thinned(settings: Settings, frame: UndistortedFrame) -> Settings:
    """For solids in a large frame."""
    area = max(frame.shape[0] * frame.shape[1] / USUAL_PIXELS, 1)
    features = max(round(settings.features * area ** (_FEATURE_GROWTH - 1)), _FEWEST_FEATURES)
    return replace(
        settings, features=features, candidates=math.ceil(settings.candidates * area ** (_FAILURE_GROWTH - 1))
    )


class Search:
    """Holds scratch space and worker threads, so it serves one caller at a time."""

    def __init__(self) -> None:
        self._scratch = threading.local()
        self._workers: tuple[int, ThreadPoolExecutor | None] = (1, None)

    def hypotheses(
        self, index: InvertedFile, pixels: Pyramid, tiles: Sequence[Tile], settings: Settings, watch: Stopwatch
    ) -> Hypotheses:
        parts = self._map(lambda tile: tile.features(pixels, self._sift(), settings.features), tiles, settings.threads)
        features = Features.join(parts)
        watch.lap("features")
        found = self._map(index.nearest, np.array_split(features.descriptors, settings.threads), settings.threads)
        nearest, distances = map(np.concatenate, zip(*found, strict=True))
        hypotheses = hypothesise(features.affine_frames, nearest, distances, index.entries.postings)
        watch.lap("match")
        return hypotheses

    def candidates(
        self,
        catalogue: Catalogue,
        frame: UndistortedFrame,
        settings: Settings,
        watch: Stopwatch,
        *,
        tiles: Sequence[Tile] = (),
        held: Sequence[Candidate] = (),
        only: ObjectModel | None = None,
    ) -> list[Candidate]:
        """Accepted and refused ones, in the whole frame or some `tiles`, beside those that are `held`."""
        if catalogue.index is None or not catalogue.patches:
            return []
        tiles = tiles or tiles_of(*frame.shape)
        settings = settings if catalogue.has_flat_targets else _thinned(settings, frame)
        failures = round(settings.candidates * max(1, sum(tile.share for tile in tiles)))
        hypotheses = self.hypotheses(catalogue.index, frame.pyramid, tiles, settings, watch)
        queue = _Queue(catalogue, hypotheses.take(slice(_QUEUE * failures)), only)
        candidates = _verify_in_turn(queue, frame, Verifier(settings.min_score), held, failures * _FAILURE)
        watch.lap("verify")
        return candidates

    def _sift(self) -> Sift:
        if not hasattr(self._scratch, "sift"):
            self._scratch.sift = Sift()
        return self._scratch.sift

    def _map(self, function: Callable[[Any], Any], items: Sequence[Any], threads: int) -> list[Any]:
        if self._workers[0] != threads:
            self._workers = (threads, ThreadPoolExecutor(threads, "mitd") if threads > 1 else None)
        pool = self._workers[1]
        return list(pool.map(function, items) if pool and len(items) > 1 else map(function, items))


class _Queue:
    """The hypotheses that are still worth aligning."""

    def __init__(self, catalogue: Catalogue, hypotheses: Hypotheses, only: ObjectModel | None) -> None:
        self.catalogue, self._hypotheses, self._only = catalogue, hypotheses, only
        self._open, self._next = np.ones(len(hypotheses.votes), bool), 0

    def pop(self) -> tuple[Patch, np.ndarray, int, np.ndarray] | None:
        """The next one's patch and warp, how many inliers it has, and some of them."""
        while self._next < len(self._open):
            row, self._next = self._next, self._next + 1
            if self._open[row] and (patch := self._patch(row)) and self._only in (None, patch.model):
                return (
                    patch,
                    self._hypotheses.warps[row],
                    int(self._hypotheses.inliers[row]),
                    self._hypotheses.pairs_of(row),
                )
        return None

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


def _verify_in_turn(
    queue: _Queue, frame: UndistortedFrame, verifier: Verifier, held: Sequence[Candidate], budget: int
) -> list[Candidate]:
    """Until the hypotheses that show nothing new have used up `budget`, in compared cells.

    A frame that has shown nothing yet gets twice as much, which is about the time that a find would have taken.
    """
    absent: list[Candidate] = []
    judged, found, spent = list(held), [candidate.alignment for candidate in held], 0
    for alignment in found:
        queue.drop_explained(alignment)
    while spent < budget * (1 if found else 2) and (hypothesis := queue.pop()):
        patch, warp, inliers, pairs = hypothesis
        aligned, work = align_at(patch, frame, warp, schedule_for(inliers), pairs)
        spent += (cost := min(max(work, _FAILURE), _DEAREST))
        if aligned is None or _is_judged(aligned, judged) or refutation(aligned, judged):
            continue
        if not (candidate := check_presence(aligned, verifier, SEARCHED, inliers)).is_accepted:
            absent.append(candidate)
            continue
        judged += (family := identify(candidate, frame, queue.catalogue, verifier))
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
