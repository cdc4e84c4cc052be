"""Maps over a template, with one float32 for each block of 4x4 pixels."""

from functools import lru_cache

import cv2
import numpy as np

from mitd_ros.vision.difference.kernels import correlate, mean_products

BLOCK = 4
MARGIN = 16
"""Pixels of the frame that are sampled around a template."""
INNER = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]


@lru_cache(1024)
def gaussian(sigma: float, reach: int = 0) -> np.ndarray:
    """The taps of a blur."""
    return cv2.getGaussianKernel(2 * (reach or round(2.3 * sigma)) + 1, sigma, cv2.CV_32F).ravel()


def blur(values: np.ndarray, sigma: float, reach: int = 0) -> np.ndarray:
    taps = gaussian(sigma, reach)
    return correlate(values, taps, taps)


def reduce(pixels: np.ndarray, factor: int = BLOCK) -> np.ndarray:
    """The means of blocks of 2 or 4 pixels a side. Halving is OpenCV's fast case."""
    half = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return half if factor == 2 else reduce(half, factor // 2)


def pool(first: np.ndarray, second: np.ndarray | None = None) -> np.ndarray:
    """Means of a picture, or of a product of two. The windows overlap, so it matters not where the blocks fall."""
    return blur(reduce(first) if second is None else mean_products(first, second), 0.7, 1)


def enlarge(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(values, (shape[1], shape[0]))


def total(values: np.ndarray) -> float:
    return cv2.sumElems(values)[0]


def dot(first: np.ndarray, second: np.ndarray) -> float:
    return float(first.ravel().dot(second.ravel()))


def mean(values: np.ndarray, weights: np.ndarray) -> float:
    return dot(values, weights) / (total(weights) + 1e-9)


def largest(values: np.ndarray) -> float:
    return values.item(values.argmax())


def smooth_field(values: np.ndarray, weights: np.ndarray, reach: float) -> np.ndarray:
    """Normalised convolution over a share `reach` of the map's size. Far from any weight it is the overall mean."""
    sigma, mass, weighted = reach * values.size**0.5, total(weights), values * weights
    prior = 0.02 * mass / weights.size + 1e-9
    return (blur(weighted, sigma) + prior * total(weighted) / (mass + 1e-9)) / (blur(weights, sigma) + prior)


def worst(values: np.ndarray, reach: float = 0.07) -> float:
    """The largest mean over a window of about a word: a share `reach` of the map's size, as a sigma."""
    return largest(blur(values, reach * values.size**0.5))
