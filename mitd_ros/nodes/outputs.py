"""The detector's topics. Beyond `detections`, a message is made only while someone subscribes."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

from geometry_msgs.msg import PoseStamped, Vector3Stamped
from rclpy.node import Node
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray, Detection3DArray
from visualization_msgs.msg import MarkerArray

from mitd_ros.nodes import standard_messages
from mitd_ros.nodes.docking import TargetPose
from mitd_ros.recognition.detection import Detection
from mitd_ros.tracking.tracker import Tracker

# In the root of a clone, the folder of definitions passes for an empty package.
HAS_INTERFACES = getattr(find_spec("mitd_interfaces"), "origin", None) is not None
_TOPICS = {
    "detections": (Detection2DArray, 10),
    "detections_3d": (Detection3DArray, 10),
    "bearing": (Vector3Stamped, 10),
    "target_pose": (PoseStamped, 10),
    "markers": (MarkerArray, 10),
    "debug_image": (Image, 2),
    "/tf": (TFMessage, 100),
}
if HAS_INTERFACES:
    from mitd_interfaces.msg import Observations
    from mitd_ros.nodes.interfaces import observations

    _TOPICS["observations"] = (Observations, 10)


class Outputs:
    def __init__(self, node: Node, values: Mapping[str, Any]) -> None:
        self._node = node
        overridable = QoSOverridingOptions.with_default_policies()
        self._publishers = {
            topic: node.create_publisher(kind, topic, depth, qos_overriding_options=overridable)
            for topic, (kind, depth) in _TOPICS.items()
        }
        self.target_pose = TargetPose(values, partial(self.wanted, "target_pose"), partial(self.publish, "target_pose"))

    @property
    def is_resting(self) -> bool:
        """Whether `target_pose` is off and nothing else is wanted. TF does not count: a robot always listens to it."""
        return not self.target_pose.is_on and not any(map(self.wanted, _TOPICS.keys() - {"target_pose", "/tf"}))

    def close(self) -> None:
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)

    def wanted(self, topic: str) -> bool:
        return topic in self._publishers and self._publishers[topic].get_subscription_count() > 0

    def publish(self, topic: str, message: Any) -> None:
        self._publishers[topic].publish(message)

    def publish_steering(
        self, header: Header, stamp: float, detections: Sequence[Detection], locked: str | None
    ) -> None:
        """`target_pose` and a lock's `bearing`, both of one copy."""
        copy = self.target_pose.update(header, stamp, detections, locked)
        if locked and copy is not None and copy.bearing is not None:
            self.publish("bearing", standard_messages.bearing(header, copy.bearing))

    def publish_poses(self, flat: Detection2DArray, detections: Sequence[Detection], frames: Sequence[str]) -> None:
        located = cache(lambda: standard_messages.detections_3d(flat, detections))
        if self.wanted("detections_3d"):
            self.publish("detections_3d", located())
        if any(frames) and self.wanted("/tf"):
            self.publish("/tf", standard_messages.transforms(located(), [frame for frame in frames if frame]))
        if self.wanted("markers"):
            self.publish("markers", standard_messages.markers(located()))

    def publish_observations(
        self,
        header: Header,
        detections: Sequence[Detection],
        frames: Sequence[str],
        milliseconds: Mapping[str, float],
        tracker: Tracker | None,
    ) -> None:
        if self.wanted("observations"):
            self.publish("observations", observations(header, detections, frames, milliseconds, tracker))
