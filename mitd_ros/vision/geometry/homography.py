"""Homographies and quadrilaterals."""

import math
from typing import Any

import cv2
import numpy as np

from mitd_ros.errors import MitdError

SQUARE = np.array([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]])
"""A template's corners in its own unit coordinates. A *warp* is the homography from these to pixels."""
_LARGEST_FACE = 560  # pixels along the side of a square of its area


def transform(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Map (n, 2) points."""
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return mapped[:, :2] / mapped[:, 2:]


def outline(warp: np.ndarray) -> np.ndarray:
    """(4, 2): where a warp puts the template's corners."""
    (a, b, c), (d, e, f), (g, h, i) = warp.tolist()
    corners = []
    for u, v in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
        depth = (g * u + h * v + i) or math.nan
        corners.append(((a * u + b * v + c) / depth, (d * u + e * v + f) / depth))
    return np.array(corners)


def warp_onto(corners: np.ndarray, left: float = 0, top: float = 0) -> np.ndarray:
    """The warp with this outline, in a crop that starts at `left` and `top`.

    In plain floats, which for so few numbers are several times faster than NumPy.
    """
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = corners.tolist()
    ux, vx, bx, cx = x1 + x2 - x0 - x3, x2 + x3 - x0 - x1, x0 + x2 - x1 - x3, x0 + x1 + x2 + x3
    uy, vy, by, cy = y1 + y2 - y0 - y3, y2 + y3 - y0 - y1, y0 + y2 - y1 - y3, y0 + y1 + y2 + y3
    determinant = (vx * uy - ux * vy) or math.inf
    g, h = (by * ux - bx * uy) / determinant, (bx * vy - by * vx) / determinant
    cx, cy = cx - 4 * left, cy - 4 * top
    x = ((ux + g * cx + h * bx) / 4, (vx + h * cx + g * bx) / 4, (cx + g * ux + h * vx) / 4)
    y = ((uy + g * cy + h * by) / 4, (vy + h * cy + g * by) / 4, (cy + g * uy + h * vy) / 4)
    return np.array((x, y, (g, h, 1.0)))


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1.0, 0.0, x], [0.0, 1.0, y], [0.0, 0.0, 1.0]])


def whole(shape: tuple[int, ...]) -> np.ndarray:
    """The warp onto the outer edges of an image's pixels."""
    rows, columns = shape[:2]
    return np.array([[columns / 2, 0, (columns - 1) / 2], [0, rows / 2, (rows - 1) / 2], [0, 0, 1]])


def resizing(source: tuple[int, ...], target: tuple[int, ...]) -> np.ndarray:
    """What `cv2.resize` does to coordinates between images of these shapes."""
    return whole(target) @ np.linalg.inv(whole(source))


def box_corners(x: float, y: float, width: float, height: float) -> np.ndarray:
    """The outer edges of the pixels `image[y:y + height, x:x + width]`."""
    return (SQUARE + 1) / 2 * (width, height) + (x - 0.5, y - 0.5)


def area(corners: np.ndarray) -> float:
    """Negative for a mirrored outline."""
    return cv2.contourArea(corners.astype(np.float32), oriented=True)


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """The share of the smaller of two convex polygons that lies in the other."""
    if (first.min(0) >= second.max(0)).any() or (second.min(0) >= first.max(0)).any():
        return 0.0
    # OpenCV's intersection fails on edges that coincide, so one polygon is moved a little.
    shared = cv2.intersectConvexConvex(first.astype(np.float32), np.add(second, (0.013, 0.007), dtype=np.float32))[0]
    return shared / max(min(abs(area(first)), abs(area(second))), 1e-9)


def shrink(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resize without aliasing. Whole factors go first, since OpenCV averages those many times faster."""
    while image.shape[1] >= 4 * width and image.shape[0] >= 4 * height:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    mild = image.shape[1] < 1.4 * width and image.shape[0] < 1.4 * height
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR if mild else cv2.INTER_AREA)


def region_corners(region: Any, shape: tuple[int, ...], what: str) -> np.ndarray:
    """(4, 2), from a box (x, y, width, height) or four corners, which must lie mostly within an image."""
    try:
        numbers = np.array(region, float)
    except (TypeError, ValueError):
        numbers = np.empty(0)
    if numbers.shape not in ((4,), (4, 2)) or not (np.abs(numbers) < 1e7).all():
        raise MitdError(f"{what} must be a box (x, y, width, height) or four corners (x, y), not {region!r}")
    corners = box_corners(*numbers) if numbers.ndim == 1 else numbers
    edges = np.roll(corners, -1, axis=0) - corners
    if np.linalg.norm(edges, axis=1).min() < 16 or (numbers.ndim == 1 and numbers[2:].min() < 0):
        raise MitdError(f"{what} must be at least 16 pixels wide and high")
    if (edges[:, 0] * np.roll(edges[:, 1], -1) <= edges[:, 1] * np.roll(edges[:, 0], -1)).any():
        raise MitdError(f"{what} must go clockwise: top left, top right, bottom right, bottom left")
    frame = outline(whole(shape))
    if overlap(corners, frame) * min(area(corners), area(frame)) < 0.5 * area(corners):
        raise MitdError(f"{what} lies mostly outside the {shape[1]}x{shape[0]} picture")
    return corners


def side_lengths(corners: np.ndarray) -> tuple[float, float]:
    """The mean width and height of an outline."""
    top, right, bottom, left = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1).tolist()
    return (top + bottom) / 2, (left + right) / 2


def rectify(image: np.ndarray, corners: np.ndarray, aspect: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The picture within `corners`, `aspect` times as wide as high; and a mask of what is opaque and in view."""
    width, height = side_lengths(corners)
    side, aspect = (width * height) ** 0.5, aspect or width / height
    scale = min(1, _LARGEST_FACE / side)
    source = image if scale == 1 else shrink(image, *(max(1, round(length * scale)) for length in image.shape[1::-1]))
    size = (max(2, round(side * scale * aspect**0.5)), max(2, round(side * scale / aspect**0.5)))
    back = resizing(image.shape, source.shape) @ warp_onto(corners) @ np.linalg.inv(whole(size[::-1]))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    picture = cv2.warpPerspective(source, back, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    picture = cv2.cvtColor(picture, cv2.COLOR_BGRA2BGR) if picture.shape[2:] == (4,) else picture
    alpha = source[..., 3] if source.shape[2:] == (4,) else np.full(source.shape[:2], 255, np.uint8)
    return picture, cv2.threshold(cv2.warpPerspective(alpha, back, size, flags=flags), 127, 255, cv2.THRESH_BINARY)[1]
