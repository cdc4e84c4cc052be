"""What a library's folder holds now. Only files that have changed, or that the system failed to read, are opened."""

import threading
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from mitd_ros.errors import LibraryError
from mitd_ros.library.saved_listing import Known, SavedListing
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
_IN_ONE_TURN = 1000  # files, which take a few milliseconds to look at


def may_pass(error: BaseException | None) -> bool:
    """Whether the system caused a failure, rather than a file's content, so that another try may succeed."""
    return error is not None and (
        isinstance(error, OSError | MemoryError) or may_pass(error.__cause__ or error.__context__)
    )


class Listing:
    def __init__(self, store: Store) -> None:
        self._store, self._lock, self._saved = store, threading.Lock(), SavedListing(store.cache)
        self._stamps: dict[str, Stamp] = {}
        self._files: dict[str, TargetHeader | str] = {}  # a file's header, or why it has none
        self._to_retry: set[str] = set()
        self._folder_stamp: Stamp | None = None
        self._in_turn: Iterator[str] = iter(())
        self.last: Inventory | None = None

    @property
    def is_saved(self) -> bool:
        return self._saved.exists()

    def read(self) -> Inventory:
        """The very same object for as long as no file changes."""
        with self._lock:
            stamps, files = self._scan(), self._files
            changed = self.last is None or (stamps is not self._stamps and stamps != self._stamps)
            if changed:
                # A file may have been skipped for the sake of another, so it is tried again at any change.
                known = _known(files, self._stamps) if self.last else self._saved.load()
                files = {
                    file: old[1] if (old := known.get(file)) and old[0] == stamp else self._header(file)
                    for file, stamp in stamps.items()
                }
                self._to_retry &= stamps.keys()
            elif self._to_retry:
                files = files | {file: self._header(file) for file in sorted(self._to_retry)}
                changed = files != self._files
            if changed:
                files = self._without_doubles(files)
                self.last = _inventory(files, stamps) if files or self.last else NOTHING
                self._stamps, self._files = stamps, files
                self._saved.follow(_known(files, stamps))
            return self.last or NOTHING

    def _scan(self) -> dict[str, Stamp]:
        """While a large folder stays the same, a file can only be overwritten in place. So its files take turns."""
        before, self._folder_stamp = self._folder_stamp, self._store.settled_stamp()
        if len(self._stamps) > _IN_ONE_TURN and before and before == self._folder_stamp:
            if not (files := list(islice(self._in_turn, _IN_ONE_TURN))):
                self._in_turn = iter(self._stamps)
                files = list(islice(self._in_turn, _IN_ONE_TURN))
            if self._store.stamps(files) == {file: self._stamps.get(file) for file in files}:
                return self._stamps
        stamp, self._folder_stamp, self._in_turn = self._folder_stamp, None, iter(())
        stamps = self._store.scan()
        self._folder_stamp = stamp
        return stamps

    def _without_doubles(self, files: dict[str, TargetHeader | str]) -> dict[str, TargetHeader | str]:
        """A file that was renamed by hand is read again when its target's usual file turns up."""
        names = [found.name for found in files.values() if not isinstance(found, str)]
        if len(set(names)) == len(names):
            return files
        doubled = {name for name, count in Counter(names).items() if count > 1}
        return files | {file: self._header(file) for file, one in files.items() if getattr(one, "name", "") in doubled}

    def _header(self, file: str) -> TargetHeader | str:
        try:
            header = self._store.header(file)
        except LibraryError as error:
            (self._to_retry.add if may_pass(error) else self._to_retry.discard)(file)
            return str(error)
        self._to_retry.discard(file)
        return header


def _known(files: dict[str, TargetHeader | str], stamps: dict[str, Stamp]) -> dict[str, Known]:
    return {file: (stamps[file], found) for file, found in files.items() if not isinstance(found, str)}


def _inventory(files: dict[str, TargetHeader | str], stamps: dict[str, Stamp]) -> Inventory:
    headers = {file: found for file, found in files.items() if isinstance(found, TargetHeader)}
    problems = {file: found for file, found in files.items() if isinstance(found, str)}
    return Inventory(
        headers=tuple(sorted(headers.values(), key=lambda header: header.name)),
        problems=tuple(problems.values()),
        skipped=tuple(problems),
        files={header.name: (file, stamps[file][1]) for file, header in headers.items()},
    )
