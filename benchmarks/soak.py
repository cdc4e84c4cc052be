"""An hour's worth of frames through the nodes, as fast as they take them, to see whether memory stays flat.

Each minute of frames brings an enrolment, a removal, a lock, a malformed frame and a restart of the camera with other
QoS. Exits 1 if a node ends with more memory than it needed in the first half.

make setup && . .venv/env.sh && python benchmarks/soak.py
"""

import argparse
import sys
import time
from contextlib import suppress

from rclpy.qos import qos_profile_sensor_data
from ros_stage import Stage, megabytes, staged
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from tqdm import trange
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from mitd_interfaces.msg import Observations, View
from mitd_interfaces.srv import Enroll, Lock, RemoveTarget
from mitd_ros import Camera
from mitd_ros.media import scenes
from mitd_ros.nodes.images import image_message

CAMERA = Camera(scenes.DEMO_K)
VISITORS = ("rocket", "chelsea", "camera")  # posters on the clip's wall
TOPICS = {"observations": Observations, "detections_3d": Detection3DArray, "markers": MarkerArray, "/tf": TFMessage}
SLACK = 15.0  # megabytes by which the allocator's own state varies


def disturb(stage: Stage, minute: int, frame: Image) -> None:
    view = View(image=image_message(scenes.picture(VISITORS[minute % len(VISITORS)])))
    if minute:
        stage.ask(RemoveTarget, "remove_target", name=f"visitor {minute - 1}")
    stage.ask(Enroll, "enroll", name=f"visitor {minute}", views=[view], width=0.3)
    stage.restart_camera(qos_profile_sensor_data if minute % 2 else 10)
    stage.idle(0.5)  # for the detector to match it
    stage.connect(frame, CAMERA)
    stage.ask(Lock, "lock", box=[250.0, 180.0, 140.0, 120.0])
    stage.ask(Trigger, "unlock")
    stage.send(Image(width=640, height=480, encoding="bgr8"), CAMERA)


def play(stage: Stage, frames: list[Image], count: int) -> tuple[int, int]:
    """Send each frame when the last has been answered. Return how many were answered, and how many had detections."""
    stage.answers.clear()
    for index in range(count):
        number = stage.send(frames[index % len(frames)], CAMERA)
        with suppress(TimeoutError):  # a best-effort frame may be lost
            stage.wait(lambda: number in stage.answers, "an answer", 5)  # noqa: B023
    return len(stage.answers), sum(found > 0 for _, found in stage.answers.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=int, default=60, help="rounds of disturbances and frames (default: 60)")
    parser.add_argument("--frames", type=int, default=1800, help="in each of them (default: 1800)")
    arguments = parser.parse_args()
    if arguments.minutes < 2 or arguments.frames < 1:
        parser.error("there must be at least 2 minutes of at least 1 frame")
    frames = [image_message(frame.image) for frame in scenes.demo_clip()]
    frames += [image_message(scenes.backdrop("brick"))] * 10  # the targets are lost and found again
    name, picture, width = scenes.demo_target()
    with staged() as stage:
        nodes = {node: stage.start(node) for node in ("detector", "enroller")}
        for topic, kind in TOPICS.items():
            stage.node.create_subscription(kind, topic, lambda _: None, 10, raw=True)
        stage.ask(Enroll, "enroll", name=name, views=[View(image=image_message(picture))], width=width)
        memory: dict[str, list[float]] = {node: [] for node in nodes}
        counts, start = [], time.monotonic()
        for minute in trange(arguments.minutes, unit="minute", disable=None):
            disturb(stage, minute, frames[0])
            counts.append(play(stage, frames, arguments.frames))
            for node, process in nodes.items():
                memory[node].append(megabytes(process))
        elapsed = time.monotonic() - start
    answered, found = map(sum, zip(*counts, strict=True))
    print(f"\n{arguments.minutes * arguments.frames} frames in {elapsed:.0f} s: {answered} answered, {found} found")
    marks = sorted({round(share * (arguments.minutes - 1) / 6) for share in range(7)})
    print(
        "\n| MB after minute | "
        + " | ".join(str(mark + 1) for mark in marks)
        + " |\n"
        + "|---" * (len(marks) + 1)
        + "|"
    )
    for node, sizes in memory.items():
        print(f"| {node} | " + " | ".join(f"{sizes[mark]:.0f}" for mark in marks) + " |")
    grown = [node for node, sizes in memory.items() if sizes[-1] > max(sizes[: len(sizes) // 2]) + SLACK]
    print(f"\nMemory grew in: {', '.join(grown)}" if grown else "\nMemory stayed flat.")
    return 1 if grown or not found else 0


if __name__ == "__main__":
    sys.exit(main())
