"""Keeps a catalogue in step with the targets of a library, at a cost that follows the change."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from mitd_ros.library.target import TargetHeader
from mitd_ros.recognition.catalogue import Catalogue, LearntObject
from mitd_ros.recognition.model import Patch
from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.retrieval.generic_vocabulary import generic_vocabulary, layout_for, size_for
from mitd_ros.vision.retrieval.inverted_file import InvertedFile

_MOST_FEATURES = 100_000  # of one target; a report that claims more would only reserve memory in vain

_Patches = dict[str, dict[int, Patch]]  # by digest, then by number


class Indexer:
    """A search of its catalogue gives what the present targets decide, whatever updates came before.

    The vocabulary follows from the number of features in the targets' reports, and ties go to the first name.
    """

    def __init__(self, load: Callable[[TargetHeader], LearntObject | None]) -> None:
        """`load` gives None for a target that it cannot give now. It is asked again at the next update."""
        self._load = load
        self._patches: _Patches = {}
        self._vocabulary_size = self._numbers = 0
        self.catalogue = Catalogue()

    def update(self, headers: Sequence[TargetHeader]) -> bool:
        """Index these targets and no others, and say whether that made a new catalogue."""
        headers = sorted(headers, key=lambda header: header.name)
        expected = sum(min(max(header.report.features_kept, 0), _MOST_FEATURES) for header in headers)
        size, layout, index = size_for(expected), layout_for(expected), self.catalogue.index
        if index is None or (size, layout) != (self._vocabulary_size, index.layout):
            index, indexed = InvertedFile.empty(generic_vocabulary(size), layout), {}
        else:
            indexed = {one.digest: self._patches[one.digest] for one in headers if one.digest in self._patches}
        grown = index.added(self._features([one for one in headers if one.digest not in indexed], indexed))
        if indexed.keys() == self._patches.keys() and (index is self.catalogue.index or not indexed):
            return False
        patches = _in_order(headers, indexed)
        index = grown.ranked(self._precedence(patches))
        self._patches, self._vocabulary_size = indexed, size
        self.catalogue = Catalogue(patches, index if index.alive else None)
        return True

    def _features(self, headers: Sequence[TargetHeader], indexed: _Patches) -> Iterator[tuple[int, Features]]:
        """Load targets one by one into `indexed`. One that is known keeps its patches, which a tracker may hold."""
        for header in headers:
            if learnt := self._load(header):
                patches = self._patches.get(header.digest, {})
                if len(patches) != len(learnt.model.patches):
                    patches = dict(enumerate(learnt.model.patches, self._numbers))
                    self._numbers += len(patches)
                indexed[header.digest] = patches
                yield from zip(patches, learnt.features, strict=True)

    def _precedence(self, patches: dict[int, Patch]) -> np.ndarray:
        precedence = np.full(self._numbers, -1, np.int32)
        precedence[list(patches)] = np.arange(len(patches))
        return precedence


def _in_order(headers: Sequence[TargetHeader], indexed: _Patches) -> dict[int, Patch]:
    return {number: patch for header in headers for number, patch in indexed.get(header.digest, {}).items()}
