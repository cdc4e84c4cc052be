"""Detections as the messages that other packages understand."""

import math
from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Pose, Transform, TransformStamped, Vector3, Vector3Stamped
from std_msgs.msg import ColorRGBA, Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import Marker, MarkerArray

from mitd_ros.media import vision_messages

_MARKER_LIFE = Duration(sec=1)  # so that they go when the camera stops
_PLATE_THICKNESS = 0.02  # of its width
_LETTER_HEIGHT = 0.2  # of the target's longest side
_SPACE = 0.6  # of that height. RViz takes a space's width from scale.x, and at 0 sets the words a metre apart


def _message(type_name: str, **fields: Any) -> Any:
    return _message_type(type_name)(**fields)


@cache
def _message_type(type_name: str) -> type:
    package, name = type_name.split("/")
    return getattr(import_module(f"{package}.msg"), name)


detections_2d = partial(vision_messages.detections_2d, _message)
detections_3d = partial(vision_messages.detections_3d, _message)


def transforms(located: Detection3DArray, frames: Sequence[str]) -> TFMessage:
    message = TFMessage()
    for detection, frame in zip(located.detections, frames, strict=True):
        pose = detection.results[0].pose.pose
        position, rotation = pose.position, pose.orientation
        transform = Transform(translation=_vector(position.x, position.y, position.z), rotation=rotation)
        message.transforms.append(TransformStamped(header=located.header, child_frame_id=frame, transform=transform))
    return message


def markers(located: Detection3DArray) -> MarkerArray:
    """A box (a plate, if it is flat) and a label above it for each detection, in place of all earlier ones."""
    array = MarkerArray(markers=[Marker(header=located.header, action=Marker.DELETEALL)])
    for index, detection in enumerate(located.detections):
        size, name = detection.bbox.size, detection.results[0].hypothesis.class_id
        common = {"header": located.header, "id": index, "pose": detection.bbox.center, "lifetime": _MARKER_LIFE}
        depth = size.z or _PLATE_THICKNESS * size.x
        box = Marker(ns="targets", type=Marker.CUBE, scale=_vector(size.x, size.y, depth), **common)
        box.color = ColorRGBA(r=1.0, g=0.85, b=0.0, a=0.6)
        height = _LETTER_HEIGHT * max(size.x, size.y, size.z)
        label = Marker(ns="names", type=Marker.TEXT_VIEW_FACING, scale=_vector(_SPACE * height, 0, height), **common)
        label.pose = _above(detection.bbox.center, math.hypot(size.x, size.y, size.z) / 2 + height / 2)
        label.color = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
        label.text = f"{name} #{detection.id}" if detection.id else name
        array.markers += [box, label]
    return array


def bearing(header: Header, ray: np.ndarray) -> Vector3Stamped:
    return Vector3Stamped(header=header, vector=_vector(*ray))


def _above(pose: Pose, distance: float) -> Pose:
    """As the camera sees it: y is down in an optical frame."""
    return Pose(position=Point(x=pose.position.x, y=pose.position.y - distance, z=pose.position.z))


def _vector(x: float, y: float, z: float) -> Vector3:
    return Vector3(x=float(x), y=float(y), z=float(z))
