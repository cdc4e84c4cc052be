"""Keeps a catalogue in step with the targets of a library, at a cost that follows the change."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from mitd_ros.errors import LibraryError
from mitd_ros.library import index_file
from mitd_ros.library.index_file import IndexFile
from mitd_ros.library.stored_catalogue import Fetch, StoredCatalogue
from mitd_ros.library.target import TargetHeader
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.retrieval.generic_vocabulary import generic_vocabulary, layout_for, recipe_for, size_for
from mitd_ros.vision.retrieval.inverted_file import InvertedFile
from mitd_ros.vision.retrieval.postings import MOST_TEMPLATES

_SAVED_FROM = 1 << 18  # features; a smaller index is made in a few tenths of a second
_UNSAVED = 100_000, 0.01  # the features, or the share if that is more, that each new process may have to index itself
_MOST_FEATURES = 100_000  # of one target, whatever its report claims

Load = Callable[[TargetHeader], Sequence[Features] | None]
"""Each patch's features; None for a target that cannot be had now. It is asked for again at the next update."""


def features_of(headers: Sequence[TargetHeader]) -> int:
    return sum(min(header.features, _MOST_FEATURES) for header in headers)


def is_large(features: int) -> bool:
    """Whether the index is kept in a file."""
    return features >= _SAVED_FROM


class Indexer:
    """A search of its catalogue gives what the present targets decide, whatever updates came before.

    The vocabulary follows from the number of features in the targets' reports, and ties go to the first name. A large
    index is its file plus the targets that came after that was saved.
    """

    def __init__(self, load: Load, fetch: Fetch, path: Path) -> None:
        self._load, self._fetch, self._path = load, fetch, path
        self._index: InvertedFile | None = None
        self._numbers: dict[str, range] = {}  # of the targets' templates, by digest
        self._headers: list[TargetHeader] = []
        self._recipe, self._unsaved = "", 0
        self._file: IndexFile | None = None  # that the index started from
        self._erased = b""  # of that file, when it was last looked at
        self.catalogue = Catalogue()

    @property
    def is_whole(self) -> bool:
        """Whether the catalogue is safe to search."""
        return (file := self._file) is None or file.is_whole()

    @property
    def is_stale(self) -> bool:
        """Whether someone else has changed the file, which calls for an update."""
        file = self._file
        return file is not None and (not file.is_sound() or file.is_replaced() or file.erased() != self._erased)

    def update(self, headers: Sequence[TargetHeader]) -> bool:
        """Index these targets and no others, and say whether that made a new catalogue."""
        headers = sorted(headers)
        digests, features = {header.digest for header in headers}, features_of(headers)
        index, numbers, file, erased = self._start(features, digests)
        unsaved = self._unsaved if index is self._index else 0
        numbers = {digest: own for digest, own in numbers.items() if digest in digests}
        new = [header for header in headers if header.digest not in numbers]
        grown = index.added(self._features(new, numbers, len(index.sizes)))
        if numbers == self._numbers and (index is self._index or not numbers):
            return False
        self._headers = [header for header in headers if header.digest in numbers]
        self._numbers, self._recipe, self._file, self._erased = numbers, recipe_for(features), file, erased
        self._unsaved = unsaved + features_of([header for header in new if header.digest in numbers])
        index = grown.ranked(self._precedence(len(grown.sizes)))
        is_due = self._unsaved > max(_UNSAVED[0], _UNSAVED[1] * features) or file is None
        if is_large(features) and self._unsaved and is_due:
            index = self._saved(index)
        self._publish(index)
        return True

    def settle(self) -> None:
        """Make a small index as quick to search as a new one. The answers stay the same."""
        if self._index is not None and self._index.has_recent and not is_large(self._index.alive):
            self._publish(self._index.compacted())

    def _start(
        self, features: int, digests: Container[str]
    ) -> tuple[InvertedFile, dict[str, range], IndexFile | None, bytes]:
        """The index that is least work to bring up to date, with its targets, its file, and what that has lost."""
        recipe, layout, file = recipe_for(features), layout_for(features), self._file
        is_usable = self._index is not None and recipe == self._recipe and (file is None or file.is_sound())
        if is_large(features) and not (is_usable and file and not file.is_replaced()):
            latest = IndexFile.at(self._path)
            if latest and latest.recipe == recipe:
                latest.keep_only(digests)
                erased = latest.erased()
                if not _is_worn(index := latest.index(layout), numbers := latest.numbers(erased)):
                    return index, numbers, latest, erased
        if not is_usable or self._index is None or _is_worn(self._index, self._numbers):
            return InvertedFile.empty(generic_vocabulary(size_for(features)), layout), {}, None, b""
        numbers, erased = self._numbers, file.erased() if file else b""
        if file and erased != self._erased:
            lost = file.numbers(self._erased).items() - file.numbers(erased).items()
            numbers = dict(numbers.items() - lost)
        self._erased = erased if numbers == self._numbers else self._erased
        index = self._index if layout == self._index.layout else replace(self._index, layout=layout)
        return index, numbers, file, erased

    def _features(
        self, headers: Sequence[TargetHeader], numbers: dict[str, range], first: int
    ) -> Iterator[tuple[int, Features]]:
        """Load targets one by one, and enter them in `numbers`."""
        for header in headers:
            if features := self._load(header):
                own = numbers[header.digest] = range(first, first := first + len(features))
                if first > MOST_TEMPLATES:
                    raise LibraryError(f"the targets have more than {MOST_TEMPLATES} sides and keyframes together")
                yield from zip(own, features, strict=True)

    def _precedence(self, known: int) -> np.ndarray:
        in_order = [number for header in self._headers for number in self._numbers[header.digest]]
        precedence = np.full(max(known, max(in_order, default=0) + 1), -1, np.int32)
        precedence[in_order] = np.arange(len(in_order))
        return precedence

    def _saved(self, index: InvertedFile) -> InvertedFile:
        """The same from its file, unless that cannot be written."""
        index, self._unsaved = index.compacted() if index.has_recent or self._file else index, 0
        with suppress(OSError):
            index_file.save(self._path, self._recipe, index, self._numbers)
            file = IndexFile.at(self._path)
            if file and file.recipe == self._recipe and file.numbers(erased := file.erased()) == self._numbers:
                self._file, self._erased = file, erased
                return file.index(index.layout).ranked(index.precedence)
        return index

    def _publish(self, index: InvertedFile) -> None:
        self._index, self.catalogue = index, StoredCatalogue(self._headers, self._numbers, index, self._fetch)


def _is_worn(index: InvertedFile, numbers: dict[str, range]) -> bool:
    """Whether removed targets have used up so many template numbers that it is time to count anew."""
    return len(index.sizes) > MOST_TEMPLATES // 4 and len(index.sizes) > 1.25 * sum(map(len, numbers.values()))
