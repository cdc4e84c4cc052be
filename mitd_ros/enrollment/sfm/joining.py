"""Join the views one by one, each to a neighbour in the order of shooting.

A view is never placed by its looks alone, since opposite sides of a package often carry the same print.
"""

from collections.abc import Callable, Sequence

import numpy as np

from mitd_ros.enrollment.sfm.geometry import resect
from mitd_ros.enrollment.sfm.model import Model
from mitd_ros.enrollment.sfm.photos import Pair, match, still_mask
from mitd_ros.enrollment.sfm.prediction import observe_from
from mitd_ros.enrollment.sfm.tracking import REACH, carry_back, propagate, start_tracks

MIN_INLIERS = 15
"""Points that fix a view. Fewer join plainer sides, and wrong ones."""
MAX_STEP = 55.0
"""Degrees round the object between views that are joined. More admits the same print on another side."""
MOST_SKIPPED = 2
"""Views in a row that may be passed over."""
_MIN_INLIER_SHARE = 0.6  # of the points that were matched; less admits a label that only resembles another
_FRESH = 20.0  # degrees from its birth within which a track needs no successor beside it; less costs time
_WINDOW = 3  # views adjusted after each join
_GROWTH = 1.5  # of the number of views, after which all are adjusted


def join_in_order(model: Model, order: Sequence[int], report: Callable[[], None]) -> None:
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
        elif (misses := misses + 1) > MOST_SKIPPED and not model.joined[list(order[order.index(view) :])].any():
            return
        report()


def pair_of(model: Model, source: int, target: int) -> Pair:
    return match(model.photos[source], model.photos[target], model.disc(source), REACH)


def _locate(model: Model, view: int, anchor: int, chain: list[int]) -> bool:
    """Find a view's pose from the points of its anchor."""
    pair, tracks = pair_of(model, anchor, view), model.seen_in(anchor)
    propagate(model, anchor, view, pair, tracks)
    pose, inliers = _resect(model, view)
    if inliers.sum() < 4 * MIN_INLIERS and len(chain) > 1:  # plain or oblique: try the last motion once more
        repeated = model.poses[chain[-1]] @ np.linalg.inv(model.poses[chain[-2]]) @ model.poses[chain[-1]]
        _observe_moving(model, view, anchor, repeated, pair)
        pose, inliers = _resect(model, view)
    if inliers.sum() >= MIN_INLIERS / 2:
        model.weights[view, model.placed_in(view)[~inliers]] = 0
        share = inliers.mean()
        _observe_moving(model, view, anchor, pose, pair)
        pose, inliers = _resect(model, view)
        if inliers.sum() >= MIN_INLIERS and share > _MIN_INLIER_SHARE and model.degrees_from(pose)[anchor] < MAX_STEP:
            model.weights[view, model.placed_in(view)[~inliers]] = 0
            model.poses[view], model.joined[view] = pose, True
            return True
    model.weights[view] = 0
    return False


def _resect(model: Model, view: int) -> tuple[np.ndarray, np.ndarray]:
    tracks = model.placed_in(view)
    return resect(model.k, model.points[tracks], model.pixels[view, tracks])


def _observe_moving(model: Model, view: int, anchor: int, pose: np.ndarray, pair: Pair) -> None:
    found = observe_from(model, view, pose, model.placed_in(anchor))
    still = pair.moves_with_backdrop(model.pixels[anchor, found], model.pixels[view, found])
    model.weights[view, found[still]] = 0


def _extend(model: Model, view: int, anchor: int) -> None:
    """Give a joined view tracks of its own, with depths from its anchor, and adjust it with its neighbours."""
    degrees, tracks = model.degrees_from(model.poses[view]), model.seen_in(view)
    if view not in model.births[: model.count]:
        pair, fresh = pair_of(model, view, anchor), tracks[degrees[model.births[tracks]] < _FRESH]
        still = still_mask(model.photos[view], model.photos[anchor], pair)
        carry_back(model, view, anchor, pair, start_tracks(model, view, model.disc(view), model.pixels[view, fresh], still))
    model.place_points(view)
    model.refine(3, np.argsort(degrees)[: min(_WINDOW, model.joined.sum())])
    model.prune(model.placed_in(view))
