"""Narrowing 16-bit words to 8 bits when nothing says how many of the 16 the sensor fills."""

import cv2
import numpy as np


class BitDepth:
    """The bit depth of one stream: the least of 8, 10, 12, 14 and 16 that has held every value so far.

    It never falls, so a dark frame is not brightened and a passing highlight does not make the stream flicker.
    """

    def __init__(self) -> None:
        self.bits = 8

    def narrow(self, image: np.ndarray) -> np.ndarray:
        """Return the top 8 used bits of a uint16 image, and a uint8 image as it is."""
        if image.dtype == np.uint8:
            return image
        if self.bits < 16:
            used = int(image.max()).bit_length()
            self.bits = max(self.bits, used + used % 2)
        gain = 2.0 ** (8 - self.bits)
        return cv2.convertScaleAbs(image, alpha=gain, beta=(gain - 1) / 2)  # beta makes the rounding a right shift


def narrow_colours(image: np.ndarray, depth: BitDepth) -> np.ndarray:
    """Narrow a grey, BGR or BGRA image. An alpha channel that is the same everywhere marks nothing and is dropped."""
    if image.shape[2:] != (4,):
        return depth.narrow(image)
    colours, alpha = depth.narrow(cv2.cvtColor(image, cv2.COLOR_BGRA2BGR)), cv2.extractChannel(image, 3)
    return colours if alpha.min() == alpha.max() else np.dstack((colours, BitDepth().narrow(alpha)))
