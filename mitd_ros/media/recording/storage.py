"""What every way of reading a bag's .mcap or .db3 file offers."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

_SECTOR = 512
_STRETCH = 1 << 16


class Topic(NamedTuple):
    name: str
    type_name: str


class Message(NamedTuple):
    topic: Topic
    received: int
    """The bag's time, in nanoseconds."""
    data: bytes
    """Serialized as CDR, which an rclpy publisher takes as it is."""


class Storage:
    """One file. The constructor takes stock of it, and raises any kind of error if it cannot."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.counts: Counter[Topic] = Counter()
        self.times: list[int] = []
        """Of messages; the first and the last are among them."""
        self.is_whole = True

    def messages(self, topics: Collection[Topic]) -> Iterator[Message]:
        """In the order in which they were recorded."""
        raise NotImplementedError


def written_size(path: Path) -> int:
    """A file's size without the zeros that a file system shows where a power loss left its end unwritten."""
    with path.open("rb") as file:
        size = end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(end - _STRETCH, 0))
            end = start + len(file.read(end - start).rstrip(b"\0"))
            if end > start:
                break
    return end if size - end >= _SECTOR else size
