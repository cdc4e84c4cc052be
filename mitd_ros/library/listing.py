"""What a library's folder holds now. Only files that have changed are opened."""

import threading
from typing import NamedTuple

from mitd_ros.errors import LibraryError
from mitd_ros.library.store import Stamp, Store
from mitd_ros.library.target import TargetHeader


class Contents(NamedTuple):
    headers: tuple[TargetHeader, ...]
    """Of the readable targets, sorted by name."""
    problems: tuple[str, ...]
    """Why each of the other files was skipped."""


NOTHING = Contents((), ())


class Listing:
    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._stamps: dict[str, Stamp] = {}
        self._files: dict[str, TargetHeader | str] = {}  # a file's header, or why it has none
        self.last: Contents | None = None

    def read(self) -> Contents:
        """The very same object for as long as no file changes."""
        with self._lock:
            stamps = self._store.scan()
            if stamps != self._stamps:
                # A file may have been skipped for the sake of another, so it is tried again at any change.
                whole = {file for file, found in self._files.items() if isinstance(found, TargetHeader)}
                self._files = {
                    file: self._files[file] if file in whole and stamp == self._stamps[file] else self._header(file)
                    for file, stamp in stamps.items()
                }
                headers = [found for found in self._files.values() if isinstance(found, TargetHeader)]
                problems = tuple(found for found in self._files.values() if isinstance(found, str))
                self.last = Contents(tuple(sorted(headers, key=lambda header: header.name)), problems)
                self._stamps = stamps
            self.last = self.last or NOTHING
            return self.last

    def _header(self, file: str) -> TargetHeader | str:
        try:
            return self._store.header(file)
        except LibraryError as error:
            return str(error)
