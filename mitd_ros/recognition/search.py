"""Frame, features, hypotheses, alignments, verdicts: the search that the detector, the tracker and enrolment share."""

import math
import threading
from collections.abc import Sequence

import numpy as np

from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.model import ObjectModel
from mitd_ros.recognition.stopwatch import Stopwatch
from mitd_ros.recognition.tiles import Tile, tiles_of
from mitd_ros.recognition.verification import Queue, verify_in_turn
from mitd_ros.recognition.verifier import Verifier
from mitd_ros.settings import Settings
from mitd_ros.vision.features.sift import Features, Sift
from mitd_ros.vision.image.pyramid import Pyramid
from mitd_ros.vision.retrieval.consensus import Hypotheses, hypothesise
from mitd_ros.vision.retrieval.inverted_file import InvertedFile
from mitd_ros.vision.simd.workers import ALONE, Workers

_QUEUE = 20  # hypotheses that are looked at, per failure allowed


class Search:
    """Holds scratch space and worker threads, so it serves one caller at a time."""

    def __init__(self) -> None:
        self._scratch = threading.local()
        self._workers = ALONE

    def hypotheses(
        self, index: InvertedFile, pixels: Pyramid, tiles: Sequence[Tile], settings: Settings, watch: Stopwatch
    ) -> Hypotheses:
        workers = self._workers_for(settings)
        within = workers if len(tiles) == 1 else ALONE
        features = Features.join(
            workers.map(lambda tile: tile.features(pixels, self._sift(), settings.features, within), tiles)
        )
        watch.lap("features")
        found = workers.map(
            lambda share: index.nearest(features.descriptors[share]), workers.shares(len(features.descriptors))
        )
        nearest, distances = map(np.concatenate, zip(*found, strict=True))
        hypotheses = hypothesise(features.affine_frames, nearest, distances, index.entries.postings, workers)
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
        failures = round(settings.candidates * max(1, sum(tile.share for tile in tiles)))
        failures = math.ceil(failures * catalogue.index.layout.patience)
        hypotheses = self.hypotheses(catalogue.index, frame.pyramid, tiles, settings, watch)
        queue = Queue(catalogue, hypotheses.take(slice(_QUEUE * failures)), frame, only, self._workers_for(settings))
        candidates = verify_in_turn(queue, Verifier(settings.min_score), held, failures)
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
