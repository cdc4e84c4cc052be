"""Where the object is, in space and in each photo, from whatever the caller knows of that."""

from collections.abc import Callable

import numpy as np

from mitd_ros.enrollment.stereo.cameras import Box, Sphere, project, sphere_in_view, transform
from mitd_ros.enrollment.stereo.crops import Crops, Photos, crop_photos
from mitd_ros.enrollment.stereo.grid import Grid, dilate, heaviest_component
from mitd_ros.enrollment.stereo.segmentation import segment
from mitd_ros.enrollment.stereo.surfels import match_views

# Pixels across a tight window, a generous one, and a whole photo that is searched. Time goes with the square.
TIGHT_SIZE, GENEROUS_SIZE, SEARCH_SIZE = 230, 270, 210
# Of the size of its textured part, how far the object may reach on each side. More costs resolution.
PLAIN_REACH = 0.25


def frame_object(photos: Photos, points: np.ndarray | None, progress: Callable[[float], None]) -> Crops:
    """Crops that hold the object, with some of its surroundings."""
    boxes = [box for box in photos.boxes if box]
    if len(boxes) == len(photos.boxes):
        size = TIGHT_SIZE if points is None else GENEROUS_SIZE
        return crop_photos(photos, sphere_in_view(photos.k, photos.poses, boxes), boxes, size)
    low, high = np.quantile(points := _search(photos, progress) if points is None else points, (0.01, 0.99), axis=0)
    points = points[((points >= low) & (points <= high)).all(axis=1)]
    windows = [box or _window(photos, pose, points) for box, pose in zip(photos.boxes, photos.poses, strict=True)]
    radius = np.linalg.norm(points - (low + high) / 2, axis=1).max() * (1 + 2 * PLAIN_REACH)
    return crop_photos(photos, Sphere((low + high) / 2, float(radius)), windows, GENEROUS_SIZE)


def _search(photos: Photos, progress: Callable[[float], None]) -> np.ndarray:
    """Points on the object: the cluster of surfels, clear of the table, that the cameras look at most."""
    frames = [photos.frame] * len(photos.images)
    sphere = sphere_in_view(photos.k, photos.poses, frames)
    crops = crop_photos(photos, Sphere(sphere.centre, 0.7 * sphere.radius), frames, SEARCH_SIZE * 1.2)
    surfels = match_views(crops, progress)
    points = surfels.points[segment(crops, surfels, np.arange(len(crops))).on_object]
    grid = Grid.around(np.vstack([np.eye(3), -np.eye(3)]), 0.3, 64**3)
    counts = grid.count(points)
    centrality = np.exp(-4 * (grid.centres() ** 2).sum(axis=3))
    cluster = heaviest_component(dilate(counts > min(len(crops) // 12, counts.max() - 1)), counts * centrality)
    return points[cluster[grid.indices(points)]] * crops.sphere.radius + crops.sphere.centre


def _window(photos: Photos, pose: np.ndarray, points: np.ndarray) -> Box:
    pixels = project(photos.k, transform(pose, points)).clip(0, photos.frame[2:])
    reach = max(PLAIN_REACH * np.ptp(pixels, axis=0).max(), 8)
    low, high = np.clip([pixels.min(axis=0) - reach, pixels.max(axis=0) + reach], 0, photos.frame[2:])
    return low[0], low[1], high[0] - low[0], high[1] - low[1]
