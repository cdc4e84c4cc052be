"""A frame with its lens taken out."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.geometry.homography import region_corners
from mitd_ros.vision.geometry.lens import Lens
from mitd_ros.vision.image.colour import has_colour
from mitd_ros.vision.image.pyramid import Pyramid, gaussian_pyramid, to_grey
from mitd_ros.vision.image.sampling import remapped
from mitd_ros.vision.image.validation import checked

SMALLEST = 16
"""Pixels a side. Nothing can be found in less."""
InColour = Callable[[], np.ndarray]
"""Gives a grey frame in BGR. It is called at most once, and only if a candidate needs colour."""
_USUAL_FOCAL = 0.9  # of the long side
_ALIASING = 2.4  # frame pixels per sample, from which the next octave is read


class UndistortedFrame:
    """A frame as an ideal pinhole camera would have seen it. Only the pixels that are asked for are touched."""

    def __init__(self, image: np.ndarray, camera: Camera | None = None, colour: InColour | None = None) -> None:
        if not (camera is None or isinstance(camera, Camera)):
            raise MitdError(f"the camera must be a mitd_ros.Camera, not {type(camera).__name__}")
        self.image = checked(image)
        self.camera, self._colour = camera, colour
        if camera:
            camera.check(self.image.shape)
        self.lens: Lens | None = camera.lens(self.image.shape[:2]) if camera else None
        self.shape: tuple[int, int] = self.lens.shape if self.lens else self.image.shape[:2]

    @cached_property
    def k(self) -> np.ndarray:
        """Without a calibration, that of a usual lens, which is near enough to find a solid by."""
        (rows, columns), focal = self.shape, _USUAL_FOCAL * max(self.shape)
        return (
            self.lens.k
            if self.lens
            else np.array([[focal, 0, (columns - 1) / 2], [0, focal, (rows - 1) / 2], [0, 0, 1]])
        )

    def continues(self, before: "UndistortedFrame") -> bool:
        """Whether things stay where they were in an earlier frame, as far as the camera and its drift go."""
        if before.image.shape[:2] != self.image.shape[:2]:
            return False
        return before.lens is self.lens or bool(before.camera and self.camera and self.camera.is_near(before.camera))

    def whole(self) -> np.ndarray:
        """With the channels of the image."""
        return self.crop(0, 0, self.shape[1], self.shape[0])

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

    def sample_grey(self, sources: np.ndarray, step: float, zoom: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The values at (rows, columns, 2) points that lie about `step` pixels apart; and 1 where they are in view.

        With a `zoom`, the points are first interpolated to so many times the rows and columns.
        """
        octave = min(math.ceil(math.log(max(step**2 / _ALIASING, 1), 4)), len(self.pyramid.levels) - 1)
        x, y = (cv2.resize(sources[..., axis] * 0.5**octave, None, fx=zoom, fy=zoom) for axis in (0, 1))
        bottom, right = ((length - 1) * 0.5**octave for length in self.shape)
        in_view = ((x >= 0) & (x <= right) & (y >= 0) & (y <= bottom)).view(np.uint8)
        return cv2.remap(self.pyramid.level(octave), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), in_view

    def sample_colour(self, sources: np.ndarray) -> np.ndarray | None:
        """The same in BGR; None from a mono camera."""
        if (image := self._in_colour) is None:
            return None
        return remapped(image, self.lens.sources(sources) if self.lens else sources)[..., :3]

    @cached_property
    def with_colour(self) -> np.ndarray:
        """The image, in BGR if it can be had so."""
        image = checked(self._colour(), "the image in colour") if self._colour and self.image.ndim == 2 else self.image
        if image.shape[:2] != self.image.shape[:2]:
            raise MitdError(f"the image in colour has the shape {image.shape}, and the image {self.image.shape}")
        return image

    @cached_property
    def _in_colour(self) -> np.ndarray | None:
        return self.with_colour if has_colour(self.with_colour) else None

    def distort(self, points: np.ndarray) -> np.ndarray:
        """(n, 2) points, to the pixels of the image."""
        return self.lens.distort(points) if self.lens else points

    def undistort(self, points: np.ndarray) -> np.ndarray:
        return self.lens.undistort(points) if self.lens else points

    def undistort_region(self, region: Any, what: str) -> np.ndarray:
        """(4, 2), of a box or four corners. A box stays a box: it touches the middles of an object's bent edges."""
        corners = region_corners(region, self.image.shape, what)
        if np.ndim(region) > 1:
            return self.undistort(corners)
        (_, top), (right, _), (_, bottom), (left, _) = self.undistort((corners + np.roll(corners, -1, axis=0)) / 2)
        return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
