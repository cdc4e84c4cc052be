"""Between image messages and arrays."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from builtin_interfaces.msg import Time
from cv_bridge import CvBridge
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, RegionOfInterest
from std_msgs.msg import Header

from mitd_ros.media.encodings import decode_compressed, decode_raw
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.image.bit_depth import BitDepth

ImageMessage: TypeAlias = Image | CompressedImage
_BRIDGE = CvBridge()
_ENCODINGS = {(): "mono8", (3,): "bgr8", (4,): "bgra8"}


def decode(message: ImageMessage, *, colour: bool = False, depth: BitDepth | None = None) -> np.ndarray:
    if isinstance(message, CompressedImage):
        return decode_compressed(message.data, message.format, colour=colour, depth=depth)
    layout = message.width, message.height, message.step, message.encoding, message.is_bigendian
    return decode_raw(message.data, *layout, colour=colour, depth=depth)


def image_message(image: np.ndarray, header: Header | None = None) -> Image:
    """From uint8 grey, BGR or BGRA."""
    message = _BRIDGE.cv2_to_imgmsg(image, _ENCODINGS[image.shape[2:]])
    message.header = header or Header()
    return message


def camera_info_message(camera: Camera, shape: tuple[int, ...], header: Header) -> CameraInfo:
    width, height = camera.size or (shape[1], shape[0])
    info = CameraInfo(header=header, width=width, height=height, distortion_model=camera.model)
    info.k, info.d, info.r = camera.k.ravel(), camera.distortion.tolist(), np.eye(3).ravel()
    info.p = np.column_stack((camera.k, -camera.k @ camera.position)).ravel()
    return info


def file_info_message(info: Mapping[str, Any], shape: tuple[int, ...], header: Header) -> CameraInfo:
    """From the arguments of `Camera.from_info`. A region of interest stays one, or its matrix would seem off centre."""
    if not any(info["roi"]):
        return camera_info_message(Camera.from_info(**info), shape, header)
    sensor = Camera.from_info(**{**info, "binning": (0, 0), "roi": (0, 0, 0, 0)})
    message, roi = camera_info_message(sensor, shape, header), RegionOfInterest()
    roi.x_offset, roi.y_offset, roi.width, roi.height = info["roi"]
    message.width, message.height, message.roi = info["width"], info["height"], roi
    message.binning_x, message.binning_y = info["binning"]
    return message


def seconds(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)
