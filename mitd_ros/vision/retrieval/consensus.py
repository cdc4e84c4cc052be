"""From matches to hypotheses. One match gives an affine warp, and its inliers refine that to a homography."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.retrieval.inverted_file import NEIGHBOURS, InvertedFile
from mitd_ros.vision.retrieval.matches import MODEL, QUERY, RANK, SEEN, WEIGHT, find_matches
from mitd_ros.vision.simd.jit import kernel, step, trailing_zeros
from mitd_ros.vision.simd.lanes import WIDTH, bits_above, load, spread
from mitd_ros.vision.simd.workers import ALONE, Workers

_TEMPLATE, _VOTES, _INLIERS, _SEED, _ANCHOR, _FIRST, _WARP = 0, 1, 2, 3, 4, 6, 7
_SEED_WEIGHT = 0.01  # a lighter match, such as one of many windows, may join a hypothesis but not start one
_SEEDS = 100  # tried per template
_SLACKS = (0.25, 0.12, 0.05, 0.02)  # of each round of gathering and fitting
_SMALL = 70  # pixels. A larger target would have had more matches, so a few count for less.
_PERSPECTIVE_PRIOR = 60.0  # more keeps a few matches affine, less follows a near, tilted target
_SIZE_NOISE = 0.1  # how fast a feature's error of place grows with its size
_AXES_MISFIT = 0.6  # of a feature's squared size; more admits steeper views, and chance
_MOST_PAIRS = 24  # inliers that are kept; more hardly improve a start
_NO_SUMS = (0.0,) * 6
_FEW = 4  # inliers


class Hypotheses(NamedTuple):
    """Where templates may lie in a frame, one row each."""

    templates: np.ndarray
    """The numbers under which their features were indexed."""
    votes: np.ndarray
    """The summed weight of the inliers that no earlier hypothesis has."""
    inliers: np.ndarray
    """How many matches agree."""
    anchors: np.ndarray
    """(n, 2): the frame point of the match that each grew from."""
    warps: np.ndarray
    """(n, 3, 3)."""
    firsts: np.ndarray
    """Where the inliers of each start in `pairs`."""
    pairs: np.ndarray
    """Rows of u, v, x and y, for all of them."""

    def pairs_of(self, row: int) -> np.ndarray:
        """Some of a hypothesis's inliers: their places in the template and in the frame."""
        return self.pairs[self.firsts[row] : self.firsts[row] + min(self.inliers[row], _MOST_PAIRS)]

    def take(self, chosen: np.ndarray | slice) -> "Hypotheses":
        return Hypotheses(*(field[chosen] for field in self[:-1]), self.pairs)  # type: ignore[call-arg]


@step
def _add_powers(s: Any, u: float, v: float, factor: float) -> Any:
    by_u, by_v = factor * u, factor * v
    return s[0] + by_u * u, s[1] + by_u * v, s[2] + by_v * v, s[3] + by_u, s[4] + by_v, s[5] + factor


@step
def _add_pair(sums: Any, u: float, v: float, x: float, y: float, weight: float) -> Any:
    """Add a point pair to the sums of 1, x, y and x^2 + y^2, each times u^2, uv, v^2, u, v and 1."""
    return (
        _add_powers(sums[0], u, v, weight),
        _add_powers(sums[1], u, v, weight * x),
        _add_powers(sums[2], u, v, weight * y),
        _add_powers(sums[3], u, v, weight * (x * x + y * y)),
    )


@step
def _solve(s: Any, a: float, b: float, c: float) -> tuple[float, float, float]:
    """The 3x3 system of one set of those sums, by its adjugate."""
    p, q, r = s[2] * s[5] - s[4] * s[4], s[3] * s[4] - s[1] * s[5], s[1] * s[4] - s[2] * s[3]
    t, w, z = s[0] * s[5] - s[3] * s[3], s[1] * s[3] - s[0] * s[4], s[0] * s[2] - s[1] * s[1]
    scale = 1 / (s[0] * p + s[1] * q + s[3] * r)
    return (p * a + q * b + r * c) * scale, (q * a + t * b + w * c) * scale, (r * a + w * b + z * c) * scale


@step
def _homography(sums: Any, warp: np.ndarray) -> bool:
    """Solve the normal equations. Each affine row follows from the two perspective terms, so those are found first."""
    plain, squared = sums[0], sums[3]
    gg, gh, hh = squared[0] + _PERSPECTIVE_PRIOR, squared[1], squared[2] + _PERSPECTIVE_PRIOR
    for_g, for_h = -squared[3], -squared[4]
    for s in (sums[1], sums[2]):
        by_g, by_h = _solve(plain, s[0], s[1], s[3]), _solve(plain, s[1], s[2], s[4])
        gg -= by_g[0] * s[0] + by_g[1] * s[1] + by_g[2] * s[3]
        gh -= by_g[0] * s[1] + by_g[1] * s[2] + by_g[2] * s[4]
        hh -= by_h[0] * s[1] + by_h[1] * s[2] + by_h[2] * s[4]
        for_g += by_g[0] * s[3] + by_g[1] * s[4] + by_g[2] * s[5]
        for_h += by_h[0] * s[3] + by_h[1] * s[4] + by_h[2] * s[5]
    determinant = gg * hh - gh * gh
    g, h = warp[6], warp[7] = (hh * for_g - gh * for_h) / determinant, (gg * for_h - gh * for_g) / determinant
    for row in range(2):
        s = sums[1 + row]
        right = s[3] + g * s[0] + h * s[1], s[4] + g * s[1] + h * s[2], s[5] + g * s[3] + h * s[4]
        warp[3 * row], warp[3 * row + 1], warp[3 * row + 2] = _solve(plain, right[0], right[1], right[2])
    return 0 < determinant < np.inf


@step
def _fit(matches: np.ndarray, members: np.ndarray, warp: np.ndarray) -> bool:
    """Least squares on the positions and, while matches are few, on the tips of their axes."""
    sums = (_NO_SUMS, _NO_SUMS, _NO_SUMS, _NO_SUMS)
    for at in range(0, len(members), len(members) // 48 + 1):
        m = matches[:, members[at]]
        u, v, x, y = np.float64(m[MODEL]), np.float64(m[MODEL + 1]), np.float64(m[SEEN]), np.float64(m[SEEN + 1])
        weight = 1 / (1 + _SIZE_NOISE * _squared(m[SEEN + 2], m[SEEN + 3]))
        sums = _add_pair(sums, u, v, x, y, weight)
        for tip in range(4 if len(members) < 12 else 0):
            axis, reach = 2 + (tip & 2), 4.0 if tip & 1 else -4.0
            tip_u, tip_v = u + reach * m[MODEL + axis], v + reach * m[MODEL + axis + 1]
            sums = _add_pair(sums, tip_u, tip_v, x + reach * m[SEEN + axis], y + reach * m[SEEN + axis + 1], weight / 5)
    return _homography(sums, warp)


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
def _pair(matches: np.ndarray, row: int, first: int) -> tuple[Any, Any]:
    return load(matches, row * matches.shape[1] + first), load(matches, (row + 1) * matches.shape[1] + first)


@step
def _squared(x: Any, y: Any) -> Any:
    return x * x + y * y


@step
def _explained(matches: np.ndarray, first: int, seed: int, h: np.ndarray, slack: float) -> int:
    """A bit for each of sixteen matches that a warp explains. It may be out by `slack` of the way from the seed."""
    (u, v), (seen_x, seen_y) = _pair(matches, MODEL, first), _pair(matches, SEEN, first)
    depth, size = 1 / (u * h[6] + v * h[7] + 1), _squared(*_pair(matches, SEEN + 2, first))
    x, y = (u * h[0] + v * h[1] + h[2]) * depth, (u * h[3] + v * h[4] + h[5]) * depth
    far = _squared(x - matches[SEEN, seed], y - matches[SEEN + 1, seed])
    placed, misfit = bits_above(size + far * slack**2 + 6, _squared(x - seen_x, y - seen_y)), spread(0)
    for axis in range(2, 6 if placed else 0, 2):
        (du, dv), (dx, dy) = _pair(matches, MODEL + axis, first), _pair(matches, SEEN + axis, first)
        lean = du * h[6] + dv * h[7]
        misfit += _squared(
            (du * h[0] + dv * h[1] - x * lean) * depth - dx, (du * h[3] + dv * h[4] - y * lean) * depth - dy
        )
    return placed & bits_above(size * _AXES_MISFIT, misfit)


@step
def _gather(
    matches: np.ndarray,
    span: tuple[int, int],
    seed: int,
    warp: np.ndarray,
    slack: float,
    marks: np.ndarray,
    out: np.ndarray,
) -> int:
    """List the matches of a span that a warp explains, one per seen feature, and give their number."""
    count, marks[-1] = 0, marks[-1] + 1
    for first in range(span[0], span[1], WIDTH):
        bits = _explained(matches, first, seed, warp, slack) & (1 << min(span[1] - first, WIDTH)) - 1
        while bits:
            member, bits = first + trailing_zeros(bits), bits & (bits - 1)
            if marks[int(matches[QUERY, member])] != marks[-1]:
                marks[int(matches[QUERY, member])], out[count] = marks[-1], member
                count += 1
    return count


@step
def _mostly(flags: np.ndarray, members: np.ndarray) -> bool:
    count = 0
    for member in members:
        count += flags[member]
    return 2 * count > len(members)


@step
def _keep_pairs(matches: np.ndarray, members: np.ndarray, pairs: np.ndarray) -> int:
    count = min(len(members), _MOST_PAIRS)
    for row in range(count):
        member = members[row * len(members) // count]
        for axis in range(2):
            pairs[row, axis], pairs[row, 2 + axis] = matches[MODEL + axis, member], matches[SEEN + axis, member]
    return count


@kernel
def _grow_hypotheses(
    matches: np.ndarray,
    templates: np.ndarray,
    first: int,
    end: int,
    hypotheses: np.ndarray,
    pairs: np.ndarray,
    room: np.ndarray,
) -> int:
    """Start from each template's heaviest matches. A match votes for the first hypothesis that explains it.

    The matches from `first` to `end` fill the outputs from that place on. Gives where their hypotheses end.
    """
    spent, members, marks = (
        room[: len(templates)],
        room[len(templates) : 2 * len(templates)],
        room[2 * len(templates) :],
    )
    count, last, span, paired = first, first, (first, first), _MOST_PAIRS * first
    for seed in range(first, end):
        if seed == span[1]:
            span, last = (seed, seed + 1), count + _SEEDS
            while span[1] < len(templates) and templates[span[1]] == templates[seed]:
                span = (seed, span[1] + 1)
        if spent[seed] or count == last or matches[WEIGHT, seed] < _SEED_WEIGHT:
            continue
        hypothesis, warp, inliers = hypotheses[count], hypotheses[count, _WARP:], 0
        _from_one(matches[:, seed], warp)
        for slack in _SLACKS:
            before, inliers = inliers, _gather(matches, span, seed, warp, slack, marks, members)
            if inliers == before > 0:
                break
            if inliers < 2 or _mostly(spent, members[:inliers]) or not _fit(matches, members[:inliers], warp):
                _from_one(matches[:, seed], warp)
                inliers, members[0] = 1, seed
                break
        hypothesis[_TEMPLATE], hypothesis[_INLIERS], hypothesis[_VOTES], warp[8] = templates[seed], inliers, 0, 1
        hypothesis[_ANCHOR], hypothesis[_ANCHOR + 1] = matches[SEEN, seed], matches[SEEN + 1, seed]
        hypothesis[_SEED] = int(matches[QUERY, seed]) * NEIGHBOURS + int(matches[RANK, seed])
        for member in members[:inliers]:
            hypothesis[_VOTES], spent[member] = hypothesis[_VOTES] + matches[WEIGHT, member] * (not spent[member]), True
        hypothesis[_FIRST], count = paired, count + 1
        paired += _keep_pairs(matches, members[:inliers], pairs[paired:])
    return count


def _grow(matches: np.ndarray, templates: np.ndarray, queries: int, workers: Workers) -> tuple[np.ndarray, np.ndarray]:
    """The hypotheses and their pairs. Threads share the templates."""
    hypotheses, pairs = np.empty((len(templates), _WARP + 9)), np.empty((_MOST_PAIRS * len(templates), 4), np.float32)
    firsts = np.searchsorted(templates, templates[:: len(templates) // workers.count + 1]).tolist()

    def grow(span: tuple[int, int]) -> np.ndarray:
        room = np.zeros(2 * len(templates) + queries + 1, np.int32)
        return hypotheses[span[0] : _grow_hypotheses(matches, templates, *span, hypotheses, pairs, room)]

    return np.concatenate([hypotheses[:0], *workers.map(grow, list(pairwise([*firsts, len(templates)])))]), pairs


def hypothesise(
    affine_frames: np.ndarray,
    nearest: np.ndarray,
    distances: np.ndarray,
    postings: np.ndarray,
    workers: Workers = ALONE,
) -> Hypotheses:
    """Likeliest first, from the frame's features, their nearest entries, and all entries' postings.

    Equally likely ones come in the order of their seeds in `nearest`, so the templates' numbers decide nothing.
    """
    rows, pairs = _grow(*find_matches(affine_frames, nearest, distances, postings), len(affine_frames), workers)
    a, b, _, c, d = rows[:, _WARP : _WARP + 5].T
    size = np.where(rows[:, _INLIERS] < _FEW, 2 * np.sqrt(np.abs(a * d - b * c)), 0)
    merit = (rows[:, _VOTES] / np.fmax(size, _SMALL)).astype(np.float32).view(np.int32)  # the bits sort as the values
    rows = rows.take(np.argsort(rows[:, _SEED].astype(np.int64) - (merit.astype(np.int64) << 32)), axis=0)
    templates, inliers = rows[:, _TEMPLATE].astype(int), rows[:, _INLIERS].astype(int)
    anchors, warps = rows[:, _ANCHOR : _ANCHOR + 2], rows[:, _WARP:].reshape(-1, 3, 3)
    return Hypotheses(templates, rows[:, _VOTES], inliers, anchors, warps, rows[:, _FIRST].astype(int), pairs)


def hypotheses_of(features: Features, index: InvertedFile) -> Hypotheses:
    return hypothesise(features.affine_frames, *index.nearest(features.descriptors), index.entries.postings)
