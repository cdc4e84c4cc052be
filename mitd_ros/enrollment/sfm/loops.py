"""Tie together views that are near each other round the object but far apart in the order."""

import numpy as np

from mitd_ros.enrollment.sfm.geometry import degrees_turned, resect, unit
from mitd_ros.enrollment.sfm.joining import MIN_INLIERS, pair_of
from mitd_ros.enrollment.sfm.model import MAX_ERROR, Model
from mitd_ros.enrollment.sfm.prediction import observe_from
from mitd_ros.enrollment.sfm.tracking import propagate

_NEAR = 40.0  # degrees round the object within which views are compared; more seldom match
_MAX_DRIFT = 20.0  # degrees that a loop may be out; more could be the same print on another side
_DRIFTED = 3.0  # pixels that a loop is out, above which all views are adjusted before the next is tried
_NEIGHBOURS = 4  # views whose points are sought in each view at the end; more cost time and add little
_ROUND = 270.0  # degrees of azimuth along the order between two tied views that make a loop round the object


def close_loops(model: Model) -> None:
    """For each view, match the nearest one with which it shares few points."""
    shared = model.shared()
    for view in np.flatnonzero(model.joined):
        degrees = np.where(shared[view] < MIN_INLIERS, model.degrees_from(model.poses[view]), np.inf)
        degrees[view:] = np.inf
        if degrees.min() < _NEAR and _tie(model, int(degrees.argmin()), view):
            shared = model.shared()


def densify(model: Model) -> None:
    """Seek in each view the points that were born in the nearest ones."""
    for view in np.flatnonzero(model.joined):
        nearest = np.argsort(model.degrees_from(model.poses[view]))[: min(_NEIGHBOURS + 1, model.joined.sum())]
        tracks = np.flatnonzero(model.placed & np.isin(model.births, nearest))
        found = observe_from(model, view, model.poses[view], tracks)
        model.weights[view, found[model.errors(view, found) > 2 * MAX_ERROR]] = 0


def is_closed(model: Model) -> bool:
    """Whether an unbroken run of views goes round the object and shares points with its own beginning."""
    views = np.flatnonzero(model.joined)
    directions, tied = unit(model.directions()[views]), model.shared()[np.ix_(views, views)] >= MIN_INLIERS
    axis = unit(np.cross(directions[:-1], directions[1:]).sum(0))
    level = directions - np.outer(directions @ axis, axis)
    steps = np.arctan2(np.cross(level[:-1], level[1:]) @ axis, (level[:-1] * level[1:]).sum(1))
    azimuths, runs = np.degrees(np.cumsum([0, *steps])), np.cumsum([0, *~np.diag(tied, 1)])
    return bool((tied & (runs[:, None] == runs) & (np.abs(azimuths[:, None] - azimuths) > _ROUND)).any())


def _tie(model: Model, source: int, view: int) -> bool:
    found = propagate(model, source, view, pair_of(model, source, view), model.placed_in(source))
    pose, inliers = resect(model.k, model.points[found], model.pixels[view, found])
    agrees = inliers.sum() >= MIN_INLIERS and degrees_turned(pose, model.poses[view]) < _MAX_DRIFT
    model.weights[view, found[~(inliers & agrees)]] = 0
    if agrees and (gap := np.median(model.errors(view, found[inliers]))) > _DRIFTED:
        model.refine(8, sigmas=10 * gap)
        model.refine(3)
    return bool(agrees)
