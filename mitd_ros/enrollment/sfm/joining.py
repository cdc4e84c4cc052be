"""Join the views one by one, each to a neighbour in the order of shooting.

A view is never placed by its looks alone, since opposite sides of a package often carry the same print.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mitd_ros.enrollment.sfm.extent import fit_ball
from mitd_ros.enrollment.sfm.geometry import degrees_turned, project, resect, triangulate
from mitd_ros.enrollment.sfm.model import MAX_ERROR, Model
from mitd_ros.enrollment.sfm.photos import Flow, Pair, match, still_mask
from mitd_ros.enrollment.sfm.prediction import observe_from
from mitd_ros.enrollment.sfm.tracking import REACH, carry_back, propagate, start_tracks

MIN_INLIERS = 15
"""Points that fix a view. Fewer join plainer sides, and wrong ones."""
MAX_STEP = 55.0
"""Degrees round the object from the last view, and from where its motion leads. More admits sides that look alike."""
MOST_SKIPPED = 2
"""Views in a row that may be passed over. More make hopeless input slower to refuse."""
_MIN_INLIER_SHARE = 0.6  # of the points that were matched; less admits a label that only resembles another
_PLENTY = 60  # inliers below which the last motion is tried as well as the seeds; more only costs time
_SURPRISING = 20.0  # degrees; less searches twice at every uneven step
_MISLED = 0.3  # share of matches that miss the pose, above which a copy of the print is suspected; less costs time
_FRESH = 20.0  # degrees from its birth within which a track needs no successor beside it; less costs time
_WINDOW = 3  # views adjusted after each join; more drift less and cost time
_GROWTH = 1.5  # of the number of views, after which all are adjusted; less costs time


class _Sighting(NamedTuple):
    pose: np.ndarray
    surprise: float
    """Degrees turned from where the last motion would lead. Roll counts: a logo may be repeated on its side."""
    tracks: np.ndarray
    warps: np.ndarray
    weights: np.ndarray


def join_in_order(
    model: Model, order: Sequence[int], regions: dict[int, np.ndarray], report: Callable[[], None]
) -> None:
    """Join the views that follow the first in `order`, until too many in a row fail."""
    chain, misses, adjusted = [0], 0, 0
    for view in order:
        anchors = chain[: -MOST_SKIPPED - 1 : -1]
        if model.joined[view] or any(_locate(model, view, anchor, chain) for anchor in anchors):
            _extend(model, view, chain[-1])
            chain, misses = [*chain, view], 0
            if model.joined.sum() > _GROWTH * adjusted:
                adjusted = model.joined.sum()
                model.refine(8)
                fit_ball(model, regions)
        elif (misses := misses + 1) > MOST_SKIPPED and not model.joined[list(order[order.index(view) :])].any():
            return
        report()


def fill_gaps(model: Model, order: Sequence[int]) -> None:
    """Try again the views that were passed over, now that the views after them have points."""
    joined = np.flatnonzero(model.joined).tolist()
    for before, after in pairwise(joined):
        chain = [after]
        for view in range(after - 1, before, -1) if after - before <= MOST_SKIPPED + 1 else ():
            if view in order and _locate(model, view, chain[-1], chain):
                _extend(model, view, chain[-1])
                chain.append(view)


def pair_of(model: Model, source: int, target: int, avoided: np.ndarray | None = None) -> Pair:
    return match(model.photos[source], model.photos[target], model.disc(source), REACH, avoided)


def _locate(model: Model, view: int, anchor: int, chain: list[int]) -> bool:
    """Find a view's pose from the points of its anchor. `chain` holds the views joined before it, in order.

    A pose that the last motion did not lead to expect may come from the same print on the next side. Then the rest of
    the picture is searched too, and the less surprising pose is taken.
    """
    expected = _expected(model, view, chain)
    found = _sight(model, view, anchor, expected, None)
    if found and found.surprise > _SURPRISING:
        rival = _sight(model, view, anchor, expected, found.warps[..., 2])
        if rival and rival.surprise < found.surprise - _SURPRISING:
            found = rival
    if not found or any(
        model.degrees_apart(found.pose, near) > MAX_STEP for near in (expected, model.poses[chain[-1]])
    ):
        return False
    model.warps[view, found.tracks], model.weights[view, found.tracks] = found.warps, found.weights
    model.poses[view], model.joined[view] = found.pose, True
    return True


def _expected(model: Model, view: int, chain: list[int]) -> np.ndarray:
    """The pose if the last motion went on, also through the views that were passed over."""
    if len(chain) < 2:
        return model.poses[chain[0]]
    steps = np.abs(np.diff([*chain[-2:], view]))
    now, then = np.minimum(steps, len(model.poses) - steps)[::-1]
    motion = model.poses[chain[-1]] @ np.linalg.inv(model.poses[chain[-2]])
    return np.linalg.matrix_power(motion, max(round(now / then), 1)) @ model.poses[chain[-1]]


def _sight(model: Model, view: int, anchor: int, expected: np.ndarray, avoided: np.ndarray | None) -> _Sighting | None:
    """Match from seeds that are away from the `avoided` pixels of the view. The model is left as it was."""
    pair = pair_of(model, anchor, view, avoided)
    propagate(model, anchor, view, pair, model.seen_in(anchor))
    pose, inliers = _resect(model, view, expected)
    if inliers.sum() < _PLENTY:
        _observe_moving(model, view, anchor, expected, pair)
        pose, inliers = _resect(model, view, expected)
    found = None
    if inliers.sum() >= MIN_INLIERS and inliers.mean() > _MIN_INLIER_SHARE:
        model.weights[view, model.placed_in(view)[~inliers]] = 0
        _observe_moving(model, view, anchor, pose, pair)
        pose, inliers = _resect(model, view, expected)
        model.weights[view, model.placed_in(view)[~inliers]] = 0
        tracks, surprise = model.seen_in(view), degrees_turned(pose, expected)
        found = _Sighting(pose, surprise, tracks, model.warps[view, tracks], model.weights[view, tracks])
    model.weights[view] = 0
    return found if inliers.sum() >= MIN_INLIERS else None


def _resect(model: Model, view: int, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A pose, and which of the view's points agree.

    Where the outliers agree on a quite different pose, a print is repeated: the more surprising matches are dropped.
    """
    tracks = model.placed_in(view)
    pose, inliers = resect(model.k, model.points[tracks], model.pixels[view, tracks])
    rest = tracks[~inliers]
    if len(rest) < max(MIN_INLIERS, _MISLED * len(tracks)):
        return pose, inliers
    other, agree = resect(model.k, model.points[rest], model.pixels[view, rest])
    margin = degrees_turned(pose, expected) - degrees_turned(other, expected)
    if agree.sum() < MIN_INLIERS or abs(margin) < _SURPRISING:
        return pose, inliers
    ours, theirs = tracks[inliers], rest[agree]
    if margin > 0:
        pose, ours, theirs = other, theirs, ours
    model.weights[view, theirs] = 0
    return pose, np.isin(model.placed_in(view), ours)


def _observe_moving(model: Model, view: int, anchor: int, pose: np.ndarray, pair: Pair) -> None:
    found = observe_from(model, view, pose, model.placed_in(anchor))
    still = pair.moves_with_backdrop(model.pixels[anchor, found], model.pixels[view, found])
    model.weights[view, found[still]] = 0


def _extend(model: Model, view: int, anchor: int) -> None:
    """Give a joined view tracks of its own, and adjust it with its neighbours."""
    if view not in model.births[: model.count]:
        _add_tracks(model, view, anchor)
    model.place_points(view)
    model.refine(3, np.argsort(model.degrees_from(model.poses[view]))[: min(_WINDOW, model.joined.sum())])
    model.prune(model.placed_in(view))


def _add_tracks(model: Model, view: int, anchor: int) -> None:
    """Start them where none is fresh, and match them in the anchor so that they have depths for the next view."""
    pair, tracks = pair_of(model, view, anchor), model.seen_in(view)
    fresh = tracks[model.degrees_from(model.poses[view])[model.births[tracks]] < _FRESH]
    still = still_mask(model.photos[view], model.photos[anchor], pair)
    born = start_tracks(model, view, model.disc(view), model.pixels[view, fresh], still)
    fits = _fit_poses(model, view, anchor, pair.seeds)
    carry_back(model, view, anchor, pair._replace(seeds=pair.seeds.take(fits)), born)
    if np.count_nonzero(~fits) > _MISLED * len(fits):
        pair = pair_of(model, view, anchor, pair.seeds.warps[~fits, :, 2])
        propagate(
            model, view, anchor, pair._replace(seeds=pair.seeds.take(_fit_poses(model, view, anchor, pair.seeds))), born
        )


def _fit_poses(model: Model, source: int, target: int, seeds: Flow) -> np.ndarray:
    """Which seeds triangulate."""
    poses, pixels = model.poses[[source, target]], np.stack([seeds.sources, seeds.warps[..., 2]])
    points, _ = triangulate(model.k, poses, pixels, np.ones(pixels.shape[:2], bool))
    return (np.linalg.norm(project(model.k, poses[:, None], points) - pixels, axis=2) < MAX_ERROR).all(0)
