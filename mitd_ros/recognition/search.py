"""Frame, features, hypotheses, alignments, verdicts: the search that the detector, the tracker and enrolment share."""

import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.model import ObjectModel
from mitd_ros.recognition.stopwatch import Stopwatch
from mitd_ros.recognition.tiles import Keypoints, Tile, tiles_of
from mitd_ros.recognition.verification import Budget, Verification
from mitd_ros.recognition.verifier import Verifier
from mitd_ros.settings import Settings
from mitd_ros.vision.features.keypoints import SIGMA, STRENGTH
from mitd_ros.vision.features.sift import Sift
from mitd_ros.vision.retrieval.consensus import hypothesise
from mitd_ros.vision.retrieval.inverted_file import InvertedFile
from mitd_ros.vision.simd.workers import ALONE, Workers, shares

_GLANCE = 8  # one in so many keypoints of the first tile is matched before the others
_LEAST_LEFT = 0.25  # of the budget for failures, which shrinks with the share of the frame that is explained
_PARTS = 2  # for each further thread, into which the others are cut


def budget_for(settings: Settings, catalogue: Catalogue, tiles: Sequence[Tile], unexplained: float = 1.0) -> Budget:
    usual = settings.candidates * (catalogue.index.layout.patience if catalogue.index else 0)
    return Budget(usual * max(1, sum(tile.share for tile in tiles)) * unexplained, usual)


class _Matched(NamedTuple):
    """Features, with their nearest entries and the distances to those."""

    affine_frames: np.ndarray
    nearest: np.ndarray
    distances: np.ndarray

    @staticmethod
    def of(keypoints: Keypoints, index: InvertedFile, watch: Stopwatch) -> "_Matched":
        features = keypoints.describe()
        watch.lap("features")
        matched = _Matched(features.affine_frames, *index.nearest(features.descriptors))
        watch.lap("match")
        return matched

    @staticmethod
    def join(parts: Iterable["_Matched"]) -> "_Matched":
        return _Matched(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: np.ndarray) -> "_Matched":
        return _Matched(*(field.compress(chosen, 0) for field in self))


def _boldest(keypoints: Keypoints) -> np.ndarray:
    """Which are large and strong. A near target has enough of those."""
    boldness = keypoints.points[:, STRENGTH] * keypoints.points[:, SIGMA]
    return boldness > np.sort(boldness)[-1 - len(boldness) // _GLANCE] if len(boldness) else boldness > 0


class Search:
    """Holds scratch space and worker threads, so it serves one caller at a time.

    A glance at the boldest keypoints finds what is near and plain to see. Those on its pixels then need no describing.
    """

    def __init__(self) -> None:
        self._first_sift, self._scratch, self._workers = Sift(), threading.local(), ALONE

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
        if (index := catalogue.index) is None or not catalogue.patches:
            return []
        tiles, workers, pixels = tiles or tiles_of(*frame.shape), self._workers_for(settings), frame.pyramid
        verification = Verification(catalogue, frame, Verifier(settings.min_score), held, only)
        first = tiles[0].keypoints(pixels, self._first_sift, settings.features, workers)
        is_bold = _boldest(first)

        def glance() -> _Matched:
            matched = _Matched.of(first.take(is_bold), index, watch)
            hypotheses = hypothesise(*matched, index.entries.postings)
            watch.lap("match")
            verification.glance(hypotheses, budget_for(settings, catalogue, tiles))
            watch.lap("verify")
            return matched

        def match(keypoints: Keypoints) -> _Matched:
            return _Matched.of(keypoints.take(verification.is_open(keypoints.places)), index, watch)

        def search(tile: Tile) -> _Matched:
            return match(tile.keypoints(pixels, self._sift(), settings.features))

        rest = first.take(~is_bold)
        parts = [rest.take(share) for share in shares(len(rest.points), 1 + _PARTS * (workers.count - 1))]
        jobs: list[Callable[[], _Matched]] = [glance]
        jobs += [partial(search, tile) for tile in tiles[1:]] + [partial(match, part) for part in parts]
        bold, *others = workers.map(lambda job: job(), jobs)
        matched = _Matched.join(others)
        if workers.count > 1:  # another thread may have matched what the glance has explained since
            matched = matched.take(verification.is_open(matched.affine_frames[:, 0]))
        hypotheses = hypothesise(*_Matched.join([bold, matched]), index.entries.postings, workers)
        watch.lap("match")
        is_whole = len(first.points) and tiles[0] == tiles_of(*frame.shape)[0]
        unexplained = max(verification.is_open(first.places).mean(), _LEAST_LEFT) if is_whole else 1.0
        candidates = verification.finish(hypotheses, budget_for(settings, catalogue, tiles, unexplained), workers)
        watch.lap("verify")
        return candidates

    def _sift(self) -> Sift:
        if not hasattr(self._scratch, "sift"):
            self._scratch.sift = Sift()
        return self._scratch.sift

    def _workers_for(self, settings: Settings) -> Workers:
        if self._workers.count != settings.threads:
            self._workers = Workers(settings.threads)
        return self._workers
