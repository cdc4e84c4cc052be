"""`mitd demo`."""

from __future__ import annotations

import argparse
import tempfile
import time
from collections.abc import Callable, Iterable
from statistics import median
from typing import TYPE_CHECKING

import mitd_ros
from mitd_ros.cli import options
from mitd_ros.cli.console import FAILED, announce_compiling, say, tell

if TYPE_CHECKING:
    import numpy as np

    from mitd_ros.media.frame import Frame

SUMMARY = "enrol a bundled picture and a carton, and follow each through a clip; needs no ROS, camera or download"
_PICTURED_FRAME = 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    output = "where to save an annotated frame (default: mitd-demo.jpg)"
    parser.add_argument("--output", type=options.path, metavar="FILE", help=output)
    options.add_overwrite(parser)
    samples = "instead, fill a new folder with pictures, a video, a bag and a calibration to try the other commands on"
    parser.add_argument("--samples", type=options.path, metavar="DIR", help=samples)


def run(arguments: argparse.Namespace) -> int:
    from mitd_ros.media.files import write_image

    if arguments.samples:
        from mitd_ros.cli.samples import write_samples

        write_samples(arguments.samples)
        say("\n".join(str(path) for path in sorted(arguments.samples.iterdir())))
        return 0
    output = options.output_file(arguments, "mitd-demo")
    announce_compiling()
    pictures = []
    for show in (_show_picture, _show_carton):
        with tempfile.TemporaryDirectory() as folder:  # the user's own library is left alone
            pictures.append(show(mitd_ros.Library(folder)))
    if pictures[0] is None or pictures[1] is None:
        tell("error: a target was not found")
        return FAILED
    write_image(output, pictures[1])
    tell(f"saved {output}")
    return 0


def _show_picture(library: mitd_ros.Library) -> np.ndarray | None:
    from mitd_ros.media import scenes

    name, reference, width = scenes.demo_target()
    say(f"{library.enroll(name, [reference], width=width)}\n")
    return _follow(library, scenes.demo_clip(), lambda index: scenes.demo_placement(reference, index).pose(width))


def _show_carton(library: mitd_ros.Library) -> np.ndarray | None:
    from mitd_ros.media.solid_scenes import CARTON_NAME, CARTON_SIZE, carton_clip, carton_faces, carton_pose

    width, height, depth = CARTON_SIZE
    say(f"\n{library.enroll_carton(CARTON_NAME, carton_faces(), width=width, height=height, depth=depth)}\n")
    return _follow(library, carton_clip(), carton_pose)


def _follow(library: mitd_ros.Library, clip: Iterable[Frame], truth: Callable[[int], np.ndarray]) -> np.ndarray | None:
    """Print the course of the library's one target, and return an annotated frame if any had a pose."""
    import numpy as np

    from mitd_ros.cli.records import Table
    from mitd_ros.cli.search import Result

    (name,) = library.names()
    tracker, table = mitd_ros.Tracker(library), Table([f"{name}#000"], [name])
    milliseconds, errors, picture = [], [], None
    for index, frame in enumerate(clip):
        start = time.perf_counter()
        result = Result(frame, index, tracker.update(frame.image, frame.stamp, frame.camera))
        milliseconds.append(1e3 * (time.perf_counter() - start))
        if index % 15 == 0:
            table.print(result)
        if result.detections and (pose := result.detections[0].pose) is not None:
            errors.append(1e3 * float(np.linalg.norm(pose[:3, 3] - truth(index)[:3, 3])))
            picture = result.annotated() if picture is None or index == _PICTURED_FRAME else picture
    frames = f"{len(errors)} of {len(milliseconds)} frames"
    say(f"\nFound {name} in {frames}, in a median of {median(milliseconds):.1f} ms a frame.")
    if errors:
        say(f"Its position was a median of {median(errors):.2f} mm from where it was rendered.")
    return picture
