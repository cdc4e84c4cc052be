"""The one check of the images that callers give."""

import numpy as np

from mitd_ros import limits
from mitd_ros.errors import MitdError
from mitd_ros.vision.image.bit_depth import BitDepth, narrow_colours


def checked(image: np.ndarray, what: str = "the image") -> np.ndarray:
    """A grey, BGR or BGRA array as uint8."""
    if not isinstance(image, np.ndarray):
        raise MitdError(f"{what} must be a NumPy array, not {type(image).__name__}")
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise MitdError(f"{what} must be grey, BGR or BGRA, but its shape is {image.shape}")
    limits.check_pixels(image.shape[1], image.shape[0], what)
    if image.dtype != np.uint8:
        if (image.dtype.kind, image.dtype.itemsize) != ("u", 2):
            raise MitdError(f"{what} must be uint8 or uint16, not {image.dtype}")
        image = narrow_colours(image.astype(np.uint16, copy=False), BitDepth())
    return image[..., 0] if image.shape[2:] == (1,) else image
