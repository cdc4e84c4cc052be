"""A target's sides as they lie in its stored views."""

from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.library.learning import Model
from mitd_ros.library.target import Target
from mitd_ros.vision.geometry import outline, resizing
from mitd_ros.vision.sift import in_template


class Portrait(NamedTuple):
    view: int
    image: np.ndarray
    """Grey or BGR, as stored."""
    outline: np.ndarray
    """(4, 2) in `image`."""
    features: np.ndarray
    """(n, 3) in `image`: x, y and radius."""


def portraits(target: Target, model: Model) -> list[Portrait]:
    found = []
    for side, features in zip(model.sides, model.features, strict=True):
        view = target.views[side.view]
        to_template = side.from_view @ resizing(view.image.shape, view.shape)
        frames = in_template(features, to_template).frames
        circles = np.column_stack([frames[:, 0], np.sqrt(2 * np.abs(np.linalg.det(frames[:, 1:])))])
        image = cv2.cvtColor(view.image, cv2.COLOR_BGRA2BGR) if view.image.shape[2:] == (4,) else view.image
        found.append(Portrait(side.view, image, outline(np.linalg.inv(to_template)), circles))
    return found
