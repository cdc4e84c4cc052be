"""Narrowing 16-bit words to 8 bits when nothing says how many of the 16 the sensor fills."""

import cv2
import numpy as np

_DEPTHS = (8, 10, 12, 14, 16)
_FALL = 4  # bits; a frame that leaves so many empty would keep only 16 grey levels
# Values are strays if they are few and nowhere dense. One colour of a Bayer mosaic fills a quarter of a block.
_FEW, _DENSE, _BLOCK = 0.02, 0.2, 16


class BitDepth:
    """The bit depth of one stream: the least of 8, 10, 12, 14 and 16 that holds its values.

    Hot pixels, stuck columns and rows of embedded data do not count, and come out white. The depth falls only for a
    frame that would be nearly black, so a passing highlight neither makes the stream flicker nor blinds it.
    """

    def __init__(self) -> None:
        self.bits = 8

    def narrow(self, image: np.ndarray) -> np.ndarray:
        """Return the top 8 used bits of a uint16 image, and a uint8 image as it is."""
        if image.dtype == np.uint8:
            return image
        if not _holds(image, self.bits) or (self.bits - _FALL in _DEPTHS and _holds(image, self.bits - _FALL)):
            self.bits = next(bits for bits in _DEPTHS if _holds(image, bits))
        gain = 2.0 ** (8 - self.bits)
        return cv2.convertScaleAbs(image, alpha=gain, beta=(gain - 1) / 2)  # beta makes the rounding a right shift


def narrow_colours(image: np.ndarray, depth: BitDepth) -> np.ndarray:
    """Narrow a grey, BGR or BGRA image. An alpha channel that is the same everywhere marks nothing and is dropped."""
    if image.shape[2:] != (4,):
        return depth.narrow(image)
    colours, alpha = depth.narrow(cv2.cvtColor(image, cv2.COLOR_BGRA2BGR)), cv2.extractChannel(image, 3)
    return colours if alpha.min() == alpha.max() else cv2.merge([colours, BitDepth().narrow(alpha)])


def _holds(image: np.ndarray, bits: int) -> bool:
    """Whether all values but strays fit in `bits`."""
    if bits == _DEPTHS[-1]:
        return True
    beyond = (image >= 1 << bits).reshape(len(image), -1)
    count, crowd = np.count_nonzero(beyond), _DENSE * _BLOCK**2
    if count > _FEW * beyond.size:
        return False
    if count < crowd:
        return True
    counts = cv2.boxFilter(
        beyond.view(np.uint8), cv2.CV_16U, (_BLOCK, _BLOCK), normalize=False, borderType=cv2.BORDER_CONSTANT
    )
    return bool(counts.max() < crowd)
