"""What a camera would send for a BGR picture, written from the definitions of the encodings."""

import cv2
import numpy as np

ALIASES = {"8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8", "16UC1": "mono16", "16UC3": "bgr16", "16UC4": "bgra16"}
ALIASES |= {"yuv422": "uyvy", "yuv422_yuy2": "yuyv"}


def mosaic(image, pattern):
    pixels = np.empty(image.shape[:2], image.dtype)
    for place, letter in enumerate(pattern):
        pixels[place // 2 :: 2, place % 2 :: 2] = image[place // 2 :: 2, place % 2 :: 2, "bgr".index(letter)]
    return pixels


def _yuv_planes(image, encoding):
    y, v, u = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
    y = np.rint(16 + y * (219 / 255)).astype(np.uint8)
    u, v = (np.rint(128 + (plane - 128.0) * (224 / 255)).astype(np.uint8) for plane in (u, v))
    if encoding == "nv24":
        return [y, np.dstack((u, v))]
    if encoding.startswith("nv"):
        return [y, np.dstack((u, v) if encoding == "nv12" else (v, u))[::2, ::2]]
    order = (u, y, v, y[:, 1:]) if encoding == "uyvy" else (y, u, y[:, 1:], v)
    return [np.dstack([plane[:, ::2] for plane in order])]


def _channels(image, order):
    if order == "mono":
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    if order.startswith("bayer"):
        return mosaic(image, order[-4:])
    return cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)[..., ["bgra".index(letter) for letter in order]]


def encode(image, encoding, *, padding=0, bits=16, big_endian=False):
    """The arguments of `decode_raw`. Padding is filled with 255, to show wherever it leaks."""
    plain = ALIASES.get(encoding, encoding)
    if plain.startswith(("nv", "uyvy", "yuyv")):
        planes = _yuv_planes(image, plain)
    elif plain.endswith("16"):
        words = _channels(image, plain[:-2]).astype(np.uint16) << (bits - 8)
        if plain[:-2].endswith("a"):
            words[..., 3] = 0xFFFF
        planes = [words.astype(">u2" if big_endian else "<u2")]
    else:
        planes = [_channels(image, plain[:-1])]
    rows = [np.frombuffer(plane.tobytes(), np.uint8).reshape(len(plane), -1) for plane in planes]
    rows = [np.pad(r, ((0, 0), (0, padding * r.shape[1] // rows[0].shape[1])), constant_values=255) for r in rows]
    return b"".join(r.tobytes() for r in rows), image.shape[1], image.shape[0], rows[0].shape[1], encoding, big_endian
