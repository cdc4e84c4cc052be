"""Maps over a template, with one float32 for each block of 4x4 pixels."""

import cv2
import numpy as np

BLOCK = 4
MARGIN = 16
"""Pixels of the frame that are sampled around a template."""
INNER = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]


def rise(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """A soft threshold: 0 up to `low`, 1 from `high`."""
    return np.minimum(np.maximum((values - low) * (1 / (high - low)), 0), 1)


def blur(values: np.ndarray, sigma: float) -> np.ndarray:
    size = 2 * round(2.3 * sigma) + 1
    return cv2.GaussianBlur(values, (size, size), sigma)


def reduce(pixels: np.ndarray, factor: int = BLOCK) -> np.ndarray:
    """The means of blocks of 2 or 4 pixels a side. Halving is OpenCV's fast case."""
    half = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return half if factor == 2 else reduce(half, factor // 2)


def pool(pixels: np.ndarray) -> np.ndarray:
    """Means over windows that overlap, so that a map does not depend on where the blocks fall."""
    return cv2.GaussianBlur(reduce(pixels), (3, 3), 0.7)


def enlarge(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(values, (shape[1], shape[0]))


def mean(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.vdot(values, weights)) / (float(weights.sum()) + 1e-9)


def smooth_field(values: np.ndarray, weights: np.ndarray, reach: float) -> np.ndarray:
    """Normalised convolution over a share `reach` of the map's size. Far from any weight it is the overall mean."""
    sigma, prior = reach * values.size**0.5, 0.02 * float(weights.sum()) / weights.size + 1e-9
    return (blur(values * weights, sigma) + prior * mean(values, weights)) / (blur(weights, sigma) + prior)


def worst(values: np.ndarray, reach: float = 0.07) -> float:
    """The largest mean over a window of about a word: a share `reach` of the map's size, as a sigma."""
    return float(blur(values, reach * values.size**0.5).max())
