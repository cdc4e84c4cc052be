"""How long each feature takes through Python and the command line, on a small and a large input.

A Python call gets its pictures as arrays. A command is a whole process, from its start to its exit.
Each time is the best of its repeats; CPU counts all threads and processes. The first run after an install includes
compiling, so run it twice. `cold` has a cache of its own, which is empty. ros_latency.py times the nodes.

python benchmarks/interfaces.py [--rows flat detect] [--sizes small] [--only python]
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import nan
from pathlib import Path
from typing import Any

from harness import clocked, command, count, print_machine, print_table, run
from interface_cases import FEATURES, NEW, SIZELESS, Case
from interface_inputs import Inputs
from suites import FULL_HD

from mitd_ros import MitdError
from mitd_ros.media.scenes import SHAPE

_SIZES, _INTERFACES = ("small", "large"), ("python", "command")
_ENOUGH = 500  # milliseconds, for which a quick call is repeated


def execute(case: Case, folder: Path) -> None:
    new = Path(tempfile.mkdtemp(dir=folder))
    environment = os.environ | ({"NUMBA_CACHE_DIR": str(new / "code")} if case.is_cold else {})
    for words in case.commands:
        line = [str(new / "library" if word == NEW else word) for word in words]
        done = subprocess.run(
            [sys.executable, "-m", "mitd_ros", *line], cwd=folder, env=environment, capture_output=True, text=True
        )
        if done.returncode:
            raise MitdError(f"mitd {' '.join(line)} failed: {done.stderr}")


def _processor_seconds() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def best(call: Callable[[], object], repeats: int) -> tuple[float, float]:
    """Milliseconds on the wall, and of the processor."""
    times: list[tuple[float, float]] = []
    while len(times) < repeats or sum(wall for wall, _ in times) < _ENOUGH:
        start = _processor_seconds()
        times.append((clocked(call)[1], 1e3 * (_processor_seconds() - start)))
    return min(times)


def rows(features: Sequence[str], sizes: list[Inputs], only: Sequence[str], repeats: int) -> Iterator[dict[str, Any]]:
    for feature in features:
        for inputs in sizes[: 1 if feature in SIZELESS else None]:
            case = FEATURES[feature](inputs)
            calls = case.python, case.commands and partial(execute, case, inputs.folder)
            row = {"Feature": feature, "Input": case.input or "-"}
            for name, call in zip(_INTERFACES, calls, strict=True):
                if name in only:
                    wall, processor = best(call, repeats) if call else (nan, nan)
                    row |= {f"{name.title()} ms": wall, f"{name.title()} CPU ms": processor}
            yield row


def main() -> None:
    parser = command(__doc__)
    parser.add_argument("--rows", nargs="+", choices=FEATURES, default=list(FEATURES), help="default: all")
    parser.add_argument("--sizes", nargs="+", choices=_SIZES, default=_SIZES, help="default: both")
    parser.add_argument("--only", nargs="+", choices=_INTERFACES, default=_INTERFACES, help="default: both")
    parser.add_argument("--repeats", type=count, default=1, help="of each call, at least (default: %(default)s)")
    parser.add_argument("--megapixels", type=count, default=50, help="of a large picture (default: %(default)s)")
    parser.add_argument("--targets", type=count, default=30, help="of a large library (default: %(default)s)")
    arguments = parser.parse_args()
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (Path(tempfile.mkdtemp(dir=scratch)) for _ in _SIZES)
        sizes = {
            "small": Inputs(small, 0, SHAPE, frames=30, targets=3, views=8, subdivisions=0),
            "large": Inputs(large, arguments.megapixels, FULL_HD, 60, max(arguments.targets, 2), 16, subdivisions=5),
        }
        print_table(rows(arguments.rows, [sizes[size] for size in arguments.sizes], arguments.only, arguments.repeats))


if __name__ == "__main__":
    run(main)
