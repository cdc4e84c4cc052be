"""Our search beside OpenCV's SIFT and ORB pipelines, on the same frames in one run, each on one thread.

python benchmarks/compare.py [--folder DIR]
"""

import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import suites
from artwork import artwork
from harness import clocked, command, print_machine, print_table, run
from peers import Peer
from variants import engine_of

from mitd_ros import Detector, Library
from mitd_ros.cli.console import progress


def ours(folder: str, targets: suites.Targets) -> suites.Engine:
    library = Library(folder)
    for name, views in progress(targets.items(), "enrolling", "targets"):
        library.enroll(name, views)
    return engine_of(Detector(library))


def rows(engines: dict[str, suites.Engine], kinds: dict[str, list[suites.Sample]]) -> Iterator[dict[str, Any]]:
    for kind, samples in kinds.items():
        marked = {name: suites.mark(engine, samples) for name, engine in engines.items()}
        for name, marks in marked.items():
            yield {
                "Frames": kind,
                "Engine": name,
                "Found": f"{marks.found} of {marks.shown}",
                "Wrong": marks.wrong,
                "Error px": marks.error,
                "Median ms": np.median(marks.times),
                "p99 ms": np.percentile(marks.times, 99),
                "Times ours": np.median(marks.times) / np.median(marked["mitd"].times),
            }


def main() -> None:
    parser = command(__doc__)
    suites.add_options(parser, frames=50)
    parser.add_argument("--extra", type=int, default=5, help="generated targets to enrol too (default: %(default)s)")
    arguments = parser.parse_args()
    targets, kinds = suites.load(arguments)
    targets |= {f"artwork {seed}": [artwork(seed)] for seed in range(arguments.extra)}
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        Detector(Library(folder))  # loading the kernels is no part of enrolment
        built = {"mitd": clocked(ours, folder, targets)} | {
            kind: clocked(Peer, kind, targets) for kind in ("sift", "orb")
        }
        print_table(rows({name: engine for name, (engine, _) in built.items()}, kinds))
    print_table(
        {"Engine": name, "Targets": len(targets), "Enrolment ms a target": milliseconds / len(targets)}
        for name, (_, milliseconds) in built.items()
    )


if __name__ == "__main__":
    run(main)
