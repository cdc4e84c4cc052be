"""A camera and a listener for tests of the nodes, which run as real processes over DDS."""

import os
import uuid
from contextlib import ExitStack
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import rclpy
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

from mitd_interfaces.msg import Observations, View
from mitd_interfaces.srv import Enroll
from mitd_ros import Camera
from mitd_ros.media import scenes
from mitd_ros.nodes.images import camera_info_message, image_message
from mitd_ros.nodes.probe import Probe
from mitd_ros.nodes.sandbox import node_process
from mitd_ros.nodes.transport import transport_environment

ROOT = Path(__file__).resolve().parents[1]
PROFILE = transport_environment(ROOT / "config/fastdds.xml")
NAME, PICTURE, WIDTH = scenes.demo_target()
CAMERA = Camera(scenes.DEMO_K)


@cache
def wall():
    return scenes.backdrop("brick")


def scene(picture=PICTURE, background=None, **where):
    """A frame that shows the picture, and its placement."""
    placement = scenes.place(picture, **{"size": 260, "tilt": 30, "axis": 70, "roll": 8, **where})
    return scenes.paste(picture, placement.homography, wall() if background is None else background), placement


def names(detections):
    return [detection.results[0].hypothesis.class_id for detection in detections.detections]


def corner_error(observation, placement):
    return np.abs(observation.corners.reshape(4, 2) - placement.corners).max()


def facts(status):
    return {entry.key: entry.value for entry in status.values}


def new_namespace():
    return f"/rig_{uuid.uuid4().hex[:8]}"


class Rig(Probe):
    """Lives in a namespace of its own, as do the nodes that it starts. No step counts on a node being fast."""

    def __init__(self, namespace=None):
        self.namespace = namespace or new_namespace()
        self._stack, context = ExitStack(), rclpy.Context()
        context.init(args=[])
        self._stack.callback(context.shutdown)
        with patch.dict(os.environ, PROFILE):
            super().__init__(rclpy.create_node("rig", namespace=self.namespace, context=context))
        self._stack.callback(self.close)
        self.folder = Path(self._stack.enter_context(TemporaryDirectory()))
        self.library = self.folder / "targets"
        self.detections = self.listen(Detection2DArray, "detections")
        self.observations = self.listen(Observations, "observations")
        self.camera = self.info = None
        self.processes, self.check = {}, self._check_processes
        self._summaries = self.listen(DiagnosticArray, "/diagnostics")
        self._frames = count(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in self.processes:
            print(f"--- {name}\n{self.log(name)}")
        self._stack.close()

    def start(self, name, *, remap=None, environment=None, params_file=None, **parameters):
        if name in ("detector", "enroller"):
            parameters.setdefault("library", self.library)
        log = self._stack.enter_context((self.folder / f"{name}.log").open("w"))
        remap, environment = {"__ns": self.namespace, **(remap or {})}, environment or os.environ | PROFILE
        running = node_process(name, parameters, remap, params_file=params_file, log=log, environment=environment)
        self.processes[name] = self._stack.enter_context(running)
        return self.processes[name]

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def plug_in(self, topic="image", kind=Image, qos=10, *, info=None):
        """Start a camera, in place of an earlier one. `info` is the topic of its calibration."""
        self.unplug()
        self.camera = self.node.create_publisher(kind, topic, qos)
        self.info = self.node.create_publisher(CameraInfo, info, qos) if info else None

    def unplug(self):
        for publisher in filter(None, (self.camera, self.info)):
            self.node.destroy_publisher(publisher)
        self.camera = self.info = None

    def send(self, frame, *, camera=CAMERA, frame_id="optical", stamp=None):
        """Publish an array or a message as the next frame of a 30 Hz camera, and return its header."""
        sec, nanosec = divmod(10**12 + next(self._frames) * 33_333_333, 10**9)
        message = image_message(frame) if isinstance(frame, np.ndarray) else frame
        message.header = Header(stamp=stamp or Time(sec=sec, nanosec=nanosec), frame_id=frame_id)
        if self.info:
            is_message = isinstance(camera, CameraInfo)
            self.info.publish(camera if is_message else camera_info_message(camera, scenes.SHAPE, message.header))
        self.camera.publish(message)
        return message.header

    def stream(self, frame, until, what, **options):
        """Keep sending a frame until the condition holds, and return its value."""

        def step():
            self.send(frame, **options)
            self.idle(0.05)
            return until()

        return self.wait(step, what)

    def connect(self, frame=None):
        """Stream until the detector answers. From then on it answers each frame that `show` sends."""
        self.detections.clear()
        self.observations.clear()
        self.stream(wall() if frame is None else frame, lambda: self.detections and self.observations, "the detector")

    def show(self, frame, **options):
        """Send one frame, and return its observations."""
        return self.answer(self.observations, self.send(frame, **options))

    def answer(self, messages, header):
        return self.wait(
            lambda: next((m for m in reversed(messages) if m.header == header), None), "the frame's answer"
        )

    def find(self, frame, wanted=(NAME,), **options):
        """Show a frame until just the wanted targets are observed in it, and return those observations."""

        def step():
            seen = self.show(frame, **options)
            return seen if sorted(found.name for found in seen.observations) == sorted(wanted) else None

        return self.wait(step, f"observations of {wanted}", 60)

    def status(self, condition=lambda status: True, *, frame=None, **options):
        """The detector's next summary for which the condition, or a text in its message, holds."""
        test = (lambda status: condition in status.message) if isinstance(condition, str) else condition
        self.idle(0.02)
        self._summaries.clear()

        def found():
            statuses = [status for summary in self._summaries for status in summary.status]
            return next((s for s in statuses if s.name.startswith(f"{self.namespace[1:]}/") and test(s)), None)

        what = f"diagnostics with {condition}"
        return self.wait(found, what) if frame is None else self.stream(frame, found, what, **options)

    def enroll(self, name=NAME, picture=PICTURE, **fields):
        return self.call(Enroll, "enroll", **{"name": name, "views": [View(image=image_message(picture))], **fields})

    def set(self, name, value):
        parameter = Parameter(name, value=value).to_parameter_msg()
        return self.call(SetParameters, "detector/set_parameters", parameters=[parameter]).results[0]

    def _check_processes(self):
        for name, process in self.processes.items():
            assert not process.poll(), f"the {name} exited with {process.returncode}"
