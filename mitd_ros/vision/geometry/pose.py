"""The metric pose of a rectangle, with its covariance.

A small or distant plane looks much the same when its normal is mirrored in the line of sight, so there are often two
solutions. `tracking.pose_filter.PoseChooser` picks one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mitd_ros.vision.geometry.planar import fit_poses


@dataclass(frozen=True, eq=False)
class PoseFit:
    matrix: np.ndarray
    """(4, 4), target to camera: x right, y up, z out of the face, from its centre."""
    covariance: np.ndarray
    """(6, 6): x, y, z in metres, then rotations about the camera's axes in radians."""
    cost: float
    """The chi-square of the corners, with two degrees of freedom."""


def planar_poses(
    corners: np.ndarray, covariance: np.ndarray, size: tuple[float, float], k: np.ndarray
) -> list[PoseFit]:
    """The one or two poses that are local minima of the corners' Mahalanobis distance, best first.

    `corners` (4, 2) are top left, top right, bottom right and bottom left in the pixels of a pinhole camera `k`.
    `covariance` (8, 8) is that of x0, y0 to x3, y3, and `size` is width and height in metres. Each covariance covers
    its own solution only. There is none if the corners cannot be a rectangle's front, or if a number is not finite.
    """
    corners, covariance, k = (np.array(array, float, order="C") for array in (corners, covariance, k))
    if (corners.shape, covariance.shape, k.shape) != ((4, 2), (8, 8), (3, 3)) or min(size) <= 0:
        raise ValueError("a pose needs 4x2 corners, an 8x8 covariance, a positive size and a 3x3 camera matrix")
    out = np.empty((2, 11, 6))
    fit_poses(corners, covariance, float(size[0]), float(size[1]), k, out)
    costs = out[:, 10, 0].tolist()
    out[:, 4:10] *= _misfit(min(*costs, 1e30))
    order = (0, 1) if costs[0] <= costs[1] else (1, 0)
    fits = [PoseFit(out[i, :4, :4].copy(), out[i, 4:10], costs[i]) for i in order if costs[i] < math.inf]
    return fits[:1] if len(fits) == 2 and _are_one(*fits) else fits


def pose_difference(matrix: np.ndarray, other: np.ndarray) -> np.ndarray:
    """(6,), from one pose to the other, in the terms of the covariance."""
    turn = cv2.Rodrigues(other[:3, :3] @ matrix[:3, :3].T)[0]
    return np.concatenate([other[:3, 3] - matrix[:3, 3], turn[:, 0]])


def evidence(fit: PoseFit, rival: PoseFit) -> float:
    """The log of the odds that the corners give for `fit` against `rival`."""
    return (rival.cost - fit.cost) / (2 * _misfit(min(fit.cost, rival.cost)))


def with_rival(fit: PoseFit, rival: PoseFit) -> PoseFit:
    """`fit`, with the mean squared error that it has when the truth may be either solution."""
    doubt = 0.5 - 0.5 * math.tanh(evidence(fit, rival) / 2)
    if doubt < 1e-9:
        return fit
    apart = pose_difference(fit.matrix, rival.matrix)
    covariance = (1 - doubt) * fit.covariance + doubt * (rival.covariance + apart[:, None] * apart)
    return PoseFit(fit.matrix, covariance, fit.cost)


def likeliest(fits: Sequence[PoseFit]) -> PoseFit:
    """The first of `planar_poses`' one or two, with a covariance that covers the other."""
    return with_rival(*fits) if len(fits) > 1 else fits[0]


def of_parent(fit: PoseFit, placement: np.ndarray) -> PoseFit:
    """The pose of the body on which the rectangle has the pose `placement`. A turn of the one moves the other."""
    rotation = fit.matrix[:3, :3] @ placement[:3, :3].T
    x, y, z = lever = rotation @ placement[:3, 3]
    matrix, jacobian = np.eye(4), np.eye(6)
    matrix[:3, :3], matrix[:3, 3] = rotation, fit.matrix[:3, 3] - lever
    jacobian[:3, 3:] = ((0, -z, y), (z, 0, -x), (-y, x, 0))
    return PoseFit(matrix, jacobian @ fit.covariance @ jacobian.T, fit.cost)


def _misfit(cost: float) -> float:
    """How many times larger the corners' variance is than was claimed: a bent target, a wrong size or calibration.

    Chance passes a cost of 9 once in a hundred fits. Far above that, the estimate is the cost per degree of freedom.
    """
    return max(1.0, 1 + (cost - 9) / 2)


def _are_one(fit: PoseFit, other: PoseFit) -> bool:
    """Whether both starts ran into one minimum: the normals are far closer than their own uncertainty."""
    apart = math.dist(fit.matrix[:3, 2].tolist(), other.matrix[:3, 2].tolist())
    return apart**2 < 0.05 * min(fit.covariance[3, 3] + fit.covariance[4, 4], 0.01)
