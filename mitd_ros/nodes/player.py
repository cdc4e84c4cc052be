"""The `player` node: pictures, a video or a bag as a camera."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from builtin_interfaces.msg import Time
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos_overriding_options import QoSOverridingOptions
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from mitd_ros.media import scenes, solid_scenes
from mitd_ros.media.bags import CAMERA_INFO, COMPRESSED_IMAGE, Bag
from mitd_ros.media.calibration.files import read_info
from mitd_ros.media.calibration.stereo import side_in
from mitd_ros.media.frame import DEFAULT_RATE, Frame
from mitd_ros.media.recording.storage import Message
from mitd_ros.media.sources import open_source
from mitd_ros.nodes.calibration import info_topic
from mitd_ros.nodes.images import camera_info_message, file_info_message, image_message
from mitd_ros.nodes.parameters import CLIP, Option, declare

OPTIONS = {
    "source": Option("", "A picture, a folder of pictures, a video or a bag. Empty: a bundled clip."),
    **CLIP,
    "topic": Option("", "The image topic to play from a bag that has several."),
    "info_topic": Option("", "A bag's camera_info topic. Empty: the one that belongs to the image topic."),
    "calibration": Option("", "A calibration file to publish as camera_info. A bag brings its own."),
    "frame_id": Option("camera", "The optical frame in the headers. A bag keeps its own."),
    "rate": Option(10.0, "Pictures a second. Videos and bags keep their own timing.", (0.01, 1000), live=True),
    "speed": Option(1.0, "How many times faster than recorded to play a video or a bag.", (0.01, 100), live=True),
    "loop": Option(False, "Start again at the end. Otherwise the player exits there.", live=True),
    "wait": Option(True, "Start only when the frames have a subscriber."),
}
_LINGER = 0.5  # seconds after the last frame, for its detections to be published before a launch shuts down

Cue = tuple[float, Callable[[], None]]
"""A time in the source, and what to publish then."""


class PlayerNode(Node):
    def __init__(self) -> None:
        super().__init__("player")
        self._values = values = declare(self, OPTIONS)
        self._source = None
        if values["source"]:
            path = Path(values["source"]).expanduser()
            self._source = open_source(path, values["topic"], info_topic=values["info_topic"])
        clip = solid_scenes.carton_clip if values["clip"] == "solid" else scenes.demo_clip
        self._clip = [] if self._source else list(clip())
        calibration = values["calibration"] and Path(values["calibration"]).expanduser()
        stereo_id = values["frame_id"] if side_in(values["frame_id"]) else ""  # any other is the camera's own
        self._calibration = read_info(calibration, frame_id=stereo_id) if calibration else None
        topic, kind = self.resolve_topic_name("image").removesuffix("/compressed"), Image
        overridable = QoSOverridingOptions.with_default_policies()
        self._info = self.create_publisher(CameraInfo, info_topic(self, topic), 10)
        if isinstance(self._source, Bag):
            self._bag_clock = self.create_publisher(Clock, "/clock", 10)
            if self._source.type_name == COMPRESSED_IMAGE:
                topic, kind = f"{topic}/compressed", CompressedImage
        self._images = self.create_publisher(kind, topic, 10, qos_overriding_options=overridable)
        self._played = 0
        self._told: set[str] = set()
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)

    def play(self) -> None:
        if self._values["wait"]:
            self.get_logger().info(f"waiting for a subscriber on {self._images.topic_name}")
            while not self._images.get_subscription_count():
                self._serve(time.monotonic() + 0.05)
        period = 1 / (self._source.rate if self._source else DEFAULT_RATE)
        while True:
            due = self._play_once()
            self._tell_problems()
            if not self._values["loop"]:
                break
            self._serve(due + self._pause(period))
        self._images.wait_for_all_acked(Duration(seconds=5))
        self._serve(time.monotonic() + _LINGER)
        self.get_logger().info(f"played {self._played} frames")

    def destroy_node(self) -> None:
        self._spinner.shutdown()  # left to the garbage collector, it may fail as Python exits
        super().destroy_node()

    def _tell_problems(self) -> None:
        """After each pass, since a loop has no end; but each only once."""
        for problem in self._source.problems if self._source else ():
            if problem not in self._told:
                self._told.add(problem)
                self.get_logger().warning(problem)

    def _play_once(self) -> float:
        """Return when the last cue was due. After a delay the pace resumes; there is no burst to catch up."""
        due, before = time.monotonic(), None
        for moment, publish in self._cues():
            if before is not None:
                due = max(due + self._pause(moment - before), time.monotonic())
            before = moment
            self._serve(due)
            publish()
        return due

    def _pause(self, recorded: float) -> float:
        is_sequence = self._source is None or self._source.is_sequence
        return float(recorded / self._values["speed"] if is_sequence else 1 / self._values["rate"])

    def _cues(self) -> Iterator[Cue]:
        if isinstance(self._source, Bag):
            return ((message.received / 1e9, partial(self._replay, message)) for message in self._source.messages())
        return ((frame.stamp, partial(self._show, frame)) for frame in self._source or self._clip)

    def _show(self, frame: Frame) -> None:
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self._values["frame_id"])
        if self._calibration:
            self._info.publish(file_info_message(self._calibration, frame.image.shape, header))
        elif frame.camera:
            self._info.publish(camera_info_message(frame.camera, frame.image.shape, header))
        self._images.publish(image_message(frame.image, header))
        self._played += 1

    def _replay(self, message: Message) -> None:
        sec, nanosec = divmod(message.received, 10**9)
        self._bag_clock.publish(Clock(clock=Time(sec=sec, nanosec=nanosec)))
        is_frame = message.topic.type_name != CAMERA_INFO
        (self._images if is_frame else self._info).publish(message.data)
        self._played += is_frame

    def _serve(self, until: float) -> None:
        """Answer requests, such as to set a parameter, until that time and at least once."""
        while True:
            left = until - time.monotonic()
            self._spinner.spin_once(max(left, 0))
            if not self.context.ok():
                raise InterruptedError
            if time.monotonic() >= until:
                return


def main() -> int:
    node = PlayerNode()
    try:
        node.play()
    finally:
        node.destroy_node()
    return 0
