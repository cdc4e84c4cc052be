"""How the cost grows with the frame, with threads, with tracked targets and with the library.

Beyond 300 learnt targets a library is filled with stand-ins (see padding.py). Each takes 0.25 MB of disk, and --library
keeps them for the next run.

python benchmarks/scaling.py [--only PART...] [--targets 117 1000 10000 100000 --library DIR]
"""

import math
import multiprocessing
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import suites
from artwork import artwork
from harness import clocked, command, count, print_machine, print_table, run
from padding import pad
from variants import engine_of

from mitd_ros import Detector, Library, Settings, Tracker, limits
from mitd_ros.cli.console import progress
from mitd_ros.library.cache import Cache
from mitd_ros.library.store import Store
from mitd_ros.media import scenes

PARTS = ("frames", "tracking", "library")
_SHAPES = ((240, 320), (480, 640), (720, 1280), (1080, 1920), (2160, 3840))
_SMALL = suites.Kind(size=(120, 120), tilt=(0, 30))
_AT_A_TIME = 10  # frames, so that they take little of the memory that is measured
_VISITOR, _MOST_LEARNT = "visitor", 300
Rows = Iterator[dict[str, Any]]


def generated(targets: int) -> dict[str, np.ndarray]:
    return {f"artwork {seed}": artwork(seed) for seed in range(targets)}


def filled(root: Path, targets: int) -> Library:
    """The library `root/targets`. Its learnt targets are copied from `root/learnt`."""
    learnt, names = Library(root / "learnt"), [f"artwork {seed}" for seed in range(min(targets, _MOST_LEARNT))]
    for seed in progress([seed for seed, name in enumerate(names) if name not in learnt], "enrolling", "targets"):
        learnt.enroll(names[seed], [artwork(seed)])
    library, source = Library(root / str(targets)), Store(learnt.folder)
    _ = learnt.catalogue  # fills its cache
    for name in names:
        file = source.existing_file(name)
        for path in (source.folder / file, Cache(source.cache).path(source.header(file).digest)):
            if not (copy := library.folder / path.relative_to(source.folder)).exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy)
    if stand_ins := range(min(targets, limits.MAX_TARGETS - 1) - len(names)):  # a visitor must fit in
        pad(library, learnt, progress(stand_ins, "padding", "targets"), names)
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


def _megabytes(kind: str) -> int:
    return int(Path("/proc/self/status").read_text().partition(f"{kind}:")[2].split()[0]) // 1024


def measure_library(folder: Path, shown: int, frames: int) -> dict[str, Any]:
    """Meant for a fresh process. The frames show the first `shown` targets, so every size meets the same ones."""
    cv2.setNumThreads(1)
    importing = 1000 * time.process_time()
    with tempfile.TemporaryDirectory() as nothing:
        loading = clocked(Detector, Library(nothing))[1]  # takes as long with any library
    detector, opening = clocked(lambda: Detector(Library(folder)))
    library, rng, found, wrong, times = detector.library, np.random.default_rng(0), 0, 0, []
    for first in range(0, frames, _AT_A_TIME):
        seeds = [number % shown for number in range(first, min(first + _AT_A_TIME, frames))]
        near = suites.KINDS["near"]
        samples = [suites.render(f"artwork {seed}", artwork(seed), suites.clutter(rng), near, rng) for seed in seeds]
        marks = suites.mark(engine_of(detector), samples)
        found, wrong = found + marks.found, wrong + marks.wrong
        times += list(marks.times[len(seeds) > 1 :])  # the first was searched twice
    peak, watching = _megabytes("VmHWM"), [clocked(library.refresh)[1] for _ in range(5)]
    library.enroll(_VISITOR, [scenes.picture("rocket")])  # loads enrolment's kernels
    adding = clocked(lambda: library.enroll(_VISITOR, [scenes.picture("coffee")], replace=True))[1]
    removing = clocked(library.remove, _VISITOR)[1]
    return {
        "Library": len(library),
        "Imports ms": importing,
        "Kernels ms": loading,
        "Open ms": opening,
        "Search ms": np.median(times),
        "Found": f"{found} of {frames}",
        "Wrong": wrong,
        "Peak MB": peak,
        "Refresh ms": np.median(watching),
        "Enrol one ms": adding,
        "Remove ms": removing,
    }


def prepare_library(root: Path, size: int) -> Path:
    """With its index made, and the kernels compiled."""
    library = filled(root, size)
    library.enroll(_VISITOR, [scenes.picture("coffee")], replace=True)
    library.remove(_VISITOR)
    Detector(library)
    return library.folder


def by_library_size(root: Path, sizes: Sequence[int], frames: int) -> Rows:
    def in_new_process(function: Any, *arguments: Any) -> Any:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            return fresh.submit(function, *arguments).result()

    for size in sorted(sizes):
        folder = in_new_process(prepare_library, root, size)
        yield in_new_process(measure_library, folder, min(*sizes, _MOST_LEARNT), frames)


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
