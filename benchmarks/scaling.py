"""How the cost grows with the frame, with threads, with tracked targets and with the library.

Enrolling a large library takes long, so --library keeps it for the next run.

python benchmarks/scaling.py [--only PART...] [--targets 117 1000 10000 --library DIR]
"""

import math
import multiprocessing
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import suites
from artwork import artwork
from harness import clocked, command, count, print_machine, print_table, run
from variants import engine_of

from mitd_ros import Detector, Library, Settings, Tracker
from mitd_ros.cli.console import progress
from mitd_ros.media import scenes

PARTS = ("frames", "tracking", "library")
_SHAPES = ((240, 320), (480, 640), (720, 1280), (1080, 1920), (2160, 3840))
_SMALL = suites.Kind(size=(120, 120), tilt=(0, 30))
_VISITOR = "visitor"
Rows = Iterator[dict[str, Any]]


def generated(targets: int) -> dict[str, np.ndarray]:
    return {f"artwork {seed}": artwork(seed) for seed in range(targets)}


def filled(root: Path, targets: int) -> Library:
    """The library `root/targets`. A new one starts from links to the files of the next smaller one."""
    folder, smaller = root / str(targets), [int(p.name) for p in root.glob("[0-9]*") if p.name.isdecimal()]
    if not folder.exists() and (start := max((size for size in smaller if size < targets), default=0)):
        shutil.copytree(root / str(start), folder, copy_function=os.link)
    library = Library(folder)
    present = set(library.names())
    for seed in progress([seed for seed in range(targets) if f"artwork {seed}" not in present], "enrolling", "targets"):
        library.enroll(f"artwork {seed}", [artwork(seed)])
    return library


def by_frame_size(library: Library, frames: int) -> Rows:
    """A target of 120 pixels, whatever the frame."""
    pictures, rng = list(generated(len(library)).items()), np.random.default_rng(0)
    for shape in _SHAPES:
        wall = suites.clutter(rng, shape)
        samples = [suites.render(*pictures[number % len(pictures)], wall, _SMALL, rng) for number in range(frames)]
        one, two = (suites.mark(engine_of(Detector(library, Settings(threads=n))), samples) for n in (1, 2))
        yield {
            "Frame": f"{shape[1]}x{shape[0]}",
            "Found": f"{one.found} of {one.shown}",
            "Wrong": one.wrong,
            "Search ms": np.median(one.times),
            "ms a megapixel": 1e6 * np.median(one.times) / math.prod(shape),
            "Two threads ms": np.median(two.times),
            "Speed-up": np.median(one.times) / np.median(two.times),
        }


def tracked(library: Library, targets: int, shape: tuple[int, int], frames: int) -> dict[str, Any]:
    """Targets that sway in a grid of five by four, at 30 Hz."""
    pictures, rng, tracker = generated(targets), np.random.default_rng(0), Tracker(library)
    wall, pitch, times, held, ids = scenes.backdrop("gravel", shape), np.array(shape[::-1]) / (5, 4), [], [], set()
    for frame in range(frames):
        image = wall
        for number, picture in enumerate(pictures.values()):
            sway = math.sin(frame / 8 + number)
            centre = (np.array([number % 5, number // 5]) + 0.5 + 0.06 * sway) * pitch
            placed = scenes.place(
                picture, size=0.8 * pitch.min(), centre=centre, tilt=20 * sway, shape=shape, focal=shape[1]
            )
            image = scenes.paste(picture, placed.homography, image)
        found, milliseconds = clocked(tracker.update, scenes.expose(image, rng, light=0.02), frame / 30)
        times.append(milliseconds)
        held.append(len(found))
        ids |= {detection.track_id for detection in found}
    return {
        "Tracking in": f"{shape[1]}x{shape[0]}",
        "Targets": targets,
        "Held, mean": np.mean(held),
        "Ids": len(ids),
        "First frame ms": times[0],
        "Then: mean ms": np.mean(times[1:]),
        "Median": np.median(times[1:]),
        "p99": np.percentile(times[1:], 99),
    }


def measure_library(folder: Path, shown: int, frames: int) -> dict[str, Any]:
    """Meant for a fresh process. The frames show the first `shown` targets, so every size meets the same ones."""
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as nothing:
        Detector(Library(nothing))  # loads the kernels, which takes as long with any library
    library = Library(folder)
    detector, opening = clocked(Detector, library)
    marks = suites.mark(engine_of(detector), suites.rendered(generated(shown), suites.KINDS["near"], frames))
    adding = clocked(library.enroll, _VISITOR, [scenes.picture("coffee")])[1]
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    library.remove(_VISITOR)
    return {
        "Library": len(library),
        "Open ms": opening,
        "Add one ms": adding,
        "Search ms": np.median(marks.times),
        "Found": f"{marks.found} of {marks.shown}",
        "Wrong": marks.wrong,
        "Peak MB": int(peak) // 1024,
    }


def by_library_size(root: Path, sizes: Sequence[int], frames: int) -> Rows:
    for size in sorted(sizes):
        library = filled(root, size)
        library.enroll(_VISITOR, [scenes.picture("coffee")], replace=True)  # compiles what enrolment needs
        library.remove(_VISITOR)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            yield fresh.submit(measure_library, library.folder, min(*sizes, frames), frames).result()


def main() -> None:
    parser = command(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    parser.add_argument("--frames", type=count, default=20, help="for each row; five times as many when tracking")
    parser.add_argument("--targets", nargs="+", type=count, default=[10, 117, 1000], metavar="N", help="library sizes")
    parser.add_argument("--library", type=Path, metavar="DIR", help="where to keep a library of each size")
    arguments = parser.parse_args()
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        root, frames = arguments.library or Path(scratch), arguments.frames
        if "frames" in arguments.only:
            print_table(by_frame_size(filled(root, 20), frames))
        if "tracking" in arguments.only:
            library = filled(root, 20)
            print_table(tracked(library, n, shape, 5 * frames) for shape in _SHAPES[1::2] for n in (1, 20))
        if "library" in arguments.only:
            print_table(by_library_size(root, arguments.targets, frames))


if __name__ == "__main__":
    run(main)
