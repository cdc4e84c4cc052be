"""`mitd demo`."""

from __future__ import annotations

import argparse
import tempfile
import time
from statistics import median
from typing import TYPE_CHECKING

import mitd_ros
from mitd_ros.cli import options
from mitd_ros.cli.console import FAILED, announce_compiling, say, tell

if TYPE_CHECKING:
    import numpy as np

SUMMARY = "enrol a bundled picture and follow it through a clip; needs no ROS, camera or download"
_PICTURED_FRAME = 66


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
    with tempfile.TemporaryDirectory() as folder:  # the user's own library is left alone
        picture = _follow(mitd_ros.Library(folder))
    if picture is None:
        tell("error: the target was not found")
        return FAILED
    write_image(output, picture)
    tell(f"saved {output}")
    return 0


def _follow(library: mitd_ros.Library) -> np.ndarray | None:
    """Print the course of the demo, and return an annotated frame if any had a pose."""
    import numpy as np

    from mitd_ros.cli.records import Table
    from mitd_ros.cli.search import Result
    from mitd_ros.media import scenes

    name, reference, width = scenes.demo_target()
    say(f"{library.enroll(name, [reference], width=width)}\n")
    tracker, table = mitd_ros.Tracker(library), Table([f"demo#{scenes.DEMO_FRAMES}"], [name])
    milliseconds, errors, picture = [], [], None
    for index, frame in enumerate(scenes.demo_clip()):
        start = time.perf_counter()
        result = Result(frame, index, tracker.update(frame.image, frame.stamp, frame.camera))
        milliseconds.append(1e3 * (time.perf_counter() - start))
        if index % 15 == 0:
            table.print(result)
        if result.detections and (pose := result.detections[0].pose) is not None:
            truth = scenes.demo_placement(reference, index).pose(width)
            errors.append(1e3 * float(np.linalg.norm(pose[:3, 3] - truth[:3, 3])))
            picture = result.annotated() if picture is None or index == _PICTURED_FRAME else picture
    frames = f"{len(errors)} of {len(milliseconds)} frames"
    say(f"\nFound {name} in {frames}, in a median of {median(milliseconds):.1f} ms a frame.")
    if errors:
        say(f"Its position was a median of {median(errors):.2f} mm from where it was rendered.")
    return picture
