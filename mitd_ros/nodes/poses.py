"""Between 4x4 matrices and the poses and transforms of geometry_msgs."""

import math

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, Transform

from mitd_ros.errors import MitdError
from mitd_ros.media.shapes import quaternion, rotation_matrix

_UNIT_TOLERANCE = 0.01  # of a quaternion's length; more is no rounding error


def pose_message(matrix: np.ndarray) -> Pose:
    x, y, z = matrix[:3, 3].tolist()
    turn = Quaternion(**dict(zip("xyzw", quaternion(matrix[:3, :3]), strict=True)))
    return Pose(position=Point(x=x, y=y, z=z), orientation=turn)


def pose_matrix(message: Pose | Transform, what: str = "a pose") -> np.ndarray:
    is_pose = isinstance(message, Pose)
    at, turn = (message.position, message.orientation) if is_pose else (message.translation, message.rotation)
    position, parts = (at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w)
    if not (np.isfinite(position).all() and abs(math.hypot(*parts) - 1) < _UNIT_TOLERANCE):
        raise MitdError(f"{what} needs a finite position and a unit quaternion, not {position} and {parts}")
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation_matrix(*parts), position
    return matrix
