"""Detections as the messages that other packages understand."""

from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Transform, TransformStamped, Vector3, Vector3Stamped
from std_msgs.msg import ColorRGBA, Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import Marker, MarkerArray

from mitd_ros.media import vision_messages

_MARKER_LIFE = Duration(sec=1)  # so that they go when the camera stops


def _message(type_name: str, **fields: Any) -> Any:
    return _message_type(type_name)(**fields)


@cache
def _message_type(type_name: str) -> type:
    package, name = type_name.split("/")
    return getattr(import_module(f"{package}.msg"), name)


detections_2d = partial(vision_messages.detections_2d, _message)
detections_3d = partial(vision_messages.detections_3d, _message)


def transforms(solid: Detection3DArray, frames: Sequence[str]) -> TFMessage:
    message = TFMessage()
    for detection, frame in zip(solid.detections, frames, strict=True):
        position, rotation = detection.bbox.center.position, detection.bbox.center.orientation
        transform = Transform(translation=_vector(position.x, position.y, position.z), rotation=rotation)
        message.transforms.append(TransformStamped(header=solid.header, child_frame_id=frame, transform=transform))
    return message


def markers(solid: Detection3DArray) -> MarkerArray:
    """A plate and a label for each detection, in place of all earlier ones."""
    array = MarkerArray(markers=[Marker(header=solid.header, action=Marker.DELETEALL)])
    for index, detection in enumerate(solid.detections):
        size, name = detection.bbox.size, detection.results[0].hypothesis.class_id
        common = {"header": solid.header, "id": index, "pose": detection.bbox.center, "lifetime": _MARKER_LIFE}
        plate = Marker(ns="targets", type=Marker.CUBE, scale=_vector(size.x, size.y, 0.02 * size.x), **common)
        plate.color = ColorRGBA(r=1.0, g=0.85, b=0.0, a=0.6)
        label = Marker(ns="names", type=Marker.TEXT_VIEW_FACING, scale=_vector(0, 0, 0.2 * size.x), **common)
        label.color = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
        label.text = f"{name} #{detection.id}" if detection.id else name
        array.markers += [plate, label]
    return array


def bearing(header: Header, ray: np.ndarray) -> Vector3Stamped:
    return Vector3Stamped(header=header, vector=_vector(*ray))


def _vector(x: float, y: float, z: float) -> Vector3:
    return Vector3(x=float(x), y=float(y), z=float(z))
