"""A target's patches as they lie in its stored views."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.enrollment.sources import View
from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.vision.features.sift import in_template
from mitd_ros.vision.geometry.homography import outline, resizing


class Portrait(NamedTuple):
    view: int
    image: np.ndarray
    """Grey or BGR, as stored."""
    outline: np.ndarray
    """(4, 2) in `image`."""
    features: np.ndarray
    """(n, 3) in `image`: x, y and radius."""


def portraits(views: Sequence[View], learnt: LearntObject, only: Collection[int] | None = None) -> list[Portrait]:
    """Of the patches that were cut from the views `only`, or of all."""
    found = []
    for patch, features in zip(learnt.model.patches, learnt.features, strict=True):
        if only is not None and patch.view not in only:
            continue
        view = views[patch.view]
        to_template = patch.from_view @ resizing(view.image.shape, view.shape)
        frames = in_template(features, to_template).affine_frames
        circles = np.column_stack([frames[:, 0], np.sqrt(2 * np.abs(np.linalg.det(frames[:, 1:])))])
        image = cv2.cvtColor(view.image, cv2.COLOR_BGRA2BGR) if view.image.shape[2:] == (4,) else view.image
        found.append(Portrait(patch.view, image, outline(np.linalg.inv(to_template)), circles))
    return found
