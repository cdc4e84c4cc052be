"""A target at a known place on the map, and the three angles by which people say how it hangs."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from mitd_ros.localization.estimate import Estimate, isotropic
from mitd_ros.localization.settings import LocalizerSettings

# A target has x right, y up and z out of its face. This one is upright and faces along the map's x.
_UPRIGHT = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])


@dataclass(frozen=True, eq=False)
class Landmark:
    name: str
    """Of the enrolled target. Its copies are landmarks of the same name."""
    pose: np.ndarray
    """(4, 4), target to map."""
    position_error: float | None = None
    angle_error_deg: float | None = None
    """None: as in the settings."""

    def estimate(self, settings: LocalizerSettings) -> Estimate:
        metres = settings.position_error if self.position_error is None else self.position_error
        degrees = settings.angle_error_deg if self.angle_error_deg is None else self.angle_error_deg
        return Estimate(self.pose, isotropic(metres, math.radians(degrees)))


def hung(facing: float, tilt: float = 0, roll: float = 0) -> np.ndarray:
    """(3, 3), target to map, from degrees.

    Its face looks along the heading `facing` and `tilt` above the horizon. Seen from the front, it is turned
    anticlockwise by `roll`.
    """
    turns = np.radians([(0, 0, facing), (0, -tilt, 0), (roll, 0, 0)])
    about_z, about_y, about_x = (cv2.Rodrigues(turn)[0] for turn in turns)
    return about_z @ about_y @ about_x @ _UPRIGHT


def hanging_angles(rotation: np.ndarray) -> tuple[float, float, float]:
    """The inverse of `hung`. On a floor or a ceiling any heading serves, and the roll makes up for it."""
    x, y, z = rotation[:, 2].tolist()
    facing, tilt = math.degrees(math.atan2(y, x)), math.degrees(math.atan2(z, math.hypot(x, y)))
    rest = hung(facing, tilt).T @ rotation
    return facing, tilt, math.degrees(math.atan2(rest[1, 0], rest[0, 0]))
