"""From matches to guesses of a warp. One match is an affine guess, and those that agree with it sharpen it."""

import numpy as np

from mitd_ros.vision.inverted_file import NEIGHBOURS, UNIT
from mitd_ros.vision.jit import kernel, step
from mitd_ros.vision.lanes import prefetch
from mitd_ros.vision.linear import solve_spd

MODEL, SEEN, WEIGHT, QUERY = 0, 6, 12, 13
"""Columns of a match: the enrolled feature's frame, the seen feature's frame, how telling it is, and the seen one."""
TEMPLATE, VOTES, SUPPORT, ANCHOR, WARP = 0, 1, 2, 3, 5
"""Columns of a guess: its template, its matches' summed weight and number, the first one's x and y, and a warp."""
_KEPT_NEIGHBOURS = 4
_CHANCE = (10_000, 45_000)  # bounds on that squared distance, for a feature that many share and one that none do
_NOISE = 2000
_LEAST_WEIGHT = 0.03
_SEED_WEIGHT = 0.1  # a lighter match, such as one of many windows, may join a guess but not start one
_SEEDS = 100  # tried per template
_SMALL = 70  # pixels. A larger target would have had more matches, so a few count for less.
_PERSPECTIVE_PRIOR = 60.0


@kernel
def _weigh_matches(
    nearest: np.ndarray, distances: np.ndarray, frames: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Matches, and keys that sort them by template and falling weight.

    A neighbour's weight is how much nearer it is than the farthest one, which stands for chance. A word that many
    targets share thus weighs little, as by its inverse document frequency.
    """
    matches = np.empty((len(nearest) * _KEPT_NEIGHBOURS, 14), np.float32)
    keys, count, owners = np.empty(len(matches), np.int64), 0, places.view(np.int32)
    for query in range(len(nearest)):
        chance = min(max(distances[query, NEIGHBOURS - 1], _CHANCE[0]), _CHANCE[1]) + _NOISE
        for rank in range(_KEPT_NEIGHBOURS):
            weight, entry = 1 - np.sqrt((distances[query, rank] + _NOISE) / chance), nearest[query, rank]
            prefetch(places, 8 * nearest[min(query + 8, len(nearest) - 1), rank])
            if weight > _LEAST_WEIGHT:
                for index in range(6):
                    matches[count, MODEL + index] = places[entry, index] / UNIT
                    matches[count, SEEN + index] = frames[query, index // 2, index % 2]
                matches[count, WEIGHT], matches[count, QUERY] = weight * weight, query
                keys[count] = np.int64(owners[entry, 3]) << 40 | np.int64((1 - weight) * 4095) << 28 | count
                count += 1
    return matches[:count], keys[:count]


@step
def _add_pair(u: float, v: float, x: float, y: float, weight: float, normal: np.ndarray, right: np.ndarray) -> None:
    """Add one point pair to the normal equations of a homography."""
    across, down = (u, v, 1.0, 0.0, 0.0, 0.0, -x * u, -x * v), (0.0, 0.0, 0.0, u, v, 1.0, -y * u, -y * v)
    for i in range(8):
        right[i] += weight * (across[i] * x + down[i] * y)
        for j in range(8):
            normal[i, j] += weight * (across[i] * across[j] + down[i] * down[j])


@step
def _fit(matches: np.ndarray, members: np.ndarray, normal: np.ndarray, warp: np.ndarray) -> bool:
    """Least squares on the positions and, while matches are few, on the tips of their axes."""
    for i in range(8):
        warp[i] = 0
        for j in range(8):
            normal[i, j] = _PERSPECTIVE_PRIOR * (i == j and i >= 6)
    for member in members[:: len(members) // 48 + 1]:
        m = matches[member]
        u, v, x, y = np.float64(m[MODEL]), np.float64(m[MODEL + 1]), np.float64(m[SEEN]), np.float64(m[SEEN + 1])
        weight = 1 / (1 + 0.1 * (m[SEEN + 2] ** 2 + m[SEEN + 3] ** 2))
        _add_pair(u, v, x, y, weight, normal, warp)
        for axis in range(2, 6 if len(members) < 12 else 0, 2):
            for reach in (-4.0, 4.0):
                tip_u, tip_v = u + reach * m[MODEL + axis], v + reach * m[MODEL + axis + 1]
                _add_pair(
                    tip_u, tip_v, x + reach * m[SEEN + axis], y + reach * m[SEEN + axis + 1], weight / 5, normal, warp
                )
    return solve_spd(normal, warp, 8)


@step
def _from_one(m: np.ndarray, warp: np.ndarray) -> None:
    """The affine warp that takes one enrolled frame to the seen one."""
    determinant = m[MODEL + 2] * m[MODEL + 5] - m[MODEL + 3] * m[MODEL + 4]
    for row in range(2):
        a = (m[SEEN + 2 + row] * m[MODEL + 5] - m[SEEN + 4 + row] * m[MODEL + 3]) / determinant
        b = (m[SEEN + 4 + row] * m[MODEL + 2] - m[SEEN + 2 + row] * m[MODEL + 4]) / determinant
        warp[3 * row], warp[3 * row + 1] = a, b
        warp[3 * row + 2], warp[6 + row] = m[SEEN + row] - a * m[MODEL] - b * m[MODEL + 1], 0


@step
def _agreeing(matches: np.ndarray, seed: int, h: np.ndarray, slack: float, stamps: np.ndarray, out: np.ndarray) -> int:
    """List the matches that a warp explains, one per seen feature. It may be out by `slack` of the way from the seed."""
    count, stamps[-1] = 0, stamps[-1] + 1
    for index in range(len(matches)):
        m = matches[index]
        u, v, near = m[MODEL], m[MODEL + 1], m[SEEN + 2] ** 2 + m[SEEN + 3] ** 2
        depth = 1 / (h[6] * u + h[7] * v + 1)
        x, y = (h[0] * u + h[1] * v + h[2]) * depth, (h[3] * u + h[4] * v + h[5]) * depth
        far = (x - matches[seed, SEEN]) ** 2 + (y - matches[seed, SEEN + 1]) ** 2
        if (x - m[SEEN]) ** 2 + (y - m[SEEN + 1]) ** 2 < 6 + near + slack * slack * far:
            misfit = 0.0
            for axis in (2, 4):
                du, dv = m[MODEL + axis] * depth, m[MODEL + axis + 1] * depth
                misfit += ((h[0] - x * h[6]) * du + (h[1] - x * h[7]) * dv - m[SEEN + axis]) ** 2
                misfit += ((h[3] - y * h[6]) * du + (h[4] - y * h[7]) * dv - m[SEEN + axis + 1]) ** 2
            if misfit < 0.6 * near and stamps[int(m[QUERY])] != stamps[-1]:
                stamps[int(m[QUERY])], out[count] = stamps[-1], index
                count += 1
    return count


@step
def _count(flags: np.ndarray, members: np.ndarray) -> int:
    count = 0
    for member in members:
        count += flags[member]
    return count


@kernel
def _group_matches(matches: np.ndarray, templates: np.ndarray, queries: int) -> np.ndarray:
    """Guesses from matches that are sorted by template and falling weight."""
    guesses, count, first = np.ones((len(matches), WARP + 9)), 0, 0
    stamps, members = np.zeros(queries + 1, np.int32), np.empty(len(matches), np.int32)
    normal, spent = np.empty((8, 8)), np.zeros(len(matches), np.bool_)
    for end in range(1, len(matches) + 1):
        if end < len(matches) and templates[end] == templates[first]:
            continue
        group, last = matches[first:end], count + _SEEDS
        for seed in range(len(group)):
            if count == last or group[seed, WEIGHT] < _SEED_WEIGHT**2:
                break
            if spent[first + seed]:
                continue
            guess, support = guesses[count], 0
            _from_one(group[seed], guess[WARP:])
            for slack in (0.25, 0.12, 0.05, 0.02):
                before, support = support, _agreeing(group, seed, guess[WARP:], slack, stamps, members)
                if support == before:
                    break
                if (
                    support < 2
                    or 2 * _count(spent[first:end], members[:support]) > support
                    or not _fit(group, members[:support], normal, guess[WARP:])
                ):
                    _from_one(group[seed], guess[WARP:])
                    support, members[0] = 1, seed
                    break
            guess[TEMPLATE], guess[SUPPORT], guess[VOTES] = templates[first], support, 0
            guess[ANCHOR], guess[ANCHOR + 1] = group[seed, SEEN], group[seed, SEEN + 1]
            for member in members[:support]:
                guess[VOTES] += 0 if spent[first + member] else group[member, WEIGHT]
                spent[first + member] = True
            count += 1
        first = end
    return guesses[:count]


def guess_warps(frames: np.ndarray, nearest: np.ndarray, distances: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Guesses, likeliest first, from the frames of seen features, their nearest entries, and all entries' places."""
    matches, keys = _weigh_matches(nearest, distances, frames, places)
    keys.sort()
    guesses = _group_matches(matches.take(keys & (1 << 28) - 1, axis=0), keys >> 40, len(frames))
    a, b, _, c, d = guesses[:, WARP : WARP + 5].T
    size = np.where(guesses[:, SUPPORT] < 4, 2 * np.sqrt(np.abs(a * d - b * c)), 0)
    return guesses.take(np.argsort(-guesses[:, VOTES] / np.maximum(size, _SMALL)), axis=0)
