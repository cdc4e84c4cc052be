"""Flat targets beside OpenCV's RootSIFT, ASIFT and ORB pipelines, and on a clip beside those with optical flow.

The engines take turns on each frame, each on one thread. Times are of the processor.

python benchmarks/compare.py [--folder DIR]
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

import peers
import suites
from artwork import artwork
from contenders import enrol, following
from harness import clocked, command, in_turns, print_machine, print_table, run, time_columns, use_one_thread
from variants import engine_of

from mitd_ros import Detector, Library, Tracker

ROWS = (*suites.KINDS, "no target", "1080p", "clip")


def rows(kind: str, samples: list[suites.Sample], engines: dict[str, suites.Engine]) -> Iterator[dict[str, Any]]:
    runs = in_turns(engines, [sample.image for sample in samples])
    for name, one in runs.items():
        marks = suites.judge(one, samples)
        counts = {"Found": f"{marks.found} of {marks.shown}", "Wrong": marks.wrong, "Error px": marks.error}
        yield {"Frames": kind, "Engine": name, **counts, **time_columns(one.times, runs["mitd"].times)}


def searching(library: Library, rivals: dict[str, peers.Peer], sample: suites.Sample) -> dict[str, suites.Engine]:
    engines = {"mitd": engine_of(Detector(library)), **rivals}
    in_turns(engines, [sample.image])  # the first frame of a size allocates
    return engines


def tracking(library: Library, rivals: dict[str, peers.Peer], _: suites.Sample) -> dict[str, suites.Engine]:
    follow = following(Tracker(library))
    flows = {f"{kind} with flow": peers.FlowPeer(peer) for kind, peer in rivals.items()}
    return {"mitd": lambda image: [(found.name, found.corners) for found in follow(image)], **flows}


def main() -> None:
    use_one_thread()
    parser = command(__doc__)
    suites.add_options(parser, frames=50)
    parser.add_argument("--extra", type=int, default=5, help="generated targets to enrol too (default: %(default)s)")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, help="of rendered frames (default: all)")
    parser.add_argument("--peers", nargs="+", choices=peers.KINDS, default=peers.KINDS, help="default: all")
    arguments = parser.parse_args()
    if arguments.folder:
        targets, read = suites.read_folder(arguments.folder)
        kinds = iter(read.items())
    else:
        pictures, frames = suites.bundled(), arguments.frames
        makers = suites.renderers(pictures, frames) | {
            "1080p": partial(suites.rendered, pictures, suites.Kind(size=(200, 700)), frames, shape=suites.FULL_HD),
            "clip": lambda: list(suites.clip("coffee", pictures["coffee"], 3 * frames)),
        }
        targets = {name: [picture] for name, picture in pictures.items()}
        kinds = ((kind, makers[kind]()) for kind in arguments.rows)
    targets |= {f"artwork {seed}": [artwork(seed)] for seed in range(arguments.extra)}
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        library, rivals = Library(folder), {}
        library.enroll("first", [artwork(0)])  # loading the kernels is no part of enrolment
        library.remove("first")
        spent = {"mitd": clocked(enrol, library, targets, cpu=True)[1]}
        for kind in arguments.peers:
            rivals[kind], spent[kind] = clocked(peers.Peer, kind, targets, cpu=True)
        print_table(
            row
            for kind, samples in kinds
            for row in rows(kind, samples, (tracking if kind == "clip" else searching)(library, rivals, samples[0]))
        )
    print_table(
        {"Engine": name, "Targets": len(targets), "Enrolment ms a target": milliseconds / len(targets)}
        for name, milliseconds in spent.items()
    )


if __name__ == "__main__":
    run(main)
