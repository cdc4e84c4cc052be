"""Whole items out of pieces, of which any may be lost, late or doubled."""

import io
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from mitd_ros import limits
from mitd_ros.errors import LibraryError
from mitd_ros.library.mirror.protocol import PIECE, Ask, Link, Piece

_WINDOW = 8  # pieces under way; together they fit a socket's default buffer
_LEAST_WAIT, _LONGEST_WAIT = 0.03, 1.0  # seconds without a piece, after which those under way count as lost


class UnreachableError(Exception):
    """The origin has fallen silent."""


class RefusedError(LibraryError):
    """The origin answers, but not with the item."""


class Download:
    """Keeps what it has when the origin falls silent, and goes on from there at the next `finish`."""

    def __init__(self, item: str, folder: Path | None = None) -> None:
        """A large item goes to a nameless file in `folder`: growing it in memory would hold up other threads."""
        self.item = item
        self._spool: IO[bytes] = TemporaryFile(dir=folder, prefix=".") if folder else io.BytesIO()  # noqa: SIM115
        self._size: int | None = None
        self._missing, self._began = {0}, time.monotonic_ns()

    def close(self) -> None:
        self._spool.close()

    def finish(self, link: Link, patience: float, pace: "Pace") -> bytes:
        """Raises `UnreachableError` after `patience` seconds without a new piece."""
        waiting, under_way, window = deque(sorted(self._missing)), deque[Ask](), 1
        deadline = time.monotonic() + patience
        while self._missing:
            while waiting and len(under_way) < window:
                if (offset := waiting.popleft()) in self._missing:
                    under_way.append(Ask(self.item, offset, time.monotonic_ns()))
                    link.send(under_way[-1])
            piece = link.receive(max(0, min(pace.wait, deadline - time.monotonic())))
            if piece is None:
                waiting.extendleft(ask.offset for ask in reversed(under_way))
                under_way.clear()
                window = 1
                pace.slow_down()
            elif piece.ask.item == self.item and piece.ask.time >= self._began:
                pace.measure(piece.ask)
                if self._take(piece, waiting.extend):
                    deadline, window = time.monotonic() + patience, min(window + 1, _WINDOW)
                while under_way and under_way[0].time <= piece.ask.time:  # answers come in order, or not at all
                    waiting.appendleft(under_way.popleft().offset)
            if self._missing and time.monotonic() >= deadline:
                raise UnreachableError
        self._spool.seek(0)
        return self._spool.read(self._size or 0)

    def _take(self, piece: Piece, want: Callable[[range], None]) -> bool:
        """Whether it was missing. The first tells how many others to `want`."""
        if piece.refusal:
            raise RefusedError(piece.refusal)
        if piece.size > limits.MAX_FILE_BYTES:
            raise LibraryError(f"it takes {piece.size} bytes; the limit is {limits.MAX_FILE_BYTES}")
        if self._size is None:
            self._size, rest = piece.size, range(PIECE, piece.size, PIECE)
            self._missing.update(rest)
            want(rest)
        offset = piece.ask.offset
        if piece.size != self._size or len(piece.data) != min(PIECE, self._size - offset):
            raise RefusedError("it changed on the way")
        if offset not in self._missing:
            return False
        self._spool.seek(offset)
        self._spool.write(piece.data)
        self._missing.remove(offset)
        return True


class Pace:
    """How long to wait for a piece, going by the link's round trips."""

    def __init__(self) -> None:
        self.wait = self._round_trip = 0.1

    def measure(self, answered: Ask) -> None:
        self._round_trip += ((time.monotonic_ns() - answered.time) / 1e9 - self._round_trip) / 4
        self.wait = min(max(2 * self._round_trip, _LEAST_WAIT), _LONGEST_WAIT)

    def slow_down(self) -> None:
        self.wait = min(1.5 * self.wait, _LONGEST_WAIT)
