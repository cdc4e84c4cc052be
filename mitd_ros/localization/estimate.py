"""Poses that carry their covariance through a change of frame."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Estimate:
    matrix: np.ndarray
    """(4, 4), child frame to parent frame."""
    covariance: np.ndarray = field(default_factory=lambda: np.zeros((6, 6)))
    """(6, 6), as ROS has it: x, y, z in metres, then rotations about the parent's axes in radians."""

    @property
    def position(self) -> np.ndarray:
        return self.matrix[:3, 3]

    def __matmul__(self, child: "Estimate") -> "Estimate":
        """The chained pose, if the errors of the two are independent."""
        swing = lever_jacobian(self.matrix[:3, :3] @ child.position)
        covariance = swing @ self.covariance @ swing.T + rotated(child.covariance, self.matrix[:3, :3])
        return Estimate(self.matrix @ child.matrix, covariance)


def lever_jacobian(lever: np.ndarray) -> np.ndarray:
    """(6, 6): how a step of a body moves a pose that is fixed to it, `lever` from its origin in the parent's axes."""
    (x, y, z), jacobian = lever.tolist(), np.eye(6)
    jacobian[:3, 3:] = ((0, z, -y), (-z, 0, x), (y, -x, 0))
    return jacobian


def rotated(covariance: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    both = np.zeros((6, 6))
    both[:3, :3] = both[3:, 3:] = rotation
    return both @ covariance @ both.T


def isotropic(metres: float, radians: float) -> np.ndarray:
    """The covariance that has these standard deviations along and about every axis."""
    return np.diag([metres**2] * 3 + [radians**2] * 3)


def widest(covariance: np.ndarray) -> tuple[float, float]:
    """The standard deviations of position and of angle, each in its worst direction."""
    metres, radians = np.sqrt(np.linalg.eigvalsh([covariance[:3, :3], covariance[3:, 3:]])[:, -1].clip(0)).tolist()
    return metres, radians


def chi_square(difference: np.ndarray, covariance: np.ndarray) -> float:
    return float(difference @ np.linalg.solve(covariance, difference))
