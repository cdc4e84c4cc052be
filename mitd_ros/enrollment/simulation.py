"""Other views of a flat face, made from one picture: smaller, tilted, and disturbed as a camera would."""

from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.features.sift import Features, Sift, in_template
from mitd_ros.vision.geometry.homography import outline, resizing, shift, shrink, whole

_MARGIN = 6
_LENS_BLUR = 0.5


class Face(NamedTuple):
    """A side of a target, seen from the front and cut to its outline."""

    grey: np.ndarray
    mask: np.ndarray | None = None
    """uint8: 255 on the object. None where the object fills the picture."""
    colour: np.ndarray | None = None
    """BGR; None if the picture has no colour."""

    @property
    def image(self) -> np.ndarray:
        return self.grey if self.colour is None else self.colour


class Viewpoint(NamedTuple):
    size: float
    """Pixels along the side of a square of the face's area, before the tilt."""
    tilt: float = 1.0
    """The factor by which one direction is foreshortened."""
    direction: float = 0.0
    """Of the foreshortening, in degrees."""


def resized(face: Face, size: float) -> Face:
    """With the area of a square of this side. The mask stays as it is, since it spans the face at any size."""
    rows, columns = face.grey.shape
    scale = size / (rows * columns) ** 0.5
    return face._replace(grey=shrink(face.grey, max(2, round(columns * scale)), max(2, round(rows * scale))))


def render(face: Face, viewpoint: Viewpoint) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The image, the face's mask in it, and the affine warp onto it. The face's border repeats around it."""
    small = resized(face, viewpoint.size).grey
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), viewpoint.direction, 1), [0, 0, 1]])
    corners = outline(turn @ whole(small.shape))
    margin = np.array([_MARGIN * viewpoint.tilt, _MARGIN])
    turn = shift(*np.round(margin - corners.min(0) + 0.1)) @ turn
    width, height = np.ceil(np.ptp(corners, axis=0) + 2 * margin).astype(int).tolist()
    turned = cv2.warpAffine(small, turn[:2], (width, height), borderMode=cv2.BORDER_REPLICATE)
    image = cv2.GaussianBlur(shrink(turned, max(2, round(width / viewpoint.tilt)), height), (3, 3), _LENS_BLUR)
    warp = resizing(turned.shape, image.shape) @ turn @ whole(small.shape)
    mask = np.full((64, 64), 255, np.uint8) if face.mask is None else face.mask
    onto = (warp @ np.linalg.inv(whole(mask.shape)))[:2]
    return image, cv2.warpAffine(mask, onto, image.shape[::-1], flags=cv2.INTER_NEAREST), warp


def disturb(image: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The image before another background, with blur, another response curve and noise."""
    blotches = cv2.resize(rng.integers(0, 256, (7, 7), np.uint8), image.shape[::-1], interpolation=cv2.INTER_CUBIC)
    image = cv2.GaussianBlur(cv2.copyTo(image, mask, blotches), (0, 0), rng.uniform(0.4, 0.9))
    curve = 200 * (np.arange(256) / 255) ** rng.uniform(0.7, 1.4)
    return cv2.LUT(image, curve.astype(np.uint8)) + rng.integers(0, 8, image.shape, np.uint8)


def observe(
    sift: Sift, face: Face, viewpoint: Viewpoint, rng: np.random.Generator | None = None
) -> tuple[Features, np.ndarray]:
    """A simulated view's features in unit coordinates, and their sigmas in it. With `rng` the view is disturbed."""
    if rng:
        size, tilt = viewpoint.size * rng.uniform(0.75, 1), viewpoint.tilt * rng.uniform(0.85, 1.2)
        direction = rng.uniform(0, 180) if viewpoint.tilt == 1 else viewpoint.direction + rng.uniform(-10, 10)
        viewpoint = Viewpoint(size, max(tilt, 1 / tilt), direction)
    image, mask, warp = render(face, viewpoint)
    features = sift.extract(disturb(image, mask, rng) if rng else image, 100 + cv2.countNonZero(mask) // 100, mask)
    return in_template(features, warp), np.hypot(*features.affine_frames[:, 1].T)
