"""From a face to a patch."""

import math

import numpy as np

from mitd_ros.enrollment.simulation import Face
from mitd_ros.recognition.model import Patch, Placement
from mitd_ros.vision.alignment.template import make_template
from mitd_ros.vision.geometry.homography import shrink

_COLOUR_SIZE = 64  # pixels along the side of a square of a patch's area; more tells smaller marks apart, in memory


def make_patch(view: int, face: Face, to_view: np.ndarray, placement: Placement | None = None) -> Patch:
    """`to_view` takes the face's unit coordinates to the pixels of that view as it was given."""
    rows, columns = face.grey.shape
    scale = min(1, _COLOUR_SIZE / (rows * columns) ** 0.5)
    colour = None if face.colour is None else shrink(face.colour, math.ceil(columns * scale), math.ceil(rows * scale))
    return Patch(view, make_template(face.grey, face.mask), np.linalg.inv(to_view), placement, columns / rows, colour)
