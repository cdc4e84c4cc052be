"""Find, follow and locate enrolled objects in camera frames. Importing this package needs no ROS."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mitd_ros.errors import EnrollmentError, LibraryError, MitdError
from mitd_ros.settings import Settings

if TYPE_CHECKING:
    from mitd_ros.enrollment.capture import Capture
    from mitd_ros.enrollment.report import EnrollmentReport
    from mitd_ros.library.library import Library
    from mitd_ros.recognition.detection import Detection
    from mitd_ros.recognition.detector import Detector
    from mitd_ros.recognition.explanation import Explanation
    from mitd_ros.tracking.tracker import Tracker
    from mitd_ros.vision.alignment.classifier import TemplateClassifier
    from mitd_ros.vision.geometry.camera import Camera

__version__ = "0.1.0"
__all__ = [
    "Camera",
    "Capture",
    "Detection",
    "Detector",
    "EnrollmentError",
    "EnrollmentReport",
    "Explanation",
    "Library",
    "LibraryError",
    "MitdError",
    "Settings",
    "TemplateClassifier",
    "Tracker",
]

# Loaded on first use: OpenCV and Numba take longer to import than `mitd --help` may.
_MODULES = {
    "Camera": "vision.geometry.camera",
    "Capture": "enrollment.capture",
    "Detection": "recognition.detection",
    "Detector": "recognition.detector",
    "EnrollmentReport": "enrollment.report",
    "Explanation": "recognition.explanation",
    "Library": "library.library",
    "TemplateClassifier": "vision.alignment.classifier",
    "Tracker": "tracking.tracker",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
