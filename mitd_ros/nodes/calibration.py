"""The camera that `camera_info` describes, and the reason when it gives no poses."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo

from mitd_ros.errors import MitdError
from mitd_ros.media.calibration import CameraInfos, is_rectified_topic, sibling_info_topic
from mitd_ros.media.calibration.messages import MEMORY, OWN_TOPICS
from mitd_ros.media.calibration.stereo import STEREO_FRAMES
from mitd_ros.nodes.feed import Feed
from mitd_ros.nodes.parameters import Option
from mitd_ros.nodes.subscription import MatchedSubscription
from mitd_ros.vision.geometry.camera import Camera

OPTIONS = {
    "geometry": Option(
        "auto",
        "Whether frames are raw (K and D apply) or rectified (P applies). auto goes by a name like image_rect.",
        choices=("auto", "raw", "rectified"),
    ),
    "off_centre": Option(False, "Accept a principal point far from the middle of the frames, as after a crop."),
    "stereo_frame": Option(
        "auto",
        "Whose frame a stereo pair's second camera stamps its images with. auto goes by left or right in its name.",
        choices=STEREO_FRAMES,
    ),
    "camera_info_frame": Option("", "The frame_id of camera_info, where the driver gives the images another."),
}


def info_topic(node: Node, image_topic: str) -> str:
    """The sibling of the images, unless `camera_info` is remapped."""
    topic: str = node.resolve_topic_name("camera_info")
    is_remapped = topic != node.resolve_topic_name("camera_info", only_expand=True)
    return topic if is_remapped else sibling_info_topic(image_topic)


class Calibration:
    """Keeps the newest `camera_info` of each camera, for the frames of `feed`. Frames never wait for one."""

    def __init__(self, node: Node, feed: Feed, values: Mapping[str, Any]) -> None:
        self._infos = CameraInfos(
            feed.base,
            rectified=is_rectified_topic(feed.base)
            if values["geometry"] == "auto"
            else values["geometry"] == "rectified",
            off_centre=values["off_centre"],
            stereo_frame=values["stereo_frame"],
            info_frame=values["camera_info_frame"],
        )
        self._images = feed.subscription
        self._subscription = MatchedSubscription(node, CameraInfo, info_topic(node, feed.base), self._receive)
        self._subscription.on_skipped = self._receive  # it may be another camera's than the newest
        feed.companions.append(self._subscription)
        self._refusal, self._refused = "", -np.inf
        self._is_refused = False

    @property
    def is_expected(self) -> bool:
        """Whether `camera_info` has a publisher that has not been heard yet."""
        return bool(self._subscription.publishers) and not self._subscription.received

    def camera_for(self, image: np.ndarray, frame_id: str) -> Camera | None:
        now, camera = time.monotonic(), None
        try:
            camera = self._infos.camera_for(frame_id, image.shape, now, len(self._subscription.publishers))
            if camera and self._is_shared(now) and not self._infos.has_several_cameras(now):
                raise MitdError(f"two publishers send frames of {frame_id!r} on {self._images.topic}; {OWN_TOPICS}")
            self._is_refused = False
        except MitdError as error:
            camera, self._is_refused, self._refusal, self._refused = None, True, str(error), now
        return camera

    def problem(self, *, needed: bool) -> str:
        """Why there is no camera. A missing calibration matters only where a pose or a bearing is `needed`."""
        topic, now = self._subscription.topic, time.monotonic()
        several = self._infos.has_several_cameras(now)
        if self._is_refused and not (needed or self._infos.is_calibrated):
            return ""
        if self._is_refused or (several and now - self._refused < MEMORY):
            return f"no poses: camera_info on {topic} is unusable for the frames: {self._refusal}"
        if several or self._is_shared(now):
            return f"two cameras publish on {self._images.topic}, which mixes up their tracks; {OWN_TOPICS}"
        if self._subscription.received or not needed:
            return ""
        if conflict := self._subscription.conflict():
            return f"no poses: incompatible QoS on {topic} ({conflict}); remove the qos_overrides of this subscription"
        return f"no poses: no camera_info on {topic}; calibrate the camera, or remap camera_info"

    def _is_shared(self, now: float) -> bool:
        """Whether two publishers send frames. The graph alone cannot tell: it lists a crashed driver for a while."""
        return len(self._images.publishers) > 1 and now - self._images.overtaken < MEMORY

    def _receive(self, info: CameraInfo) -> None:
        self._infos.add(info, time.monotonic())
