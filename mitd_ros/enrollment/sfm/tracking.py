"""Start tracks at corners, and carry them to another view by match propagation (Kannala and Brandt 2007)."""

import cv2
import numpy as np

from mitd_ros.enrollment.sfm.model import MOST_TRACKS_A_VIEW, Model
from mitd_ros.enrollment.sfm.patches import RADIUS, align, cut, position_variance, with_gradients
from mitd_ros.enrollment.sfm.photos import Disc, Flow, Pair
from mitd_ros.vision.simd.jit import kernel

REACH = 1.6
"""Object radii within which corners are tracked. More takes in more of the table, at the cost of time."""
_SPACING = 5  # pixels a side of the window that holds one corner; less only repeats the same patch
_MIN_CORNER = 0.75  # squared grey levels a pixel along the weaker direction; less finds corners in noise
_SURROUND_SHARE = 0.25  # of the new tracks, outside the object's disc
_MIN_ZNCC = 0.85  # less carries tracks further round, with more that slide
_MAX_STRETCH = 3.0  # of a patch along any direction, either way; beyond it one of the two views lacks the detail
_NEIGHBOURHOOD = 40.0  # pixels over which a match predicts another; more bridges plain areas, and fails more often
_WAVES, _TRIES = 6, 3  # rounds of propagation, and alignments that one track may cost
_LEAST_SIGMA = 0.12  # pixels; what an affine warp misses of a real surface
_MOST_SIGMA = 0.4  # pixels; more keeps patches that are little but an edge, and match anywhere along it
_CORRELATED = 8.0  # pixels of a smoothed patch that count as one sample of noise


def start_tracks(model: Model, view: int, disc: Disc, taken: np.ndarray, still: np.ndarray | None) -> np.ndarray:
    """At the best corners in and round the disc that are not near the `taken` pixels, nor on the mask `still`."""
    layers = with_gradients(model.photos[view].grey)
    pixels = _corners(model.photos[view].grey, taken, still)
    inside, surround = disc.holds(pixels), int(_SURROUND_SHARE * MOST_TRACKS_A_VIEW)
    near = pixels[inside][: MOST_TRACKS_A_VIEW - surround]
    pixels = np.vstack([near, pixels[~inside & disc.holds(pixels, REACH)][:surround]])
    model.add_tracks(view, pixels, cut(layers, pixels), _LEAST_SIGMA**-2)
    return np.arange(model.count - len(pixels), model.count)


def carry_back(model: Model, view: int, anchor: int, pair: Pair, tracks: np.ndarray) -> None:
    """Carry a view's new tracks to an earlier one, from the tracks that both see and then from the pair's seeds."""
    both = np.flatnonzero(model.weights[[view, anchor]].all(0) & (model.placed | ~model.joined[view]))
    for seeds in (flow_between(model, view, anchor, both), pair.seeds):
        propagate(model, view, anchor, pair._replace(seeds=seeds), tracks)


def observe(model: Model, view: int, tracks: np.ndarray, warps: np.ndarray) -> np.ndarray:
    """Align tracks in a view from the given warps, and record those that match. Gives which did."""
    warps, zncc = align(model.patches, tracks, model.photos[view].grey, warps)
    variance = _LEAST_SIGMA**2 + _CORRELATED * position_variance(model.patches, tracks, zncc)
    good = (zncc > _MIN_ZNCC) & (variance < _MOST_SIGMA**2) & is_plausible(warps)
    model.warps[view, tracks[good]], model.weights[view, tracks[good]] = warps[good], 1 / variance[good]
    return good


def is_plausible(warps: np.ndarray) -> np.ndarray:
    """Neither mirrored nor stretched too far."""
    a, b, c, d = warps[:, 0, 0], warps[:, 0, 1], warps[:, 1, 0], warps[:, 1, 1]
    turning, mirroring = np.hypot(a + d, b - c) / 2, np.hypot(a - d, b + c) / 2
    return (turning - mirroring > 1 / _MAX_STRETCH) & (turning + mirroring < _MAX_STRETCH)


def flow_between(model: Model, source: int, target: int, tracks: np.ndarray) -> Flow:
    """What tracks that are seen in both views say of the motion round them."""
    ours, theirs = model.warps[source, tracks], model.warps[target, tracks]
    return Flow(ours[..., 2], np.dstack([theirs[..., :2] @ np.linalg.inv(ours[..., :2]), theirs[..., 2]]))


def propagate(model: Model, source: int, target: int, pair: Pair, tracks: np.ndarray) -> np.ndarray:
    """Carry tracks of the source to the target, each from the nearest new match. Gives those that arrived."""
    tracks = tracks[model.weights[target, tracks] == 0]
    tries, flow = np.zeros(len(tracks), int), pair.seeds
    for _ in range(_WAVES):
        waiting = np.flatnonzero((tries < _TRIES) & (model.weights[target, tracks] == 0))
        nearest = _nearest(
            np.array(model.pixels[source, tracks[waiting]], float), np.array(flow.sources, float, order="C")
        )
        waiting, nearest = waiting[nearest >= 0], nearest[nearest >= 0]
        if not len(waiting):
            break
        tries[waiting] += 1
        ours = model.warps[source, tracks[waiting]]
        ours[..., 2] -= flow.sources[nearest]
        warps = flow.warps[nearest, :, :2] @ ours
        warps[..., 2] += flow.warps[nearest, :, 2]
        found = waiting[observe(model, target, tracks[waiting], warps)]
        still = pair.moves_with_backdrop(model.pixels[source, tracks[found]], model.pixels[target, tracks[found]])
        model.weights[target, tracks[found[still]]], tries[found[still]] = 0, _TRIES
        flow = flow_between(model, source, target, tracks[found[~still]])
    return tracks[model.weights[target, tracks] > 0]


def _corners(grey: np.ndarray, taken: np.ndarray, still: np.ndarray | None) -> np.ndarray:
    """Shi and Tomasi's, strongest first."""
    strength = cv2.cornerMinEigenVal(grey, _SPACING) / 4  # as a mean squared gradient
    window = np.ones((_SPACING, _SPACING), np.uint8)
    free = np.zeros(grey.shape, np.uint8)
    free[RADIUS + 1 : -RADIUS - 1, RADIUS + 1 : -RADIUS - 1] = 1
    free[tuple(np.round(taken).astype(int).clip(0, np.subtract(grey.shape[::-1], 1)).T[::-1])] = 0
    wanted = cv2.erode(free, window) > 0
    if still is not None:
        wanted &= ~still
    peaks = strength >= np.maximum(cv2.dilate(strength, window), _MIN_CORNER)
    rows, columns = np.nonzero(peaks & wanted)
    return np.c_[columns, rows][np.argsort(-strength[rows, columns], kind="stable")].astype(np.float32)


@kernel
def _nearest(queries: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The nearest pixel within the neighbourhood, or -1."""
    nearest = np.full(len(queries), -1)
    for query in range(len(queries)):
        least = _NEIGHBOURHOOD**2
        for n in range(len(pixels)):
            squared = (pixels[n, 0] - queries[query, 0]) ** 2 + (pixels[n, 1] - queries[query, 1]) ** 2
            if squared < least:
                least, nearest[query] = squared, n
    return nearest
