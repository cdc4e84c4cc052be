"""The reference's size in metres, and what a pose from it takes for granted."""

import cv2
import numpy as np

from mitd_ros.enrollment.sources import View
from mitd_ros.enrollment.views import is_marked
from mitd_ros.errors import EnrollmentError
from mitd_ros.recognition.model import Margins
from mitd_ros.vision.geometry.homography import side_lengths
from mitd_ros.vision.image.pyramid import to_grey

_TOLERANCE = 0.04  # of proportions
_PRINTED = 24  # grey levels from the corner's; less takes compression for print
_NARROWEST_MARGIN = 0.005  # unit lengths
_STEEPEST = np.log(8)  # no usable photo is more foreshortened


def _is_rectangle(corners: np.ndarray) -> bool:
    """Its diagonals are equally long and halve each other."""
    radii = np.linalg.norm(corners - corners.mean(0), axis=1)
    return bool(np.ptp(radii) < _TOLERANCE / 4 * radii.mean())


def _content_box(view: View) -> tuple[int, int, int, int]:
    """A shop's picture is often padded with one colour, but a book may have a plain border of its own."""
    grey = to_grey(view.image)
    x, y, width, height = cv2.boundingRect(np.uint8(1) * (cv2.absdiff(grey, np.full_like(grey, grey[0, 0])) > _PRINTED))
    return (x, y, width, height) if width else (0, 0, grey.shape[1], grey.shape[0])


def margins_of(view: View, width: float | None, height: float | None) -> Margins | None:
    """None where the object's edges were marked."""
    if is_marked(view):
        return None
    x, y, across, down = _content_box(view)
    content = np.array([[x, y], [x + across, y + down]]) * 2 / view.image.shape[1::-1] - 1
    content = np.where(np.abs(content) > 1 - _NARROWEST_MARGIN, np.sign(content), content)
    return Margins(content, np.array([bool(width), bool(height)]))


def _margin_note(view: View) -> str:
    (x, y, width, height), grey = _content_box(view), view.image
    if is_marked(view) or max(1 - width / grey.shape[1], 1 - height / grey.shape[0]) < 2 * _TOLERANCE:
        return ""
    box = ",".join(f"{number * view.shape[1] / grey.shape[1]:.0f}" for number in (x, y, width, height))
    return f". CHECK THE SIZE: it counts the plain margins too; if they are not the object, mark the region {box}"


def metric_size(
    view: View, corners: np.ndarray, width: float | None, height: float | None
) -> tuple[tuple[float, float] | None, str]:
    """Width and height, or None where a pose would be a guess; and the report's words for either."""
    across, down = side_lengths(corners)
    if width and height:
        size = (width, height)
    elif width or height:
        metres = width / across if width else (height or 0) / down
        size = (width or across * metres, height or down * metres)
    else:
        return None, "none, since no size was given"
    words = f"a flat face of {size[0]:.4g} x {size[1]:.4g} m"
    distortion = abs(np.log(size[0] / size[1] * down / across))
    if distortion > _STEEPEST:
        raise EnrollmentError(f"{words} is far from the proportions of view 0; give width and height in metres")
    if not _is_rectangle(corners):
        if not (width and height):
            raise EnrollmentError("the corners of view 0 show the object at an angle; give both width and height")
        return size, f"assumes {words} with the four marked corners, from which view 0 was rectified"
    extent = "the marked part of view 0" if is_marked(view) else "view 0 from edge to edge"
    if distortion < _TOLERANCE:
        frontal = "seen straight on; if it is not, mark its four corners"
        return size, f"assumes {words} that fills {extent}, {frontal}{_margin_note(view)}"
    if view.region is None:
        raise EnrollmentError(
            f"{words} does not have the proportions of view 0 ({across:.0f} x {down:.0f} pixels), so its pose would be "
            "wrong; mark the object's four corners, or crop the picture to it"
        )
    return size, f"assumes {words} that fills {extent}, which has other proportions and was stretched to fit"
