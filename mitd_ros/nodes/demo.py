"""The `demo` node: enrols a bundled target through the service, then prints what the detector publishes."""

from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from mitd_interfaces.msg import Carton, Observation, Observations, View
from mitd_interfaces.srv import Enroll, ListTargets
from mitd_ros.errors import MitdError
from mitd_ros.media import scenes, solid_scenes
from mitd_ros.media.files import write_image
from mitd_ros.nodes.images import decode, image_message, seconds
from mitd_ros.nodes.parameters import CLIP, Option, declare
from mitd_ros.nodes.probe import Probe

OPTIONS = {**CLIP, "output": Option("", "Where to save an annotated frame. Empty: nowhere.")}
_PATIENCE = 30.0  # seconds, once the nodes run
_STATES = {Observation.DETECTED: "detected", Observation.ACQUIRED: "acquired", Observation.HELD: "held"}


def main() -> int:
    probe = Probe(Node("demo"))
    try:
        values = declare(probe.node, OPTIONS)
        is_solid = values["clip"] == "solid"
        name, fields = _carton() if is_solid else _picture()
        _enroll(probe, name, fields)
        _watch(probe, name, solid_scenes.CARTON_FRAMES if is_solid else scenes.DEMO_FRAMES)
        if output := values["output"]:
            pictures = probe.listen(Image, "debug_image", 1)
            probe.wait(lambda: pictures, "a debug image", _PATIENCE)
            write_image(Path(output).expanduser(), decode(pictures[0], colour=True))
            print(f"Saved {output}")
    finally:
        probe.close()
    return 0


def _picture() -> tuple[str, dict[str, Any]]:
    name, picture, width = scenes.demo_target()
    return name, {"views": [View(image=image_message(picture))], "width": width}


def _carton() -> tuple[str, dict[str, Any]]:
    faces = {face: View(image=image_message(image)) for face, image in solid_scenes.carton_faces().items()}
    width, height, depth = solid_scenes.CARTON_SIZE
    return solid_scenes.CARTON_NAME, {"carton": Carton(**faces), "width": width, "height": height, "depth": depth}


def _enroll(probe: Probe, name: str, fields: dict[str, Any]) -> None:
    if name not in [target.name for target in probe.call(ListTargets, "list_targets").targets]:
        answer = probe.call(Enroll, "enroll", name=name, **fields)
        if not answer.success:
            raise MitdError(answer.message)
        print(f"Enrolled {answer.message}\n", flush=True)


def _watch(probe: Probe, name: str, length: int) -> None:
    """Print one pass of the clip, from the frame in which the target is first found."""
    frames, arrays = probe.listen(Observations, "observations"), probe.listen(Detection2DArray, "detections")
    probe.wait(lambda: frames and arrays, "the detector")
    frames.clear()
    probe.wait(lambda: frames and _find(frames[-1], name), f"{name} to be found", _PATIENCE)
    first = len(frames) - 1
    print(
        f"{'time':>6}  {'name':8}{'id':>3}  {'state':9}{'score':>5}  {'centre (px)':>12}  {'range (m)':>9}  {'ms':>5}"
    )
    for index in range(first, first + length, 10):
        probe.wait(lambda: len(frames) > index + 1, "more frames", _PATIENCE)  # noqa: B023
        frame = frames[index]
        elapsed = seconds(frame.header.stamp) - seconds(frames[first].header.stamp)
        print(f"{elapsed:6.2f}  {_describe(frame, name, arrays)}  {frame.milliseconds.total:5.1f}", flush=True)
    frames = frames[first:]
    found, took = sum(bool(_find(frame, name)) for frame in frames), [frame.milliseconds.total for frame in frames]
    print(f"\nFound {name} in {found} of {len(frames)} frames, in a median of {median(took):.1f} ms a frame.")


def _find(frame: Observations, name: str) -> Any:
    return next((seen for seen in frame.observations if seen.name == name), None)


def _describe(frame: Observations, name: str, arrays: list[Detection2DArray]) -> str:
    if (seen := _find(frame, name)) is None:
        return f"{'not found':52}"
    results = [found.results[0] for array in arrays if array.header == frame.header for found in array.detections]
    points = [result.pose.pose.position for result in results if result.hypothesis.class_id == name and seen.tf_frame]
    distance = f"{np.linalg.norm([points[0].x, points[0].y, points[0].z]):.3f}" if points else "-"
    centre = "{:.0f}, {:.0f}".format(*seen.centre)
    return f"{name:8}{seen.track_id:3}  {_STATES[seen.state]:9}{seen.score:5.2f}  {centre:>12}  {distance:>9}"
