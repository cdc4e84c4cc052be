"""A camera's frames, and the reason when there are none."""

import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.timer import Timer
from sensor_msgs.msg import CompressedImage, Image

from mitd_ros.errors import MitdError
from mitd_ros.nodes.images import ImageMessage, decode, seconds
from mitd_ros.nodes.parameters import Option
from mitd_ros.nodes.subscription import MatchedSubscription
from mitd_ros.vision.image.bit_depth import BitDepth

OPTIONS = {
    "image_transport": Option(
        "raw", "Whether to read the image topic or its /compressed.", choices=("raw", "compressed")
    ),
    "stall_timeout": Option(
        2.0, "Seconds without a frame after which the silence is explained.", (0.1, 3600), live=True
    ),
}
_SUFFIX = "/compressed"
_IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
_MATCH_PERIOD = 0.2
_DISCOVERY = 1.5  # seconds more for the first frame, since DDS may take three to find a running camera
_REMEMBER = 5.0  # seconds for which a lost or malformed frame stays a problem
_BIGGER_SEGMENT = "start the camera's driver with FASTRTPS_DEFAULT_PROFILES_FILE set to mitd_ros's config/fastdds.xml"


class LiveFrame(NamedTuple):
    message: ImageMessage
    image: np.ndarray
    stamp: float
    taken: float
    """`time.perf_counter()` before decoding."""
    is_in_colour: bool
    """Whether `image` has all the colour that the message has."""
    skipped: int
    """Frames that were skipped or lost since the last one."""


def steady_timer(node: Node, period: float, callback: Callable[[], None]) -> Timer:
    """A timer that runs on when simulated time is paused or has not started."""
    return node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class Feed:
    """Hands the newest frame of `image` to `callback`. A frame that raises `MitdError` is counted and skipped."""

    def __init__(
        self,
        node: Node,
        values: Mapping[str, Any],
        callback: Callable[[LiveFrame], None],
        *,
        colour: Callable[[], bool] = lambda: False,
    ) -> None:
        topic = node.resolve_topic_name("image")
        self.base = topic.removesuffix(_SUFFIX)
        """The raw topic, after remapping."""
        self.malformed = 0
        self.depth = BitDepth()
        self._cameras: set[bytes] = set()
        self._node, self._values, self._callback, self._colour = node, values, callback, colour
        self._compressed = values["image_transport"] == "compressed" or topic != self.base
        kind = CompressedImage if self._compressed else Image
        usual = self.base + _SUFFIX * self._compressed
        # The graph says what a topic carries; its name does not.
        others = [(CompressedImage, topic), (Image, usual)]
        self.subscription = MatchedSubscription(node, kind, usual, self._receive, others)
        self.companions: list[MatchedSubscription] = []
        """Other subscriptions to the camera, which are matched and closed with this one."""
        self._timer = steady_timer(node, _MATCH_PERIOD, self._match)
        self._heard = time.perf_counter() + _DISCOVERY
        self._fault, self._faulted = "", -np.inf
        self._lost, self._lost_at, self._missed = 0, -np.inf, 0

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        for subscription in (self.subscription, *self.companions):
            subscription.close()

    def silence(self) -> dict[str, str]:
        """Why no frames arrive, with the cure, under the kind of cause; nothing while they do."""
        quiet, topic = time.perf_counter() - self._heard, self.subscription.topic
        if quiet < self._values["stall_timeout"]:
            return {}
        if not self.subscription.publishers:
            return self._absence()
        if conflict := self.subscription.conflict():
            return {"qos": f"incompatible QoS on {topic} ({conflict}); remove the qos_overrides of this subscription"}
        if self.subscription.received:
            return {"stall": f"the camera has stalled: no frame on {topic} for {quiet:.0f} s; check its driver"}
        return {"mute": f"{topic} has a publisher, but no frame has arrived; check that it runs, or {_BIGGER_SEGMENT}"}

    def problems(self) -> dict[str, str]:
        """What has lately kept frames from the callback, by kind."""
        now, topic, lost = time.perf_counter(), self.subscription.topic, self.subscription.lost
        if lost > self._lost:
            self._lost, self._lost_at = lost, now
        problems = self.silence()
        if now - self._lost_at < _REMEMBER:
            cure = f"{_BIGGER_SEGMENT}, make its publisher reliable with a depth of 10, or use compressed frames"
            problems["lost"] = f"{lost} frames on {topic} were lost in transport; {cure}"
        if now - self._faulted < _REMEMBER:
            problems["malformed"] = f"{self.malformed} malformed frames on {topic} were skipped: {self._fault}"
        return problems

    def _match(self) -> None:
        for subscription in (self.subscription, *self.companions):
            subscription.match()
        cameras = {bytes(publisher.endpoint_gid) for publisher in self.subscription.publishers}
        if cameras != self._cameras:  # a restarted camera may fill fewer bits than it did
            self._cameras, self.depth = cameras, BitDepth()

    def _receive(self, message: ImageMessage) -> None:
        self._heard = taken = time.perf_counter()
        before, self._missed = self._missed, self.subscription.skipped + self.subscription.lost
        try:
            image = decode(message, colour=(colour := self._colour()), depth=self.depth)
            stamp = seconds(message.header.stamp) or taken  # some drivers leave the stamp at zero
            self._callback(LiveFrame(message, image, stamp, taken, colour, self._missed - before))
        except MitdError as error:
            self.malformed += 1
            self._fault, self._faulted = str(error), taken

    def _absence(self) -> dict[str, str]:
        node, topic = self._node, self.subscription.topic
        own = node.resolve_topic_name("debug_image")
        types = {name: kinds for name, kinds in node.get_topic_names_and_types() if node.count_publishers(name)}
        images = sorted(name for name, kinds in types.items() if _IMAGE_TYPES.intersection(kinds) and name != own)
        if topic in types:
            offered = node.get_publishers_info_by_topic(topic)
            kinds = ", ".join(sorted({endpoint.topic_type for endpoint in offered}))
            return {"type": f"{topic} carries {kinds}, which is the wrong type here; remap image to a camera's topic"}
        if not self._compressed and topic + _SUFFIX in images:
            return {"transport": f"only compressed frames, on {topic}{_SUFFIX}; set image_transport:=compressed"}
        if self._compressed and self.base in images:
            return {"transport": f"only raw frames, on {self.base}; set image_transport:=raw"}
        if images:
            return {"elsewhere": f"no publisher on {topic}; remap image to one of {', '.join(images)}"}
        return {"none": f"no publisher on {topic}, nor on any image topic; start the camera in this ROS_DOMAIN_ID"}
