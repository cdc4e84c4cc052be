"""A caller's image, checked, and the time that its stages take."""

import time

import numpy as np

from mitd_ros import limits
from mitd_ros.errors import MitdError
from mitd_ros.pipeline.detection import STAGES
from mitd_ros.vision.camera import Camera
from mitd_ros.vision.lens import Lens
from mitd_ros.vision.pyramid import Pyramid, gaussian_pyramid, to_grey

SMALLEST = 16
"""Pixels a side. Nothing can be found in less."""


def checked(image: np.ndarray, what: str = "the image") -> np.ndarray:
    """A grey, BGR or BGRA array as uint8. Sixteen-bit values lose the bits below their highest eight in use."""
    if not isinstance(image, np.ndarray):
        raise MitdError(f"{what} must be a NumPy array, not {type(image).__name__}")
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise MitdError(f"{what} must be grey, BGR or BGRA, but its shape is {image.shape}")
    limits.check_pixels(image.shape[1], image.shape[0], what)
    if image.dtype != np.uint8:
        if (image.dtype.kind, image.dtype.itemsize) != ("u", 2):
            raise MitdError(f"{what} must be uint8 or uint16, not {image.dtype}")
        image = (image >> max(int(image.max()).bit_length() - 8, 0)).astype(np.uint8)
    return image[..., 0] if image.shape[2:] == (1,) else image


class Canvas:
    """A frame as an ideal pinhole camera would have seen it. Only the pixels that are asked for are touched."""

    def __init__(self, image: np.ndarray, camera: Camera | None) -> None:
        if not (camera is None or isinstance(camera, Camera)):
            raise MitdError(f"the camera must be a mitd_ros.Camera, not {type(camera).__name__}")
        self.image = checked(image)
        self.lens: Lens | None = camera.lens(self.image.shape[:2]) if camera else None
        self.shape: tuple[int, int] = self.lens.shape if self.lens else self.image.shape[:2]

    def part(self, left: int, top: int, right: int, bottom: int) -> Pyramid:
        if self.lens is None:
            return gaussian_pyramid(self.image[top:bottom, left:right])
        return gaussian_pyramid(self.lens.crop(self.image, left, top, right, bottom))

    def whole(self) -> Pyramid:
        if self.lens and self.lens.distorted:
            self.image = to_grey(self.image)  # a third of the remapping
        return self.part(0, 0, self.shape[1], self.shape[0])

    def to_frame(self, points: np.ndarray) -> np.ndarray:
        return self.lens.to_frame(points) if self.lens else points

    def from_frame(self, points: np.ndarray) -> np.ndarray:
        return self.lens.to_canvas(points) if self.lens else points


class Stopwatch:
    def __init__(self) -> None:
        self.milliseconds = dict.fromkeys(STAGES, 0.0)
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        """Book the time since the last lap to a stage."""
        before, self._last = self._last, time.perf_counter()
        self.milliseconds[stage] += 1e3 * (self._last - before)
