"""The pictures in a target file. Depth maps are 16-bit grey; all others are 8-bit."""

import struct

import numpy as np

from mitd_ros import limits
from mitd_ros.errors import LibraryError

DEPTH_PREFIX = "depth_"
_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
# Bytes a pixel, by bit depth and colour type.
_PICTURES, _DEPTH_MAPS = {(8, 0): 1, (8, 2): 3, (8, 6): 4}, {(16, 0): 2}


def decoded_size(data: bytes, member: str) -> int:
    """In bytes, from the header alone, which must be within the limits."""
    start, width, height, bits, colour = struct.unpack_from(">16sIIBB", data)
    is_depth = member.startswith(DEPTH_PREFIX)
    kinds = _DEPTH_MAPS if is_depth else _PICTURES
    if start != _START or (bits, colour) not in kinds:
        raise ValueError(f"{_words(member)} is not {'a 16-bit grey' if is_depth else 'an 8-bit grey, RGB or RGBA'} PNG")
    limits.check_pixels(width, height, _words(member))
    return width * height * kinds[bits, colour]


def encode(image: np.ndarray, member: str) -> bytes:
    what, dtype = _words(member), "uint16" if member.startswith(DEPTH_PREFIX) else "uint8"
    if image.dtype != dtype or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise LibraryError(f"{what} must be {dtype} grey, BGR or BGRA, not {image.dtype} {image.shape}")
    limits.check_pixels(image.shape[1], image.shape[0], what)
    import cv2  # listing a library needs only `decoded_size`

    done, data = cv2.imencode(".png", image)
    if not done:
        raise LibraryError(f"{what}, of shape {image.shape}, does not fit in a PNG")
    return data.tobytes()


def decode(data: bytes, member: str) -> np.ndarray:
    import cv2

    if (image := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)) is None:
        raise ValueError(f"{_words(member)} cannot be decoded")
    return image


def _words(member: str) -> str:
    return member.removesuffix(".png").replace("_", " ")
