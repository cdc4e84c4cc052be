"""For each visual word, the enrolled features that belong to it; and the search for a frame's nearest ones."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mitd_ros.vision.features.sift import DESCRIPTOR_BYTES, Features
from mitd_ros.vision.retrieval.neighbours import nearest_entries
from mitd_ros.vision.retrieval.vocabulary import Vocabulary
from mitd_ros.vision.simd.jit import kernel, step

UNIT = 16384
"""Stored frames are int16, with this many steps to a template's unit."""
NEIGHBOURS = 8
# The words that a search opens, within so many branches. More find more of the true neighbours, and take longer.
_SEARCH, _NARROW_SEARCH = (6, 3), (4, 2)
_WIDE_SEARCH = (8, 3)  # finds as many with words that were trained on other features
_MANY_WORDS = 25_000  # from here the lists outgrow the processor's cache, and each costs several times as much
_WASTE = 0.1  # the share of unused rows that calls for a compact copy; more costs memory, less makes copies frequent
_STRUCK = 127  # in every element, this is out of every descriptor's reach
_BATCH = 1 << 16  # descriptors quantised at a time, which bounds the scratch memory


class Entries(NamedTuple):
    descriptors: np.ndarray
    """(n, 64) int8."""
    postings: np.ndarray
    """(n, 8) int16: the frame in its template (position, two axes), then the template's number as one int32."""

    @property
    def owners(self) -> np.ndarray:
        """(n,): each entry's template number."""
        return self.postings.view(np.int32)[:, 3]

    def first(self, count: int) -> "Entries":
        return Entries(self.descriptors[:count], self.postings[:count])

    @staticmethod
    def gather(owned: Iterable[tuple[int, Features]]) -> "Entries":
        """From templates' numbers and their features in unit coordinates, which need not all be in memory at once."""
        entries, count = _gather(owned, 0)
        return entries.first(count)

    @staticmethod
    def empty(count: int) -> "Entries":
        """Descriptors start on cache lines, which halves the memory that a search reads."""
        room = np.empty((count + 1) * DESCRIPTOR_BYTES, np.int8)
        skip = -room.ctypes.data % DESCRIPTOR_BYTES
        return Entries(
            room[skip : skip + count * DESCRIPTOR_BYTES].reshape(count, DESCRIPTOR_BYTES),
            np.empty((count, 8), np.int16),
        )


def _gather(owned: Iterable[tuple[int, Features]], room: int) -> tuple[Entries, int]:
    """A table of at least `room` rows, and how many of them are filled."""
    entries, count = Entries.empty(room), 0
    for owner, features in owned:
        rows = slice(count, count + len(features.descriptors))
        if rows.stop > len(entries.descriptors):
            filled, entries = entries.first(count), Entries.empty(2 * rows.stop)
            entries.descriptors[:count], entries.postings[:count] = filled
        entries.descriptors[rows], entries.owners[rows] = features.descriptors, owner
        entries.postings[rows, :6], count = np.rint(features.affine_frames.reshape(-1, 6) * UNIT), rows.stop
    return entries, count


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
def _file_in_place(entries: Entries, words: np.ndarray, spans: np.ndarray, spare: Entries) -> None:
    """As `_file`, by following the cycles of the permutation through two `spare` rows. It overwrites `words`."""
    places, held = words, 0
    for entry, word in enumerate(words):
        places[entry] = spans[word, 1]
        spans[word, 1] += 1
    for start in range(len(places)):
        entry = start
        if places[entry] >= 0:
            _copy(entries.descriptors, entries.postings, entry, spare.descriptors, spare.postings, held)
        while places[entry] >= 0:
            to = places[entry]
            _copy(entries.descriptors, entries.postings, to, spare.descriptors, spare.postings, 1 - held)
            _copy(spare.descriptors, spare.postings, held, entries.descriptors, entries.postings, to)
            places[entry], held = -1, 1 - held
            entry = to


@kernel
def _strike(entries: Entries, spans: np.ndarray, kept: np.ndarray) -> int:
    """Put the descriptors of templates that are not `kept` out of every query's reach, and count the others."""
    owners, alive = entries.postings.view(np.int32), 0
    for run in range(len(spans)):
        for entry in range(spans[run, 0], spans[run, 1]):
            alive += kept[owners[entry, 3]]
            for index in range(0 if kept[owners[entry, 3]] else DESCRIPTOR_BYTES):
                entries.descriptors[entry, index] = _STRUCK
    return alive


def _laid_out(sizes: np.ndarray, start: int = 0) -> np.ndarray:
    """Empty spans with room for these sizes."""
    return np.repeat(start + np.cumsum(sizes) - sizes, 2).astype(np.int32).reshape(-1, 2)


def _by_number(entries: Entries) -> np.ndarray:
    return np.arange(entries.owners.max(initial=-1) + 1, dtype=np.int32)


@dataclass(frozen=True)
class InvertedFile:
    """A version may be searched while the next is made from it. Only the newest may be changed.

    A word has two lists: a main one, and a short one of recent entries that moves to the free end of `entries` when
    it grows. So a change costs little time and memory, until the waste calls for a compact copy.

    The neighbours that a search finds follow from the vocabulary, the templates' features and their `precedence`.
    Neither the templates' numbers nor the changes that led here have a part in them.
    """

    vocabulary: Vocabulary
    entries: Entries
    spans: np.ndarray
    """(2 K, 2) int32: where the main lists, and then the recent ones, start and end in `entries`."""
    used: int
    alive: int
    precedence: np.ndarray
    """By template number, int32: the lower wins a tie in distance, and -1 marks a template that is not indexed."""
    is_generic: bool = False
    """Whether the vocabulary was trained on other features."""

    @staticmethod
    def of(entries: Entries, vocabulary: Vocabulary, words: np.ndarray) -> "InvertedFile":
        """The templates take precedence by number."""
        spans = _laid_out(np.bincount(words, minlength=2 * len(vocabulary.words)))
        filed = Entries.empty(2 * len(words))  # memory that is never touched costs nothing
        _file(entries, words, filed, spans)
        return InvertedFile(vocabulary, filed, spans, len(words), len(words), _by_number(entries))

    @staticmethod
    def build(owned: Iterable[tuple[int, Features]], vocabulary: Vocabulary, expected: int) -> "InvertedFile":
        """The same with a generic vocabulary. Given about the `expected` number of features, it holds none twice."""
        entries, count = _gather(owned, 2 * expected)
        words = np.empty(count, np.int32)
        for first in range(0, count, _BATCH):
            batch = slice(first, min(first + _BATCH, count))
            words[batch] = vocabulary.quantise(entries.descriptors[batch]).ravel()
        spans = _laid_out(np.bincount(words, minlength=2 * len(vocabulary.words)))
        _file_in_place(entries, words, spans, Entries.empty(2))
        return InvertedFile(vocabulary, entries, spans, count, count, _by_number(entries.first(count)), is_generic=True)

    def changed(self, added: Entries, precedence: np.ndarray) -> "InvertedFile":
        """With the entries of new templates. Those that `precedence` marks leave this and earlier versions."""
        words, kept = self.vocabulary.quantise(added.descriptors).ravel(), precedence >= 0
        dropped = (~kept[: len(self.precedence)] & (self.precedence >= 0)).any()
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
        return replace(self, entries=entries, spans=spans, used=used, alive=alive, precedence=precedence)

    def nearest(self, descriptors: np.ndarray, neighbours: int = NEIGHBOURS) -> tuple[np.ndarray, np.ndarray]:
        """(n, neighbours) each: the entries nearest to each descriptor, and their squared distances."""
        count, search = len(self.vocabulary.words), _WIDE_SEARCH if self.is_generic else _SEARCH
        words = self.vocabulary.quantise(descriptors, *(search if count < _MANY_WORDS else _NARROW_SEARCH))
        lists = np.stack([words, np.where(words < 0, words, words + count)], axis=2).reshape(-1, 2 * words.shape[1])
        table, owners = self.entries.descriptors, self.entries.owners
        return nearest_entries(
            descriptors, lists, self.spans, self._longest, table, owners, self.precedence, neighbours
        )

    @cached_property
    def _longest(self) -> int:
        return int((self.spans[:, 1] - self.spans[:, 0]).max())
