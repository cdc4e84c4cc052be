"""A frame with its lens taken out."""

from functools import cached_property

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.geometry.lens import Lens
from mitd_ros.vision.image.pyramid import Pyramid, gaussian_pyramid, to_grey
from mitd_ros.vision.image.validation import checked

SMALLEST = 16
"""Pixels a side. Nothing can be found in less."""


class UndistortedFrame:
    """A frame as an ideal pinhole camera would have seen it. Only the pixels that are asked for are touched."""

    def __init__(self, image: np.ndarray, camera: Camera | None = None) -> None:
        if not (camera is None or isinstance(camera, Camera)):
            raise MitdError(f"the camera must be a mitd_ros.Camera, not {type(camera).__name__}")
        self.image = checked(image)
        self.lens: Lens | None = camera.lens(self.image.shape[:2]) if camera else None
        self.shape: tuple[int, int] = self.lens.shape if self.lens else self.image.shape[:2]

    def crop(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        """With the channels of the image."""
        if self.lens is None:
            return self.image[top:bottom, left:right]
        return self.lens.crop(self.image, left, top, right, bottom)

    @cached_property
    def pyramid(self) -> Pyramid:
        """Of all of it, in grey."""
        if self.lens and self.lens.distorted:
            return gaussian_pyramid(self.lens.crop(to_grey(self.image), 0, 0, self.shape[1], self.shape[0]))
        return gaussian_pyramid(self.image)

    def distort(self, points: np.ndarray) -> np.ndarray:
        """(n, 2) points, to the pixels of the image."""
        return self.lens.distort(points) if self.lens else points

    def undistort(self, points: np.ndarray) -> np.ndarray:
        return self.lens.undistort(points) if self.lens else points
