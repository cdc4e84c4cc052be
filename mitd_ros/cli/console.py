"""What the commands say. Results go to standard output; notes, errors and progress go to standard error."""

import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TextIO, TypeVar

FAILED = 1
"""The exit code of a check that did not pass."""
BAD_INPUT = 2

T = TypeVar("T")


def say(text: str) -> None:
    _write(text, sys.stdout)


def tell(text: str) -> None:
    _write(f"mitd: {text}", sys.stderr)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def progress(items: Iterable[T], label: str, unit: str, total: int | None = None) -> Iterable[T]:
    """Show a bar while `items` are used, if that takes a while and a person is watching."""
    from tqdm import tqdm

    return tqdm(items, printable(label), total, unit=unit, leave=False, disable=None, delay=0.5, dynamic_ncols=True)


@contextmanager
def share_done(label: str) -> Iterator[Callable[[float], None]]:
    """As `progress`, for work that tells what share of it is done."""
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {elapsed}"
    with tqdm(
        desc=label, total=100, bar_format=layout, leave=False, disable=None, delay=0.5, dynamic_ncols=True
    ) as bar:
        yield lambda share: bar.update(round(100 * share) - bar.n)


def printable(text: str) -> str:
    """`text` on one line, with the characters that would steer a terminal escaped."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def cell_width(text: str) -> int:
    """The terminal cells that `text` takes."""
    letters = (c for c in printable(text) if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in letters)


def row(cells: Sequence[str], widths: Sequence[int]) -> str:
    padded = (printable(cell) + " " * (width - cell_width(cell)) for cell, width in zip(cells, widths, strict=True))
    return "  ".join(padded).rstrip()


@cache
def announce_compiling() -> None:
    """Explain the wait if Numba starts to compile. It raises this event only for code that is not in its cache."""
    from mitd_ros.vision.simd.jit import event

    class Notice(event.Listener):
        is_told = False

        def on_start(self, _: object) -> None:
            if not self.is_told:
                self.is_told = True
                tell(
                    "compiling the parts that are new on this machine; this takes some seconds, and later runs skip it"
                )

        def on_end(self, _: object) -> None:
            """Numba requires it."""

    event.register("numba:compile", Notice())


def _write(text: str, stream: TextIO) -> None:
    text = "\n".join(line if line.isprintable() else printable(line) for line in text.split("\n"))
    if stream.isatty():
        from tqdm import tqdm

        tqdm.write(text, stream)  # lifts a progress bar out of the way
    else:
        print(text, file=stream)
