"""The camera that `camera_info` describes, and the reason when it gives no poses."""

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo

from mitd_ros.errors import MitdError
from mitd_ros.media.calibration import camera_from_message, is_rectified_topic, sibling_info_topic
from mitd_ros.nodes.parameters import Option
from mitd_ros.nodes.subscription import MatchedSubscription
from mitd_ros.vision.geometry.camera import Camera

OPTIONS = {
    "geometry": Option(
        "auto",
        "Whether frames are raw (K and D apply) or rectified (P applies). auto goes by a name like image_rect.",
        choices=("auto", "raw", "rectified"),
    )
}


class Calibration:
    """Keeps the newest `camera_info`. Frames never wait for one."""

    def __init__(self, node: Node, image_topic: str, geometry: str) -> None:
        topic = node.resolve_topic_name("camera_info")
        if topic == node.resolve_topic_name("camera_info", only_expand=True):  # not remapped
            topic = sibling_info_topic(image_topic)
        self._rectified = is_rectified_topic(image_topic) if geometry == "auto" else geometry == "rectified"
        self.subscription = MatchedSubscription(node, CameraInfo, topic, self._receive)
        self._camera: Camera | None = None
        self._unusable = self._mismatch = ""

    @property
    def is_expected(self) -> bool:
        """Whether `camera_info` has a publisher that has not been heard yet."""
        return bool(self.subscription.publishers) and not self.subscription.received

    def camera_for(self, image: np.ndarray) -> Camera | None:
        self._mismatch = ""
        try:
            if self._camera is not None:
                self._camera.lens(image.shape)  # refuses frames of another size
        except MitdError as error:
            self._mismatch = str(error)
            return None
        return self._camera

    def problem(self, *, needed: bool) -> str:
        """Why there is no camera. A missing calibration matters only where a pose or a bearing is `needed`."""
        topic = self.subscription.topic
        if self._mismatch:
            cure = "calibrate at this size, or remap camera_info to this camera's"
            return f"no poses: camera_info on {topic} does not match the frames ({self._mismatch}); {cure}"
        if self._camera or not needed:
            return ""
        if self._unusable:
            return f"no poses: camera_info on {topic} is unusable ({self._unusable})"
        if conflict := self.subscription.conflict():
            return f"no poses: incompatible QoS on {topic} ({conflict}); remove the qos_overrides of this subscription"
        return f"no poses: no camera_info on {topic}; calibrate the camera, or remap camera_info"

    def _receive(self, info: CameraInfo) -> None:
        try:
            self._camera, self._unusable = camera_from_message(info, rectified=self._rectified), ""
        except MitdError as error:
            self._camera, self._unusable = None, str(error)
