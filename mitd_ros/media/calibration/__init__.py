"""Cameras from calibration files and from CameraInfo messages."""

from mitd_ros.media.calibration.files import read_calibration, read_calibration_for
from mitd_ros.media.calibration.messages import CameraInfos, camera_from_message
from mitd_ros.media.calibration.topics import is_rectified_topic, sibling_info_topic

__all__ = [
    "CameraInfos",
    "camera_from_message",
    "is_rectified_topic",
    "read_calibration",
    "read_calibration_for",
    "sibling_info_topic",
]
