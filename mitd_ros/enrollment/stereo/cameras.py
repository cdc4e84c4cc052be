"""Where the cameras stand, what they look at, and which of them make stereo pairs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mitd_ros.errors import EnrollmentError

Box = tuple[float, float, float, float]

# Degrees between two views. Narrower pairs give noisy depth; wider ones see too little in common.
MIN_BASELINE, BEST_BASELINE, MAX_BASELINE = 3.0, 15.0, 65.0
TOO_LITTLE_BASELINE = (
    "the views show the object from nearly one direction, so they give no depth; "
    "move round it, or turn it, by 10 to 20 degrees between photos"
)


@dataclass(frozen=True, eq=False)
class Sphere:
    """Holds the object. It is in the frame and the unit of the given poses."""

    centre: np.ndarray
    radius: float


def transform(poses: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`points` (..., 3) in the frame of a camera, or of each of a stack of cameras."""
    return points @ poses[..., :3, :3].swapaxes(-1, -2) + (poses[:3, 3] if poses.ndim == 2 else poses[:, None, :3, 3])


def project(k: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The pixels (..., 2) of points in a camera's frame. Those behind it land far outside the picture."""
    return (seen @ k[:2].T) / np.maximum(seen[..., 2:], 1e-9 * np.abs(seen).max(initial=1e-20))


def rays(k: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The points (..., 3) at z = 1 that `pixels` (..., 2) show."""
    inverse = np.linalg.inv(k)
    return pixels @ inverse[:, :2].T + inverse[:, 2]


def positions(poses: np.ndarray) -> np.ndarray:
    """The optical centres (n, 3) in the object's frame."""
    return -np.einsum("nji,nj->ni", poses[:, :3, :3], poses[:, :3, 3])


def unit(vectors: np.ndarray) -> np.ndarray:
    """`vectors` (..., 3) scaled to a length of one."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-30)


def sphere_in_view(k: np.ndarray, poses: np.ndarray, boxes: Sequence[Box]) -> Sphere:
    """The sphere that fills the boxes, robust to a few wrong poses."""
    corner, size = np.hsplit(np.array(boxes, float), 2)
    directions = unit(np.einsum("nji,nj->ni", poses[:, :3, :3], rays(k, corner + size / 2)))
    centre = _intersect(positions(poses), directions)
    depths = transform(poses, centre[None])[:, 0, 2]
    if np.median(depths) <= 1e-6 * np.abs(poses[:, :3, 3]).max():
        raise EnrollmentError(
            "by these poses the cameras do not look at one place; they must map the object to a camera that has "
            "x right, y down and z forward, and the camera must move round the object"
        )
    return Sphere(centre, float(np.quantile(depths * np.hypot(*(size / k.diagonal()[:2]).T) / 2, 0.8)))


def stereo_partners(poses: np.ndarray) -> list[np.ndarray]:
    """For each view of the origin, the views to match it with, best first."""
    directions = unit(positions(poses))
    angles = np.degrees(np.arccos(np.clip(directions @ directions.T, -1, 1 - 1e-12)))
    if angles.max() < MIN_BASELINE:
        raise EnrollmentError(TOO_LITTLE_BASELINE)
    order = np.argsort(np.abs(np.log(angles / BEST_BASELINE)), axis=1, kind="stable")
    usable = (angles >= MIN_BASELINE) & (angles <= MAX_BASELINE)
    return [others[usable[view, others]] for view, others in enumerate(order)]


def _intersect(origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The point with the least sum of distances to the lines."""
    across = np.eye(3) - directions[:, :, None] * directions[:, None, :]
    if np.linalg.eigvalsh(across.mean(axis=0))[0] < np.radians(MIN_BASELINE / 4) ** 2:
        raise EnrollmentError(TOO_LITTLE_BASELINE)
    weights = np.ones(len(origins))
    for _ in range(10):
        weighted = across * weights[:, None, None]
        point = np.linalg.solve(weighted.sum(axis=0), np.einsum("nij,nj->i", weighted, origins))
        misses = np.linalg.norm(np.einsum("nij,nj->ni", across, point - origins), axis=1)
        weights = 1 / np.maximum(misses, np.median(misses) + 1e-30)
    return point
