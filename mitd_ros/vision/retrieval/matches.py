"""Which of a seen feature's nearest enrolled features count as matches, and for how much."""

import numpy as np

from mitd_ros.vision.retrieval.inverted_file import NEIGHBOURS
from mitd_ros.vision.retrieval.postings import frame_at, owner_at
from mitd_ros.vision.simd.jit import kernel
from mitd_ros.vision.simd.lanes import WIDTH, prefetch

MODEL, SEEN, WEIGHT, QUERY, RANK, _FIELDS = 0, 6, 12, 13, 14, 15
"""The rows of a table of matches: the enrolled feature's frame, the seen one's, the weight, the seen one's index, and
which of its neighbours the enrolled one is."""
KEPT_NEIGHBOURS = 4
_CHANCE = (10_000, 45_000)  # bounds on a squared distance by chance: of a feature that many share, and of a rare one
_NOISE = 2000
_LEAST_LEAD = 0.03
_LEVELS, _INDEX = 4095, (1 << 28) - 1


@kernel
def _keys(nearest: np.ndarray, distances: np.ndarray, postings: np.ndarray) -> np.ndarray:
    """For each match: its template, above how little it leads over chance, above its index in `nearest`.

    The farthest neighbour stands for chance. A word that many targets share thus weighs little, as by its inverse
    document frequency.
    """
    keys, count = np.empty(len(nearest) * KEPT_NEIGHBOURS, np.int64), 0
    for query in range(len(nearest)):
        chance = min(max(distances[query, NEIGHBOURS - 1], _CHANCE[0]), _CHANCE[1]) + _NOISE
        for rank in range(KEPT_NEIGHBOURS):
            prefetch(postings, postings.shape[1] * nearest[min(query + 8, len(nearest) - 1), rank])
            ratio = np.sqrt((distances[query, rank] + _NOISE) / chance)
            if ratio < 1 - _LEAST_LEAD:
                owner = owner_at(postings, nearest[query, rank])
                keys[count] = owner << 40 | np.int64(ratio * _LEVELS) << 28 | query * NEIGHBOURS + rank
                count += 1
    return keys[:count]


@kernel
def _tabulate(keys: np.ndarray, nearest: np.ndarray, affine_frames: np.ndarray, postings: np.ndarray) -> np.ndarray:
    matches = np.zeros((_FIELDS, len(keys) + WIDTH), np.float32)
    for number, key in enumerate(keys):
        query, rank = divmod(key & _INDEX, NEIGHBOURS)
        for index in range(6):
            matches[MODEL + index, number] = frame_at(postings, nearest[query, rank], index)
            matches[SEEN + index, number] = affine_frames[query, index // 2, index % 2]
        matches[WEIGHT, number], matches[QUERY, number] = (1 - (key >> 28 & _LEVELS) / _LEVELS) ** 2, query
        matches[RANK, number] = rank
    return matches


def find_matches(
    affine_frames: np.ndarray, nearest: np.ndarray, distances: np.ndarray, postings: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A table with a column for each match, by template and falling weight, and spare lanes; and their templates."""
    keys = _keys(nearest, distances, postings)
    keys.sort()
    return _tabulate(keys, nearest, affine_frames, postings), keys >> 40
