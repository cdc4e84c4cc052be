"""Keeps a catalogue in step with the targets of a library, at a cost that follows the change."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from mitd_ros.library.cache import Cache
from mitd_ros.library.learning import Model
from mitd_ros.library.target import Header
from mitd_ros.pipeline.catalogue import Catalogue, Side
from mitd_ros.vision.inverted_file import Entries, InvertedFile
from mitd_ros.vision.sift import Features
from mitd_ros.vision.vocabulary import Vocabulary

_NEWCOMERS = 0.4  # the share of targets that a vocabulary may not have been trained on, or may have lost


class Indexer:
    def __init__(self, cache: Cache, load: Callable[[Header], Model | None]) -> None:
        """`load` gives None for a target that cannot be read after all."""
        self._cache, self._load = cache, load
        self._sides: dict[str, dict[int, Side]] = {}  # by digest
        self._counts: dict[str, int] = {}  # of the features in the index, by digest
        self._trained: set[str] = set()
        self._numbers = 0
        self.catalogue = Catalogue()

    def update(self, headers: Sequence[Header]) -> None:
        digests, index = {header.digest for header in headers}, self.catalogue.index
        if digests == self._counts.keys():
            return
        if index is None or not _suits(self._trained, digests):
            self._counts = {}
            index = self._from_cache(headers) or self._train(headers)
        dropped = bool(self._counts.keys() - digests)
        entries = self._gather([header for header in headers if header.digest not in self._counts])
        self._sides = {digest: sides for digest, sides in self._sides.items() if digest in digests}
        self._counts = {digest: self._counts[digest] for digest in self._sides}
        sides = {number: side for own in self._sides.values() for number, side in own.items()}
        if index and (dropped or len(entries.codes)):
            kept = np.zeros(self._numbers, bool)
            kept[list(sides)] = True
            index = index.changed(entries, index.vocabulary.quantise(entries.codes).ravel(), kept, dropped)
        self.catalogue = Catalogue(sides, index)

    def _gather(self, headers: Sequence[Header]) -> Entries:
        """Load targets one by one. One that is known keeps its sides, which a tracker may be holding."""

        def owned() -> Iterator[tuple[int, Features]]:
            for header in headers:
                model, digest = self._load(header) or Model([], []), header.digest
                if digest not in self._sides or len(self._sides[digest]) != len(model.sides):
                    self._sides[digest] = dict(enumerate(model.sides, self._numbers))
                    self._numbers += len(model.sides)
                self._counts[digest] = sum(len(features.codes) for features in model.features)
                yield from zip(self._sides[digest], model.features, strict=True)

        return Entries.gather(owned())

    def _from_cache(self, headers: Sequence[Header]) -> InvertedFile | None:
        """The index of those targets that the cached vocabulary was trained on, if that suits the library."""
        cached = self._cache.vocabulary()
        if cached is None or not _suits(set(cached[1]), {header.digest for header in headers}):
            return None
        (vocabulary, words), self._trained = cached, set(cached[1])
        known = [header for header in headers if header.digest in words]

        def parts() -> Iterator[tuple[Entries, np.ndarray]]:
            for header in known:
                if len((entries := self._gather([header])).codes) == len(words[header.digest]):
                    yield entries, words[header.digest]
                else:
                    del self._counts[header.digest]  # learnt again with another result, so it counts as new

        return InvertedFile.of_parts(parts(), vocabulary, np.concatenate([words[header.digest] for header in known]))

    def _train(self, headers: Sequence[Header]) -> InvertedFile | None:
        entries = self._gather(headers)
        if not len(entries.codes):
            return None
        (vocabulary, words), self._trained = Vocabulary.train(entries.codes), set(self._counts)
        self._cache.keep_vocabulary(vocabulary, self._counts, words)
        return InvertedFile.of(entries, vocabulary, words)


def _suits(trained: set[str], present: set[str]) -> bool:
    return len(trained & present) >= (1 - _NEWCOMERS) * max(len(trained), len(present))
