"""For each visual word, the enrolled features that belong to it; and the search for a frame's nearest ones."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from mitd_ros.vision.features.sift import DESCRIPTOR_BYTES, Features
from mitd_ros.vision.retrieval.codes import Coded, Codes, encode
from mitd_ros.vision.retrieval.neighbours import Lists
from mitd_ros.vision.retrieval.postings import FULL, SHORT, owners_of, post
from mitd_ros.vision.retrieval.vocabulary import Vocabulary
from mitd_ros.vision.simd.lanes import WIDTH

NEIGHBOURS = 8
_WASTE = 0.05  # the share of recent or erased entries that calls for a compact copy; less makes copies frequent
_ROOM = 1 << 16  # rows for recent entries in a small index
# With short entries, in mean lengths of a list: from which a word is too common to tell anything, and how many entries
# are enough for a query. They halve the time and spare a quarter of the memory, and find nearly as much.
_STOP_LIST, _ENOUGH = 3.5, 2
_BATCH = 1 << 14  # entries that are coded or moved at a time, which bounds the scratch memory


class Layout(NamedTuple):
    """What an index trades for time and memory."""

    words: int = 6
    """That a search opens. More find more of the true neighbours, and take longer."""
    branches: int = 3
    """Within which it looks for those."""
    is_short: bool = False
    """Whether an entry takes 26 bytes rather than 50, and is less exact."""
    patience: float = 1.0
    """The share of a search's failed hypotheses that are worth trying. Among thousands of targets the weak ones are
    nearly all chance, and each costs a template from the disk."""


class Entries(NamedTuple):
    """Features that are yet to be filed."""

    descriptors: np.ndarray
    """(n, 64) int8."""
    owners: np.ndarray
    """(n,): each one's template number."""
    affine_frames: np.ndarray

    @staticmethod
    def gather(owned: Iterable[tuple[int, Features]]) -> "Entries":
        """From templates' numbers and their features in unit coordinates."""
        parts = [Entries(np.empty((0, DESCRIPTOR_BYTES), np.int8), np.empty(0, int), np.empty((0, 3, 2), np.float32))]
        parts += [Entries(one.descriptors, np.full(len(one.descriptors), n), one.affine_frames) for n, one in owned]
        return Entries(*map(np.concatenate, zip(*parts, strict=True)))


class _Batch(NamedTuple):
    words: np.ndarray
    coded: Coded
    postings: np.ndarray


@dataclass(frozen=True)
class _Owners:
    postings: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> np.ndarray:
        return owners_of(self.postings[rows])


class Table(NamedTuple):
    """Filed entries, one row each."""

    codes: Codes
    """Of what its word leaves of each descriptor."""
    postings: np.ndarray

    @staticmethod
    def empty(rows: int, layout: Layout) -> "Table":
        bits, width = (2, SHORT) if layout.is_short else (4, FULL)
        return Table(Codes.empty(rows, bits), np.zeros((rows, width), np.int16))

    @property
    def owners(self) -> "_Owners":
        """By row: the template's number."""
        return _Owners(self.postings)

    def erase(self, is_gone: np.ndarray, rows: range) -> None:
        """Leave nothing but their number of the templates that are marked, within these rows."""
        for first in rows[:: 4 * _BATCH]:
            owners = self.owners[first : min(first + 4 * _BATCH, rows.stop)]
            gone = np.flatnonzero(is_gone.take(owners, mode="clip"))
            self.codes.erase(first + gone)
            self.postings[first + gone] = post(owners[gone], np.zeros((len(gone), 3, 2)), self.postings.shape[1])

    def append(self, batch: _Batch, ends: np.ndarray) -> None:
        """To the lists of their words, in their order. `ends` are moved on."""
        order = np.argsort(batch.words.astype(np.int64) << 32 | np.arange(len(batch.words)))
        words = batch.words[order]
        firsts = np.flatnonzero(np.diff(words, prepend=-1))
        sizes, rows = np.diff(firsts, append=len(words)), np.empty(len(words), np.int64)
        rows[order] = _runs(ends[words[firsts]], sizes)
        ends[words[firsts]] += sizes.astype(np.int32)
        self.codes.put(rows, batch.coded)
        _whole_rows(self.postings)[rows] = _whole_rows(batch.postings)


def _whole_rows(postings: np.ndarray) -> np.ndarray:
    """NumPy moves one element several times faster than a row."""
    return postings.view(f"V{2 * postings.shape[1]}")[:, 0]


def _runs(firsts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """So many consecutive numbers from each first."""
    return np.repeat(firsts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())


def _laid_out(sizes: np.ndarray, start: int = 0) -> np.ndarray:
    """Empty spans with room for these sizes."""
    return np.repeat(start + np.cumsum(sizes) - sizes, 2).astype(np.int32).reshape(-1, 2)


def _mean(lengths: np.ndarray) -> float:
    return max(float(lengths.mean()), WIDTH)


def _is_stop_list(lengths: np.ndarray) -> np.ndarray:
    return lengths > _STOP_LIST * _mean(lengths)


def _batched(owned: Iterable[tuple[int, Features]]) -> Iterator[Entries]:
    parts, count = [], 0
    for part in owned:
        parts.append(part)
        if (count := count + len(part[1].descriptors)) >= _BATCH:
            yield Entries.gather(parts)
            parts, count = [], 0
    yield Entries.gather(parts)


@dataclass(frozen=True)
class InvertedFile:
    """A version may be searched while the next is made from it. Only the newest may be changed.

    A word's list has two parts: a main one, and a short one of recent entries that moves to the free end of `entries`
    when it grows. So a change costs little time and memory, until the waste calls for a compact copy.

    The neighbours that a search finds follow from the vocabulary, the layout, the templates' features and their
    `precedence`. Neither the templates' numbers nor the changes that led here have a part in them.
    """

    vocabulary: Vocabulary
    layout: Layout
    entries: Table
    spans: np.ndarray
    """(K, 2, 2) int32: where the main and the recent part of each list start and end in `entries`."""
    used: int
    """Rows, of which those that were moved or erased are waste."""
    sizes: np.ndarray
    """By template number: how many entries it has."""
    precedence: np.ndarray
    """By template number, int32: the lower wins a tie in distance, and -1 marks a template that is not indexed."""

    @staticmethod
    def empty(vocabulary: Vocabulary, layout: Layout) -> "InvertedFile":
        spans, nothing = np.zeros((len(vocabulary.words), 2, 2), np.int32), np.empty(0, np.int32)
        return InvertedFile(vocabulary, layout, Table.empty(0, layout), spans, 0, nothing, nothing)

    @staticmethod
    def of(entries: Entries, vocabulary: Vocabulary, words: np.ndarray) -> "InvertedFile":
        """Of entries whose words are known. The templates take precedence by number."""
        index, sizes = InvertedFile.empty(vocabulary, Layout()), np.bincount(entries.owners)
        return index._with([index._coded(entries, words)], sizes).ranked(np.arange(len(sizes), dtype=np.int32))

    @property
    def alive(self) -> int:
        return int(self.sizes.sum())

    @property
    def has_recent(self) -> bool:
        return bool((self.spans[:, 1, 1] > self.spans[:, 1, 0]).any())

    def added(self, owned: Iterable[tuple[int, Features]]) -> "InvertedFile":
        """With the features of new templates, which need not all be in memory at once. It has to be `ranked` next."""
        batches, sizes = [], self.sizes
        for entries in _batched(owned):
            batches.append(self._coded(entries, self.vocabulary.quantise(entries.descriptors).ravel()))
            sizes, before = np.bincount(entries.owners, minlength=len(sizes)), sizes
            sizes[: len(before)] += before
        return self._with(batches, sizes)

    def ranked(self, precedence: np.ndarray) -> "InvertedFile":
        """The templates that `precedence` marks leave this version, and earlier ones that share its entries."""
        sizes = np.pad(self.sizes, (0, len(precedence) - len(self.sizes)))
        if (is_gone := (precedence < 0) & (sizes > 0)).any():
            self.entries.erase(is_gone, range(self.used))
        return replace(self, sizes=sizes * ~is_gone, precedence=precedence)

    def compacted(self) -> "InvertedFile":
        """With main lists only."""
        return self._copied([], self.sizes)

    def nearest(self, descriptors: np.ndarray, neighbours: int = NEIGHBOURS) -> tuple[np.ndarray, np.ndarray]:
        """(n, neighbours) each: the entries nearest to each descriptor, and their squared distances as coded."""
        words, to_words = self.vocabulary.nearest(descriptors, self.layout.words, self.layout.branches)
        if self.layout.is_short:
            lengths, enough = self._useful_lengths
            scanned = np.zeros(len(words), np.int32)
            for column in words.T:
                length = lengths[column]
                column[(length == 0) | (scanned > enough)] = -1
                scanned += length
        return self._lists.nearest(descriptors, neighbours, words, to_words, self.entries.postings, self.precedence)

    @cached_property
    def _useful_lengths(self) -> tuple[np.ndarray, float]:
        """Of the lists without their erased entries, and 0 for stop lists; and the length that is enough."""
        lengths = np.diff(self.spans).sum((1, 2), np.int32)
        if lengths.sum() > self.alive:
            lengths -= np.diff(np.searchsorted(self.entries.codes.erased(self.used), self.spans)).sum((1, 2), np.int32)
        return lengths * ~_is_stop_list(lengths), _ENOUGH * _mean(lengths)

    @cached_property
    def _lists(self) -> Lists:
        return Lists.of(self.entries.codes, self.spans if self.has_recent else self.spans[:, :1].copy())

    def _coded(self, entries: Entries, words: np.ndarray) -> _Batch:
        coded = encode(entries.descriptors, self.entries.codes.bits, self.vocabulary.words[words])
        return _Batch(words, coded, post(entries.owners, entries.affine_frames, self.entries.postings.shape[1]))

    def _growth(self, batches: Iterable[_Batch]) -> np.ndarray:
        counts = (np.bincount(batch.words, minlength=len(self.spans)) for batch in batches)
        return sum(counts, np.zeros(len(self.spans), int))

    def _with(self, batches: list[_Batch], sizes: np.ndarray) -> "InvertedFile":
        if not any(len(batch.words) for batch in batches):
            return replace(self, sizes=sizes)
        growth, spans = self._growth(batches), self.spans.copy()
        grown, recent = np.flatnonzero(growth), spans[:, 1]
        lengths = recent[grown, 1] - recent[grown, 0] + growth[grown]
        used = self.used + int(lengths.sum())
        if used > len(self.entries.postings) or np.diff(spans).sum() + growth.sum() > (1 + _WASTE) * sizes.sum():
            return self._copied(batches, sizes)
        recent[grown] = _laid_out(lengths, self.used)
        for batch in (*self._stored(grown, self.spans[grown, 1:]), *batches):
            self.entries.append(batch, recent[:, 1])
        return replace(self, spans=spans, used=used, sizes=sizes)

    def _copied(self, batches: list[_Batch], sizes: np.ndarray) -> "InvertedFile":
        """It uses `batches` up."""
        words, spans = np.arange(len(self.spans)), np.zeros_like(self.spans)
        lengths = self._growth(batches) + np.diff(self.spans).sum((1, 2))
        if lengths.sum() > sizes.sum():  # some were erased
            lengths = self._growth(chain(batches, self._stored(words, self.spans)))
        lengths = lengths if self.layout.is_short else -(-lengths // WIDTH) * WIDTH  # so it is in the fewest blocks
        order = np.argsort(_is_stop_list(lengths), kind="stable")  # if they are never opened, nor are their pages
        used, spans[order, 0] = int(lengths.sum()), _laid_out(lengths[order])
        entries = Table.empty(used + int(max(_WASTE * sizes.sum(), min(4 * sizes.sum(), _ROOM))), self.layout)
        for batch in self._stored(words, self.spans):
            entries.append(batch, spans[:, 0, 1])
        while batches:
            entries.append(batches.pop(0), spans[:, 0, 1])
        return replace(self, entries=entries, spans=spans, used=used, sizes=sizes)

    def _stored(self, words: np.ndarray, spans: np.ndarray) -> Iterator[_Batch]:
        """The entries in these parts of these words' lists, without the erased ones."""
        lengths = spans[..., 1] - spans[..., 0]
        ends = np.cumsum(lengths.sum(1))
        for some in np.split(np.arange(len(words)), np.flatnonzero(np.diff(ends // (4 * _BATCH))) + 1):
            rows = _runs(spans[some, :, 0].ravel(), lengths[some].ravel())
            kept = self.sizes.take(owners_of(self.entries.postings.take(rows, 0)), mode="clip") > 0
            rows, labels = rows[kept], np.repeat(words[some], lengths[some].sum(1))[kept]
            yield _Batch(labels, self.entries.codes.take(rows), self.entries.postings.take(rows, 0))
