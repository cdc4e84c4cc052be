"""A detection's geometry in the forms that ROS messages hold."""

import cv2
import numpy as np


def oriented_box(corners: np.ndarray) -> tuple[float, float, float, float, float]:
    """Centre x and y, angle, width and height of the box round (4, 2) corners that is turned as the target is."""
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
