"""Where the object is, in space and in each photo, from whatever the caller knows of that."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mitd_ros.enrollment.stereo.cameras import Box, Sphere, project, sphere_in_view, transform
from mitd_ros.enrollment.stereo.crops import Crops, Photos, crop_photos
from mitd_ros.enrollment.stereo.grid import Grid, dilate, heaviest_component
from mitd_ros.enrollment.stereo.inputs import MIN_POINTS
from mitd_ros.enrollment.stereo.masks import erode
from mitd_ros.enrollment.stereo.segmentation import segment
from mitd_ros.enrollment.stereo.support import is_flat
from mitd_ros.enrollment.stereo.surfels import Surfels, match_views
from mitd_ros.errors import EnrollmentError

# Pixels across a tight window, a generous one, and a whole photo that is searched. Time goes with the square.
TIGHT_SIZE, GENEROUS_SIZE, SEARCH_SIZE = 230, 270, 250
# Of the size of its textured part, how far the object may reach on each side. More costs resolution.
PLAIN_REACH = 0.25
# Of half a photo's diagonal, the radius that is searched. More allows for a larger object, and takes in more clutter.
SEARCH_RADIUS = 0.7
# The share of an object's surfels that may lie beyond that. More takes a wall or a table for the object.
MAX_SPILL = 0.15
# The share of the views without a box in which the shape may reach its window's edge. More lets a cut-off shape pass.
MAX_CUT_OFF = 0.5
NOT_APART = "the object cannot be told from its surroundings; draw a tight box round it in every view"


def frame_object(photos: Photos, points: np.ndarray | None, progress: Callable[[float], None]) -> Crops:
    """Crops that hold the object, with some of its surroundings."""
    boxes = [box for box in photos.boxes if box]
    if len(boxes) == len(photos.boxes):
        size = TIGHT_SIZE if points is None else GENEROUS_SIZE
        crops = crop_photos(photos, sphere_in_view(photos.k, photos.poses, boxes), boxes, size)
        return replace(crops, is_tight=points is None)
    points = _search(photos, progress) if points is None else points
    low, high = np.quantile(points, (0.01, 0.99), axis=0)
    points = points[((points >= low) & (points <= high)).all(axis=1)]
    windows = [box or _window(photos, pose, points) for box, pose in zip(photos.boxes, photos.poses, strict=True)]
    radius = np.linalg.norm(points - (low + high) / 2, axis=1).max() * (1 + 2 * PLAIN_REACH)
    return crop_photos(photos, Sphere((low + high) / 2, float(radius)), windows, GENEROUS_SIZE)


def require_relief(crops: Crops, surfels: Surfels) -> None:
    """Refuse one plane that runs on beyond the boxes: only tight ones can tell a flat object from its table."""
    parts = segment(crops, surfels, np.arange(len(crops)))
    runs_on = parts.support is None and parts.elsewhere.sum() > MAX_SPILL * parts.on_object.sum()
    if runs_on and is_flat(surfels.points[surfels.confirmed], crops.pixel):
        raise EnrollmentError(NOT_APART)


def require_whole(photos: Photos, crops: Crops, depths: np.ndarray) -> None:
    """Refuse a shape that runs on to the edge of the windows that were guessed for it."""
    inner = crops.in_window | ~crops.in_photo
    edges = ~erode(np.pad(inner, ((0, 0), (1, 1), (1, 1))), 2)[:, 1:-1, 1:-1] & erode(crops.in_photo, 3)
    cut_off = [(depths[view][edges[view]] > 0).any() for view, box in enumerate(photos.boxes) if box is None]
    if sum(cut_off) > MAX_CUT_OFF * len(cut_off):
        raise EnrollmentError(NOT_APART)


def _search(photos: Photos, progress: Callable[[float], None]) -> np.ndarray:
    """Points on the object: the cluster of surfels, clear of the table, that the cameras look at most."""
    frames = [photos.frame] * len(photos.images)
    sphere = sphere_in_view(photos.k, photos.poses, frames)
    crops = crop_photos(photos, Sphere(sphere.centre, SEARCH_RADIUS * sphere.radius), frames, SEARCH_SIZE)
    surfels = match_views(crops, progress)
    points = surfels.points[segment(crops, surfels, np.arange(len(crops))).on_object]
    grid = Grid.around(np.vstack([np.eye(3), -np.eye(3)]), 0.3, 64**3)
    counts = grid.count(points)
    centrality = np.exp(-4 * (grid.centres() ** 2).sum(axis=3))
    cluster = heaviest_component(dilate(counts > min(len(crops) // 12, counts.max() - 1)), counts * centrality)
    points = points[cluster[grid.indices(points)]]
    if len(points) < MIN_POINTS or (np.linalg.norm(points, axis=1) > 1).mean() > MAX_SPILL:
        raise EnrollmentError(NOT_APART)
    return points * crops.sphere.radius + crops.sphere.centre


def _window(photos: Photos, pose: np.ndarray, points: np.ndarray) -> Box:
    pixels = project(photos.k, transform(pose, points)).clip(0, photos.frame[2:])
    reach = max(PLAIN_REACH * np.ptp(pixels, axis=0).max(), 8)
    low, high = np.clip([pixels.min(axis=0) - reach, pixels.max(axis=0) + reach], 0, photos.frame[2:])
    return low[0], low[1], high[0] - low[0], high[1] - low[1]
