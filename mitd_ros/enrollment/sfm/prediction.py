"""Where and how a track looks from a given pose, taking its patch for a small plane."""

import numpy as np

from mitd_ros.enrollment.sfm.geometry import camera_centres, in_camera, project, unit
from mitd_ros.enrollment.sfm.model import Model
from mitd_ros.enrollment.sfm.tracking import is_plausible, observe

_FACING = 1e-3  # pulls a patch to face the view of its birth, where parallax leaves its slope open


def observe_from(model: Model, view: int, pose: np.ndarray, tracks: np.ndarray) -> np.ndarray:
    """Align placed tracks where a view of this pose would see them. Gives those that were found."""
    tracks = tracks[model.weights[view, tracks] == 0]
    points = model.points[tracks]
    warps = np.dstack(
        [_projection_jacobian(model.k, pose, points) @ _tangents(model, tracks), project(model.k, pose, points)]
    )
    visible = is_plausible(warps)
    return tracks[visible][observe(model, view, tracks[visible], warps[visible])]


def _projection_jacobian(k: np.ndarray, poses: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(n, 2, 3): pixels by world coordinates."""
    seen, rotations = in_camera(poses, points), poses[..., :3, :3]
    depth = np.maximum(seen[:, 2, None, None], 1e-6)
    return k[:2, :2] @ (rotations[..., :2, :] - seen[:, :2, None] / depth * rotations[..., 2:, :]) / depth


def _tangents(model: Model, tracks: np.ndarray) -> np.ndarray:
    """(n, 3, 2): the step in the world for a pixel of each patch, with the slope that best explains its warps."""
    points, births = model.points[tracks], model.poses[model.births[tracks]]
    pixel = in_camera(births, points)[:, 2, None, None] / model.k[0, 0]
    facing = births[:, :2, :3].transpose(0, 2, 1) * pixel
    along = unit(points - camera_centres(births))[..., None] * pixel
    views, owners = np.nonzero(model.weights[:, tracks])
    jacobian = _projection_jacobian(model.k, model.poses[views], points[owners])
    lever, excess = jacobian @ along[owners], model.warps[views, tracks[owners], :, :2] - jacobian @ facing[owners]
    moments = [np.bincount(owners, column, len(tracks)) for column in (lever * np.dstack([excess, lever])).sum(1).T]
    return facing + along * (np.stack(moments[:2], 1) / (moments[2][:, None] + _FACING))[:, None]
