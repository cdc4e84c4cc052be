"""Other views of a flat face, made from one picture: smaller, tilted, and disturbed as a camera would."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.features.sift import Features, Sift
from mitd_ros.vision.geometry.homography import outline, shift, shrink, whole

_MARGIN = 6
_BLOTCH = 40  # pixels of a background
_SCALES, _SHEARS = (0.78, 0.95), (0.05, 0.2)  # of a shaken sheet; less lets unstable features pass for useful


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
    views: int = 1
    """It stands for so many directions, spread evenly over half a turn."""
    blur: float = 0.5
    """Of the lens, as a sigma in pixels."""


class Sheet(NamedTuple):
    """Views of a face, one below the other. Small views cost much less together than one by one."""

    image: np.ndarray
    mask: np.ndarray
    """uint8: on the face the number of the view, from 1; elsewhere 0."""
    warps: np.ndarray
    """(n, 3, 3): the affine warp onto each view."""


def resized(face: Face, size: float) -> Face:
    """With the area of a square of this side. The mask stays as it is, since it spans the face at any size."""
    rows, columns = face.grey.shape
    scale = size / (rows * columns) ** 0.5
    return face._replace(grey=shrink(face.grey, max(2, round(columns * scale)), max(2, round(rows * scale))))


def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (2 * math.ceil(2 * sigma) + 1,) * 2, sigma)


def _streaks(turns: np.ndarray, tilt: float) -> np.ndarray:
    """For each turn, the filter that averages what one foreshortened pixel covers."""
    radius = round(tilt / 2)
    offsets = np.mgrid[-radius : radius + 1, -radius : radius + 1][::-1]
    across, along = np.abs(np.einsum("nij,jyx->inyx", turns, offsets))
    weights = (1 - across).clip(0) ** 2 * (tilt / 2 + 0.5 - along).clip(0, 1)
    return (weights / weights.sum((1, 2), keepdims=True)).astype(np.float32)


def render(face: Face, viewpoint: Viewpoint) -> Sheet:
    """The face's border repeats around each view."""
    size, tilt, direction, count, blur = viewpoint
    small = resized(face, size).grey
    angles = np.radians(direction + np.arange(count) * 180 / count)
    turns = np.array([[np.cos(angles), np.sin(angles)], [-np.sin(angles), np.cos(angles)]]).transpose(2, 0, 1)
    axes, half = turns / [[1], [tilt]], np.array(small.shape[::-1]) / 2
    reach = np.abs(axes) @ half + _MARGIN
    maps = np.dstack([axes, np.round(reach - axes @ half + 0.1)])
    widths, heights = np.ceil(2 * reach).astype(int).T
    image, tops = np.empty((heights.sum(), widths.max()), np.uint8), np.cumsum(heights) - heights
    for onto, streak, strip in zip(maps, _streaks(turns, tilt), np.split(image, tops[1:]), strict=True):
        smeared = cv2.filter2D(small, -1, streak, borderType=cv2.BORDER_REPLICATE)
        cv2.warpAffine(smeared, onto, strip.shape[::-1], strip, borderMode=cv2.BORDER_REPLICATE)
    maps[:, 1, 2] += tops
    warps = np.insert(maps, 2, (0, 0, 1), axis=1) @ whole(small.shape)
    return Sheet(_blurred(image, blur), _numbered(face, warps, image.shape), warps)


def _numbered(face: Face, warps: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    for number, warp in enumerate(warps, 1):
        corners = outline(warp)
        if face.mask is None:
            cv2.fillConvexPoly(mask, np.rint(16 * corners).astype(np.int32), (number,), shift=4)
            continue
        top = max(int(corners[:, 1].min()), 0)
        strip, onto = (
            mask[top : int(corners[:, 1].max()) + 1],
            shift(0, -top) @ warp @ np.linalg.inv(whole(face.mask.shape)),
        )
        strip[cv2.warpAffine(face.mask, onto[:2], strip.shape[::-1], flags=cv2.INTER_NEAREST) > 0] = number
    return mask


def disturb(image: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The image before another background, with blur, another response curve and noise."""
    coarse = rng.integers(0, 256, [max(7, side // _BLOTCH) for side in image.shape], np.uint8)
    image = _blurred(cv2.copyTo(image, mask, cv2.resize(coarse, image.shape[::-1])), rng.uniform(0.4, 0.9))
    curve = 200 * (np.arange(256) / 255) ** rng.uniform(0.7, 1.4)
    noise = rng.bit_generator.random_raw(image.size // 8 + 1).view(np.uint8)[: image.size] & 7
    return cv2.LUT(image, curve.astype(np.uint8)) + noise.reshape(image.shape)


def shaken(sheet: Sheet, rng: np.random.Generator) -> Sheet:
    """As from a slightly other place, and disturbed."""
    rows, columns = sheet.image.shape
    move = np.diag([*rng.uniform(*_SCALES, 2), 1])
    move[1, 0] = rng.uniform(*_SHEARS)
    size = (math.ceil(columns * move[0, 0]), math.ceil(rows * move[1, 1] + columns * move[1, 0]))
    image = cv2.warpAffine(sheet.image, move[:2], size)
    mask = cv2.warpAffine(sheet.mask, move[:2], size, flags=cv2.INTER_NEAREST)
    return Sheet(disturb(image, mask, rng), mask, move @ sheet.warps)


def observe(sift: Sift, sheet: Sheet, density: float = 1.0) -> tuple[Features, np.ndarray]:
    """The views' features in unit coordinates, and their sigmas on the sheet.

    `density` is the budget of keypoints per hundred pixels.
    """
    budget = density * (100 * len(sheet.warps) + cv2.countNonZero(sheet.mask) / 100)
    features = sift.extract(sheet.image, round(budget), sheet.mask)
    seen = features.affine_frames
    column, row = seen[:, 0].astype(int).T
    back = np.linalg.inv(sheet.warps).astype(np.float32)[sheet.mask[row, column] - 1, :2]
    affine_frames = seen[..., :1] * back[:, None, :, 0] + seen[..., 1:] * back[:, None, :, 1]
    affine_frames[:, 0] += back[..., 2]
    return features._replace(affine_frames=affine_frames), np.hypot(*seen[:, 1].T)
