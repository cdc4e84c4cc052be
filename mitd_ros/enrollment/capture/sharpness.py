"""Telling blurred frames from sharp ones."""

import cv2
import numpy as np

from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.vision.geometry.homography import rectify


def sharpness_within(frame: UndistortedFrame, corners: np.ndarray) -> float:
    """Second differences relative to contrast, in the direction that has less, since motion blurs only one."""
    grey = cv2.GaussianBlur(rectify(frame.pyramid.level(0), corners)[0], (3, 3), 0)  # or noise would pass for detail
    edges = [cv2.Sobel(grey, cv2.CV_32F, *order).std() for order in ((2, 0), (0, 2))]
    return float(min(edges) / (grey.std() + 1))
