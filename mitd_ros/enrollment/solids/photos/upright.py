"""Which way is up, from cameras that went round an object and were held about level."""

from collections.abc import Iterable

import numpy as np

_MOST_ROLL = np.sin(np.radians(6))  # RMS, of the cameras against the level
_LEAST_TURN = np.sin(np.radians(20))  # RMS about their mean direction; less leaves the vertical free to swing
_STEEPEST = np.cos(np.radians(35))  # a view from higher up is of the object's top, which has an up of its own


def vertical(poses: Iterable[np.ndarray], view: np.ndarray) -> np.ndarray | None:
    """The unit vector square to all the cameras' rows, in the camera of the pose `view`; None if there is none."""
    rows = np.array([pose[0, :3] for pose in poses]) @ view[:3, :3].T
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    if variances[0] > _MOST_ROLL**2 or variances[1] < _LEAST_TURN**2 or abs(axes[1, 0]) < _STEEPEST:
        return None
    return -np.sign(axes[1, 0]) * axes[:, 0]
