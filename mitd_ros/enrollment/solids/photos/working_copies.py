"""A solid's stored views at one size and without lens distortion."""

from collections.abc import Sequence

import numpy as np

from mitd_ros.enrollment.solids.depth_view import DepthView
from mitd_ros.enrollment.solids.photos.reconstruction import Reconstruction
from mitd_ros.enrollment.sources import View
from mitd_ros.enrollment.views import is_marked, marked_corners
from mitd_ros.errors import EnrollmentError
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.geometry.homography import resizing, shrink, transform

_GROUND = 128  # behind what is transparent


class WorkingCopies:
    """Of views whose shape was `given_shape`. Without a camera they are taken to have no distortion."""

    def __init__(self, camera: Camera | None, given_shape: tuple[int, int], shape: tuple[int, int]) -> None:
        self.shape, self._zoom = shape, resizing(given_shape, shape)
        self._zoom[2] = 0, 0, 1
        k = self._zoom @ (np.eye(3) if camera is None else camera.k)
        self._lens = (Camera(k) if camera is None else Camera(k, camera.distortion, camera.model)).lens(shape)
        self.k = np.array(self._lens.k)
        self.from_view = self.k @ np.linalg.solve(k, self._zoom)
        """From the pixels of a view as it was given, but for their distortion."""

    def image(self, view: View) -> np.ndarray:
        """Grey or BGR."""
        image = view.image
        if image.shape[2:] == (4,):
            image = np.where(image[..., 3:] > 127, image[..., :3], np.uint8(_GROUND))
        if image.shape[:2] != self.shape:
            image = shrink(image, self.shape[1], self.shape[0])
        return np.ascontiguousarray(self._lens.crop(image, 0, 0, self._lens.shape[1], self._lens.shape[0]))

    def corners(self, view: View) -> np.ndarray | None:
        """Of its region, if it has one."""
        return self._lens.undistort(transform(self._zoom, marked_corners(view))) if is_marked(view) else None

    def box(self, view: View) -> tuple[float, float, float, float] | None:
        """x, y, width and height round its region."""
        if (corners := self.corners(view)) is None:
            return None
        (x, y), (width, height) = corners.min(0) + 0.5, np.ptp(corners, axis=0)
        return x, y, width, height


def common_shape(views: Sequence[View]) -> tuple[int, int]:
    """The smallest at which the views of the first one's size are stored."""
    return min((view.image.shape[0], view.image.shape[1]) for view in views if view.shape == views[0].shape)


def quantised(depths: Sequence[np.ndarray | None]) -> tuple[tuple[np.ndarray | None, ...], float]:
    """16-bit depth maps, and the length of their step."""
    step = max(float(depth.max()) for depth in depths if depth is not None) / 0xFFFF
    return tuple(None if d is None else np.rint(d / step).astype(np.uint16) for d in depths), step


def depth_views(views: Sequence[View], reconstruction: Reconstruction) -> list[DepthView]:
    copies, found = WorkingCopies(reconstruction.camera, views[0].shape, reconstruction.working_shape), []
    for number, (view, pose, steps) in enumerate(zip(views, reconstruction.poses, reconstruction.depths, strict=True)):
        if pose is None or steps is None:
            continue
        image, depth = copies.image(view), steps * np.float32(reconstruction.depth_step)
        if depth.shape != image.shape[:2] or not depth.any():
            raise EnrollmentError(f"the depth map of view {number} does not fit that view")
        found.append(DepthView(image, depth, copies.k, pose, number, copies.from_view))
    return found
