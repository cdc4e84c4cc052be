"""Whether a video's file holds all that its container announces.

The number of frames cannot tell: it is an estimate, too high for a video that was trimmed, that has a variable rate,
or whose sound runs on. OpenCV passes on none of FFmpeg's complaints, and PyAV would bring a second FFmpeg.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

_HEAD = 16  # bytes, enough for the header of any element


class _Element(NamedTuple):
    size: int
    """With its header."""
    step: int
    """To its first child, if those are to be checked too; else to the next element."""


def is_broken(path: Path) -> bool:
    """Whether an MP4, Matroska, AVI or FLV file is cut short or has a gap. Other containers announce nothing."""
    with path.open("rb") as file:
        start, size = file.read(_HEAD), file.seek(0, os.SEEK_END)
        read = next((read for mark, at, read in _KINDS if start.startswith(mark, at)), None)
        offset = announced = 0
        while read and offset < size:
            file.seek(offset)
            if (element := read(file.read(_HEAD))) is None:
                return offset < announced  # what follows the last element does no harm
            announced, offset = max(announced, offset + element.size), offset + element.step
    return announced > size + 1  # some writers leave out the padding at the end


def _box(head: bytes) -> _Element | None:
    size = int.from_bytes(head[:4], "big")
    size = int.from_bytes(head[8:16], "big") if size == 1 else size
    return _Element(size, size) if size >= 8 and head[4:8].isalnum() else None


def _chunk(head: bytes) -> _Element | None:
    if not head[:4].rstrip(b" ").isalnum():
        return None
    size = 8 + int.from_bytes(head[4:8], "little")
    if head[:4] in (b"RIFF", b"LIST"):
        return _Element(0 if head[4:8] == b"\xff" * 4 else size, 12)  # a stream's writer cannot go back to fill it in
    return _Element(size, size + size % 2)


def _matroska_element(head: bytes) -> _Element | None:
    """Its id and its size each give their own length in their leading zeros."""
    id_length = 9 - head[0].bit_length()
    if id_length > 4 or len(head) <= id_length or not head[id_length]:
        return None
    size_length = 9 - head[id_length].bit_length()
    header, unknown = id_length + size_length, (1 << 7 * size_length) - 1
    size = int.from_bytes(head[id_length:header], "big") & unknown
    if head[:4] in (b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"):  # the segment and its clusters
        return _Element(0 if size == unknown else header + size, header)
    return _Element(header + size, header + size) if head[0] != 0xFF else None


def _flv_tag(head: bytes) -> _Element | None:
    """With the four bytes after it that repeat its size."""
    if head.startswith(b"FLV"):
        size = int.from_bytes(head[5:9], "big") + 4
    else:
        size = 11 + int.from_bytes(head[1:4], "big") + 4
    return _Element(size, size)


_KINDS: list[tuple[bytes, int, Callable[[bytes], _Element | None]]] = [
    (b"ftyp", 4, _box),
    (b"RIFF", 0, _chunk),
    (b"\x1a\x45\xdf\xa3", 0, _matroska_element),
    (b"FLV", 0, _flv_tag),
]
