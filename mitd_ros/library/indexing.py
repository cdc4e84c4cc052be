"""Keeps a catalogue in step with the targets of a library, at a cost that follows the change."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mitd_ros.library.cache import Cache
from mitd_ros.library.learning import Model
from mitd_ros.library.target import Header
from mitd_ros.pipeline.catalogue import Catalogue, Side
from mitd_ros.vision.inverted_file import Entries, InvertedFile
from mitd_ros.vision.sift import Features
from mitd_ros.vision.vocabulary import Vocabulary

_NEWCOMERS = 0.4  # the share of targets that a vocabulary may not have been trained on, or may have lost


class _Filed(NamedTuple):
    sides: dict[int, Side]
    features: int


class Indexer:
    def __init__(self, cache: Cache, load: Callable[[Header], Model | None]) -> None:
        """`load` gives None for a target that cannot be read after all."""
        self._cache, self._load = cache, load
        self._filed: dict[str, _Filed] = {}
        self._trained: set[str] = set()
        self._numbers = 0
        self.catalogue = Catalogue()

    def update(self, headers: Sequence[Header]) -> None:
        digests = {header.digest for header in headers}
        if digests == self._filed.keys():
            return
        index, gone = self.catalogue.index, self._filed.keys() - digests
        if index is None or not _suits(self._trained, digests):
            index = self._rebuild(headers)
        else:
            entries = self._gather([header for header in headers if header.digest not in self._filed])
            kept = np.ones(self._numbers, bool)
            kept[[number for digest in gone for number in self._filed[digest].sides]] = False
            index = index.changed(entries, index.vocabulary.quantise(entries.codes).ravel(), kept, compact=bool(gone))
        self._filed = {digest: filed for digest, filed in self._filed.items() if digest in digests}
        self.catalogue = Catalogue(
            {n: side for filed in self._filed.values() for n, side in filed.sides.items()}, index
        )

    def _gather(self, headers: Sequence[Header]) -> Entries:
        """Load targets one by one. One that is filed keeps its sides, which a tracker may be holding."""

        def owned() -> Iterator[tuple[int, Features]]:
            for header in headers:
                model = self._load(header) or Model([], [])
                if not (filed := self._filed.get(header.digest)) or len(filed.sides) != len(model.sides):
                    count = sum(len(features.codes) for features in model.features)
                    filed = self._filed[header.digest] = _Filed(dict(enumerate(model.sides, self._numbers)), count)
                    self._numbers += len(model.sides)
                yield from zip(filed.sides, model.features, strict=True)

        return Entries.gather(owned())

    def _rebuild(self, headers: Sequence[Header]) -> InvertedFile | None:
        entries = self._gather(headers)
        if not len(entries.codes):
            return None
        counts = {header.digest: self._filed[header.digest].features for header in headers}
        cached = self._cache.vocabulary()
        if cached and _suits(set(cached[1]), set(counts)):
            (vocabulary, known), parts = cached, np.split(entries.codes, np.cumsum(list(counts.values()))[:-1])
            words = np.concatenate(
                [
                    known[digest]
                    if len(known.get(digest, ())) == len(codes) > 0
                    else vocabulary.quantise(codes).ravel()
                    for digest, codes in zip(counts, parts, strict=True)
                ]
            )
            self._trained = set(known)
        else:
            vocabulary, words = Vocabulary.train(entries.codes)
            self._cache.keep_vocabulary(vocabulary, counts, words)
            self._trained = set(counts)
        return InvertedFile.of(entries, vocabulary, words)


def _suits(trained: set[str], present: set[str]) -> bool:
    return len(trained & present) >= (1 - _NEWCOMERS) * max(len(trained), len(present))
