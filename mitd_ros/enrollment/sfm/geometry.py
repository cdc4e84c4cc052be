"""Projection, triangulation and resection for poses that are 4x4, world to camera."""

import cv2
import numpy as np

_RANSAC_PIXELS = 2.0  # more forgives the depth error of young points, and admits matches that slid along an edge
_RANSAC_ROUNDS = 300


def pose_of(rotation: np.ndarray, translation: np.ndarray) -> np.ndarray:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, np.ravel(translation)
    return pose


def in_camera(poses: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(n, 3) points in the frame of one pose, or each in that of its own."""
    return np.einsum("...ij,...j->...i", poses[..., :3, :3], points) + poses[..., :3, 3]


def project(k: np.ndarray, poses: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Pixels, which are far outside any picture for a point behind the camera."""
    seen = in_camera(poses, points) @ k.T
    return seen[..., :2] / np.maximum(seen[..., 2:], 1e-9)


def rays(k: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """In the camera's frame, at depth 1."""
    back = np.linalg.inv(k)
    return pixels @ back[:, :2].T + back[:, 2]


def camera_centres(poses: np.ndarray) -> np.ndarray:
    return -np.einsum("...ji,...j->...i", poses[..., :3, :3], poses[..., :3, 3])


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def degrees_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Of directions."""
    return np.degrees(np.arccos(np.clip((unit(a) * unit(b)).sum(-1), -1, 1)))


def degrees_turned(a: np.ndarray, b: np.ndarray) -> float:
    """Between the rotations of two poses."""
    return float(np.degrees(np.arccos(np.clip(((a[:3, :3] * b[:3, :3]).sum() - 1) / 2, -1, 1))))


def triangulate(
    k: np.ndarray, poses: np.ndarray, pixels: np.ndarray, seen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The points nearest to the rays of (views, n, 2) pixels where `seen`, and their parallax in degrees.

    The parallax is that of two rays which would fix the depth as well.
    """
    directions = (unit(rays(k, pixels) @ poses[:, :3, :3]) * seen[..., None]).transpose(1, 0, 2)
    centres = camera_centres(poses)
    normal = seen.sum(0)[:, None, None] * np.eye(3) - directions.transpose(0, 2, 1) @ directions
    right = seen.T @ centres - (directions * (directions * centres).sum(2, keepdims=True)).sum(1)
    parallax = np.degrees(np.arccos(np.clip(1 - np.linalg.eigvalsh(normal)[:, 0], -1, 1)))
    return np.linalg.solve(normal + 1e-9 * np.eye(3), right[..., None])[..., 0], parallax


def resect(k: np.ndarray, points: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pose that most points agree on, and which do. None do if there is no such pose."""
    none, pixels = (np.eye(4), np.zeros(len(points), bool)), pixels.astype(float)
    if len(points) < 6:
        return none
    best = none
    rng = np.random.default_rng(0)
    for attempt in range(_RANSAC_ROUNDS):
        if attempt >= 20 and (1 - best[1].mean() ** 3) ** attempt < 1e-4:
            break
        three = rng.choice(len(points), 3, replace=False)
        _, turns, shifts = cv2.solveP3P(points[three], pixels[three], k, None, cv2.SOLVEPNP_AP3P)
        for turn, shift in zip(turns, shifts, strict=True):
            found = _consensus(k, points, pixels, turn, shift)
            if found[1].sum() > max(best[1].sum(), 5):
                polished = cv2.solvePnPRefineLM(points[found[1]], pixels[found[1]], k, None, turn, shift)
                best = max(_consensus(k, points, pixels, *polished), found, key=lambda fit: fit[1].sum())
    return best


def _consensus(
    k: np.ndarray, points: np.ndarray, pixels: np.ndarray, turn: np.ndarray, shift: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    pose = pose_of(cv2.Rodrigues(turn)[0], shift)
    return pose, ((project(k, pose, points) - pixels) ** 2).sum(1) < _RANSAC_PIXELS**2
