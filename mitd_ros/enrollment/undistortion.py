"""Views of flat faces with their lens taken out. A template that kept its bend would give wrong poses."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mitd_ros.enrollment.sources import View
from mitd_ros.enrollment.views import checked_views
from mitd_ros.errors import EnrollmentError, MitdError
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.vision.geometry.camera import Camera


def undistorted_views(
    images: Sequence[np.ndarray], regions: Sequence[Any] | None, camera: Camera | None, earlier: int
) -> list[View]:
    """As `checked_views`, whose complaints are about the pixels that the caller gave."""
    views = checked_views(images, regions, earlier)
    if camera is None or not camera.is_distorted:
        return views
    for index, image in enumerate(images):
        try:
            image, region = undistorted(image, None if regions is None else regions[index], camera)
        except MitdError as error:
            raise EnrollmentError(f"view {earlier + index}: {error}") from error
        (views[index],) = checked_views([image], [region], earlier + index)
    return views


def undistorted(image: np.ndarray, region: Any, camera: Camera | None) -> tuple[np.ndarray, Any]:
    """A view and its region. Without one, the view is cut to the box that touches the middles of its bent edges."""
    if camera is None or not camera.is_distorted:
        return image, region
    frame = UndistortedFrame(image, camera)
    if region is not None:
        return frame.whole(), frame.undistort_region(region, "the region")
    corners = frame.undistort_region((0, 0, *image.shape[1::-1]), "the view")
    return frame.crop(*np.maximum(np.rint(corners[::2] + 0.5), 0).astype(int).ravel()), None
