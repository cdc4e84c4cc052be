"""A solid's pose over time, at a constant speed and turning rate."""

import cv2
import numpy as np

_COASTING = 0.25  # seconds for which a turn is carried on
_JUMP = 0.7  # radians
_GAIN = 0.7  # of a new speed; more follows a jerk sooner, less passes on less noise


class RigidMotion:
    """Of the solid's middle, and about it."""

    def __init__(self, pose: np.ndarray, middle: np.ndarray) -> None:
        self.pose, self._middle = pose, middle
        self._velocity: np.ndarray | None = None

    def after(self, seconds: float) -> np.ndarray:
        if self._velocity is None:
            return self.pose
        move, pose = self._velocity * min(seconds, _COASTING), np.eye(4)
        pose[:3, :3] = cv2.Rodrigues(move[3:])[0] @ self.pose[:3, :3]
        pose[:3, 3] = self._place(self.pose) + move[:3] - pose[:3, :3] @ self._middle
        return pose

    def is_near(self, pose: np.ndarray) -> bool:
        """Whether a pose can follow from the last by motion, rather than by a correction to another side."""
        return bool(np.vdot(pose[:3, :3], self.pose[:3, :3]) > 1 + 2 * np.cos(_JUMP))

    def take(self, pose: np.ndarray, seconds: float) -> None:
        if seconds > 1e-3:  # a repeated stamp says nothing of speed
            turn = cv2.Rodrigues(pose[:3, :3] @ self.pose[:3, :3].T)[0].ravel()
            seen = np.concatenate([self._place(pose) - self._place(self.pose), turn]) / seconds
            self._velocity = seen if self._velocity is None else self._velocity + _GAIN * (seen - self._velocity)
        self.pose = pose

    def _place(self, pose: np.ndarray) -> np.ndarray:
        return pose[:3, :3] @ self._middle + pose[:3, 3]
