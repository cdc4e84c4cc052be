"""Stacks of boolean masks, one a view."""

import cv2
import numpy as np


def spread(samples: np.ndarray, stride: int, shape: tuple[int, ...]) -> np.ndarray:
    """Masks of every `stride`th pixel at their full size, (views, rows, columns)."""
    rows, cols = (np.minimum((np.arange(n) + stride // 2) // stride, (n - 1) // stride) for n in shape[1:])
    return samples.take(cols, axis=2).take(rows, axis=1)


def erode(masks: np.ndarray, radius: int) -> np.ndarray:
    """The masks without `radius` pixels along their outlines."""
    square = np.ones((2 * radius + 1,) * 2, np.uint8)
    return np.stack([cv2.erode(mask.astype(np.uint8), square) for mask in masks]) > 0
