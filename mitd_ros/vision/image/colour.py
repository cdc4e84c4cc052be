"""Whether a picture has colour at all."""

import numpy as np

_SAMPLES = 48  # a side
_TINT = 3  # grey levels between channels that compression gives a grey picture


def has_colour(image: np.ndarray) -> bool:
    """False also for a mono camera's picture in three channels."""
    if image.ndim == 2:
        return False
    sample = image[:: image.shape[0] // _SAMPLES + 1, :: image.shape[1] // _SAMPLES + 1].astype(np.int16)
    return bool((np.abs(sample[..., ::2] - sample[..., 1:2]) > _TINT).mean() > 0.005)
