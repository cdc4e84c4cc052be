"""Times the nodes through ROS, each on one core: frames, start-up, services and exit.

make setup && . .venv/env.sh && python benchmarks/ros_latency.py
"""

import argparse
import array
import signal
import time
from collections.abc import Callable
from statistics import median

import cv2
import numpy as np
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from ros_stage import Stage, staged
from sensor_msgs.msg import CompressedImage, Image
from std_srvs.srv import Trigger

from mitd_interfaces.msg import View
from mitd_interfaces.srv import Enroll, ListTargets, Lock, RemoveTarget
from mitd_ros import Camera, Library
from mitd_ros.media import scenes
from mitd_ros.nodes.images import image_message
from mitd_ros.nodes.sandbox import cpu_seconds

NAME, PICTURE, WIDTH = scenes.demo_target()
CAMERA = Camera(scenes.DEMO_K)


def clip(width: int, height: int) -> list[Image]:
    """The demo clip in bgr8, scaled to the height and padded at its sides to the width."""
    zoom = height / scenes.SHAPE[0]
    margin = (width - round(scenes.SHAPE[1] * zoom)) // 2
    frames = (cv2.resize(frame.image, None, fx=zoom, fy=zoom) for frame in scenes.demo_clip())
    frames = (cv2.copyMakeBorder(frame, 0, 0, margin, margin, cv2.BORDER_REPLICATE) for frame in frames)
    return [image_message(frame) for frame in frames]


def pan(width: int, height: int, newcomer: float = 0) -> list[Image]:
    """A camera that moves over gravel, with the target at this size in pixels where four tiles meet."""
    ground = scenes.backdrop("gravel", (height, width + 50))
    frames = [np.ascontiguousarray(ground[:, left : left + width]) for left in range(0, 50, 5)]
    if newcomer:
        homography = scenes.place(PICTURE, size=newcomer, shape=(height, width)).homography
        frames = [scenes.paste(PICTURE, homography, frame) for frame in frames]
    return [image_message(frame) for frame in frames]


def camera_of(frame: Image) -> Camera:
    focal = scenes.FOCAL * frame.height / scenes.SHAPE[0]
    return Camera([[focal, 0, (frame.width - 1) / 2], [0, focal, (frame.height - 1) / 2], [0, 0, 1]])


def play(stage: Stage, frames: list[Image], count: int) -> list[int]:
    """Publish so many at 30 Hz, round and round, and give their numbers."""
    numbers, start, camera = [], time.monotonic(), camera_of(frames[0])
    for index in range(count):
        numbers.append(stage.send(frames[index % len(frames)], camera))
        stage.idle(max(start + (index + 1) / 30 - time.monotonic(), 0.001))
    return numbers


def time_newcomer(stage: Stage, size: float) -> float:
    """The most milliseconds from publishing the first frame that shows it to its detection, at five moments."""
    empty, shown, times = pan(1920, 1080), pan(1920, 1080, size), []
    for wait in range(5, 10):
        numbers = play(stage, empty[:wait] + shown, wait + len(shown))[wait:]
        stage.idle(0.2)
        answers = (stage.answers.get(number, (0, 0)) for number in numbers)
        times.append(next((late / 30 + seconds for late, (seconds, found) in enumerate(answers) if found), np.inf))
    return 1e3 * max(times)


def time_frames(stage: Stage, pid: int, frames: list[Image], work: str, seconds: float) -> str:
    setting = Parameter("tracking", value=work != "searching").to_parameter_msg()
    stage.call(SetParameters, "detector/set_parameters", parameters=[setting])
    stage.connect(frames[0], camera_of(frames[0]))
    start, used = time.monotonic(), cpu_seconds(pid)
    numbers = play(stage, frames, round(30 * seconds))
    elapsed, used = time.monotonic() - start, cpu_seconds(pid) - used
    stage.idle(0.5)
    answers = np.array([stage.answers[number] for number in numbers if number in stage.answers])
    latencies = " | ".join(f"{1e3 * value:.1f}" for value in np.percentile(answers[:, 0], [50, 95, 99]))
    work = f"{frames[0].width}x{frames[0].height}, {work}"
    counts = f"{len(answers)} of {len(numbers)} | {np.count_nonzero(answers[:, 1])}"
    return f"| {work} | {counts} | {len(answers) / elapsed:.1f} | {latencies} | {100 * used / elapsed:.0f} |"


def timed(action: Callable[[], object], repeats: int = 1) -> float:
    """The median time in milliseconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(1e3 * (time.perf_counter() - start))
    return median(times)


def time_services(stage: Stage, frame: Image) -> dict[str, float]:
    photo = cv2.imencode(".jpg", cv2.resize(PICTURE, (4032, 2688), interpolation=cv2.INTER_CUBIC))[1]
    small = [View(image=image_message(PICTURE))]
    large = [View(compressed=CompressedImage(format="jpeg", data=array.array("B", photo.tobytes())))]

    def enroll(views: list[View]) -> None:
        stage.ask(Enroll, "enroll", name=NAME, views=views, width=WIDTH, replace=True)

    calls = {
        "enroll, an 11 MP JPEG": lambda: enroll(large),
        f"enroll, one {PICTURE.shape[1]}x{PICTURE.shape[0]} view": lambda: enroll(small),
        "list_targets": lambda: stage.ask(ListTargets, "list_targets"),
        "lock on a box": lambda: stage.ask(Lock, "lock", box=[250.0, 180.0, 140.0, 120.0]),
        "lock on a name": lambda: stage.ask(Lock, "lock", name=NAME),
        "unlock": lambda: stage.ask(Trigger, "unlock"),
    }
    stage.connect(frame, CAMERA)
    times = {label: timed(call, 5) for label, call in calls.items()}
    removals, uptakes = [], []
    for _ in range(3):
        removals.append(timed(lambda: stage.ask(RemoveTarget, "remove_target", name=NAME)))
        stage.idle(2)
        stage.connect(frame, CAMERA)
        enroll(small)
        uptakes.append(timed(lambda: stage.connect(frame, CAMERA, targets=1)))
    return times | {"remove_target": median(removals), "from enrolled to detected": median(uptakes)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=12, help="of frames for each row (default: 12)")
    parser.add_argument("--default-transport", action="store_true", help="publish without config/fastdds.xml")
    arguments = parser.parse_args()
    frame = image_message(next(scenes.demo_clip()).image)
    with staged(profile=not arguments.default_transport) as stage:
        library = Library(stage.library)
        library.enroll(NAME, [PICTURE], width=WIDTH)
        for name in ("astronaut", "camera", "chelsea", "rocket"):  # mirrored, so that they are not in the clip
            library.enroll(name, [scenes.picture(name)[:, ::-1]])
        first = stage.start("detector")  # fills the cache of compiled code
        stage.connect(frame, CAMERA, targets=1)
        times = {"exit on SIGTERM": timed(lambda: (first.terminate(), first.wait()))}

        start, detector = time.perf_counter(), stage.start("detector")
        stage.connect(frame, CAMERA, targets=1)
        times["from starting the detector to its first detection"] = 1e3 * (time.perf_counter() - start)
        runs = [
            (clip, (640, 480), "searching"),
            (pan, (1920, 1080), "nothing in view"),
            (clip, (1920, 1080), "following"),
            (clip, (640, 480), "following"),
        ]
        rows = [time_frames(stage, detector.pid, make(*size), work, arguments.seconds) for make, size, work in runs]
        times |= {f"a newcomer of {size} pixels at 1080p": time_newcomer(stage, size) for size in (100, 900)}
        stage.start("enroller")
        times |= time_services(stage, frame)
        times["exit on Ctrl-C"] = timed(lambda: (detector.send_signal(signal.SIGINT), detector.wait()))
    print("\n| bgr8 at 30 Hz | Answered | Found | Hz | Median ms | p95 | p99 | CPU % |\n" + "|---" * 8 + "|")
    print("\n".join(reversed(rows)))
    print("\n| Step | ms |\n|---|---|")
    print("\n".join(f"| {label} | {value:.1f} |" for label, value in times.items()))


if __name__ == "__main__":
    main()
