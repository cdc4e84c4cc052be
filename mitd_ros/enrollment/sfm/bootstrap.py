"""The first three poses.

Two views of one face allow two motions, and two distant views allow the relief to be reversed. So every motion that two
views suggest is adjusted with a third view, and the best has to beat every different one clearly.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from mitd_ros.enrollment.sfm.bundle import Bundle, Observations, adjust, squared_errors
from mitd_ros.enrollment.sfm.geometry import (
    camera_centres,
    degrees_between,
    degrees_turned,
    in_camera,
    pose_of,
    rays,
    resect,
    triangulate,
)
from mitd_ros.enrollment.sfm.model import MAX_ERROR, Model
from mitd_ros.enrollment.sfm.photos import Disc, match, still_mask
from mitd_ros.enrollment.sfm.tracking import REACH, carry_back, propagate, start_tracks

_MIN_TRACKS = 20  # through three views; fewer start on plainer objects, and by chance
_MOST_MISSES = 2  # views in a row that may be blurred or covered
_MIN_DEGREES = 12.0  # between the outer views; less leaves the depth of the relief uncertain
_DIFFERENT = 5.0  # degrees between two motions that are rivals
_MARGIN = 1.15  # the cost of a rival over that of the best; more waits for a wider baseline
_WORST_COST = 3.0  # of one observation, so that outliers count alike under every motion
_EPIPOLAR_PIXELS, _PLANE_PIXELS = 0.7, 1.5  # for RANSAC; more lets two faces pass for one
_ANNEALING = (8.0, 2.0)  # sigmas of the loss; a narrow one alone crawls from a rough start
_MOST_TRIED = 200  # tracks on which motions are compared; more cost time
_BEHIND_FRONT = 0.4  # object radii from the side first seen to the middle


def bootstrap(model: Model, disc: Disc, order: Sequence[int]) -> bool:
    """Join the first view, whose object is at `disc`, and two of those that follow in `order`."""
    chain, misses = [0], 0
    for view in order:
        if _carry(model, disc, chain, view):
            chain, misses = [*chain, view], 0
            if len(chain) > 2 and _start(model, disc, [0, chain[len(chain) // 2], view]):
                return True
        elif (misses := misses + 1) > _MOST_MISSES:
            break
    return False


def _carry(model: Model, disc: Disc, chain: list[int], view: int) -> bool:
    """Carry the tracks on to a view. The first two views of the chain start them."""
    last, photos = chain[-1], model.photos
    pair = match(photos[last], photos[view], disc, REACH)
    if last == 0:
        model.keep(np.empty(0, int))
        start_tracks(model, 0, disc, np.empty((0, 2)), still_mask(photos[0], photos[view], pair))
    if np.count_nonzero(model.weights[0, propagate(model, last, view, pair, model.seen_in(last))]) < _MIN_TRACKS:
        model.weights[view] = 0
        return False
    if last == 0:
        pair = match(photos[view], photos[0], disc, REACH)
        taken = model.pixels[view, model.seen_in(view)]
        born = start_tracks(model, view, disc, taken, still_mask(photos[view], photos[0], pair))
        carry_back(model, view, 0, pair, born)
    return True


def _start(model: Model, disc: Disc, views: list[int]) -> bool:
    tracks = np.flatnonzero(model.weights[views].all(0))
    tracks = tracks[:: len(tracks) // _MOST_TRIED + 1]
    pixels, weights = model.pixels[views][:, tracks].astype(float), model.weights[views][:, tracks]
    best = _best_fit(model.k, pixels, weights, model.free_focal) if len(tracks) >= _MIN_TRACKS else None
    if best is None:
        return False
    fits = (squared_errors(best, Observations.of(pixels, weights)).reshape(-1, 3) < MAX_ERROR**2).all(1)
    on_object = fits & disc.holds(pixels[0])
    if on_object.sum() < _MIN_TRACKS:
        return False
    depth = np.median(in_camera(best.poses[0], best.points[on_object])[:, 2])
    radius = depth * disc.radius / best.k[0, 0]
    centre = rays(best.k, disc.centre) * (depth + _BEHIND_FRONT * radius) - best.poses[0, :3, 3]
    if degrees_between(*(camera_centres(best.poses[::2]) - centre)) < _MIN_DEGREES:
        return False
    best.poses[:, :3, 3] = in_camera(best.poses, centre) / radius  # the object becomes the unit ball
    model.k, model.poses[views], model.joined[views] = best.k, best.poses, True
    model.weights[~model.joined] = 0
    model.keep(np.flatnonzero(model.joined[model.births[: model.count]]))
    model.place_points(0)
    return True


def _best_fit(k: np.ndarray, pixels: np.ndarray, weights: np.ndarray, free_focal: bool) -> Bundle | None:
    """For (3, n, 2) pixels. None if no motion fits, or two do."""
    fits = [fit for pose in _motions(k, pixels[0], pixels[2]) if (fit := _fit(k, pose, pixels, weights, free_focal))]
    if not fits:
        return None
    best = min(fits, key=lambda fit: fit[0])[1]
    twin = _fit(best.k, _reversed(best), pixels, weights, free_focal)
    (cost, best), *others = sorted([*fits, twin] if twin else fits, key=lambda fit: fit[0])
    rivals = [other for other, bundle in others if degrees_turned(bundle.poses[2], best.poses[2]) > _DIFFERENT]
    return best if min(rivals, default=np.inf) > _MARGIN * cost else None


def _motions(k: np.ndarray, first: np.ndarray, last: np.ndarray) -> Iterator[np.ndarray]:
    """Those of the essential matrix and of the dominant plane."""
    essential, inliers = cv2.findEssentialMat(first, last, k, cv2.RANSAC, 0.999, _EPIPOLAR_PIXELS)
    if essential is not None and len(essential) >= 3:
        yield pose_of(*cv2.recoverPose(essential[:3], first, last, k, mask=inliers)[1:3])
    homography, _ = cv2.findHomography(first, last, cv2.RANSAC, _PLANE_PIXELS)
    if homography is not None:
        for rotation, shift, normal in zip(*cv2.decomposeHomographyMat(homography, k)[1:], strict=True):
            if rays(k, first.mean(0)) @ normal.ravel() > 0:
                yield pose_of(rotation, shift)


def _reversed(bundle: Bundle) -> np.ndarray:
    """The last pose if the relief were mirrored in depth, which a distant camera cannot tell."""
    mirror = np.diag([1.0, 1.0, -1.0])
    rotation = mirror @ bundle.poses[2, :3, :3] @ mirror
    return pose_of(rotation, bundle.poses[2, :3, 3] - rotation @ bundle.poses[0, :3, 3])


def _fit(
    k: np.ndarray, last: np.ndarray, pixels: np.ndarray, weights: np.ndarray, free_focal: bool
) -> tuple[float, Bundle] | None:
    """The cost and the adjusted bundle that a guess at the last pose leads to."""
    poses = np.stack([np.eye(4), np.eye(4), last])
    if not np.isfinite(last).all():
        return None
    points, _ = triangulate(k, poses[::2], pixels[::2], weights[::2] > 0)
    ahead = (in_camera(poses[::2, None], points)[..., 2] > 1e-3).all(0)
    poses[1], inliers = resect(k, points[ahead], pixels[1, ahead])
    if inliers.sum() < 6:
        return None
    seen, free = Observations.of(pixels, weights * ahead), np.array([False, True, True])
    middle = np.median(points[ahead], axis=0)
    poses[:, :3, 3] = in_camera(poses, middle)
    bundle = Bundle(k, poses, points - middle)
    for sigmas in _ANNEALING:
        bundle, _ = adjust(bundle, seen, free, free_focal=free_focal, iterations=20, sigmas=sigmas)
    seen = Observations.of(pixels, weights)
    return float(np.minimum(np.log1p(squared_errors(bundle, seen) * seen.weights), _WORST_COST).sum()), bundle
