"""Copies of bounded size, so that the time a picture takes does not grow with the picture."""

import cv2
import numpy as np

WORKING_SIZE = 320  # longest side in pixels; more places edges finer, but is slower and makes soft edges look smooth


def working_copy(image: np.ndarray) -> np.ndarray:
    """`image` (uint8), shrunk if it is longer than `WORKING_SIZE`."""
    scale = WORKING_SIZE / max(image.shape[:2])
    if scale >= 1:
        return image
    cols, rows = (max(round(side * scale), 1) for side in image.shape[1::-1])
    if scale < 1 / 3:
        image = cv2.resize(image, (3 * cols, 3 * rows), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, (cols, rows), interpolation=cv2.INTER_AREA)
