"""What every way of enrolling a solid comes to."""

from typing import NamedTuple

import numpy as np


class DepthView(NamedTuple):
    """A photo or a rendering of an object, free of lens distortion, with a depth for each of the object's pixels."""

    image: np.ndarray
    """uint8 grey or BGR."""
    depth: np.ndarray
    """float32 z in the camera's frame, in the object's unit; 0 off the object."""
    k: np.ndarray
    pose: np.ndarray
    """(4, 4), object to camera."""
    view: int
    """What a detection's `view` says."""
    from_view: np.ndarray
    """(3, 3), from the pixels of that view as it was given to those of `image`."""
