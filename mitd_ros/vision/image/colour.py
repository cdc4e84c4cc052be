"""Whether a picture has colour at all."""

import numpy as np

_SAMPLES = 48  # a side
_TINT = 3  # grey levels between channels that compression gives a grey picture


def has_colour(image: np.ndarray) -> bool:
    """False also for a mono camera's picture in three channels."""
    if image.ndim == 2:
        return False
    sample = image[:: image.shape[0] // _SAMPLES + 1, :: image.shape[1] // _SAMPLES + 1, :3]
    planes = sample.transpose(2, 0, 1).astype(np.int16, "C")
    return np.count_nonzero(np.abs(planes[::2] - planes[1]) > _TINT) > 0.005 * planes[::2].size
