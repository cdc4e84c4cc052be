"""What the benchmarks without ROS share: options, clocks, tables and plots."""

import argparse
import os
import platform
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np

from mitd_ros import MitdError
from mitd_ros.cli.console import BAD_INPUT, announce_compiling, printable, progress
from mitd_ros.media.files import read_image
from mitd_ros.media.sources import picture_files

T = TypeVar("T")


def count(text: str) -> int:
    """An option's value."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def command(description: str | None, *, plots: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    if plots:
        default = Path("build", "plots", f"{Path(sys.argv[0]).stem}.png")
        parser.add_argument(
            "--plot", type=Path, default=default, metavar="FILE", help="to write (default: %(default)s)"
        )
    return parser


def run(main: Callable[[], None]) -> None:
    """With OpenCV on one thread, and bad input told without a traceback."""
    cv2.setNumThreads(1)
    announce_compiling()
    try:
        main()
    except (MitdError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)


def read_pictures(paths: Iterable[Path]) -> dict[str, np.ndarray]:
    """By their paths. A folder stands for the pictures in it."""
    files = (file for path in paths for file in (picture_files(path) if path.is_dir() else [path]))
    return {str(file): read_image(file) for file in files}


def clocked(function: Callable[..., T], *arguments: Any, cpu: bool = False) -> tuple[T, float]:
    """The result of a call, and its milliseconds: on the wall, or of the processor, which other work disturbs less."""
    clock = time.process_time if cpu else time.perf_counter
    start = clock()
    return function(*arguments), 1e3 * (clock() - start)


def use_one_thread() -> None:
    """Starts the program again if need be, since the BLAS of NumPy and of OpenCV count their threads on loading."""
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        os.execve(sys.executable, sys.orig_argv, os.environ | {"OPENBLAS_NUM_THREADS": "1"})


class Run(NamedTuple):
    """An engine's answer to each frame, and its milliseconds."""

    answers: Sequence[Any]
    times: Sequence[float]


def in_turns(engines: Mapping[str, Callable[[np.ndarray], Any]], images: Iterable[np.ndarray]) -> dict[str, Run]:
    """All engines get a frame before any gets the next, so a change in the machine's load meets them alike."""
    frames = progress(images, "comparing", "frames")
    turns = [[clocked(engine, image, cpu=True) for engine in engines.values()] for image in frames]
    return {name: Run(*zip(*own, strict=True)) for name, own in zip(engines, zip(*turns, strict=True), strict=True)}


def time_columns(times: Sequence[float], ours: Sequence[float]) -> dict[str, float]:
    return {
        "Median ms": np.median(times),
        "Mean ms": np.mean(times),
        "p99 ms": np.percentile(times, 99),
        "Median, times ours": np.median(times) / np.median(ours),
        "Mean, times ours": np.mean(times) / np.mean(ours),
    }


def print_machine() -> None:
    models = (line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name"))
    processor = next(models, platform.machine()).rpartition(": ")[2]
    versions = f"Python {platform.python_version()}, NumPy {np.__version__}, OpenCV {cv2.__version__}"
    print(f"{processor}; usable cores: {len(os.sched_getaffinity(0))}; {versions}")


def print_table(rows: Iterable[Mapping[str, Any]]) -> None:
    """In Markdown, each row as soon as it is known. The first one's keys are the heading."""
    for number, row in enumerate(rows):
        if not number:
            print(f"\n| {' | '.join(map(_cell, row))} |\n{'|---' * len(row)}|")
        print(f"| {' | '.join(map(_cell, row.values()))} |", flush=True)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "-" if value != value else f"{value:.{2 if 0 < abs(value) < 10 else 1}f}"
    return printable(str(value)).replace("|", r"\|")


def plot(path: Path, rows: Sequence[Mapping[str, Any]], columns: Sequence[str], unit: str) -> None:
    """Some columns of a table against its first: lines if that holds numbers, else bars."""
    from matplotlib.figure import Figure  # slow to import, and it would count in measurements of memory

    figure = Figure((7.5, 4), layout="constrained")
    axes, key = figure.subplots(), next(iter(rows[0]))
    keys = [row[key] for row in rows]
    for number, column in enumerate(columns):
        values = [row[column] for row in rows]
        if isinstance(keys[0], str):
            places = np.arange(len(rows)) + (number + 0.5) * 0.8 / len(columns) - 0.4
            axes.barh(places, values, 0.8 / len(columns), label=column)
            axes.set_yticks(range(len(rows)), keys, parse_math=False)
            axes.set(xlabel=unit, ylim=(len(rows) - 0.5, -0.5))
        else:
            axes.plot(keys, values, marker="os^vD"[number % 5], markersize=4, label=column)
            axes.set(xlabel=key, ylabel=unit)
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
    print(f"saved {path}", file=sys.stderr)
