"""How long the Python API and the command line take on small and large inputs. ros_latency.py times the nodes.

python benchmarks/interfaces.py [--only python|command]
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import count as counter
from pathlib import Path

import cv2
import numpy as np
from artwork import artwork
from harness import clocked, command, count, print_machine, print_table, run

from mitd_ros import Camera, Detector, Library, TemplateClassifier, Tracker
from mitd_ros.cli.samples import write_samples
from mitd_ros.media import scenes
from mitd_ros.media.files import read_image, write_image

Calls = dict[str, Callable[[], object]]


def enlarged(image: np.ndarray, megapixels: float) -> np.ndarray:
    scale = (1e6 * megapixels / (image.shape[0] * image.shape[1])) ** 0.5
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)


def following(library: Library, image: np.ndarray) -> Callable[[], object]:
    tracker, stamps = Tracker(library), counter(0, 1 / 30)
    return lambda: tracker.update(image, next(stamps))


def python_calls(folder: Path, megapixels: int) -> Calls:
    library, large = Library(folder / "python"), f"{megapixels} MP"
    front, left, right, scene = (read_image(folder / f"{name}.jpg") for name in ("front", "left", "right", "scene"))
    photo, wide = enlarged(front, megapixels), cv2.resize(scene, (1920, 1080))
    enroll, detector = partial(library.enroll, "coffee", width=0.15, replace=True), Detector(library)
    few, many = (TemplateClassifier({str(seed): artwork(seed) for seed in range(n)}) for n in (5, 100))
    return {
        f"Library.enroll, one view of {large}": partial(enroll, [photo]),
        "Library.enroll, three views": partial(enroll, [front, left, right]),
        "Library.enroll, one view": partial(enroll, [front]),
        "Library.targets": library.targets,
        "Library.refresh, no change": library.refresh,
        "Detector(Library(folder))": lambda: Detector(Library(library.folder)),
        "Detector.detect, 640x480": partial(detector.detect, scene),
        "Detector.detect, 640x480 with pose": partial(detector.detect, scene, Camera(scenes.DEMO_K)),
        f"Detector.detect, {large}": partial(detector.detect, enlarged(scene, megapixels)),
        "Tracker.update, 640x480": following(library, scene),
        "Tracker.update, 1920x1080": following(library, wide),
        "TemplateClassifier.classify, 5 templates": partial(few.classify, artwork(0, (100, 100))),
        f"TemplateClassifier.classify, 5 templates, {large}": partial(few.classify, photo),
        "TemplateClassifier.classify, 100 templates": partial(many.classify, artwork(0, (100, 100))),
    }


def command_calls(folder: Path, megapixels: int) -> Calls:
    """Each is a whole process, from its start to its exit."""
    large = f"{megapixels}mp"
    for name in ("front", "scene"):
        write_image(folder / f"{name}_{large}.jpg", enlarged(read_image(folder / f"{name}.jpg"), megapixels))
    with_library = (
        f"enroll coffee front_{large}.jpg --replace",
        "enroll coffee front.jpg --replace",
        "targets list",
        "targets show coffee --overwrite",
        "detect scene.jpg",
        f"detect scene_{large}.jpg",
        "detect clip.mp4 --json",
        "replay drive --json",
    )
    lines = {line: line for line in ("--help", "demo --overwrite")} | {
        line: f"{line} --library own" for line in with_library
    }
    execute = partial(subprocess.run, cwd=folder, capture_output=True, check=True)
    return {
        f"mitd {label}": partial(execute, [sys.executable, "-m", "mitd_ros", *line.split()])
        for label, line in lines.items()
    }


def main() -> None:
    parts = {"python": python_calls, "command": command_calls}
    parser = command(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts), help="default: both")
    parser.add_argument("--repeats", type=count, default=5, help="of each call; the first is told apart (default: 5)")
    parser.add_argument("--megapixels", type=count, default=50, help="of the large pictures (default: 50)")
    arguments = parser.parse_args()
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        write_samples(Path(scratch))
        for part in arguments.only:
            calls = parts[part](Path(scratch), arguments.megapixels)
            timed = ((label, [clocked(call)[1] for _ in range(arguments.repeats)]) for label, call in calls.items())
            print_table({"Call": label, "First ms": times[0], "Median ms": np.median(times)} for label, times in timed)


if __name__ == "__main__":
    run(main)
