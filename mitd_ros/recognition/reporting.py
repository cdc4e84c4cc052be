"""From an instance in the undistorted frame to a detection in the image, with its bearing and pose."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.detection import Detection
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.instance import Instance
from mitd_ros.recognition.margins import other_reading
from mitd_ros.recognition.model import Accuracy
from mitd_ros.recognition.solids import pose_information
from mitd_ros.vision.geometry.homography import SQUARE, warp_onto
from mitd_ros.vision.geometry.pose import PoseFit, likeliest, of_parent, planar_poses, pose_difference
from mitd_ros.vision.geometry.quadrilaterals import corners_around

# The inverse Hessian is scaled by a floor and a multiple of the MITD, since neighbouring pixels share their errors.
# Less fits the median error better, and leaves more poses outside their 99 % ellipsoid.
_RESIDUAL = (0.5, 45.0)
_FLOOR = 0.012  # pixels of error in each corner that no amount of texture averages away
_CORNER_TANGENTS = np.array(
    [[[u, v, 1, 0, 0, 0, -u * u, -u * v], [0, 0, 0, u, v, 1, -u * v, -v * v]] for u, v in SQUARE]
)


def _variance(alignment: Alignment) -> float:
    return _RESIDUAL[0] + _RESIDUAL[1] * alignment.descent.distance


def corner_covariance(alignment: Alignment) -> np.ndarray:
    """(8, 8), of the corners' x and y in the undistorted frame."""
    warp, corners = alignment.warp, alignment.corners
    slopes = (warp[:2, :2] - corners[:, :, None] * warp[2, :2]) / (SQUARE @ warp[2, :2] + warp[2, 2])[:, None, None]
    jacobian = (slopes @ _CORNER_TANGENTS).reshape(8, 8)
    return _variance(alignment) * jacobian @ np.linalg.solve(
        alignment.descent.hessian, jacobian.T
    ) + _FLOOR**2 * np.eye(8)


def _object_poses(alignment: Alignment, k: np.ndarray) -> list[PoseFit]:
    if not (placement := alignment.patch.placement):
        return []
    poses = planar_poses(alignment.corners, corner_covariance(alignment), placement.size, k)
    return [of_parent(pose, placement.pose) for pose in poses]


def _with_other_readings(pose: PoseFit, candidate: Candidate, frame: UndistortedFrame, k: np.ndarray) -> PoseFit:
    """The covariance also covers the other places of a repeating print, and a size that was taken without margins."""
    alignment = candidate.alignment
    repeats = (_object_poses(replace(alignment, warp=alignment.warp @ warp), k) for warp in candidate.repeats)
    others = [pose_difference(pose.matrix, poses[0].matrix) for poses in repeats if poses]
    if (centre := other_reading(alignment, frame, pose.matrix)) is not None:
        others.append(np.append(centre - pose.matrix[:3, 3], (0, 0, 0)))
    return replace(pose, covariance=pose.covariance + np.transpose(others) @ others) if others else pose


def _solid_pose(candidate: Candidate, pose: np.ndarray, accuracy: Accuracy) -> PoseFit:
    """The covariance covers the frame's noise, the model's own errors, and the poses that fit as well."""
    hessian, jacobian = pose_information(candidate.alignment, pose)
    covariance = _variance(candidate.alignment) * jacobian @ np.linalg.solve(hessian, jacobian.T)
    size = math.dist(*candidate.alignment.patch.model.bounds.tolist())
    covariance += np.diag([(accuracy.angle * size / 2) ** 2] * 3 + [accuracy.angle**2] * 3)
    others = [pose_difference(pose, pose @ move) for move in candidate.repeats]
    others.append(np.append(accuracy.scale * pose[:3, 3], (0, 0, 0)))
    return PoseFit(pose, covariance + np.transpose(others) @ others, 0.0)


def _seen_from_aside(pose: PoseFit, position: np.ndarray, middle: np.ndarray) -> tuple[PoseFit, np.ndarray]:
    """The pose and the bearing in a frame in which the camera is at `position`."""
    matrix = pose.matrix.copy()
    matrix[:3, 3] += position
    ray = matrix[:3, :3] @ middle + matrix[:3, 3]
    return replace(pose, matrix=matrix), ray / np.linalg.norm(ray)


def report(
    instance: Instance,
    frame: UndistortedFrame,
    choose: Callable[[Sequence[PoseFit]], PoseFit] = likeliest,
    track_id: int | None = None,
    state: Literal["acquired", "held"] | None = None,
) -> Detection:
    """Through a distorting lens no homography is exact; the one given takes the four corners to their places."""
    lead, lens = instance.lead, frame.lens
    alignment = lead.alignment
    patch, warp, corners = alignment.patch, alignment.warp, alignment.corners.copy()
    centre, model, bearing, pose = warp[:2, 2].copy(), instance.model, None, None
    if alignment.pose is not None and model.body:
        corners, centre = corners_around(alignment.silhouette[:-1], corners - corners.mean(0)), alignment.silhouette[-1]
        if lens and model.body.accuracy:
            pose = _solid_pose(lead, alignment.pose, model.body.accuracy)
    elif lens and (poses := _object_poses(alignment, lens.k)):
        pose = _with_other_readings(choose(poses), lead, frame, lens.k)
    if lens:
        bearing = lens.ray(centre)
        if lens.distorted:
            corners, centre = lens.distort(corners), lens.distort(centre[None])[0]
            warp = warp_onto(lens.distort(alignment.corners))
    if pose and frame.camera and (position := frame.camera.position).any():
        pose, bearing = _seen_from_aside(pose, position, model.middle)
    homography, extent = warp.dot(patch.from_view), model.extent if patch.placement or patch.keyframe else None
    return Detection(
        name=model.name,
        score=lead.verdict.score,
        distance=alignment.descent.distance,
        view=patch.view,
        homography=homography / (homography.item(8) or 1),
        corners=corners,
        centre=centre,
        track_id=track_id,
        state=state,
        bearing=bearing,
        size=extent[:2] if extent else None,
        pose=pose.matrix if pose else None,
        covariance=pose.covariance if pose else None,
        extent=extent,
        middle=model.middle.copy() if extent else None,
    )
