"""What a library's folder holds now. Only files that have changed, or that the system failed to read, are opened."""

import threading
from typing import NamedTuple

from mitd_ros.errors import LibraryError
from mitd_ros.library.store import Stamp, Store
from mitd_ros.library.target import TargetHeader


class Inventory(NamedTuple):
    headers: tuple[TargetHeader, ...]
    """Of the readable targets, sorted by name."""
    problems: tuple[str, ...]
    """Why each of the other files was skipped."""
    skipped: tuple[str, ...]
    """Those files."""
    files: dict[str, tuple[str, int]]
    """Each readable target's file and its size, by its name."""


NOTHING = Inventory((), (), (), {})


def may_pass(error: BaseException | None) -> bool:
    """Whether the system caused a failure, rather than a file's content, so that another try may succeed."""
    return error is not None and (
        isinstance(error, OSError | MemoryError) or may_pass(error.__cause__ or error.__context__)
    )


class Listing:
    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._stamps: dict[str, Stamp] = {}
        self._files: dict[str, TargetHeader | str] = {}  # a file's header, or why it has none
        self._to_retry: set[str] = set()
        self.last: Inventory | None = None

    def read(self) -> Inventory:
        """The very same object for as long as no file changes."""
        with self._lock:
            stamps = self._store.scan()
            changed, files = stamps != self._stamps, self._files
            if changed:
                # A file may have been skipped for the sake of another, so it is tried again at any change.
                whole = {file for file, found in files.items() if isinstance(found, TargetHeader)}
                files = {
                    file: files[file] if file in whole and stamp == self._stamps[file] else self._header(file)
                    for file, stamp in stamps.items()
                }
                self._to_retry &= stamps.keys()
            elif self._to_retry:
                files = files | {file: self._header(file) for file in sorted(self._to_retry)}
                changed = files != self._files
            if changed:
                self.last = _inventory(files, stamps)
                self._stamps, self._files = stamps, files
            self.last = self.last or NOTHING
            return self.last

    def _header(self, file: str) -> TargetHeader | str:
        try:
            header = self._store.header(file)
        except LibraryError as error:
            (self._to_retry.add if may_pass(error) else self._to_retry.discard)(file)
            return str(error)
        self._to_retry.discard(file)
        return header


def _inventory(files: dict[str, TargetHeader | str], stamps: dict[str, Stamp]) -> Inventory:
    headers = {file: found for file, found in files.items() if isinstance(found, TargetHeader)}
    problems = {file: found for file, found in files.items() if isinstance(found, str)}
    return Inventory(
        headers=tuple(sorted(headers.values(), key=lambda header: header.name)),
        problems=tuple(problems.values()),
        skipped=tuple(problems),
        files={header.name: (file, stamps[file][1]) for file, header in headers.items()},
    )
