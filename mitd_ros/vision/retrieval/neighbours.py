"""Nearest descriptors among chosen runs of a table. Branches, words and inverted lists are all searched this way."""

import numpy as np

from mitd_ros.vision.features.sift import DESCRIPTOR_BYTES
from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.lanes import (
    WIDTH,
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
"""Per query. A key packs a distance above a place, exactly, in one float, so that one minimum finds both."""
_GRAIN = 64  # of the distances in keys
_NONE = 1e9
_CACHED = 1 << 20  # bytes of a table that stays in the processor's cache


@step
def _next_key(keys: np.ndarray, count: int, previous: float) -> float:
    even = odd = spread(_NONE)
    for at in range(0, count, 2 * WIDTH):
        even = minimum(even, if_above(load(keys, at), previous, load(keys, at), _NONE))
        odd = minimum(odd, if_above(load(keys, at + WIDTH), previous, load(keys, at + WIDTH), _NONE))
    return lowest(minimum(even, odd))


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
            ahead = chosen[min(query + 1, len(queries) - 1), rank]
            prefetch(spans, 2 * chosen[min(query + 2, len(queries) - 1), rank])
            for row in range(spans[ahead, 0], spans[ahead, 1] if descriptors.size > _CACHED else 0):
                prefetch(descriptors, row * DESCRIPTOR_BYTES)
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
