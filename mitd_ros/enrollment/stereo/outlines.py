"""Trimming a fused body to the edges that the photos show.

A window that straddles an edge matches as well as one inside, so stereo carries each face a few pixels on into the air.
"""

import cv2
import numpy as np

from mitd_ros.enrollment.stereo.crops import Crops
from mitd_ros.enrollment.stereo.grid import Grid, dilate
from mitd_ros.enrollment.stereo.projection import mean_over_views, render_depths

# Pixels inside an outline within which the true edge is sought: half a stereo window. More snaps to the print.
REACH = 5
# The share of views that must see past a place to empty it. An edge is on the outline in up to half of them.
# Less lets a few outlines that snapped to the print bite into the object.
MIN_SEEING_PAST = 0.15
_SQUARE = np.ones((3, 3), np.uint8)


def carve(crops: Crops, views: np.ndarray, grid: Grid, field: np.ndarray) -> np.ndarray:
    """The field without the places that many of `views` show beyond the object's edge."""
    masks = render_depths(crops, grid, field) > 0
    beyond = np.stack([_beyond_edge(image, mask) for image, mask in zip(crops.colour, masks, strict=True)])
    near, carved = dilate(field > 0), field.copy()
    seeing_past = mean_over_views(crops, views, beyond * crops.in_photo, grid.centres()[near], 0.0)
    carved[near] = np.minimum(field[near], 1 - seeing_past / MIN_SEEING_PAST)
    return carved


def _beyond_edge(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """From 0 to 1, what lies outside the strongest edge near the outline of `mask`, by a watershed."""
    inward = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3)
    core = mask & ((inward > REACH) | (inward >= cv2.dilate(inward, _SQUARE)))  # the ridge keeps thin parts
    outside = cv2.dilate(mask.astype(np.uint8), _SQUARE) == 0
    labels = cv2.watershed(image, np.select([core, outside], [1, 2]).astype(np.int32))
    return cv2.GaussianBlur(np.select([labels == 2, labels < 0], [1, 0.5]).astype(np.float32), (0, 0), 0.7)
