"""A bag's SQLite file read page by page, as sqlite.org/fileformat.html lays them out.

SQLite itself refuses a file that lacks its end. With `PRAGMA writable_schema` it opens one, but gives the frame that is
cut filled up with zeros, and reaches rows only through inner pages: if those are the lost ones, it gives no row at all.
"""

import os
import struct
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mitd_ros.media.recording.storage import Message, Storage, Topic, written_size

_MAGIC = b"SQLite format 3\0"
_TABLE_LEAF = 13  # an overflow page could start with this byte only in a file of over 100 GB
_NUMBER_BYTES = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)  # by serial type; the higher types are blobs and texts
_DAMAGE = (ValueError, IndexError, struct.error)


class _Cell(NamedTuple):
    """Where a row's record is: `local` bytes at `offset` in the file, and the rest in a chain of overflow pages."""

    offset: int
    local: int
    size: int


class ScannedSqlite(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.is_whole, self._size = False, written_size(path)
        topics, rows = {}, {}
        with path.open("rb") as file:
            magic, page_size, reserved = struct.unpack(">16sH2xB", file.read(21).ljust(21))
            self._page = 1 << 16 if page_size == 1 else page_size
            self._usable = self._page - reserved
            if magic != _MAGIC or self._usable < 480:
                raise ValueError("it does not start as an SQLite file does")
            for key, cell, start in self._rows(file.fileno()):
                with suppress(*_DAMAGE):
                    match _columns(start):  # the tables are told apart by what their rows hold
                        case [None, int(topic), int(received), bytes()]:
                            rows[key] = received, key, topic, cell
                        case [None, str(name), str(type_name), "cdr", *_]:
                            topics[key] = Topic(name, type_name)
        self._index = [(topics[topic], time, cell) for time, _, topic, cell in sorted(rows.values()) if topic in topics]
        self.counts.update(topic for topic, _, _ in self._index)
        self.times = [received for _, received, _ in self._index]

    def messages(self, topics: Collection[Topic]) -> Iterator[Message]:
        with self.path.open("rb") as file:
            for topic, received, cell in self._index:
                if topic in topics and (data := self._data(file.fileno(), cell)) is not None:
                    yield Message(topic, received, data)

    def _rows(self, file: int) -> Iterator[tuple[int, _Cell, bytes]]:
        """The id, the place and the first bytes of every row of every table."""
        for offset in range(self._page, self._size, self._page):
            if (page := os.pread(file, self._page, offset))[0] != _TABLE_LEAF:
                continue
            with suppress(*_DAMAGE):
                for start in struct.unpack_from(f">{int.from_bytes(page[3:5], 'big')}H", page, 8):
                    with suppress(IndexError):
                        size, start = _varint(page, start)
                        key, start = _varint(page, start)
                        cell = _Cell(offset + start, self._local(size), size)
                        yield key, cell, page[start : start + cell.local]

    def _local(self, size: int) -> int:
        most, least = self._usable - 35, (self._usable - 12) * 32 // 255 - 23
        if size <= most:
            return size
        filling = least + (size - least) % (self._usable - 4)
        return filling if filling <= most else least

    def _data(self, file: int, cell: _Cell) -> bytes | None:
        """A message's bytes, unless some were never written."""
        if cell.size > self._size or cell.offset + cell.local > self._size:
            return None
        parts = [os.pread(file, cell.local, cell.offset)]
        link, left = os.pread(file, 4, cell.offset + cell.local), cell.size - cell.local
        while left:
            offset, length = (int.from_bytes(link, "big") - 1) * self._page, min(left, self._usable - 4)
            if not 0 < offset <= self._size - 4 - length:
                return None
            page = os.pread(file, 4 + length, offset)
            link, left = page[:4], left - length
            parts.append(page[4:])
        data = _columns(b"".join(parts))[-1]
        return data if isinstance(data, bytes) else None


def _columns(record: bytes) -> list[int | str | bytes | None]:
    """A record's values, as far as its bytes go. No table that is read has real numbers."""
    end, at = _varint(record, 0)
    start, values = end, list[int | str | bytes | None]()
    while at < end:
        kind, at = _varint(record, at)
        length = _NUMBER_BYTES[kind] if kind < 12 else (kind - 12) // 2
        value, start = record[start : start + length], start + length
        if kind >= 12:
            values.append(value.decode(errors="replace") if kind % 2 else value)
        else:
            values.append({0: None, 8: 0, 9: 1}.get(kind, int.from_bytes(value, "big", signed=True)))
    return values


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """The number, and where it ends."""
    value = 0
    for index in range(at, at + 8):
        value = value << 7 | data[index] & 0x7F
        if data[index] < 0x80:
            return value, index + 1
    return value << 8 | data[at + 8], at + 9
