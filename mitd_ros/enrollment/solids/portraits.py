"""A solid's model from several sides, to draw."""

import cv2
import numpy as np

from mitd_ros.enrollment.portraits import Portrait, portraits
from mitd_ros.enrollment.solids.building import Built
from mitd_ros.enrollment.solids.depth_view import DepthView
from mitd_ros.enrollment.sources import Sources
from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.vision.geometry.homography import box_corners

_SIDES = 6
_MARGIN = 0.1  # of the object's longer side
_DIMMED = 4  # times darker is what was not taken for the object


def solid_portraits(sources: Sources, built: Built) -> list[Portrait]:
    """The views that lie farthest apart, and the sides that could not be joined."""
    loose = portraits(sources.views, built.learnt, built.loose_sides)
    return [*(_portrait(view, built.learnt) for view in _spread(built.views)), *loose]


def _spread(views: list[DepthView]) -> list[DepthView]:
    axes, chosen = np.array([view.pose[2, :3] for view in views]), [0]
    while len(chosen) < min(_SIDES, len(views)):
        chosen.append(int((axes @ axes[chosen].T).max(1).argmin()))
    return [views[index] for index in chosen]


def _portrait(view: DepthView, learnt: LearntObject) -> Portrait:
    mask = view.depth > 0
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    margin = round(_MARGIN * max(width, height))
    left, top = max(x - margin, 0), max(y - margin, 0)
    image = view.image.copy()
    image[~mask] //= _DIMMED
    features = _features_in(view, learnt) - (left, top, 0)
    outline = box_corners(x - left, y - top, width, height)
    return Portrait(view.view, image[top : y + height + margin, left : x + width + margin], outline, features)


def _features_in(view: DepthView, learnt: LearntObject) -> np.ndarray:
    return np.empty((0, 3))
