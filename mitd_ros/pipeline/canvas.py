"""A frame with its lens taken out."""

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.vision.camera import Camera
from mitd_ros.vision.images import checked
from mitd_ros.vision.lens import Lens
from mitd_ros.vision.pyramid import Pyramid, gaussian_pyramid, to_grey

SMALLEST = 16
"""Pixels a side. Nothing can be found in less."""


class Canvas:
    """A frame as an ideal pinhole camera would have seen it. Only the pixels that are asked for are touched."""

    def __init__(self, image: np.ndarray, camera: Camera | None) -> None:
        if not (camera is None or isinstance(camera, Camera)):
            raise MitdError(f"the camera must be a mitd_ros.Camera, not {type(camera).__name__}")
        self.image = checked(image)
        self.lens: Lens | None = camera.lens(self.image.shape[:2]) if camera else None
        self.shape: tuple[int, int] = self.lens.shape if self.lens else self.image.shape[:2]

    def part(self, left: int, top: int, right: int, bottom: int, least: int = 8) -> Pyramid:
        """With octaves down to `least` pixels a side."""
        if self.lens is None:
            return gaussian_pyramid(self.image[top:bottom, left:right], least)
        return gaussian_pyramid(self.lens.crop(self.image, left, top, right, bottom), least)

    def whole(self) -> Pyramid:
        if self.lens and self.lens.distorted:
            self.image = to_grey(self.image)  # a third of the remapping
        return self.part(0, 0, self.shape[1], self.shape[0])

    def to_frame(self, points: np.ndarray) -> np.ndarray:
        return self.lens.to_frame(points) if self.lens else points

    def from_frame(self, points: np.ndarray) -> np.ndarray:
        return self.lens.to_canvas(points) if self.lens else points
