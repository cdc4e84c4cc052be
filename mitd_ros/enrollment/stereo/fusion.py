"""One closed surface from the surfels, the boxes and the silhouettes."""

import cv2
import numpy as np

from mitd_ros.enrollment.stereo.cameras import positions
from mitd_ros.enrollment.stereo.crops import Crops
from mitd_ros.enrollment.stereo.grid import Grid, dilate, heaviest_component, regularise
from mitd_ros.enrollment.stereo.patch_match import STRIDE
from mitd_ros.enrollment.stereo.projection import mean_over_views, render_depths, signed_distances
from mitd_ros.enrollment.stereo.silhouettes import MAX_LOG_ODDS, colour_bins, object_log_odds
from mitd_ros.enrollment.stereo.support import above, find_support
from mitd_ros.enrollment.stereo.surfels import Surfels
from mitd_ros.errors import EnrollmentError

# Voxels in each round; a round learns its colours from the outline of the last. More keep thin parts and sharp edges.
VOXELS = (100_000, 150_000, 400_000)
# Voxels each side of a surfel that it speaks for. More averages out noise, and swells thin parts.
TRUNCATION = 2.0
# The weights of stereo and of the silhouettes against the surface's area. More keeps detail, and noise.
STEREO_WEIGHT, SILHOUETTE_WEIGHT = 1.5, 0.4
# Log odds that a voxel needs to be filled. More drops background of the object's colour, and plain parts with it.
EMPTY_BIAS = 0.2
# Fewer surfels than this for each view are chance matches, or too little to recognise.
MIN_SURFELS = 15
_STEPS = 40
NO_SURFACE = (
    "the photos agree on no surface; check that the poses and the calibration belong to these photos, in this order, "
    "that the object has some print or texture, and that neighbouring views are under 30 degrees apart"
)


def fuse(crops: Crops, surfels: Surfels, views: np.ndarray) -> np.ndarray:
    """The depth maps of all crops, by the evidence of `views` alone."""
    trusted = np.isin(np.arange(len(crops)), views)[:, None, None]
    usable = surfels.confirmed & trusted
    support, on_object = split_surfels(crops, surfels, views)
    points, bins = surfels.points[on_object], colour_bins(crops)
    foreground = _spread(on_object, STRIDE, crops)
    known = MAX_LOG_ODDS * (
        _eroded(foreground, 2).astype(np.float32) - _eroded(_spread(usable & ~on_object, STRIDE, crops), 2)
    )
    background = ~crops.in_box | _spread((usable | surfels.still) & ~on_object, STRIDE, crops) | ~_near(foreground)
    grid = _first_grid(crops, views, support, points)
    for count in (*VOXELS[1:], 0):
        odds = object_log_odds(bins, foreground & trusted, background & crops.in_window & trusted)
        odds = np.clip(odds + known, -MAX_LOG_ODDS, MAX_LOG_ODDS) * crops.in_photo
        field = _solve(crops, surfels, usable, views, odds, grid, support, points)
        if count:
            masks = _spread(render_depths(crops, grid, field, 2) > 0, 2, crops)
            foreground, background = _eroded(masks, 2), _eroded(~masks, 3)
            grid = Grid.around(grid.centres()[field > 0], 4 * grid.voxel, count)
    return render_depths(crops, grid, field)


def split_surfels(crops: Crops, surfels: Surfels, views: np.ndarray) -> tuple[np.ndarray | None, np.ndarray]:
    """The support plane if there is one, and the mask of the nodes that are on the object."""
    usable = surfels.confirmed & np.isin(np.arange(len(crops)), views)[:, None, None]
    points = surfels.points[usable]
    _require(len(points) > MIN_SURFELS * len(views))
    inside = _in_hull(crops, views, points)
    outer = ~inside | (np.linalg.norm(points, axis=1) > 0.7)
    support = find_support(points, surfels.normals[usable], outer, positions(crops.poses[views]), crops.pixel)
    inside &= above(support, points, 2 * crops.pixel)
    _require(inside.sum() > MIN_SURFELS * len(views))
    on_object = usable.copy()
    on_object[usable] = inside
    return support, on_object


def _require(enough: bool | np.bool_) -> None:
    if not enough:
        raise EnrollmentError(NO_SURFACE)


def _in_hull(crops: Crops, views: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Which points lie in all the boxes but one in twenty, which may be drawn badly."""
    outside = mean_over_views(crops, views, ~crops.in_box, points, 0.0)
    return (outside <= 0.05) & (np.linalg.norm(points, axis=1) < 1.3)


def _first_grid(crops: Crops, views: np.ndarray, support: np.ndarray | None, points: np.ndarray) -> Grid:
    coarse = Grid.around(points, 0.8, 60_000)
    places = coarse.centres().reshape(-1, 3)
    in_sight = mean_over_views(crops, views, crops.in_window, places, 0.0) > 0.7
    places = places[in_sight & _in_hull(crops, views, places) & above(support, places, crops.pixel)]
    return Grid.around(np.vstack([places, points[::50]]), 2 * coarse.voxel, VOXELS[0])


def _solve(
    crops: Crops,
    surfels: Surfels,
    usable: np.ndarray,
    views: np.ndarray,
    odds: np.ndarray,
    grid: Grid,
    support: np.ndarray | None,
    points: np.ndarray,
) -> np.ndarray:
    """The field that is positive inside the object."""
    places = grid.centres().reshape(-1, 3)
    distance, weight = signed_distances(crops, surfels, usable, places, TRUNCATION * grid.voxel)
    # The mean of the odds against is a soft minimum: a few views that see background there empty a voxel.
    against = np.where(crops.in_box, np.exp(-odds), np.float32(len(views)))
    push = SILHOUETTE_WEIGHT * (-np.log(mean_over_views(crops, views, against, places, 3.0)) - EMPTY_BIAS)
    push /= 1 + weight
    push[~above(support, places, crops.pixel)] = -100
    terms = (distance, STEREO_WEIGHT * np.minimum(weight, 4), push)
    field = regularise(*(term.reshape(grid.shape).astype(np.float32) for term in terms), _STEPS)
    body = heaviest_component(field > 0, grid.count(points))
    _require(body.sum() > 100)
    return np.where(dilate(dilate(body)), field, np.float32(-1))


def _spread(nodes: np.ndarray, stride: int, crops: Crops) -> np.ndarray:
    """Masks of every `stride`th pixel at the size of the crops."""
    rows, cols = (np.minimum((np.arange(n) + stride // 2) // stride, (n - 1) // stride) for n in crops.grey.shape[1:])
    return np.ascontiguousarray(nodes[:, rows][:, :, cols])


def _eroded(masks: np.ndarray, radius: int) -> np.ndarray:
    square = np.ones((2 * radius + 1,) * 2, np.uint8)
    return np.stack([cv2.erode(mask.astype(np.uint8), square) for mask in masks]) > 0


def _near(masks: np.ndarray) -> np.ndarray:
    return ~_eroded(~masks, masks.shape[1] // 6)
