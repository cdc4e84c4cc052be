"""For each visual word, the enrolled features that belong to it; and the search for a frame's nearest ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mitd_ros.vision.features.sift import DESCRIPTOR_BYTES, Features
from mitd_ros.vision.retrieval.neighbours import nearest_among
from mitd_ros.vision.retrieval.vocabulary import Vocabulary
from mitd_ros.vision.simd.jit import kernel, step

UNIT = 16384
"""Stored frames are int16, with this many steps to a template's unit."""
NEIGHBOURS = 8
_SEARCH, _NARROW_SEARCH = (6, 3), (4, 2)  # words, within so many branches
_MANY_WORDS = 25_000  # from here the lists outgrow the processor's cache, and each costs several times as much
_WASTE = 0.1
_UNREACHABLE = 40  # in every element, this is further from any descriptor than a match can be


class Entries(NamedTuple):
    descriptors: np.ndarray
    """(n, 64) int8."""
    postings: np.ndarray
    """(n, 8) int16: the frame in its template (position, two axes), then the template's number as one int32."""

    @staticmethod
    def gather(owned: Iterable[tuple[int, Features]]) -> "Entries":
        """From templates' numbers and their features in unit coordinates, which need not all be in memory at once."""
        descriptors, postings = bytearray(), bytearray()
        for owner, features in owned:
            part = np.empty((len(features.descriptors), 8), np.int16)
            part[:, :6], part.view(np.int32)[:, 3] = np.rint(features.affine_frames.reshape(-1, 6) * UNIT), owner
            descriptors += features.descriptors.tobytes()
            postings += part.tobytes()
        return Entries(
            np.frombuffer(descriptors, np.int8).reshape(-1, DESCRIPTOR_BYTES),
            np.frombuffer(postings, np.int16).reshape(-1, 8),
        )

    @staticmethod
    def empty(count: int) -> "Entries":
        """Descriptors start on cache lines, which halves the memory that a search reads."""
        room = np.empty((count + 1) * DESCRIPTOR_BYTES, np.int8)
        skip = -room.ctypes.data % DESCRIPTOR_BYTES
        return Entries(
            room[skip : skip + count * DESCRIPTOR_BYTES].reshape(count, DESCRIPTOR_BYTES),
            np.empty((count, 8), np.int16),
        )


@step
def _copy(
    descriptors: np.ndarray,
    postings: np.ndarray,
    entry: int,
    to_descriptors: np.ndarray,
    to_postings: np.ndarray,
    to: int,
) -> None:
    for index in range(DESCRIPTOR_BYTES):
        to_descriptors[to, index] = descriptors[entry, index]
    for index in range(8):
        to_postings[to, index] = postings[entry, index]


@kernel
def _move(old: Entries, spans: np.ndarray, kept: np.ndarray, new: Entries, to: np.ndarray) -> None:
    """Append each of the `spans` to its own in `to`, without the entries of templates that are not `kept`."""
    owners = old.postings.view(np.int32)
    for run in range(len(spans)):
        for entry in range(spans[run, 0], spans[run, 1]):
            if kept[owners[entry, 3]]:
                _copy(old.descriptors, old.postings, entry, new.descriptors, new.postings, to[run, 1])
                to[run, 1] += 1


@kernel
def _file(added: Entries, words: np.ndarray, new: Entries, spans: np.ndarray) -> None:
    for entry, word in enumerate(words):
        _copy(added.descriptors, added.postings, entry, new.descriptors, new.postings, spans[word, 1])
        spans[word, 1] += 1


@kernel
def _strike(entries: Entries, spans: np.ndarray, kept: np.ndarray) -> int:
    """Put the descriptors of templates that are not `kept` out of every query's reach, and count the others."""
    owners, alive = entries.postings.view(np.int32), 0
    for run in range(len(spans)):
        for entry in range(spans[run, 0], spans[run, 1]):
            alive += kept[owners[entry, 3]]
            for index in range(0 if kept[owners[entry, 3]] else DESCRIPTOR_BYTES):
                entries.descriptors[entry, index] = _UNREACHABLE
    return alive


def _laid_out(sizes: np.ndarray, start: int = 0) -> np.ndarray:
    """Empty spans with room for these sizes."""
    return np.repeat(start + np.cumsum(sizes) - sizes, 2).astype(np.int32).reshape(-1, 2)


@dataclass(frozen=True)
class InvertedFile:
    """A version may be searched while the next is made from it. Only the newest may be changed.

    A word has two lists: a main one, and a short one of recent entries that moves to the free end of `entries` when
    it grows. So a change costs little time and memory, until the waste calls for a compact copy.
    """

    vocabulary: Vocabulary
    entries: Entries
    spans: np.ndarray
    """(2 K, 2) int32: where the main lists, and then the recent ones, start and end in `entries`."""
    used: int
    alive: int

    @staticmethod
    def of(entries: Entries, vocabulary: Vocabulary, words: np.ndarray) -> "InvertedFile":
        return InvertedFile.of_parts([(entries, words)], vocabulary, words)

    @staticmethod
    def of_parts(
        parts: Iterable[tuple[Entries, np.ndarray]], vocabulary: Vocabulary, words: np.ndarray
    ) -> "InvertedFile":
        """From entries with their words, which need not all be in memory at once. `words` includes all of theirs."""
        spans = _laid_out(np.bincount(words, minlength=2 * len(vocabulary.words)))
        entries = Entries.empty(2 * len(words))  # memory that is never touched costs nothing
        for part, own in parts:
            _file(part, own, entries, spans)
        return InvertedFile(vocabulary, entries, spans, len(words), int(np.diff(spans).sum()))

    def changed(self, added: Entries, words: np.ndarray, kept: np.ndarray, dropped: bool = False) -> "InvertedFile":
        """With more entries. `kept` marks the templates to keep; `dropped` says whether it has lost any."""
        alive = len(words) + (_strike(self.entries, self.spans, kept) if dropped else self.alive)
        spans, entries = self.spans.copy(), self.entries
        main, recent = np.split(spans, 2)
        growth = np.bincount(words, minlength=len(recent))
        sizes, grown = recent[:, 1] - recent[:, 0] + growth, growth > 0
        used = self.used + int(sizes[grown].sum())
        if used <= min(len(entries.descriptors), (1 + _WASTE) * alive):
            moved = _laid_out(sizes[grown], self.used)
            _move(entries, recent[grown], kept, entries, moved)
            recent[grown] = moved
            _file(added, words, entries, recent)
        else:
            sizes += main[:, 1] - main[:, 0]
            used, spans = int(sizes.sum()), _laid_out(np.append(sizes, 0 * sizes))
            entries = Entries.empty(2 * used)
            for lists in (main, recent):
                _move(self.entries, lists, kept, entries, spans)
            _file(added, words, entries, spans)
        return InvertedFile(self.vocabulary, entries, spans, used, alive)

    def nearest(self, descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(n, NEIGHBOURS) each: the entries nearest to each descriptor, and their squared distances."""
        count = len(self.vocabulary.words)
        words = self.vocabulary.quantise(descriptors, *(_SEARCH if count < _MANY_WORDS else _NARROW_SEARCH))
        lists = np.hstack([words, np.where(words < 0, words, words + count)])
        return nearest_among(descriptors, lists, self.spans, self.entries.descriptors, NEIGHBOURS)
