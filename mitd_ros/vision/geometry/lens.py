"""The undistorted frame, on which a plane's image is a homography of the plane."""

import math
from functools import cached_property

import cv2
import numpy as np

from mitd_ros.vision.geometry.distortion import Distortion

_MOST_PIXELS = 3.0  # of the undistorted frame, in frames
_WIDEST_ANGLE = math.radians(80)  # beyond it a pinhole stretches a picture more than thirtyfold
_LONGEST_SIDE = 32_000  # OpenCV's fixed-point maps hold 16-bit positions
_BAND = 64  # rows of the maps that are computed at once
_OUTSIDE = -16.0


class Lens:
    """Frames of one shape from one camera. `Camera.lens` makes and keeps these.

    An undistorted frame keeps the focal lengths, and so the resolution at the centre.
    """

    def __init__(self, k: np.ndarray, distortion: Distortion | None, shape: tuple[int, int]) -> None:
        self._frame_k, self._distortion = k, distortion
        self.distorted = distortion is not None
        self.shape = shape
        """Rows and columns of the undistorted frame."""
        self.k = k.copy()
        """The undistorted camera matrix."""
        if distortion is not None:
            origin, self.shape = self._extent(distortion, shape)
            self.k[:2, 2] -= origin
        self.k.flags.writeable = False

    def crop(self, image: np.ndarray, x0: int, y0: int, x1: int, y1: int) -> np.ndarray:
        """`undistorted[y0:y1, x0:x1]` of a frame. Where that passes the frame's edge, the edge is repeated."""
        if not self.distorted:
            return image[y0:y1, x0:x1]
        whole, fraction = (table[y0:y1, x0:x1] for table in self._maps)
        if not fraction.size:
            return np.empty(fraction.shape + image.shape[2:], image.dtype)
        return cv2.remap(image, whole, fraction, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def sources(self, points: np.ndarray) -> np.ndarray:
        """`distort` for many (rows, columns, 2) float32 points, to the pixel."""
        if not self.distorted:
            return points
        sources = cv2.remap(self._maps[0], points, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
        return sources.astype(np.float32)

    def distort(self, points: np.ndarray) -> np.ndarray:
        """(N, 2) undistorted pixels to frame pixels."""
        points = np.array(points, float)
        if self._distortion is None:
            return points
        return _pixels(self._distortion.apply(_normalised(points, self.k)), self._frame_k)

    def undistort(self, points: np.ndarray) -> np.ndarray:
        """(N, 2) frame pixels to undistorted pixels. The corners of a very wide frame lie outside what is kept."""
        points = np.array(points, float)
        if self._distortion is None:
            return points
        return _pixels(self._distortion.undo(_normalised(points, self._frame_k)), self.k)

    def ray(self, point: np.ndarray) -> np.ndarray:
        """The unit ray through an undistorted pixel, in the optical frame."""
        x, y = _normalised(np.asarray(point, float), self.k)
        return np.array([x, y, 1.0]) / math.hypot(x, y, 1.0)

    def _extent(self, distortion: Distortion, shape: tuple[int, int]) -> tuple[np.ndarray, tuple[int, int]]:
        """The box around the undistorted frame, narrowed to the widest view that fits the budget of pixels."""
        rows, columns = shape
        grid = np.stack(np.meshgrid(np.linspace(0, columns - 1, 33), np.linspace(0, rows - 1, 33)), axis=-1)
        rays = distortion.undo(_normalised(grid.reshape(-1, 2), self._frame_k))
        # A region of interest may lie to one side of the axis: shrink towards its ray that is nearest to the axis.
        anchor = rays[np.argmin(np.hypot(*rays.T))]
        for reach in math.tan(_WIDEST_ANGLE) * 0.98 ** np.arange(600):
            points = _pixels(np.clip(rays, anchor - reach, anchor + reach), self._frame_k)
            origin = np.floor(points.min(axis=0) + 1e-3)
            size = np.ceil(points.max(axis=0) - 1e-3) - origin + 1
            if size.prod() <= _MOST_PIXELS * rows * columns and size.max() <= _LONGEST_SIDE:
                break
        return origin, (int(size[1]), int(size[0]))

    @cached_property
    def _maps(self) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = self.shape
        whole, fraction = np.empty((rows, columns, 2), np.int16), np.empty((rows, columns), np.uint16)
        for top in range(0, rows, _BAND):
            band = slice(top, top + _BAND)
            points = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)[band]), axis=-1)
            sources = self.distort(points).clip(_OUTSIDE, _LONGEST_SIDE).astype(np.float32)
            whole[band], fraction[band] = cv2.convertMaps(sources, None, cv2.CV_16SC2)  # type: ignore[call-overload]
        return whole, fraction


def _normalised(pixels: np.ndarray, k: np.ndarray) -> np.ndarray:
    y = (pixels[..., 1] - k[1, 2]) / k[1, 1]
    return np.stack([(pixels[..., 0] - k[0, 2] - k[0, 1] * y) / k[0, 0], y], axis=-1)


def _pixels(points: np.ndarray, k: np.ndarray) -> np.ndarray:
    x, y = points[..., 0], points[..., 1]
    return np.stack([k[0, 0] * x + k[0, 1] * y + k[0, 2], k[1, 1] * y + k[1, 2]], axis=-1)
