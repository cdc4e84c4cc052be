"""Bundle adjustment of the last few frames. A prior on each depth keeps it stable before there is any parallax."""

import cv2
import numpy as np

_PIXEL_SIGMA = 0.7  # what optical flow drifts by within the window
_DEPTH_SIGMA = 1.0  # object radii; less bends a flat face towards its guess and misjudges the turn
_DRIFT_SIGMA = 0.03  # radii between key frames; where one narrow face is in view, only this tells a turn from a shift
_DAMPING = 30.0  # of a pose's step, in radians and radii; it also holds the scale
_ITERATIONS = 3  # a frame; the next frame goes on from there
_CLEARLY = 0.7  # of the cost; more reverses the relief on noise
_NEAREST = 0.1  # radii before the camera


def in_cameras(poses: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(k, n, 3), from (k, 4, 4) and (n, 3)."""
    return points @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3]


def adjust_window(
    poses: np.ndarray, points: np.ndarray, observed: np.ndarray, guesses: np.ndarray, rays: np.ndarray, focal: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Better (k, 4, 4) poses, of which the first is fixed; better (n, 3) points; and their last errors in pixels.

    `observed` is (k, n, 2) at unit focal length, NaN where unseen. Each point is drawn to its guess along its ray,
    and the origin to stay where it is before the camera.
    """
    poses, count = poses.copy(), len(poses) - 1
    guesses = guesses + rays * np.median(((points - guesses) * rays).sum(1))  # they know the relief, not the scale
    prior = rays[:, :, None] * rays[:, None] / _DEPTH_SIGMA**2 + 1e-3 * np.eye(3)
    drift = np.kron(np.eye(count) - np.eye(count, k=-1), np.eye(3, 6, 3)) / _DRIFT_SIGMA
    for _ in range(_ITERATIONS):
        residuals, by_pose, by_point = _linearised(poses, points, observed, focal)
        by_pose, transposed = by_pose[1:], by_point.swapaxes(2, 3)
        inverse = np.linalg.inv((transposed @ by_point).sum(0) + prior)
        gradient = (transposed @ residuals).sum(0) + prior @ (guesses - points)[..., None]
        coupling = (by_pose.swapaxes(2, 3) @ by_point[1:]).swapaxes(0, 1).reshape(len(points), 6 * count, 3)
        reduced, stacked = coupling @ inverse, by_pose.reshape(count, -1, 6)
        hessian = _DAMPING * np.eye(6 * count) - (reduced @ coupling.swapaxes(1, 2)).sum(0)
        for index, block in enumerate(stacked.swapaxes(1, 2) @ stacked):
            hessian[6 * index : 6 * index + 6, 6 * index : 6 * index + 6] += block
        wanted = (stacked.swapaxes(1, 2) @ residuals[1:].reshape(count, -1, 1)).ravel()
        wanted -= (reduced @ gradient).sum(0).ravel() + drift.T @ np.diff(
            poses[:, :3, 3], axis=0
        ).ravel() / _DRIFT_SIGMA
        steps = np.linalg.solve(hessian + drift.T @ drift, wanted)
        points = points + (inverse @ (gradient - (steps @ coupling)[..., None]))[..., 0]
        for pose, step in zip(poses[1:], steps.reshape(-1, 6), strict=True):
            pose[:3, :3] = cv2.Rodrigues(step[:3])[0] @ pose[:3, :3]
            pose[:3, 3] += step[3:]
    seen = in_cameras(poses[-1:], points)[0]
    return poses, points, focal * np.linalg.norm(seen[:, :2] / seen[:, 2:].clip(_NEAREST) - observed[-1], axis=1)


def reversed_if_better(
    poses: np.ndarray, points: np.ndarray, observed: np.ndarray, rays: np.ndarray, focal: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """The poses and points with the relief mirrored in depth and the turn reversed, if they fit clearly better.

    A distant camera sees the two alike, and adjustment cannot pass from one to the other.
    """
    middle = points.mean(0)
    sight = in_cameras(poses, middle[None])[:, 0]
    mirrors = np.eye(3) - 2 * sight[:, :, None] * sight[:, None] / (sight**2).sum(1)[:, None, None]
    mirror = poses[0, :3, :3].T @ mirrors[0] @ poses[0, :3, :3]
    other_poses, other_points = poses.copy(), middle + (points - middle) @ mirror
    other_poses[:, :3, :3] = mirrors @ poses[:, :3, :3] @ mirror
    other_poses[:, :3, 3] = sight - other_poses[:, :3, :3] @ middle
    for _ in range(2):
        other_poses, other_points, _ = adjust_window(other_poses, other_points, observed, other_points, rays, focal)
    is_better = _cost(other_poses, other_points, observed, focal) < _CLEARLY * _cost(poses, points, observed, focal)
    return (other_poses, other_points) if is_better else None


def _cost(poses: np.ndarray, points: np.ndarray, observed: np.ndarray, focal: float) -> float:
    seen = in_cameras(poses, points)
    residuals = (observed - seen[..., :2] / seen[..., 2:].clip(_NEAREST)) * (focal / _PIXEL_SIGMA)
    return float(np.nansum(np.log1p((residuals**2).sum(2))))


def _linearised(
    poses: np.ndarray, points: np.ndarray, observed: np.ndarray, focal: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Residuals (k, n, 2, 1) and their Jacobians by pose and by point, weighted by Cauchy's loss."""
    seen = in_cameras(poses, points)
    depths = seen[..., 2:].clip(_NEAREST)
    projected = seen[..., :2] / depths
    residuals = np.nan_to_num(observed - projected) * (focal / _PIXEL_SIGMA)
    weights = np.isfinite(observed[..., :1]) / np.sqrt(1 + (residuals**2).sum(2, keepdims=True))
    by_shift = np.zeros((*projected.shape, 3))
    by_shift[..., :2], by_shift[..., 2] = np.eye(2), -projected
    by_shift *= (weights * (focal / _PIXEL_SIGMA) / depths)[..., None]
    by_turn = np.cross((seen - poses[:, None, :3, 3])[:, :, None], by_shift)
    by_point = by_shift @ poses[:, None, :3, :3]
    return (weights * residuals)[..., None], np.concatenate([by_turn, by_shift], 3), by_point
