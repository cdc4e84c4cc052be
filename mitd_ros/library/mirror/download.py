"""Whole items out of pieces, of which any may be lost, late or doubled."""

import io
import time
from collections import deque
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from mitd_ros import limits
from mitd_ros.errors import LibraryError
from mitd_ros.library.mirror.pace import Pace
from mitd_ros.library.mirror.protocol import BLOCK, PACKET, Ask, Link, Piece

_WINDOW = 8  # asks under way; together they fit a socket's default buffer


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
        self._began = time.monotonic_ns()
        self._missing = {0}  # the offsets of packets
        self._to_ask = deque([0])
        self._under_way: deque[Ask] = deque()

    def close(self) -> None:
        self._spool.close()

    def finish(self, link: Link, patience: float, pace: Pace) -> bytes:
        """Raises `UnreachableError` after `patience` seconds without a new piece."""
        window, deadline = 1, time.monotonic() + patience
        while self._missing:
            if time.monotonic() >= deadline:
                raise UnreachableError
            while len(self._under_way) < window and (ask := self._next_ask(pace.in_packets)):
                self._under_way.append(ask)
                link.send(ask)
            piece = link.receive(max(0, min(pace.wait, deadline - time.monotonic())))
            if piece is None:
                while self._under_way:
                    self._ask_again(self._under_way.pop(), pace)
                window = 1
                pace.timed_out()
            elif piece.ask.item == self.item and piece.ask.time >= self._began:
                pace.answered(piece.ask)
                if self._take(piece):
                    window, deadline = min(window + 1, _WINDOW), time.monotonic() + patience
                self._settle(piece, pace)
        self._spool.seek(0)
        return self._spool.read(self._size or 0)

    def _next_ask(self, in_packets: bool) -> Ask | None:
        """For a run of missing packets."""
        while self._to_ask and self._to_ask[0] not in self._missing:
            self._to_ask.popleft()
        if not self._to_ask:
            return None
        offset, length = self._to_ask.popleft(), PACKET
        while length < BLOCK and self._to_ask and self._to_ask[0] == offset + length:
            self._to_ask.popleft()
            length += PACKET
        return Ask(self.item, offset, length, in_packets, time.monotonic_ns())

    def _ask_again(self, ask: Ask, pace: Pace) -> None:
        """For whatever of it is still missing."""
        if lost := [offset for offset in range(ask.offset, ask.offset + ask.length, PACKET) if offset in self._missing]:
            self._to_ask.extendleft(reversed(lost))
            pace.lost(ask)

    def _settle(self, piece: Piece, pace: Pace) -> None:
        """Pieces come in order or not at all, so nothing more is to be expected of earlier asks."""
        is_last = piece.offset + len(piece.data) >= min(piece.ask.offset + piece.ask.length, piece.size)
        while self._under_way and self._under_way[0].time < piece.ask.time + is_last:
            self._ask_again(self._under_way.popleft(), pace)

    def _take(self, piece: Piece) -> bool:
        """Whether any of it was missing. The first piece tells the item's size."""
        if piece.refusal:
            raise RefusedError(piece.refusal)
        if piece.size > limits.MAX_FILE_BYTES:
            raise LibraryError(f"it takes {piece.size} bytes; the limit is {limits.MAX_FILE_BYTES}")
        if self._size is None:
            self._size, rest = piece.size, range(PACKET, piece.size, PACKET)
            self._missing.update(rest)
            self._to_ask.extend(rest)
        end = piece.offset + len(piece.data)
        if piece.size != self._size or end > self._size or (end % PACKET and end != self._size):
            raise RefusedError("it changed on the way")
        if not (news := self._missing.intersection(range(piece.offset, end or 1, PACKET))):
            return False
        self._spool.seek(piece.offset)
        self._spool.write(piece.data)
        self._missing -= news
        return True
