"""CameraInfo messages of rosbags, for tests without ROS."""

import numpy as np

from mitd_ros.media.bag_writer import message
from mitd_ros.media.bags import CAMERA_INFO, IMAGE

SHAPE = (480, 640)


def header(frame_id):
    return message("std_msgs/Header", message("builtin_interfaces/Time", 0, 0), frame_id)


def info(frame_id="front", focal=600.0, *, baseline=0.0, centre=(319.5, 239.5), d=(), r=None):
    k = np.array([[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1.0]])
    p, r = np.column_stack([k, (-focal * baseline, 0, 0)]), np.eye(3) if r is None else r
    roi = message("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    matrices = np.array(d, float), k.ravel(), r.ravel(), p.ravel()
    return message(CAMERA_INFO, header(frame_id), *SHAPE, "plumb_bob", *matrices, 0, 0, roi)


def image(pixels, frame_id="front"):
    return message(IMAGE, header(frame_id), *SHAPE, "bgr8", 0, 3 * SHAPE[1], pixels.ravel())
