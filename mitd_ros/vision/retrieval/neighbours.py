"""Nearest descriptors among chosen lists of a table. Branches, words and inverted lists are searched this way."""

from typing import Any, NamedTuple

import numpy as np

from mitd_ros.vision.features.sift import DESCRIPTOR_BYTES
from mitd_ros.vision.retrieval.codes import BIAS_UNIT, PREFIX, STEPS, Codes, middle
from mitd_ros.vision.retrieval.postings import FULL, owner_at
from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.keys import PLACE_BITS, earlier, first_key, if_later, keyed, later, load_keys, store_keys
from mitd_ros.vision.simd.lanes import WIDTH, prefetch
from mitd_ros.vision.simd.products import products_of

MOST_COMPARED = 4096
"""Rows that are worth comparing with every query."""
OUT_OF_REACH = 72_000
"""The squared distance from which an entry is no neighbour, and a list is not opened. It is far beyond any match."""
GRAIN = 2 * BIAS_UNIT
"""Squared distances are multiples of this."""
_MIDDLE = 12_000  # grains from which a key's value counts. It holds squared distances from -35,000 to 227,000.
_UNKNOWN, _LAST = -(1 << 31), (1 << 31) - 1  # keys: of a lane whose next is yet to be found, and of no row
_EDGES = np.repeat(np.array([_LAST, _UNKNOWN, _LAST], np.int32), WIDTH)  # a part of it blanks the lanes outside a list
_AHEAD = 8  # blocks that are on their way from memory
_BLOCK, _FIRST, _END, _BASE = range(4)  # of a plan: a block, its places in `_EDGES`, and the distance to their centre
_NO_POSTINGS, _NO_PRECEDENCE = np.empty((0, FULL), np.int16), np.empty(0, np.int32)
_NO_CENTRES = np.empty((0, 0), np.float32)
_WHOLE, _FINE, _SHORT = (products_of(DESCRIPTOR_BYTES, bits, -2 * STEPS[bits] // BIAS_UNIT) for bits in (8, 4, 2))
_PREFIXES = products_of(PREFIX, 8, -2 * STEPS[8] // BIAS_UNIT)


class Lists(NamedTuple):
    codes: Codes
    spans: np.ndarray
    """(lists, parts, 2) int32: where the parts of each list start and end among the codes."""
    most_blocks: int
    """That a list reaches into."""

    @staticmethod
    def of(codes: Codes, spans: np.ndarray) -> "Lists":
        return Lists(codes, spans, (int((spans[..., 1] - spans[..., 0]).max()) // WIDTH + 2) * spans.shape[1])

    @staticmethod
    def whole(descriptors: np.ndarray) -> "Lists":
        """One list of them all."""
        return Lists.of(Codes.of(descriptors), np.array([[[0, len(descriptors)]]], np.int32))

    def nearest(
        self,
        queries: np.ndarray,
        count: int,
        chosen: np.ndarray | None = None,
        to_centres: np.ndarray = _NO_CENTRES,
        postings: np.ndarray = _NO_POSTINGS,
        precedence: np.ndarray = _NO_PRECEDENCE,
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each query, the `count` nearest rows within its `chosen` lists (-1 chooses none), or within the first.

        Gives (n, count) rows and squared distances to what their codes stand for, nearest first; -1 and infinity where
        the rows run out. Entries are coded as differences from their list's centre, so they need the squared distances
        `to_centres`. Of equally near ones, that whose template has the lower `precedence` comes first. At most 131,072
        rows are compared with one query.
        """
        queries = np.require(queries, np.int8, ["C", "W"])
        chosen = np.zeros((len(queries), 1), np.int32) if chosen is None else chosen
        blocks, bits = self.most_blocks * chosen.shape[1], self.codes.bits
        nearest = np.full((len(queries), count), -1, np.int32)
        distances = np.full((len(queries), count), np.inf, np.float32)
        plan, found = np.zeros((2 << blocks.bit_length(), 4), np.int32), np.empty(blocks * WIDTH, np.int32)
        asked = (queries, queries.view(np.int32), chosen, to_centres)
        table = (self.spans, *self.codes, STEPS[bits] * (2 * middle(bits) - 1), postings, precedence)
        _search(*asked, *table, _EDGES, plan, found, nearest, distances)
        return nearest, np.maximum(distances, 0, out=distances)


def nearest_of_all(queries: np.ndarray, descriptors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """As `Lists.nearest`, within a whole table."""
    return Lists.whole(descriptors).nearest(queries, count)


@step
def _plan(chosen: np.ndarray, query: int, to_centres: np.ndarray, spans: np.ndarray, plan: np.ndarray, end: int) -> int:
    """Add a query's blocks to a ring, so that comparing is one loop which knows what it will read."""
    for rank in range(chosen.shape[1]):
        prefetch(spans, 2 * spans.shape[1] * chosen[min(query + 2, len(chosen) - 1), rank])
        which = chosen[query, rank]
        base = int(to_centres[query, rank]) if to_centres.size and which >= 0 else 0
        for part in range(spans.shape[1] if which >= 0 and base < OUT_OF_REACH else 0):
            first, last = spans[np.uint64(which), part, 0], spans[np.uint64(which), part, 1]
            row = first & -WIDTH if last > first else last
            while row < last:
                at = np.uint64(end & len(plan) - 1)
                plan[at, _BLOCK], plan[at, _BASE] = row, base
                plan[at, _FIRST], plan[at, _END] = WIDTH - max(first - row, 0), 2 * WIDTH - min(last - row, WIDTH)
                row, end = row + WIDTH, end + 1
    return end


@step
def _products(fours: np.ndarray, query: int, blocks: np.ndarray, bits: int, row: int, ahead: int) -> Any:
    """With the block that starts at `row`, while that at `ahead` is fetched."""
    if blocks.shape[1] == 16:
        return _WHOLE(fours, query * WIDTH, blocks, row * 16)
    if bits == 8:
        return _PREFIXES(fours, query * WIDTH, blocks, row * 8)
    for line in range(4):
        prefetch(blocks, ahead * blocks.shape[1] + line * WIDTH)
    if bits == 2:
        return _SHORT(fours, query * WIDTH, blocks, row * 4)
    for line in range(4, 8):
        prefetch(blocks, ahead * 8 + line * WIDTH)
    return _FINE(fours, query * WIDTH, blocks, row * 8)


@step
def _sorted_in(keys: Any, best: Any, second: Any, third: Any) -> tuple[Any, Any, Any]:
    """The three least keys of each lane, with one more to choose from."""
    best, keys = earlier(best, keys), later(best, keys)
    return best, earlier(second, keys), earlier(third, later(second, keys))


@step
def _rank(postings: np.ndarray, precedence: np.ndarray, row: int) -> int:
    """A posting from a damaged file may hold any number."""
    return precedence[min(owner_at(postings, row), len(precedence) - 1)]


@step
def _file(
    row: int,
    distance: float,
    at: int,
    postings: np.ndarray,
    precedence: np.ndarray,
    query: int,
    nearest: np.ndarray,
    distances: np.ndarray,
) -> None:
    """At the end of a query's neighbours, or before the equally near ones that it has precedence over."""
    while at and distance == distances[query, at - 1] and len(precedence):
        if _rank(postings, precedence, row) >= _rank(postings, precedence, nearest[query, at - 1]):
            break
        if at < nearest.shape[1]:
            nearest[query, at], distances[query, at] = nearest[query, at - 1], distance
        at -= 1
    if at < nearest.shape[1]:
        nearest[query, at], distances[query, at] = row, distance


@kernel
def _search(
    queries: np.ndarray,
    fours: np.ndarray,
    chosen: np.ndarray,
    to_centres: np.ndarray,
    spans: np.ndarray,
    blocks: np.ndarray,
    biases: np.ndarray,
    bits: int,
    offset: int,
    postings: np.ndarray,
    precedence: np.ndarray,
    edges: np.ndarray,
    plan: np.ndarray,
    found: np.ndarray,
    nearest: np.ndarray,
    distances: np.ndarray,
) -> None:
    count, ring, end, planned = nearest.shape[1], len(plan) - 1, 0, 0
    size = np.int32(blocks.shape[1] * 32 // bits)
    reach = OUT_OF_REACH // GRAIN - _MIDDLE << PLACE_BITS if to_centres.size else _LAST
    for query in range(-1, len(queries)):
        first, end = end, planned
        if query + 1 < len(queries):
            planned = _plan(chosen, query + 1, to_centres, spans, plan, planned)
        if first == end:
            continue
        total = energy = np.int32(0)
        for index in range(DESCRIPTOR_BYTES):
            value = np.int32(queries[np.uint64(query), index])
            total, energy = np.int32(total + value * (np.int32(index) < size)), np.int32(energy + value * value)
        shift = (0 if to_centres.size else energy) + offset * total - _MIDDLE * GRAIN
        best = second = third = none = later(_LAST, _LAST)
        used = min((end - first) * WIDTH, 1 << PLACE_BITS)
        for place in range(0, used, WIDTH):
            turn = first + (place >> 4)
            slot, ahead = np.uint64(turn & ring), plan[np.uint64(turn + _AHEAD & ring), _BLOCK]
            prefetch(biases, ahead)
            products = _products(fours, query, blocks, bits, plan[slot, _BLOCK], ahead)
            keys = keyed(biases, plan[slot, _BLOCK], products, (plan[slot, _BASE] + shift) // BIAS_UNIT, place)
            keys = later(keys, later(load_keys(edges, plan[slot, _FIRST]), load_keys(edges, plan[slot, _END])))
            store_keys(found, place, keys)
            best, second, third = _sorted_in(keys, best, second, third)
        rank, taken = 0, np.int32(_UNKNOWN)
        while rank < count or len(precedence):  # an entry that ties with the last may have precedence
            key = first_key(best)
            if key == _UNKNOWN:  # more than three came from one lane
                best = second = third = none
                for place in range(0, used, WIDTH):
                    keys = if_later(load_keys(found, place), taken, load_keys(found, place), _LAST)
                    best, second, third = _sorted_in(keys, best, second, third)
                continue
            if key >= reach or (rank == count and key >> PLACE_BITS != taken >> PLACE_BITS):
                break
            best, second, third = (
                if_later(best, key, best, second),
                if_later(best, key, second, third),
                if_later(best, key, third, _UNKNOWN),
            )
            row = plan[np.uint64(first + ((key & (1 << PLACE_BITS) - 1) >> 4) & ring), _BLOCK] + (key & WIDTH - 1)
            distance = np.float32(((key >> PLACE_BITS) + _MIDDLE) * GRAIN)
            _file(row, distance, rank, postings, precedence, query, nearest, distances)
            rank, taken = min(rank + 1, count), key
