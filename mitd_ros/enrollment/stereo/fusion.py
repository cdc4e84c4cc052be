"""One closed surface from the surfels, the boxes and the silhouettes."""

import numpy as np

from mitd_ros.enrollment.stereo.crops import Crops
from mitd_ros.enrollment.stereo.grid import Grid, dilate, heaviest_component, regularise
from mitd_ros.enrollment.stereo.masks import spread
from mitd_ros.enrollment.stereo.outlines import carve
from mitd_ros.enrollment.stereo.projection import mean_over_views, render_depths, signed_distances
from mitd_ros.enrollment.stereo.segmentation import NO_SURFACE, Segmentation, in_hull, segment
from mitd_ros.enrollment.stereo.silhouettes import Silhouettes
from mitd_ros.enrollment.stereo.support import above, heights
from mitd_ros.enrollment.stereo.surfels import Surfels
from mitd_ros.errors import EnrollmentError

# Voxels in each round; a round learns its colours from the outline of the last. More keep thin parts and sharp edges.
VOXELS = (100_000, 150_000, 400_000)
# Voxels each side of a surfel that it speaks for. More averages out noise, and swells thin parts.
TRUNCATION = 1.5
# The weights of stereo and of the silhouettes against the surface's area. More keeps detail, and noise.
STEREO_WEIGHT, SILHOUETTE_WEIGHT = 6.0, 0.4
# Log odds that a voxel needs to be filled. More drops background of the object's colour, and plain parts with it.
EMPTY_BIAS = 0.2
# The most that silhouettes press outward, as a curvature in 1/voxels. More fills thin plain parts, and domes lids.
MAX_PRESSURE = 0.4
# Steps of regularisation in each round. More flatten wider plain parts, at a cost in time.
STEPS = 50
# The share of views whose windows must hold a place. Less allows for an object that leaves the picture.
MIN_IN_SIGHT = 0.7
# The odds against a voxel that a crop does not reach. More trims what strays from the windows.
OFF_CROP_ODDS = 3.0
# A body of fewer voxels is a speck of noise.
MIN_VOXELS = 100


def fuse(crops: Crops, surfels: Surfels, views: np.ndarray) -> np.ndarray:
    """The depth maps of all crops, by the evidence of `views` alone."""
    parts = segment(crops, surfels, views)
    silhouettes, grid = Silhouettes(crops, surfels, parts), _first_grid(crops, surfels, parts)
    field = _solve(crops, surfels, parts, silhouettes.from_surfels(), grid)
    for count in VOXELS[1:]:
        masks = spread(render_depths(crops, grid, field, 2) > 0, 2, crops.grey.shape)
        grid = Grid.around(grid.centres()[field > 0], 4 * grid.voxel, count)
        field = _solve(crops, surfels, parts, silhouettes.from_masks(masks), grid)
    if not crops.is_tight:  # tight boxes have trimmed it already, and more would only round its edges
        field = carve(crops, views, grid, field)
    return render_depths(crops, grid, field)


def _first_grid(crops: Crops, surfels: Surfels, parts: Segmentation) -> Grid:
    """A grid round every place where the object could be."""
    points = surfels.points[parts.on_object]
    coarse = Grid.around(points, 0.8, VOXELS[0] // 2)
    places = coarse.centres().reshape(-1, 3)
    in_sight = mean_over_views(crops, parts.views, crops.in_window, places, 0.0) > MIN_IN_SIGHT
    places = places[in_sight & in_hull(crops, parts.views, places) & above(parts.support, places, crops.pixel)]
    return Grid.around(np.vstack([places, points]), 2 * coarse.voxel, VOXELS[0])


def _solve(crops: Crops, surfels: Surfels, parts: Segmentation, log_odds: np.ndarray, grid: Grid) -> np.ndarray:
    """The field that is positive inside the object."""
    places, truncation = grid.centres().reshape(-1, 3), TRUNCATION * grid.voxel
    distance, weight = signed_distances(crops, surfels, parts.on_object, parts.elsewhere, places, truncation)
    push = _pressure(crops, parts.views, log_odds, places) / (1 + weight)
    terms = (distance, STEREO_WEIGHT * np.minimum(weight, 1), push)
    target, stiffness, push = (term.reshape(grid.shape).astype(np.float32) for term in terms)
    field = regularise(target, stiffness, push, STEPS)
    if parts.support is not None:
        field = np.minimum(field, (heights(parts.support, places) / truncation).reshape(grid.shape), dtype=np.float32)
    body = heaviest_component(field > 0, grid.count(surfels.points[parts.on_object]))
    if body.sum() < MIN_VOXELS:
        raise EnrollmentError(NO_SURFACE)
    return np.where(dilate(dilate(body)), field, np.float32(-1))


def _pressure(crops: Crops, views: np.ndarray, log_odds: np.ndarray, places: np.ndarray) -> np.ndarray:
    """How hard the silhouettes push each place into the object.

    The mean of the odds against is a soft minimum: a few views that see background at a place empty it.
    """
    against = np.where(crops.in_box, np.exp(-log_odds), np.float32(len(views)))
    belief = -np.log(mean_over_views(crops, views, against, places, OFF_CROP_ODDS))
    return np.minimum(SILHOUETTE_WEIGHT * (belief - EMPTY_BIAS), MAX_PRESSURE)
