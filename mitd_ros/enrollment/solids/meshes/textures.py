"""Pictures made ready to be a mesh's textures."""

import cv2
import numpy as np

from mitd_ros.vision.geometry.homography import shrink

_TEXELS = 2048**2  # of one texture; rendered views resolve far fewer
_ALL_TEXELS = 4 * _TEXELS


def as_texture(image: np.ndarray, among: int = 1) -> np.ndarray:
    """BGR, and no larger than is of use as one of so many. What is transparent becomes white, like paper."""
    rows, columns = image.shape[:2]
    scale = (min(_TEXELS, _ALL_TEXELS / among) / (rows * columns)) ** 0.5
    if scale < 1:
        image = shrink(image, max(1, int(columns * scale)), max(1, int(rows * scale)))
    if image.shape[2:] == (4,):
        opacity = image[..., 3:] / np.float32(255)
        return np.rint(image[..., :3] * opacity + 255 * (1 - opacity)).astype(np.uint8)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else np.ascontiguousarray(image)
