"""Detections as the messages that other packages understand."""

from collections.abc import Sequence

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3, Vector3Stamped
from std_msgs.msg import ColorRGBA, Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import (
    BoundingBox3D,
    Detection2D,
    Detection2DArray,
    Detection3D,
    Detection3DArray,
    ObjectHypothesisWithPose,
)
from visualization_msgs.msg import Marker, MarkerArray

from mitd_ros.media.shapes import oriented_box, quaternion
from mitd_ros.pipeline.detection import Detection

_MARKER_LIFE = Duration(sec=1)  # so that they go when the camera stops


def detections_2d(header: Header, detections: Sequence[Detection]) -> Detection2DArray:
    return Detection2DArray(header=header, detections=[_flat(header, detection) for detection in detections])


def detections_3d(flat: Detection2DArray, detections: Sequence[Detection]) -> Detection3DArray:
    """Those of `flat` that have a pose."""
    solid = Detection3DArray(header=flat.header)
    for message, detection in zip(flat.detections, detections, strict=True):
        if detection.pose is not None and detection.size is not None:
            box = BoundingBox3D(center=message.results[0].pose.pose, size=_vector(*detection.size, 0))
            solid.detections.append(Detection3D(header=flat.header, results=message.results, bbox=box, id=message.id))
    return solid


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


def _flat(header: Header, detection: Detection) -> Detection2D:
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = detection.name, float(detection.score)
    if detection.pose is not None and detection.covariance is not None:
        result.pose.pose = _pose(detection.pose)
        result.pose.covariance[:] = detection.covariance.ravel()
    message = Detection2D(header=header, results=[result])
    message.id = "" if detection.track_id is None else str(detection.track_id)
    box, centre = message.bbox, message.bbox.center
    centre.position.x, centre.position.y, centre.theta, box.size_x, box.size_y = oriented_box(detection.corners)
    return message


def _pose(matrix: np.ndarray) -> Pose:
    (x, y, z), turn = matrix[:3, 3].tolist(), quaternion(matrix[:3, :3])
    return Pose(position=Point(x=x, y=y, z=z), orientation=Quaternion(x=turn[0], y=turn[1], z=turn[2], w=turn[3]))


def _vector(x: float, y: float, z: float) -> Vector3:
    return Vector3(x=float(x), y=float(y), z=float(z))
