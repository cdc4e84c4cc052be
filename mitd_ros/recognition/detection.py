"""What the detector and the tracker report."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

STAGES = ("prepare", "features", "match", "verify", "follow", "pose")
"""The keys of `Detector.timings` and `Tracker.timings`, in the order of the work."""


@dataclass(frozen=True, eq=False)
class Detection:
    """One target that the pixels of one frame confirm. Pixel centres are at whole numbers."""

    name: str
    score: float
    """From 0 to 1: how sure it is that the print is there, and is this target's."""
    distance: float
    """The MITD: 0 where template and frame are the same, about 1 where they are unrelated."""
    view: int
    """Index of the enrolled image that was found."""
    homography: np.ndarray
    """(3, 3), from the pixels of that image as it was given to frame pixels."""
    corners: np.ndarray
    """(4, 2) in the frame: the target's top left, top right, bottom right and bottom left. Round a solid's outline."""
    centre: np.ndarray
    """(2,) in the frame."""
    track_id: int | None = None
    """None from a `Detector`."""
    state: Literal["acquired", "held"] | None = None
    """`acquired` on a track's first frame and on its first after a loss; None from a `Detector`."""
    bearing: np.ndarray | None = None
    """(3,), the unit ray to the centre in the optical frame. Needs a camera."""
    size: tuple[float, float] | None = None
    """Width and height in metres of the side that was found, where known."""
    pose: np.ndarray | None = None
    """(4, 4), target to camera: x right, y up, z out of the face, from its centre. Needs a camera and a size."""
    covariance: np.ndarray | None = None
    """(6, 6) of the pose: x, y, z in metres, then rotations about the camera's axes in radians."""
    extent: tuple[float, float, float] | None = None
    """Metres along the target's x, y and z, where known. That along z is 0 for a flat one."""
    middle: np.ndarray | None = None
    """(3,), the centre of the box of that extent, in the target's frame."""
