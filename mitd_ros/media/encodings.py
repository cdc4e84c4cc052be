"""The pixels of sensor_msgs/Image and CompressedImage as uint8 arrays.

With `colour=False` the result is whatever is cheapest for the detector: grey, or a BGR view of the message's own
memory. With `colour=True` it is grey, BGR or BGRA, for enrolment and drawing.

Pass one `BitDepth` as `depth` for all frames of a stream, so that 10- and 12-bit data keep one brightness. Without it
each frame is scaled by its own largest value, which detection tolerates but which shows in a video.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.limits import check_pixels
from mitd_ros.media.files import open_picture
from mitd_ros.vision.image.bit_depth import BitDepth, narrow_colours


class _Layout(NamedTuple):
    channels: int
    word: int
    """Bytes per channel."""
    to_grey: int | None = None
    to_colour: int | None = None
    """OpenCV's conversion codes; None where the pixels serve as they are."""
    chroma: float = 0
    """Size of the plane that follows the luma plane, relative to it."""


_ORDERS = {
    "mono": (1, None, None),
    "bgr": (3, None, None),
    "rgb": (3, cv2.COLOR_RGB2GRAY, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2GRAY, None),
    "rgba": (4, cv2.COLOR_RGBA2GRAY, cv2.COLOR_RGBA2BGRA),
    # ROS names a mosaic by its first pixels, OpenCV by those one row and one column in.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2GRAY, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2GRAY, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2GRAY, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2GRAY, cv2.COLOR_BayerGB2BGR),
}
_LAYOUTS = {
    f"{order}{8 * word}": _Layout(channels, word, to_grey, to_colour)
    for order, (channels, to_grey, to_colour) in _ORDERS.items()
    for word in (1, 2)
}
_LAYOUTS |= {
    **{
        f"{bits}UC{_ORDERS[order][0]}": _LAYOUTS[f"{order}{bits}"]
        for bits in (8, 16)
        for order in ("mono", "bgr", "bgra")
    },
    **dict.fromkeys(("yuv422", "uyvy"), _Layout(2, 1, cv2.COLOR_YUV2GRAY_UYVY, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), _Layout(2, 1, cv2.COLOR_YUV2GRAY_YUY2, cv2.COLOR_YUV2BGR_YUY2)),
    "nv12": _Layout(1, 1, None, cv2.COLOR_YUV2BGR_NV12, chroma=0.5),
    "nv21": _Layout(1, 1, None, cv2.COLOR_YUV2BGR_NV21, chroma=0.5),
    "nv24": _Layout(1, 1, chroma=2),
}
ENCODINGS = tuple(_LAYOUTS)

# OpenCV has no code for NV24. This is BT.601 at video range, as in its codes for the other YUV layouts.
_YUV_GAINS = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]])
_YUV_TO_BGR = np.column_stack((_YUV_GAINS, -_YUV_GAINS @ (16, 128, 128)))


def decode_raw(
    data: Any,
    width: int,
    height: int,
    step: int,
    encoding: str,
    is_bigendian: bool | int,
    *,
    colour: bool = False,
    depth: BitDepth | None = None,
) -> np.ndarray:
    """Decode the fields of a sensor_msgs/Image. `data` is any buffer of bytes. Raises `MitdError`."""
    layout = _LAYOUTS.get(encoding)
    if layout is None:
        raise MitdError(f"the encoding {encoding!r} is not supported; use one of {', '.join(ENCODINGS)}")
    _check_geometry(layout, width, height, step, memoryview(data).nbytes, f"a {width}x{height} {encoding} frame")
    if colour and layout.chroma:
        return _planes_to_bgr(layout, data, width, height, step)
    dtype = np.dtype(f"{'>' if is_bigendian else '<'}u{layout.word}")
    strides = (step, layout.channels * layout.word, layout.word)
    pixels: np.ndarray = np.ndarray((height, width, layout.channels), dtype, data, strides=strides)
    pixels = np.require(pixels if layout.channels > 1 else pixels[..., 0], f"u{layout.word}", ["ALIGNED"])
    return _convert(pixels, layout, colour, depth)


def decode_compressed(data: Any, format: str, *, colour: bool = False, depth: BitDepth | None = None) -> np.ndarray:
    """Decode the fields of a sensor_msgs/CompressedImage. Raises `MitdError`.

    image_transport writes `format` as "bayer_rggb8; png compressed ...": the camera's encoding comes first, and
    last the one that it converted the pixels to, if it did.
    """
    what = f"a compressed frame of format {format!r}"
    if "compressedDepth" in format:
        raise MitdError(f"{what} holds depth; use the camera's colour or grey topic")
    with open_picture(bytes(data), what) as picture:  # checks the size before anything is decoded
        is_plane = len(picture.getbands()) == 1
        flags = cv2.IMREAD_UNCHANGED if colour else cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
        if pixels is None or pixels.dtype not in (np.uint8, np.uint16):
            raise ValueError("it does not decode as an 8- or 16-bit JPEG or PNG")
    source, converted = format.partition(";")[0].strip(), format.partition(" compressed")[2].strip()
    is_mosaic = is_plane and source in _LAYOUTS and source.startswith("bayer") and converted[:5] in ("", "bayer")
    return _convert(pixels, _LAYOUTS[source if is_mosaic else "mono8"], colour, depth)


def _check_geometry(layout: _Layout, width: int, height: int, step: int, size: int, what: str) -> None:
    check_pixels(width, height, what)
    row = width * layout.channels * layout.word
    if step < row:
        raise MitdError(f"{what} needs a step of at least {row} bytes, not {step}")
    needed = int(step * height * (1 + layout.chroma))
    if size < needed:
        raise MitdError(f"{what} with step {step} needs {needed} bytes of data, not {size}")
    if layout.channels == 2 and width % 2:
        raise MitdError(f"{what} needs an even width")
    if layout.chroma == 0.5 and (width % 2 or height % 2):
        raise MitdError(f"{what} needs an even width and height")


def _convert(pixels: np.ndarray, layout: _Layout, colour: bool, depth: BitDepth | None) -> np.ndarray:
    code, depth = layout.to_colour if colour else layout.to_grey, depth or BitDepth()
    if pixels.shape[2:] != (4,):  # a full alpha channel would pass for the brightest value
        pixels = depth.narrow(pixels)
    return narrow_colours(pixels if code is None else cv2.cvtColor(pixels, code), depth)


def _planes_to_bgr(layout: _Layout, data: Any, width: int, height: int, step: int) -> np.ndarray:
    rows = np.frombuffer(data, np.uint8, int(step * height * (1 + layout.chroma))).reshape(-1, step)
    if layout.to_colour is not None:
        return cv2.cvtColor(rows[:, :width], layout.to_colour)
    chroma = rows[height:].reshape(height, step, 2)
    return cv2.transform(cv2.merge([rows[:height, :width], chroma[:, :width]]), _YUV_TO_BGR)
