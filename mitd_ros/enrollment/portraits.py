"""A target's patches as they lie in its stored views."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.enrollment.sources import View
from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.model import Patch
from mitd_ros.vision.features.sift import Features, in_template
from mitd_ros.vision.geometry.homography import outline, resizing


class Portrait(NamedTuple):
    view: int
    image: np.ndarray
    """Grey or BGR, as stored."""
    outline: np.ndarray
    """(4, 2) in `image`."""
    features: np.ndarray
    """(n, 3) in `image`: x, y and radius."""


def portrait(patch: Patch, features: Features, image: np.ndarray, to_view: np.ndarray) -> Portrait:
    """`to_view` takes the pixels of `image` to those of the patch's view as it was given."""
    to_template = patch.from_view @ to_view
    frames = in_template(features, to_template).affine_frames
    circles = np.column_stack([frames[:, 0], np.sqrt(2 * np.abs(np.linalg.det(frames[:, 1:])))])
    image = cv2.cvtColor(image, cv2.COLOR_BGRA2BGR) if image.shape[2:] == (4,) else image
    return Portrait(patch.view, image, outline(np.linalg.inv(to_template)), circles)


def portraits(views: Sequence[View], learnt: LearntObject) -> list[Portrait]:
    """Of the flat patches."""
    found = []
    for patch, features in zip(learnt.model.patches, learnt.features, strict=True):
        if patch.keyframe is None:
            view = views[patch.view]
            found.append(portrait(patch, features, view.image, resizing(view.image.shape, view.shape)))
    return found
