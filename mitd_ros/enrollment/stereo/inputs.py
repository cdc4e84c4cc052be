"""Refusing arguments from which no shape could come."""

from collections.abc import Sequence

import numpy as np

from mitd_ros.enrollment.stereo.cameras import Box
from mitd_ros.enrollment.stereo.crops import Photos
from mitd_ros.errors import EnrollmentError

MIN_VIEWS = 3
# Fewer points say too little of the object's extent, and it is searched for instead.
MIN_POINTS = 20


def checked_photos(
    images: Sequence[np.ndarray], k: np.ndarray, poses: Sequence[np.ndarray], boxes: Sequence[tuple | None]
) -> Photos:
    """The arguments as one record, with the boxes cut to the photos."""
    if len(images) < MIN_VIEWS:
        raise EnrollmentError(f"a shape needs at least {MIN_VIEWS} views, not {len(images)}")
    if not len(images) == len(poses) == len(boxes):
        raise EnrollmentError(f"there are {len(images)} views, but {len(poses)} poses and {len(boxes)} boxes")
    for view, image in enumerate(images):
        if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)) or image.size == 0:
            raise EnrollmentError(f"view {view} is not an 8-bit grey or BGR picture")
        if image.shape[:2] != images[0].shape[:2]:
            raise EnrollmentError(f"view {view} has another size than the first; take all with one camera")
    k = np.asarray(k, float)
    if k.shape != (3, 3) or not np.isfinite(k).all() or min(k.diagonal()) <= 0:
        raise EnrollmentError("the camera matrix must be 3x3, with positive focal lengths")
    rigid = np.stack([_checked_pose(view, pose) for view, pose in enumerate(poses)])
    return Photos(images, k, rigid, [_checked_box(view, box, images[0]) for view, box in enumerate(boxes)])


def checked_points(points: np.ndarray | None) -> np.ndarray | None:
    """The points, or None if they are too few to use."""
    if points is None:
        return None
    points = np.asarray(points, float)
    if points.ndim != 2 or points.shape[1] != 3 or not np.isfinite(points).all():
        raise EnrollmentError("the points on the object must be finite, in an array of shape (n, 3)")
    return points if len(np.unique(points, axis=0)) >= MIN_POINTS else None


def _checked_pose(view: int, pose: np.ndarray) -> np.ndarray:
    pose = np.asarray(pose, float)
    if pose.shape == (4, 4) and np.isfinite(pose).all() and np.allclose(pose[3], (0, 0, 0, 1)):
        rotation = pose[:3, :3]
        if np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01) and np.linalg.det(rotation) > 0:
            return pose
    raise EnrollmentError(f"the pose of view {view} is not a 4x4 matrix of a rotation and a translation")


def _checked_box(view: int, box: tuple | None, image: np.ndarray) -> Box | None:
    if box is None:
        return None
    if len(box) == 4 and np.isfinite(box).all():
        low, high = np.clip([box[:2], np.add(box[:2], box[2:])], 0, image.shape[1::-1]).astype(float)
        if (high > low).all():
            return low[0], low[1], high[0] - low[0], high[1] - low[1]
    raise EnrollmentError(f"the box of view {view} must be the x, y, width and height of a part of the picture")
