"""The robot's pose from several landmarks at once, by weighted least squares on their poses in the map."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.localization.estimate import Estimate, isotropic, lever_jacobian, rotated
from mitd_ros.vision.geometry.pose import pose_difference

Places = Mapping[str, Sequence[Estimate]]
"""The map: by name, the pose of each copy."""
_MOST_STEPS = 12
_SETTLED = 1e-3  # a gain in chi-square
_FLOOR = isotropic(1e-5, 1e-5)  # lets a singular covariance through


@dataclass(frozen=True, eq=False)
class Sighting:
    name: str
    pose: Estimate
    """Target to the robot's base."""
    noise: np.ndarray
    """(6, 6): the part of that covariance that is the view's own, and covers a plane's other pose."""
    is_live: bool = True
    """False for one of an earlier frame, which odometry has carried along."""


class Pairing(NamedTuple):
    """A sighting, taken for the landmark at one place."""

    sighting: Sighting
    place: Estimate


@dataclass(frozen=True, eq=False)
class Fit:
    pairings: tuple[Pairing, ...]
    pose: Estimate
    """Base to map."""
    noise: np.ndarray
    """(6, 6): the part of that covariance that would remain with a perfect map and calibration."""
    cost: float
    """The chi-square, with six degrees of freedom for each landmark but the first."""
    worst: float
    """The largest chi-square of a landmark against the pose that the others give."""

    @property
    def names(self) -> set[str]:
        return {pairing.sighting.name for pairing in self.pairings}


def innovation(robot: Estimate, pairing: Pairing) -> tuple[np.ndarray, np.ndarray]:
    """From where a robot sees the landmark to where the map has it: (6,) in the map's axes, and its covariance."""
    seen = robot @ pairing.sighting.pose
    return pose_difference(seen.matrix, pairing.place.matrix), seen.covariance + pairing.place.covariance + _FLOOR


def fit(pairings: Sequence[Pairing]) -> Fit:
    """Gauss-Newton steps from the pose that the surest sighting gives alone."""
    surest = min(pairings, key=lambda pairing: np.trace(pairing.sighting.pose.covariance[3:, 3:]))
    pose = surest.place.matrix @ np.linalg.inv(surest.sighting.pose.matrix)
    for _ in range(_MOST_STEPS):
        residuals, covariances, jacobians = _linearise(pose, pairings)
        weighted = np.linalg.solve(covariances, jacobians)
        information = np.einsum("nki,nkj->ij", jacobians, weighted)
        covariance = np.linalg.inv(information)
        step = covariance @ np.einsum("nki,nk->i", weighted, residuals)
        pose[:3, :3], pose[:3, 3] = cv2.Rodrigues(step[3:])[0] @ pose[:3, :3], pose[:3, 3] + step[:3]
        if step @ information @ step < _SETTLED:
            break
    residuals, gains = residuals - jacobians @ step, weighted @ covariance
    noises = np.array([rotated(pairing.sighting.noise, pose[:3, :3]) for pairing in pairings])
    noise = (gains.transpose(0, 2, 1) @ noises @ gains).sum(0)
    left_out = covariances - jacobians @ covariance @ jacobians.transpose(0, 2, 1)
    worst = float(_chi_squares(residuals, left_out + _FLOOR).max()) if len(pairings) > 1 else 0.0
    cost = float(_chi_squares(residuals, covariances).sum())
    return Fit(tuple(pairings), Estimate(pose, (covariance + covariance.T) / 2), (noise + noise.T) / 2, cost, worst)


def _linearise(pose: np.ndarray, pairings: Sequence[Pairing]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (n, 6) residuals, their (n, 6, 6) covariances, and their (n, 6, 6) Jacobians by a step of the robot."""
    rotation, residuals, covariances, jacobians = pose[:3, :3], [], [], []
    for sighting, place in pairings:
        residuals.append(pose_difference(pose @ sighting.pose.matrix, place.matrix))
        covariances.append(rotated(sighting.pose.covariance, rotation) + place.covariance + _FLOOR)
        jacobians.append(lever_jacobian(rotation @ sighting.pose.position))
    return np.array(residuals), np.array(covariances), np.array(jacobians)


def _chi_squares(residuals: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    return (residuals * np.linalg.solve(covariances, residuals[..., None])[..., 0]).sum(1)
