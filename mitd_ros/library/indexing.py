"""Keeps a catalogue in step with the targets of a library, at a cost that follows the change."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from mitd_ros.library.cache import Cache
from mitd_ros.library.target import TargetHeader
from mitd_ros.recognition.catalogue import Catalogue, LearntObject
from mitd_ros.recognition.model import Patch
from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.retrieval.inverted_file import Entries, InvertedFile
from mitd_ros.vision.retrieval.vocabulary import Vocabulary

_NEWCOMERS = 0.4  # the share of targets that a vocabulary may not have been trained on, or may have lost


class Indexer:
    def __init__(self, cache: Cache, load: Callable[[TargetHeader], LearntObject | None]) -> None:
        """`load` gives None for a target that cannot be read after all."""
        self._cache, self._load = cache, load
        self._patches: dict[str, dict[int, Patch]] = {}  # by digest
        self._counts: dict[str, int] = {}  # of the features in the index, by digest
        self._trained: set[str] = set()
        self._numbers = 0
        self.catalogue = Catalogue()

    def update(self, headers: Sequence[TargetHeader]) -> None:
        digests, index = {header.digest for header in headers}, self.catalogue.index
        if digests == self._counts.keys():
            return
        if index is None or not _suits(self._trained, digests):
            self._counts = {}
            index = self._from_cache(headers) or self._train(headers)
        dropped = bool(self._counts.keys() - digests)
        entries = self._gather([header for header in headers if header.digest not in self._counts])
        self._patches = {digest: patches for digest, patches in self._patches.items() if digest in digests}
        self._counts = {digest: self._counts[digest] for digest in self._patches}
        patches = {number: patch for own in self._patches.values() for number, patch in own.items()}
        if index and (dropped or len(entries.descriptors)):
            kept = np.zeros(self._numbers, bool)
            kept[list(patches)] = True
            index = index.changed(entries, index.vocabulary.quantise(entries.descriptors).ravel(), kept, dropped)
        self.catalogue = Catalogue(patches, index)

    def _gather(self, headers: Sequence[TargetHeader]) -> Entries:
        """Load targets one by one. One that is known keeps its patches, which a tracker may be holding."""

        def owned() -> Iterator[tuple[int, Features]]:
            for header in headers:
                learnt, digest = self._load(header), header.digest
                own, useful = (learnt.model.patches, learnt.features) if learnt else ((), ())
                if digest not in self._patches or len(self._patches[digest]) != len(own):
                    self._patches[digest] = dict(enumerate(own, self._numbers))
                    self._numbers += len(own)
                self._counts[digest] = sum(len(features.descriptors) for features in useful)
                yield from zip(self._patches[digest], useful, strict=True)

        return Entries.gather(owned())

    def _from_cache(self, headers: Sequence[TargetHeader]) -> InvertedFile | None:
        """The index of those targets that the cached vocabulary was trained on, if that suits the library."""
        cached = self._cache.vocabulary()
        if cached is None or not _suits(set(cached[1]), {header.digest for header in headers}):
            return None
        (vocabulary, words), self._trained = cached, set(cached[1])
        known = [header for header in headers if header.digest in words]

        def parts() -> Iterator[tuple[Entries, np.ndarray]]:
            for header in known:
                if len((entries := self._gather([header])).descriptors) == len(words[header.digest]):
                    yield entries, words[header.digest]
                else:
                    del self._counts[header.digest]  # learnt again with another result, so it counts as new

        return InvertedFile.of_parts(parts(), vocabulary, np.concatenate([words[header.digest] for header in known]))

    def _train(self, headers: Sequence[TargetHeader]) -> InvertedFile | None:
        entries = self._gather(headers)
        if not len(entries.descriptors):
            return None
        (vocabulary, words), self._trained = Vocabulary.train(entries.descriptors), set(self._counts)
        self._cache.keep_vocabulary(vocabulary, self._counts, words)
        return InvertedFile.of(entries, vocabulary, words)


def _suits(trained: set[str], present: set[str]) -> bool:
    return len(trained & present) >= (1 - _NEWCOMERS) * max(len(trained), len(present))
