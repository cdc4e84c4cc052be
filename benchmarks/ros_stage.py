"""What the ROS benchmarks share: the real nodes on a private domain, and a camera that times their answers."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import rclpy
from builtin_interfaces.msg import Time
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CameraInfo, Image
from vision_msgs.msg import Detection2DArray

from mitd_ros import Camera
from mitd_ros.nodes.images import camera_info_message
from mitd_ros.nodes.probe import Probe
from mitd_ros.nodes.sandbox import node_process, private_domain

PROFILE = Path(__file__).resolve().parents[1] / "config/fastdds.xml"


class Stage(Probe):
    def __init__(self, stack: ExitStack) -> None:
        super().__init__(rclpy.create_node("benchmark"))
        self.library = Path(stack.enter_context(TemporaryDirectory()))
        self.answers: dict[int, tuple[float, int]] = {}
        """By frame number: the seconds from publishing it to receiving its detections, and how many they were."""
        self.camera = self.node.create_publisher(Image, "image", 10)
        self._info = self.node.create_publisher(CameraInfo, "camera_info", 10)
        self.node.create_subscription(Detection2DArray, "detections", self._receive, 100)
        self._stack, self._number = stack, 0
        self._sent: dict[int, float] = {}

    def start(self, name: str) -> subprocess.Popen[bytes]:
        """Start a node on one core: the last of those that this process may use."""
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {max(cores)})
        try:
            process = self._stack.enter_context(node_process(name, {"library": self.library}))
        finally:
            os.sched_setaffinity(0, cores)
        return process

    def restart_camera(self, qos: QoSProfile | int) -> None:
        self.node.destroy_publisher(self.camera)
        self.camera = self.node.create_publisher(Image, "image", qos)

    def send(self, frame: Image, camera: Camera) -> int:
        """Publish the next frame of a 30 Hz camera, and return its number."""
        self._number += 1
        frame.header.frame_id = "camera"
        frame.header.stamp = Time(sec=self._number // 30, nanosec=self._number % 30 * 33_333_333)
        self._sent[self._number] = time.perf_counter()
        self.camera.publish(frame)
        self._info.publish(camera_info_message(camera, (frame.height, frame.width), frame.header))
        return self._number

    def connect(self, frame: Image, camera: Camera, *, targets: int = 0) -> None:
        """Repeat a frame at 30 Hz until the answer to one holds at least that many detections."""
        first = self._number + 1

        def answered() -> bool:
            last = self.send(frame, camera)
            self.idle(1 / 30)
            return any(self.answers.get(number, (0, -1))[1] >= targets for number in range(first, last + 1))

        self.wait(answered, "the detector")

    def ask(self, kind: Any, service: str, **fields: Any) -> Any:
        answer = self.call(kind, service, **fields)
        if not answer.success:
            raise RuntimeError(answer.message)
        return answer

    def _receive(self, message: Detection2DArray) -> None:
        number = message.header.stamp.sec * 30 + message.header.stamp.nanosec // 33_333_333
        self.answers[number] = time.perf_counter() - self._sent.pop(number), len(message.detections)


@contextmanager
def staged(*, profile: bool = True) -> Iterator[Stage]:
    with private_domain(PROFILE if profile else None), ExitStack() as stack:
        rclpy.init(args=[])
        stack.callback(rclpy.try_shutdown)
        stage = Stage(stack)
        stack.callback(stage.close)
        yield stage


def megabytes(process: subprocess.Popen[bytes]) -> float:
    """The process's own resident memory, without mapped files and the transport's shared segments."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("RssAnon:")[2].split()[0]) / 1024
