"""What is kept of a reconstruction, so that it need not be repeated."""

from dataclasses import dataclass

import numpy as np

from mitd_ros.vision.geometry.camera import Camera

_ROUNDING = 0.01  # of a rotation's entries, as when it was printed with a few digits


@dataclass(frozen=True, eq=False)
class Reconstruction:
    camera: Camera
    """Of the views as they were given."""
    is_calibrated: bool
    """Whether the camera was given, rather than estimated."""
    is_posed: bool
    """Whether the poses were given, in metres."""
    measured_view: int | None
    """The view whose region gave recovered poses their scale. Without one, their unit is arbitrary."""
    working_shape: tuple[int, int]
    """Rows and columns to which the views are resized before they are undistorted."""
    poses: tuple[np.ndarray | None, ...]
    """4x4, target to camera; None for a view that could not be joined."""
    depths: tuple[np.ndarray | None, ...]
    """uint16 over each undistorted view, 0 off the object; None for a view that is left out."""
    depth_step: float
    """The length of one step of those."""


def is_rigid(pose: np.ndarray) -> bool:
    """Whether this is a 4x4 matrix of a rotation and a translation."""
    if pose.shape != (4, 4) or not np.isfinite(pose).all() or not np.allclose(pose[3], (0, 0, 0, 1)):
        return False
    rotation = pose[:3, :3]
    return bool(np.allclose(rotation @ rotation.T, np.eye(3), atol=_ROUNDING) and np.linalg.det(rotation) > 0)
