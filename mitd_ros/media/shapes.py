"""A detection's geometry in the forms that ROS messages hold."""

from itertools import product

import cv2
import numpy as np

from mitd_ros.recognition.detection import Detection

CUBE = np.array(list(product((-0.5, 0.5), repeat=3)))
"""(8, 3): the corners of a unit cube round the origin."""


def bounding_box(found: Detection) -> tuple[np.ndarray, np.ndarray] | None:
    """The (4, 4) pose of the middle of a target's box, and its (3,) extent. None without a pose."""
    if found.pose is None or found.size is None:
        return None
    pose = found.pose.copy()
    if found.middle is not None:
        pose[:3, 3] += pose[:3, :3] @ found.middle
    return pose, np.array((*found.size, 0.0) if found.extent is None else found.extent, float)


def oriented_box(corners: np.ndarray) -> tuple[float, float, float, float, float]:
    """Centre x and y, angle, width and height of the box round (4, 2) corners that is turned as the target is.

    The angle runs from the picture's x axis towards its y axis, so it is positive clockwise on the screen.
    """
    along = corners[1] - corners[0] + corners[2] - corners[3]
    theta = float(np.arctan2(along[1], along[0]))
    axes = np.array([[np.cos(theta), np.sin(theta)], [-np.sin(theta), np.cos(theta)]])
    turned = corners @ axes.T
    low, high = turned.min(axis=0), turned.max(axis=0)
    (x, y), (width, height) = ((low + high) / 2 @ axes).tolist(), (high - low).tolist()
    return x, y, theta, width, height


def quaternion(rotation: np.ndarray) -> tuple[float, float, float, float]:
    """The x, y, z and w of a (3, 3) rotation."""
    vector = cv2.Rodrigues(np.ascontiguousarray(rotation, float))[0].ravel()
    angle = np.linalg.norm(vector)
    x, y, z = (vector * np.sinc(angle / (2 * np.pi)) / 2).tolist()
    return x, y, z, float(np.cos(angle / 2))


def rotation_matrix(x: float, y: float, z: float, w: float) -> np.ndarray:
    """The (3, 3) rotation of a quaternion that is not zero."""
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (w * cross + cross @ cross) / (x * x + y * y + z * z + w * w)
