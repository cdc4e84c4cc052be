"""Writing rosbag2, with no ROS: detections as vision_msgs, or frames as a camera would record them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import get_types_from_msg

from mitd_ros.errors import MitdError
from mitd_ros.media.bags import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, typestore
from mitd_ros.media.frame import Frame, Header
from mitd_ros.media.vision_messages import detections_2d, detections_3d
from mitd_ros.recognition.detection import Detection

# The wire layout of vision_msgs 4.1, which rosbags does not carry. A test compares the type hashes.
_VISION_MSGS = {
    "Point2D": "float64 x; float64 y",
    "Pose2D": "Point2D position; float64 theta",
    "BoundingBox2D": "Pose2D center; float64 size_x; float64 size_y",
    "BoundingBox3D": "geometry_msgs/Pose center; geometry_msgs/Vector3 size",
    "ObjectHypothesis": "string class_id; float64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis; geometry_msgs/PoseWithCovariance pose",
    "Detection2D": "std_msgs/Header header; ObjectHypothesisWithPose[] results; BoundingBox2D bbox; string id",
    "Detection3D": "std_msgs/Header header; ObjectHypothesisWithPose[] results; BoundingBox3D bbox; string id",
    "Detection2DArray": "std_msgs/Header header; Detection2D[] detections",
    "Detection3DArray": "std_msgs/Header header; Detection3D[] detections",
}
for _name, _fields in _VISION_MSGS.items():
    typestore().register(get_types_from_msg(_fields.replace("; ", "\n"), f"vision_msgs/msg/{_name}"))


class BagWriter:
    """A context manager that makes a new bag. `storage` is "mcap" or "sqlite3"."""

    def __init__(self, path: Path, storage: str = "mcap") -> None:
        if path.exists():
            raise MitdError(f"{path} exists already; a bag is never overwritten")
        # rosbags gives SQLite the path as an unescaped URI, in which these marks would name another file.
        if storage == "sqlite3" and (mark := re.search("[#?]|%[0-9a-fA-F]{2}", str(path))):
            raise MitdError(f"an SQLite bag cannot have {mark[0]!r} in its path, as {path} has; use another name")
        # From version 9 on, the metadata lays out QoS in a way that Humble does not know.
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()])
        self._connections: dict[str, Connection] = {}

    def __enter__(self) -> "BagWriter":
        self._writer.open()
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.close()  # after an interruption too, so that what was written can be read

    def write(self, topic: str, received: int, message: Any) -> None:
        """Add a message made by `message`."""
        type_name = message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(topic, type_name, typestore=typestore())
        self._writer.write(self._connections[topic], received, typestore().serialize_cdr(message, type_name))

    def write_detections(self, frame: Frame, detections: Sequence[Detection]) -> None:
        """Add what the detector node publishes for a frame: /detections and, with a camera, /detections_3d."""
        header, received = _header(frame)
        flat = detections_2d(message, header, detections)
        self.write("/detections", received, flat)
        if frame.camera is not None:
            self.write("/detections_3d", received, detections_3d(message, flat, detections))


def write_camera_bag(
    path: Path, frames: Iterable[Frame], k: np.ndarray | None = None, *, compressed: bool = False, storage: str = "mcap"
) -> None:
    """Record BGR frames on /camera/image_raw (or JPEG on its /compressed), and with `k` /camera/camera_info."""
    with BagWriter(path, storage) as bag:
        for frame in frames:
            (header, received), (rows, cols) = _header(frame), frame.image.shape[:2]
            if compressed:
                data = cv2.imencode(".jpg", frame.image)[1].ravel()
                image = message(COMPRESSED_IMAGE, header, "bgr8; jpeg compressed bgr8", data)
            else:
                image = message(IMAGE, header, rows, cols, "bgr8", 0, 3 * cols, frame.image.ravel())
            bag.write("/camera/image_raw" + "/compressed" * compressed, received, image)
            if k is not None:
                matrices = np.zeros(5), k.ravel(), np.eye(3).ravel(), np.column_stack((k, np.zeros(3))).ravel()
                roi = message("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
                info = message(CAMERA_INFO, header, rows, cols, "plumb_bob", *matrices, 0, 0, roi)
                bag.write("/camera/camera_info", received, info)


def message(type_name: str, *fields: Any, **named: Any) -> Any:
    """A message of a type such as "std_msgs/Header", from all of its fields, in order or by name."""
    package, *_, name = type_name.split("/")
    return typestore().types[f"{package}/msg/{name}"](*fields, **named)


def _header(frame: Frame) -> tuple[Any, int]:
    header = frame.header or Header("camera", round(frame.stamp * 1e9), round(frame.stamp * 1e9))
    time = message("builtin_interfaces/Time", *divmod(header.stamp, 10**9))
    return message("std_msgs/Header", time, header.frame_id), header.received
