"""Homographies and quadrilaterals."""

import cv2
import numpy as np

SQUARE = np.array([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]])
"""A template's corners in its own unit coordinates. A *warp* is the homography from these to pixels."""
_SQUARE_COLUMNS = np.vstack([SQUARE.T, np.ones(4)])


def transform(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Map (n, 2) points."""
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return mapped[:, :2] / mapped[:, 2:]


def outline(warp: np.ndarray) -> np.ndarray:
    """(4, 2): where a warp puts the template's corners."""
    mapped = warp @ _SQUARE_COLUMNS
    return (mapped[:2] / mapped[2]).T


def warp_onto(corners: np.ndarray) -> np.ndarray:
    """The warp with this outline."""
    centre = corners.mean(0)
    warp = cv2.getPerspectiveTransform(SQUARE.astype(np.float32), (corners - centre).astype(np.float32))
    return shift(*centre) @ warp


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
    shared = cv2.intersectConvexConvex(first.astype(np.float32), (second + (0.013, 0.007)).astype(np.float32))[0]
    return shared / max(min(abs(area(first)), abs(area(second))), 1e-9)


def shrink(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resize without aliasing. Whole factors go first, since OpenCV averages those many times faster."""
    while image.shape[1] >= 4 * width and image.shape[0] >= 4 * height:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    smaller = width <= image.shape[1] and height <= image.shape[0]
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if smaller else cv2.INTER_LINEAR)
