"""Nearest descriptors among chosen runs of a table. Branches, words and inverted lists are searched this way."""

from typing import Any

import numpy as np

from mitd_ros.vision.features.sift import DESCRIPTOR_BYTES
from mitd_ros.vision.simd.jit import kernel, step, trailing_zeros
from mitd_ros.vision.simd.lanes import (
    WIDTH,
    bits_above,
    floor,
    if_above,
    load,
    lowest,
    minimum,
    prefetch,
    ramp,
    spread,
    squared_distances,
    store,
)

MOST_COMPARED = 4096
"""Centres per query. A key packs a distance above a place, exactly, in one float, so that one minimum finds both."""
OUT_OF_REACH = 1 << 18
"""The squared distance from which an entry is no neighbour. It is several times that of any match."""
_GRAIN = 64  # of the distances in keys
_NONE = 1e9
_BLOCK = 64  # distances whose comparisons fill one integer with bits
_CACHED = 1 << 20  # bytes of a table that stays in the processor's cache


@step
def _next_key(keys: np.ndarray, count: int, previous: float) -> float:
    even = odd = spread(_NONE)
    for at in range(0, count, 2 * WIDTH):
        even = minimum(even, if_above(load(keys, at), previous, load(keys, at), _NONE))
        odd = minimum(odd, if_above(load(keys, at + WIDTH), previous, load(keys, at + WIDTH), _NONE))
    return lowest(minimum(even, odd))


@step
def _fetch_ahead(chosen: np.ndarray, query: int, rank: int, spans: np.ndarray, descriptors: np.ndarray) -> None:
    ahead = chosen[min(query + 1, len(chosen) - 1), rank]
    prefetch(spans, 2 * chosen[min(query + 2, len(chosen) - 1), rank])
    for row in range(spans[ahead, 0], spans[ahead, 1] if descriptors.size > _CACHED else 0):
        prefetch(descriptors, row * DESCRIPTOR_BYTES)


@kernel
def nearest_among(
    queries: np.ndarray, chosen: np.ndarray, spans: np.ndarray, descriptors: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each query, the `count` nearest rows of `descriptors` within its `chosen` rows of `spans` (-1 chooses none).

    Gives (n, count) rows and squared distances, nearest first; -1 and infinity where the rows run out.
    """
    nearest, distances = (
        np.full((len(queries), count), -1, np.int32),
        np.full((len(queries), count), np.inf, np.float32),
    )
    keys, rows = np.empty(MOST_COMPARED + 2 * WIDTH, np.float32), np.empty(MOST_COMPARED + WIDTH, np.int32)
    for query in range(len(queries)):
        used = 0
        for rank in range(chosen.shape[1]):
            _fetch_ahead(chosen, query, rank, spans, descriptors)
            if chosen[query, rank] < 0:
                continue
            first = int(spans[chosen[query, rank], 0])
            end = min(spans[chosen[query, rank], 1], first + MOST_COMPARED - used)
            for row in range(first, end, WIDTH):
                found = squared_distances(
                    queries, query * DESCRIPTOR_BYTES, descriptors, row * DESCRIPTOR_BYTES, (end - 1) * DESCRIPTOR_BYTES
                )
                place = used + row - first
                store(keys, place, floor(found * (1 / _GRAIN)) * MOST_COMPARED + (ramp() + place))
                for lane in range(WIDTH):
                    rows[np.uint64(place + lane)] = row + lane
            used += end - first
        store(keys, used, _NONE)
        store(keys, used + WIDTH, _NONE)
        key = np.float32(-1)
        for rank in range(min(count, used)):
            key = _next_key(keys, used, key)
            nearest[query, rank], distances[query, rank] = (
                rows[int(key) % MOST_COMPARED],
                int(key) // MOST_COMPARED * _GRAIN,
            )
    return nearest, distances


def nearest_of_all(queries: np.ndarray, descriptors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The same within a whole table of at most `MOST_COMPARED` rows."""
    return nearest_among(
        queries, np.zeros((len(queries), 1), np.int32), np.array([[0, len(descriptors)]], np.int32), descriptors, count
    )


@step
def _compare(
    queries: np.ndarray,
    query: int,
    chosen: np.ndarray,
    spans: np.ndarray,
    descriptors: np.ndarray,
    found: np.ndarray,
    rows: np.ndarray,
) -> int:
    """List the rows of a query's runs with their squared distances, and give their number."""
    used = 0
    for rank in range(chosen.shape[1]):
        _fetch_ahead(chosen, query, rank, spans, descriptors)
        if chosen[query, rank] < 0:
            continue
        first, end = int(spans[chosen[query, rank], 0]), int(spans[chosen[query, rank], 1])
        for row in range(first, end, WIDTH):
            place = used + row - first
            distances = squared_distances(
                queries, query * DESCRIPTOR_BYTES, descriptors, row * DESCRIPTOR_BYTES, (end - 1) * DESCRIPTOR_BYTES
            )
            store(found, place, distances)
            for lane in range(WIDTH):
                rows[np.uint64(place + lane)] = row + lane
        used += end - first
    for at in range(0, _BLOCK, WIDTH):
        store(found, used + at, _NONE)
    return used


@step
def _ranks(lanes: Any, values: np.ndarray, count: int) -> Any:
    """For each lane, how many of the first `count` values are less."""
    ranks = spread(0)
    for at in range(count):
        ranks += if_above(lanes, values[at], 1, 0)
    return ranks


@step
def _shortlist(found: np.ndarray, used: int, count: int, values: np.ndarray, places: np.ndarray) -> int:
    """List the `count` least distances within reach, their equals and few others, and give their number."""
    least = spread(_NONE)
    for at in range(0, used, WIDTH):
        least = minimum(least, load(found, at))
    store(values, 0, least)
    bound = spread(min(lowest(if_above(_ranks(least, values, WIDTH), count - 1, least, _NONE)), OUT_OF_REACH))
    listed = 0
    for first in range(0, used, _BLOCK):
        bits = np.uint64(0)
        for at in range(0, _BLOCK, WIDTH):
            bits |= np.uint64(bits_above(bound, load(found, first + at))) << np.uint64(at)
        while bits:
            place, bits = first + np.int64(trailing_zeros(bits)), bits & (bits - np.uint64(1))
            values[listed], places[listed] = found[place], place
            listed += 1
    return listed


@step
def _argsort(values: np.ndarray, count: int, ranks: np.ndarray, order: np.ndarray) -> None:
    """Stable, and by counting, which for a few values is quicker than branches that cannot be predicted."""
    for at in range(0, count, WIDTH):
        store(ranks, at, _ranks(load(values, at), values, count))
    for at in range(count):
        order[at] = -1
    for at in range(count):
        rank = int(ranks[at])
        while order[rank] >= 0:
            rank += 1
        order[rank] = at


@step
def _insert(
    row: int,
    distance: float,
    at: int,
    owners: np.ndarray,
    precedence: np.ndarray,
    rows: np.ndarray,
    distances: np.ndarray,
) -> None:
    """At the end of a sorted list, or before the equally near rows that it has precedence over."""
    while at and distance == distances[at - 1] and precedence[owners[row]] < precedence[owners[rows[at - 1]]]:
        rows[at], distances[at] = rows[at - 1], distance
        at -= 1
    rows[at], distances[at] = row, distance


@kernel
def nearest_entries(
    queries: np.ndarray,
    chosen: np.ndarray,
    spans: np.ndarray,
    longest: int,
    descriptors: np.ndarray,
    owners: np.ndarray,
    precedence: np.ndarray,
    count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """As `nearest_among`, but with exact distances, and among runs of any length up to `longest`.

    Of equally near rows, the one whose owner has the lower `precedence` comes first, wherever it lies in the table.
    """
    nearest = np.full((len(queries), count + 1), -1, np.int32)
    distances = np.full((len(queries), count + 1), np.inf, np.float32)
    room = longest * chosen.shape[1] + _BLOCK
    found, values, ranks = np.empty(room, np.float32), np.empty(room, np.float32), np.empty(room, np.float32)
    rows, places, order = np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room, np.int32)
    for query in range(len(queries)):
        used = _compare(queries, query, chosen, spans, descriptors, found, rows)
        listed = _shortlist(found, used, count, values, places)
        _argsort(values, listed, ranks, order)
        for rank in range(listed):
            row, distance = rows[places[order[rank]]], values[order[rank]]
            _insert(row, distance, min(rank, count), owners, precedence, nearest[query], distances[query])
    return nearest[:, :count].copy(), distances[:, :count].copy()
