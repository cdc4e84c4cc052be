"""For each visual word, the enrolled features that belong to it; and the search for a frame's nearest ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mitd_ros.vision.jit import kernel, step
from mitd_ros.vision.neighbours import nearest_among
from mitd_ros.vision.sift import CODE, Features
from mitd_ros.vision.vocabulary import Vocabulary

UNIT = 16384
"""Stored frames are int16, with this many steps to a template's unit."""
NEIGHBOURS = 8
_BRANCHES, _WORDS = 3, 6  # how widely a search looks


class Entries(NamedTuple):
    codes: np.ndarray
    """(n, 64) int8."""
    places: np.ndarray
    """(n, 8) int16: the frame in its template (position, two axes), then the template's number as one int32."""

    @staticmethod
    def gather(owned: Iterable[tuple[int, Features]]) -> "Entries":
        """From templates' numbers and their features in unit coordinates, which need not all be in memory at once."""
        codes, places = bytearray(), bytearray()
        for owner, features in owned:
            part = np.empty((len(features.codes), 8), np.int16)
            part[:, :6], part.view(np.int32)[:, 3] = np.rint(features.frames.reshape(-1, 6) * UNIT), owner
            codes += features.codes.tobytes()
            places += part.tobytes()
        return Entries(np.frombuffer(codes, np.int8).reshape(-1, CODE), np.frombuffer(places, np.int16).reshape(-1, 8))

    @staticmethod
    def empty(count: int) -> "Entries":
        """Codes start on cache lines, which halves the memory that a search reads."""
        room = np.empty((count + 1) * CODE, np.int8)
        skip = -room.ctypes.data % CODE
        return Entries(room[skip : skip + count * CODE].reshape(count, CODE), np.empty((count, 8), np.int16))


@step
def _copy(
    codes: np.ndarray, places: np.ndarray, entry: int, to_codes: np.ndarray, to_places: np.ndarray, to: int
) -> None:
    for index in range(CODE):
        to_codes[to, index] = codes[entry, index]
    for index in range(8):
        to_places[to, index] = places[entry, index]


@kernel
def _move(old: Entries, spans: np.ndarray, words: np.ndarray, kept: np.ndarray, new: Entries, to: np.ndarray) -> None:
    """Append the lists of `words` to their spans in `to`, without the entries of templates that are not `kept`."""
    owners = old.places.view(np.int32)
    for word in words:
        for entry in range(spans[word, 0], spans[word, 1]):
            if kept[owners[entry, 3]]:
                _copy(old.codes, old.places, entry, new.codes, new.places, to[word, 1])
                to[word, 1] += 1


@kernel
def _file(added: Entries, words: np.ndarray, new: Entries, spans: np.ndarray) -> None:
    for entry, word in enumerate(words):
        _copy(added.codes, added.places, entry, new.codes, new.places, spans[word, 1])
        spans[word, 1] += 1


@dataclass(frozen=True)
class InvertedFile:
    """Never changes for those who hold it: `changed` writes only past `used`, or into new arrays."""

    vocabulary: Vocabulary
    entries: Entries
    spans: np.ndarray
    """(K, 2) int32: where each word's list starts and ends in `entries`."""
    used: int = 0

    @staticmethod
    def of(entries: Entries, vocabulary: Vocabulary, words: np.ndarray) -> "InvertedFile":
        empty = InvertedFile(vocabulary, Entries.empty(0), np.zeros((len(vocabulary.words), 2), np.int32))
        return empty.changed(entries, words, np.zeros(0, bool))

    def changed(self, added: Entries, words: np.ndarray, kept: np.ndarray, compact: bool = False) -> "InvertedFile":
        """With these entries filed under these words. Call it on the newest version only.

        The lists that grow move to the spare room, so the cost does not depend on the file's size until that is
        used up. With `compact` every list moves, which drops all entries of the templates that `kept` does not mark.
        """
        growth = np.bincount(words, minlength=len(self.spans))
        sizes = self.spans[:, 1] - self.spans[:, 0] + growth
        moved, entries, start = np.flatnonzero(growth), self.entries, self.used
        if compact or start + sizes[moved].sum() > len(entries.codes):
            moved, entries, start = np.arange(len(sizes)), Entries.empty(int(1.1 * sizes.sum())), 0
        spans, ends = self.spans.copy(), start + np.cumsum(sizes[moved])
        spans[moved] = (ends - sizes[moved])[:, None]
        _move(self.entries, self.spans, moved, kept, entries, spans)
        _file(added, words, entries, spans)
        return InvertedFile(self.vocabulary, entries, spans, start + int(sizes[moved].sum()))

    def nearest(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(n, NEIGHBOURS) each: the entries nearest to each code, and their squared distances."""
        words = self.vocabulary.quantise(codes, _WORDS, _BRANCHES)
        return nearest_among(codes, words, self.spans, self.entries.codes, NEIGHBOURS)
