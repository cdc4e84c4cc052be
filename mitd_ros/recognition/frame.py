"""A frame with its lens taken out."""

import math
from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.geometry.homography import SQUARE, area, transform
from mitd_ros.vision.geometry.lens import Lens
from mitd_ros.vision.image.colour import has_colour
from mitd_ros.vision.image.pyramid import Pyramid, gaussian_pyramid, to_grey
from mitd_ros.vision.image.validation import checked

SMALLEST = 16
"""Pixels a side. Nothing can be found in less."""
InColour = Callable[[], np.ndarray]
"""Gives a grey frame in BGR. It is called at most once, and only if a candidate needs colour."""
_ALIASING = 2.4  # frame pixels per sample, from which the next octave is read
_BACKWARDS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


class UndistortedFrame:
    """A frame as an ideal pinhole camera would have seen it. Only the pixels that are asked for are touched."""

    def __init__(self, image: np.ndarray, camera: Camera | None = None, colour: InColour | None = None) -> None:
        if not (camera is None or isinstance(camera, Camera)):
            raise MitdError(f"the camera must be a mitd_ros.Camera, not {type(camera).__name__}")
        self.image = checked(image)
        self._colour = colour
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

    def sample_grey(self, warp: np.ndarray, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """A picture of this width and height whose pixels `warp` takes to the frame's; and 1 where they are in it."""
        centre = np.array([[size[0] / 2, size[1] / 2]]) + SQUARE / 2
        octave = math.ceil(math.log(max(abs(area(transform(warp, centre))) / _ALIASING, 1), 4))
        octave = min(octave, len(self.pyramid.levels) - 1)
        pixels, warp = self.pyramid.level(octave), np.diag([0.5**octave, 0.5**octave, 1]) @ warp
        seen = cv2.warpPerspective(pixels, warp, size, flags=_BACKWARDS, borderMode=cv2.BORDER_REPLICATE)
        edges = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, pixels.shape[1] - 1], [0, -1, pixels.shape[0] - 1]]) @ warp
        x, y, in_view = np.arange(size[0]), np.arange(size[1])[:, None], np.ones(seen.shape, bool)
        for a, b, c in edges.tolist():
            if c + min(a * size[0], 0) + min(b * size[1], 0) < 0:
                in_view &= a * x >= -c - b * y
        return seen, in_view.view(np.uint8)

    def sample_colour(self, warp: np.ndarray, size: tuple[int, int]) -> np.ndarray | None:
        """The same in BGR; None from a mono camera."""
        if (image := self._in_colour) is None:
            return None
        if self.lens and self.lens.distorted:
            return self.lens.sample(image, warp, size)[..., :3]
        return cv2.warpPerspective(image, warp, size, flags=_BACKWARDS, borderMode=cv2.BORDER_REPLICATE)[..., :3]

    @cached_property
    def _in_colour(self) -> np.ndarray | None:
        image = checked(self._colour(), "the image in colour") if self._colour and self.image.ndim == 2 else self.image
        if image.shape[:2] != self.image.shape[:2]:
            raise MitdError(f"the image in colour has the shape {image.shape}, and the image {self.image.shape}")
        return image if has_colour(image) else None

    def distort(self, points: np.ndarray) -> np.ndarray:
        """(n, 2) points, to the pixels of the image."""
        return self.lens.distort(points) if self.lens else points

    def undistort(self, points: np.ndarray) -> np.ndarray:
        return self.lens.undistort(points) if self.lens else points
