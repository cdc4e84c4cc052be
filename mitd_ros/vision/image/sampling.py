"""Reading an image at given points."""

import cv2
import numpy as np


def remapped(image: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Bilinear values at (rows, columns, 2) float32 points. The border repeats."""
    return cv2.remap(image, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def pixel_grid(shape: tuple[int, ...]) -> np.ndarray:
    """(rows, columns, 2) float32: each pixel's own x and y."""
    grid = np.empty((*shape[:2], 2), np.float32)
    grid[..., 0], grid[..., 1] = np.arange(shape[1]), np.arange(shape[0])[:, None]
    return grid
