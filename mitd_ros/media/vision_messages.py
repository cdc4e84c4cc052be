"""Detections as vision_msgs, for the nodes and for bags alike."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mitd_ros.media.shapes import bounding_box, oriented_box, quaternion
from mitd_ros.recognition.detection import Detection

Maker = Callable[..., Any]
"""Makes a message, of rclpy or of rosbags, from a type such as "geometry_msgs/Point" and all its fields by name."""


def detections_2d(make: Maker, header: Any, detections: Sequence[Detection]) -> Any:
    return make("vision_msgs/Detection2DArray", header=header, detections=[_2d(make, header, d) for d in detections])


def detections_3d(make: Maker, flat: Any, detections: Sequence[Detection]) -> Any:
    """Those of the array `flat` that have a pose. The hypothesis has the target's frame, and the box its middle."""
    located = []
    for entry, found in zip(flat.detections, detections, strict=True):
        if bounds := bounding_box(found):
            middle, extent = bounds
            size = make("geometry_msgs/Vector3", **dict(zip("xyz", extent.tolist(), strict=True)))
            box = make("vision_msgs/BoundingBox3D", center=_pose(make, middle), size=size)
            fields = {"header": flat.header, "results": entry.results, "bbox": box, "id": entry.id}
            located.append(make("vision_msgs/Detection3D", **fields))
    return make("vision_msgs/Detection3DArray", header=flat.header, detections=located)


def _2d(make: Maker, header: Any, found: Detection) -> Any:
    covariance = np.zeros(36) if found.covariance is None else found.covariance.astype(float).ravel()
    pose = make("geometry_msgs/PoseWithCovariance", pose=_pose(make, found.pose), covariance=covariance)
    hypothesis = make("vision_msgs/ObjectHypothesis", class_id=found.name, score=float(found.score))
    result = make("vision_msgs/ObjectHypothesisWithPose", hypothesis=hypothesis, pose=pose)
    x, y, theta, width, height = oriented_box(found.corners)
    centre = make("vision_msgs/Pose2D", position=make("vision_msgs/Point2D", x=x, y=y), theta=theta)
    box = make("vision_msgs/BoundingBox2D", center=centre, size_x=width, size_y=height)
    track = "" if found.track_id is None else str(found.track_id)
    return make("vision_msgs/Detection2D", header=header, results=[result], bbox=box, id=track)


def _pose(make: Maker, matrix: np.ndarray | None) -> Any:
    matrix = np.eye(4) if matrix is None else matrix
    position = make("geometry_msgs/Point", **dict(zip("xyz", matrix[:3, 3].tolist(), strict=True)))
    orientation = make("geometry_msgs/Quaternion", **dict(zip("xyzw", quaternion(matrix[:3, :3]), strict=True)))
    return make("geometry_msgs/Pose", position=position, orientation=orientation)
