"""Which points are the object's, and where it is in each view."""

from itertools import product

import cv2
import numpy as np

from mitd_ros.enrollment.sfm.geometry import camera_centres, in_camera, project, rays, triangulate, unit
from mitd_ros.enrollment.sfm.model import Model

MIN_POINTS = 20
"""On the object. Fewer do not show where it is."""
_STRAYS = 0.02  # share of the points at either end that do not widen the ball; less lets clutter do so
_MIN_VIEWS, _MIN_PARALLAX = 3, 10.0  # of a point that is well triangulated; degrees
_ON_PLANE = 0.025  # object radii; more takes the object's foot for the table
_TABLE_POINTS, _TABLE_SHARE = 30, 0.3  # of those outside the regions; fewer may be a hand
_UNDER_TABLE = 0.05  # share of the points inside the regions that mismatches may put there
_PLANE_ROUNDS = 200
_NEIGHBOUR, _ISOLATED = 4, 4.0  # a stray has its fourth neighbour this many times further than is usual
_FLAT_SHARE = 0.95  # of the points in one plane; less takes a box seen mostly from the front for a card
_MARGIN = 0.15  # object radii round the points, for parts without texture


def object_points(model: Model, regions: dict[int, np.ndarray]) -> np.ndarray:
    """The well triangulated points that are inside every region, above the table, and among others."""
    tracks = np.flatnonzero(model.placed & (np.count_nonzero(model.weights, axis=0) >= _MIN_VIEWS))
    _, parallax = triangulate(model.k, model.poses, model.pixels[:, tracks], model.weights[:, tracks] > 0)
    points = model.points[tracks[parallax > _MIN_PARALLAX]]
    inside = np.ones(len(points), bool)
    for view, region in regions.items():
        if model.joined[view]:
            inside &= _within(region, project(model.k, model.poses[view], points))
    return _without_strays(_off_table(model, points[inside], points[~inside]))


def fit_ball(model: Model, regions: dict[int, np.ndarray]) -> None:
    """Widen the model's ball if the object proves deeper than it looked in the first view, as when seen end on."""
    depths = in_camera(model.poses[0], object_points(model, regions))[:, 2]
    if len(depths) < MIN_POINTS:
        return
    near, far = np.quantile(depths, [_STRAYS, 1 - _STRAYS])
    if far - near > 2 * model.radius:
        seen = in_camera(model.poses[0], model.centre)
        model.centre = in_camera(np.linalg.inv(model.poses[0]), seen * (near + far) / 2 / seen[2])
        model.radius = float(far - near) / 2 + _MARGIN * model.radius


def is_flat(points: np.ndarray, radius: float) -> bool:
    return bool(_dominant_plane(points, _ON_PLANE * radius)[1].mean() >= _FLAT_SHARE)


def hull(model: Model, region: np.ndarray, points: np.ndarray, is_closed: bool) -> np.ndarray:
    """Eight corners round the object: the first view's region, between the nearest and the furthest depth."""
    depths = in_camera(model.poses[0], points)[:, 2]
    near, far = depths.min() - _MARGIN * model.radius, depths.max() + _MARGIN * model.radius
    if not is_closed:  # the back may not have been seen
        far = max(far, near + model.radius)
    corners = [ray * depth for ray, depth in product(rays(model.k, region), (near, far))]
    return in_camera(np.linalg.inv(model.poses[0]), np.array(corners))


def box_round(pixels: np.ndarray, shape: tuple[int, ...]) -> tuple[int, int, int, int]:
    """x, y, width and height, within an image."""
    size = np.array(shape[1::-1])
    low = np.floor(pixels.min(0)).clip(0, size - 1)
    x, y, width, height = map(int, [*low, *(np.ceil(pixels.max(0) + 1).clip(low + 1, size) - low)])
    return x, y, width, height


def _within(region: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    outline = cv2.convexHull(region.astype(np.float32))
    return np.array([cv2.pointPolygonTest(outline, (x, y), False) >= 0 for x, y in pixels.tolist()], bool)


def _off_table(model: Model, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """A table is a plane that goes on outside the regions, with the object on the cameras' side of it."""
    if len(outside) < _TABLE_POINTS or not len(inside):
        return inside
    tolerance = _ON_PLANE * model.radius
    plane, on = _dominant_plane(outside, tolerance)
    plane *= np.sign(np.median(camera_centres(model.poses[model.joined]) @ plane[:3] + plane[3]))
    heights = inside @ plane[:3] + plane[3]
    if on.sum() < max(_TABLE_POINTS, _TABLE_SHARE * len(outside)) or np.mean(heights < -2 * tolerance) > _UNDER_TABLE:
        return inside
    above = heights > 1.5 * tolerance
    return inside[above] if above.mean() > 1 - _FLAT_SHARE else inside  # else it is a print that lies on the table


def _dominant_plane(points: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Its unit normal and offset, and which points are on it."""
    a, b, c = points[np.random.default_rng(0).integers(len(points), size=(3, _PLANE_ROUNDS))]
    normals = unit(np.cross(b - a, c - a))
    on = (np.abs(points @ normals.T - (a * normals).sum(1)) < tolerance) & normals.any(1)
    best = points[on[:, on.sum(0).argmax()]] if on.any() else points
    normal = np.linalg.eigh((best - best.mean(0)).T @ (best - best.mean(0)))[1][:, 0]
    return np.append(normal, -normal @ best.mean(0)), np.abs((points - best.mean(0)) @ normal) < tolerance


def _without_strays(points: np.ndarray) -> np.ndarray:
    if len(points) <= _NEIGHBOUR:
        return points
    single = points.astype(np.float32)
    squared, _ = cv2.batchDistance(single, single, cv2.CV_32F, normType=cv2.NORM_L2SQR, K=_NEIGHBOUR + 1)
    spacing = np.sqrt(squared[:, -1], dtype=float)
    return points[spacing <= _ISOLATED * np.quantile(spacing, 0.75)]
