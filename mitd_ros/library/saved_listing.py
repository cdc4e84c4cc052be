"""The headers of a large library's files, kept in its cache so that opening it opens none of them."""

import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mitd_ros.library.disk import write_atomically
from mitd_ros.library.store import Stamp
from mitd_ros.library.target import TargetHeader

Known = tuple[Stamp, TargetHeader]
FEWEST_FILES = 128
"""Fewer are read in a few hundredths of a second."""
_MOST_UNSAVED = 32  # new files
_FORMAT = 1  # raise it when the same file would give another header


class SavedListing:
    """A header counts only while its file has the same stamp, so it does not matter which process saved last."""

    def __init__(self, cache: Path) -> None:
        self._path = cache / "listing"
        self._saved: dict[str, Known] = {}
        self._seen: set[str] = set()  # another process may have saved any of these files

    def exists(self) -> bool:
        return os.path.exists(self._path)

    def load(self) -> dict[str, Known]:
        """By file. Nothing if it is missing or damaged."""
        with suppress(OSError, ValueError, TypeError):
            data = self._path.read_bytes()
            if zlib.crc32(memoryview(data)[4:], _FORMAT).to_bytes(4, "big") == data[:4]:
                table, *reports = data[4:].decode().split("\n")
                files, inodes, sizes, times, *fields = json.loads(table)
                headers = map(TargetHeader._make, zip(*fields, reports, strict=True))
                stamps = zip(inodes, sizes, times, strict=True)
                self._saved = dict(zip(files, zip(stamps, headers, strict=True), strict=True))
        return self._saved

    def follow(self, known: Mapping[str, Known]) -> None:
        """What is gone leaves it at once, and what is new joins it now and then."""
        is_true = self._saved.items() <= known.items() and self._seen <= known.keys()
        self._seen = set(known)
        with suppress(OSError):
            if len(known) < FEWEST_FILES:
                self._saved = {}
                self._path.unlink()
            elif not is_true or len(known) - len(self._saved) > min(_MOST_UNSAVED, len(self._saved)):
                self._saved = dict(known)
                rows = ((file, *stamp, *header[:-1]) for file, (stamp, header) in known.items())
                reports = (header.report_text for _, header in known.values())
                data = "\n".join([json.dumps(list(zip(*rows, strict=True))), *reports]).encode()
                write_atomically(self._path, zlib.crc32(data, _FORMAT).to_bytes(4, "big") + data, durable=False)
