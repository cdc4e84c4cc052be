"""Aligning a solid: MITD over rigid motion, with the keyframe that saw it from the nearest direction."""

from dataclasses import replace

import numpy as np

from mitd_ros.recognition.alignment import Alignment, align
from mitd_ros.recognition.model import Keyframe, ObjectModel, Patch
from mitd_ros.vision.alignment.mitd import AlignmentSchedule
from mitd_ros.vision.alignment.relief import DOWN, PARALLAX_UNIT, PITCH, RIGHT, ROLL, SCALE, YAW, Relief, lift
from mitd_ros.vision.alignment.template import CELL
from mitd_ros.vision.geometry.homography import shift, transform, whole
from mitd_ros.vision.image.pyramid import Pyramid
from mitd_ros.vision.image.sampling import pixel_grid

_NEAR_START = 100  # cells of the level to start at with another keyframe
_WORSE = 0.8  # of the agreement, below which a nearer keyframe is not taken
_GRID = np.array([(u, v) for u in (-0.5, 0, 0.5) for v in (-0.5, 0, 0.5)])
_LAST_ROW = np.eye(4)[3:]
_TANGENTS = np.array([RIGHT, DOWN, SCALE, PITCH, YAW, ROLL])


def _keyframe(patch: Patch) -> Keyframe:
    assert patch.keyframe is not None
    return patch.keyframe


def _relief(patch: Patch, pose: np.ndarray, k: np.ndarray) -> Relief:
    key = _keyframe(patch)
    _, from_key, pivot = patch.key_camera
    motion = (pose @ from_key)[:3] / key.depth
    return Relief(key.parallaxes, key.rays, pivot, np.array(k, float), motion, np.empty(3), np.empty(4))


def _pose(patch: Patch, relief: Relief) -> np.ndarray:
    return np.concatenate([relief.pose * _keyframe(patch).depth, _LAST_ROW]) @ patch.key_camera[0]


def pose_from(patch: Patch, warp: np.ndarray, k: np.ndarray, pairs: np.ndarray | None = None) -> np.ndarray:
    """From a homography of a keyframe and its inliers. Without those, it is trusted over the keyframe's middle."""
    relief = _relief(patch, _keyframe(patch).pose, k)
    pairs = np.hstack([_GRID, transform(warp, _GRID)]).astype(np.float32) if pairs is None else pairs
    lift(relief, patch.template.levels, np.array(warp), pairs)
    return _pose(patch, relief)


def align_keyframe(
    patch: Patch,
    pixels: Pyramid,
    pose: np.ndarray,
    k: np.ndarray,
    schedule: AlignmentSchedule,
    origin: tuple[int, int] = (0, 0),
) -> tuple[Alignment | None, int]:
    """As `align`, from a pose. `k` is the whole frame's."""
    relief = _relief(patch, pose, shift(-origin[0], -origin[1]) @ k if any(origin) else k)
    aligned, work = align(patch, pixels, np.eye(3), schedule, origin, relief)
    if aligned is None:
        return None, work
    relief.epipole[:], relief.k[:] = shift(*origin) @ relief.epipole, k
    return replace(aligned, relief=relief, pose=_pose(patch, relief)), work


def align_solid(
    model: ObjectModel, pixels: Pyramid, pose: np.ndarray, k: np.ndarray, schedule: AlignmentSchedule
) -> tuple[Alignment | None, int]:
    """With the keyframe that is nearest to a rough pose, and again if that leads nearer to another."""
    if not np.isfinite(pose).all():
        return None, 0
    aligned, work = align_keyframe(model.nearest_keyframe(pose), pixels, pose, k, schedule)
    if aligned is None or aligned.pose is None:
        return None, work
    if (nearer := model.nearest_keyframe(aligned.pose, aligned.patch)) is aligned.patch:
        return aligned, work
    again, more = align_keyframe(nearer, pixels, aligned.pose, k, schedule._replace(first_cells=_NEAR_START))
    return again if again and again.descent.agreement > _WORSE * aligned.descent.agreement else aligned, work + more


def reversal(alignment: Alignment) -> np.ndarray:
    """The motion, in the object's frame, that tilts the matched part of a solid the other way.

    A small, nearly flat part looks much the same in both poses, and MITD does not get from one to the other.
    """
    key, weights, pose = _keyframe(alignment.patch), alignment.cells.matched_detail + 1e-6, np.asarray(alignment.pose)
    units = transform(np.linalg.inv(whole(weights.shape)), pixel_grid(weights.shape).reshape(-1, 2))
    depths = key.depth / (1 + alignment.parallaxes[CELL // 2 :: CELL, CELL // 2 :: CELL].reshape(-1, 1) / PARALLAX_UNIT)
    points = np.column_stack([units * key.rays[:2] + key.rays[2:], np.ones(len(units))]) * depths
    points = (points - key.pose[:3, 3]) @ key.pose[:3, :3]
    shares = weights.ravel() / weights.sum()
    middle = shares @ points
    normal = np.linalg.eigh((points - middle).T * shares @ (points - middle))[1][:, 0]
    ray = middle + pose[:3, 3] @ pose[:3, :3]
    mirrors = [np.eye(3) - 2 * np.outer(axis, axis) / (axis @ axis) for axis in (ray, normal)]
    move = np.eye(4)
    move[:3, :3] = mirrors[0] @ mirrors[1]
    move[:3, 3] = middle - move[:3, :3] @ middle
    return move


def pose_information(alignment: Alignment, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (6, 6) Hessian of the rigid tangents, and the Jacobian from those to a `Detection`'s six errors."""
    relief, depth = alignment.relief, _keyframe(alignment.patch).depth
    rotation, size, jacobian = relief.pose[:, :3], (relief.rays[0] * relief.rays[1]) ** 0.5, np.zeros((6, 6))
    jacobian[:3, :2], jacobian[:3, 2] = (
        rotation[:, :2] * size * depth,
        rotation @ (relief.pivot - relief.eye[:3]) * depth,
    )
    x, y, z = (pose[:3, :3] @ alignment.patch.model.middle).tolist()
    jacobian[:3, 3:], jacobian[3:, 3:] = np.array(((0, -z, y), (z, 0, -x), (-y, x, 0))) @ rotation, rotation
    return alignment.descent.hessian[_TANGENTS[:, None], _TANGENTS], jacobian
