"""`mitd replay`."""

from __future__ import annotations

import argparse
from contextlib import ExitStack
from typing import TYPE_CHECKING

from mitd_ros.cli import locking, options
from mitd_ros.cli.console import FAILED, counted, tell
from mitd_ros.errors import MitdError

if TYPE_CHECKING:
    from mitd_ros.cli.regression import Regression

SUMMARY = "run every frame of a bag, record the result, or compare it with an earlier run"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "bag", type=options.path, metavar="BAG", help="a rosbag2; a video or a folder of pictures works too"
    )
    parser.add_argument(
        "--output-bag", type=options.path, metavar="DIR", help="write vision_msgs detections to a new bag"
    )
    parser.add_argument("--video", type=options.path, metavar="FILE", help="write an annotated video (.mp4 or .avi)")
    options.add_overwrite(parser)
    group = parser.add_argument_group("regression check")
    expect = "what an earlier run printed with --json; exit with 1 if this run differs"
    group.add_argument("--expect", type=options.path, metavar="FILE", help=expect)
    tolerance = "pixels that a corner may move (default: %(default)s)"
    group.add_argument("--tolerance", type=options.number, default=2.0, metavar="PX", help=tolerance)
    allowed = "frames whose detections may differ (default: %(default)s)"
    group.add_argument("--allow-frames", type=options.whole, default=0, metavar="N", help=allowed)
    group.add_argument("--allow-new", action="store_true", help="accept detections that the earlier run did not have")
    options.add_search(parser)
    locking.add_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from mitd_ros.cli.expectations import read_expectations
    from mitd_ros.cli.records import print_json
    from mitd_ros.cli.regression import Regression
    from mitd_ros.cli.search import SearchLoop
    from mitd_ros.media.bag_writer import BagWriter
    from mitd_ros.media.bags import storage_of
    from mitd_ros.media.videos import VideoWriter

    comparison = arguments.expect and Regression(
        read_expectations(arguments.expect), tolerance=arguments.tolerance, allow_new=arguments.allow_new
    )
    search = SearchLoop(arguments, [arguments.bag])
    (source,) = search.sources
    if arguments.video and arguments.video.resolve() == source.path.resolve():
        raise MitdError(f"{arguments.video} is the source, and would be drawn over; choose another --video")
    storage = storage_of(source.path)  # which the user's ROS is known to read
    with ExitStack() as stack:
        video = arguments.video and stack.enter_context(
            VideoWriter(options.new_file(arguments.video, arguments.overwrite), source.rate)
        )
        bag = arguments.output_bag and stack.enter_context(BagWriter(arguments.output_bag, storage))
        for result in search.results(source):
            if arguments.json:
                print_json(result)
            if video:
                video.write(result.annotated())
            if bag:
                bag.write_detections(result.frame, result.detections)
            if comparison:
                comparison.add(result.frame.stamp, result.detections)
    search.summarise()
    return _verdict(comparison, arguments) if comparison else 0


def _verdict(comparison: Regression, arguments: argparse.Namespace) -> int:
    differences = comparison.differences
    for index in list(differences)[:20]:
        tell(f"frame {index}: {'; '.join(differences[index])}")
    if mismatch := comparison.mismatch():
        tell(f"regression against {arguments.expect}: {mismatch}")
        return FAILED
    is_worse = len(differences) > arguments.allow_frames
    verdict = "regression" if is_worse else "no regression"
    tell(f"{verdict} against {arguments.expect}: {len(differences)} of {counted(comparison.frames, 'frame')} differ")
    return FAILED if is_worse else 0
