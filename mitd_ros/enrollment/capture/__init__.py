"""Collects views for enrolment from a camera, while a person turns the object or walks round it."""

from mitd_ros.enrollment.capture.capture import Capture, CaptureProgress
from mitd_ros.enrollment.capture.faces import MOST_FACE_VIEWS
from mitd_ros.enrollment.capture.orbit import MOST_VIEWS

__all__ = ["MOST_FACE_VIEWS", "MOST_VIEWS", "Capture", "CaptureProgress"]
