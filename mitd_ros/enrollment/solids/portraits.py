"""A solid's model from several sides, to draw."""

import cv2
import numpy as np

from mitd_ros.enrollment.portraits import Portrait, portrait, portraits
from mitd_ros.enrollment.solids.building import Built
from mitd_ros.enrollment.solids.depth_view import DepthView
from mitd_ros.enrollment.sources import Sources
from mitd_ros.recognition.model import Patch
from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.geometry.homography import shift

_SIDES = 6
_MARGIN = 0.15  # of the object's longer side
_DIMMED = 4  # times darker is what was not taken for the object


def solid_portraits(sources: Sources, built: Built) -> list[Portrait]:
    """The keyframes that lie farthest apart, and the sides that could not be joined."""
    views, learnt = {view.view: view for view in built.views}, built.learnt
    keys = [pair for pair in zip(learnt.model.patches, learnt.features, strict=True) if pair[0].keyframe]
    chosen = [keys[index] for index in _spread(np.array([views[patch.view].pose[2, :3] for patch, _ in keys]))]
    return [*(_cut_out(*key, views[key[0].view]) for key in chosen), *portraits(sources.views, learnt)]


def _spread(directions: np.ndarray) -> list[int]:
    chosen = [0]
    while len(chosen) < min(_SIDES, len(directions)):
        chosen.append(int((directions @ directions[chosen].T).max(1).argmin()))
    return chosen


def _cut_out(patch: Patch, features: Features, view: DepthView) -> Portrait:
    mask, image = view.depth > 0, view.image.copy()
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    margin = round(_MARGIN * max(width, height))
    left, top = max(x - margin, 0), max(y - margin, 0)
    image[~mask] //= _DIMMED
    crop = image[top : y + height + margin, left : x + width + margin]
    return portrait(patch, features, crop, np.linalg.solve(view.from_view, shift(left, top)))
