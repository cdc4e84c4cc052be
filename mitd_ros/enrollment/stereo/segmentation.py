"""Which surfels are on the object, which on its table, and which on neither."""

from dataclasses import dataclass

import numpy as np

from mitd_ros.enrollment.stereo.cameras import positions
from mitd_ros.enrollment.stereo.crops import Crops
from mitd_ros.enrollment.stereo.patch_match import DEPTH_RANGE
from mitd_ros.enrollment.stereo.projection import mean_over_views
from mitd_ros.enrollment.stereo.support import above, find_support
from mitd_ros.enrollment.stereo.surfels import Surfels
from mitd_ros.errors import EnrollmentError

# Fewer surfels than this for each view are chance matches, or too little to recognise.
MIN_SURFELS = 15
# The share of boxes that may miss a part of the object. More forgives careless boxes, and carves less.
MAX_MISSES = 0.05
# Radii of the object's sphere. Beyond it a surfel may be on the table, though no box says so.
CORE = 0.7
NO_SURFACE = (
    "the photos agree on no surface; check that the poses and the calibration belong to these photos, in this order, "
    "that the object has some print or texture, and that neighbouring views are under 30 degrees apart"
)


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The confirmed surfels of some views, sorted. The masks are over the nodes of all views."""

    views: np.ndarray
    support: np.ndarray | None
    on_object: np.ndarray
    elsewhere: np.ndarray


def segment(crops: Crops, surfels: Surfels, views: np.ndarray) -> Segmentation:
    """The object is what lies in the boxes and above the table."""
    usable = surfels.confirmed & np.isin(np.arange(len(crops)), views)[:, None, None]
    points = surfels.points[usable]
    inside = in_hull(crops, views, points)
    beyond = ~inside | (np.linalg.norm(points, axis=1) > CORE)
    support = find_support(points, surfels.normals[usable], beyond, positions(crops.poses[views]), crops.pixel)
    on_object = usable.copy()
    on_object[usable] = inside & above(support, points, crops.pixel)
    if on_object.sum() < MIN_SURFELS * len(views):
        raise EnrollmentError(NO_SURFACE)
    return Segmentation(views, support, on_object, usable & ~on_object)


def in_hull(crops: Crops, views: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Which of `points` (n, 3) lie in the boxes, and within the reach of stereo."""
    misses = mean_over_views(crops, views, ~crops.in_box, points, 0.0)
    return (misses <= MAX_MISSES) & (np.linalg.norm(points, axis=1) < DEPTH_RANGE)
