"""A target that is only a part of one frame, with no enrolment."""

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.pipeline.canvas import Canvas
from mitd_ros.pipeline.catalogue import Side
from mitd_ros.vision.geometry import rectify, warp_onto
from mitd_ros.vision.template import make_template

_LEAST_CONTRAST = 3.0


def side_in(canvas: Canvas, corners: np.ndarray, name: str) -> tuple[Side, np.ndarray]:
    """The side within these corners on the canvas, and its rectified grey picture."""
    grey, mask = rectify(canvas.whole().level(0), corners)
    if not mask.any() or grey[mask > 0].std() < _LEAST_CONTRAST:
        raise MitdError("the box is blank, so there is nothing to follow; draw it around the object's edges")
    return Side(name, 0, make_template(grey, mask), np.linalg.inv(warp_onto(canvas.to_frame(corners)))), grey
