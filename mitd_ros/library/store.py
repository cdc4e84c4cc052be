"""A library's folder: one file a target. Writers take turns, and readers never wait."""

import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from stat import S_ISREG
from typing import BinaryIO

from mitd_ros import limits
from mitd_ros.errors import LibraryError, MitdError
from mitd_ros.library import disk, file_names, target_file
from mitd_ros.library.packed import Packed, checked, portable
from mitd_ros.library.target import Target, TargetHeader
from mitd_ros.names import check_name

Stamp = tuple[int, int, int]
"""A file's inode, size and time of last change, which a copy that keeps dates cannot set."""

_ABANDONED_AFTER = 3600.0  # seconds; the cache is written without the lock
_COARSEST_CLOCK = 2.0  # seconds, of a disk's dates


def default_folder() -> Path:
    """`$MITD_LIBRARY`, else `mitd_ros/targets` in the user's data folder."""
    data = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
    return Path(os.path.expanduser(os.environ.get("MITD_LIBRARY") or data / "mitd_ros" / "targets"))


class Store:
    """Every failure is a `LibraryError` that names the file. A file that cannot be read is never changed."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(os.path.expanduser(folder)).absolute()
        self.cache = self.folder / ".cache"
        """For derived data. `write_atomically` makes it, and anyone may delete it."""
        self._cache_swept = False
        self._make_folder()

    def scan(self) -> dict[str, Stamp]:
        """The names of the target files, sorted, with stamps. Opens none of them."""
        with failing_as(f"cannot list {self.folder}"), suppress(FileNotFoundError):
            return self.stamps(sorted(filter(is_target_file, os.listdir(self.folder))))
        return {}

    def stamps(self, files: Iterable[str]) -> dict[str, Stamp]:
        """Of those that are files."""
        stamps, folder = {}, f"{self.folder}/"
        for file in files:
            try:
                if S_ISREG((status := os.stat(folder + file)).st_mode):
                    stamps[file] = (status.st_ino, status.st_size, status.st_ctime_ns)
            except FileNotFoundError:
                continue  # removed just now
            except OSError:
                stamps[file] = (0, 0, 0)  # reading it will tell why
        return stamps

    def settled_stamp(self) -> Stamp | None:
        """The folder's own, which changes when a file comes, goes or is replaced. None while it is so new that another
        change might leave it the same."""
        with suppress(OSError):
            status = os.stat(self.folder)
            if abs(time.time() - status.st_ctime) > _COARSEST_CLOCK:
                return status.st_ino, status.st_mtime_ns, status.st_ctime_ns
        return None

    def file_name(self, name: str) -> str:
        """The file that holds this target, or that would."""
        name = check_name(name)
        usual = file_names.file_name(name)
        if not os.path.lexists(self.folder / usual):
            for file in filter(is_target_file, file_names.hand_written_file_names(name)):
                if os.path.lexists(self.folder / file) and file in self._files():  # the disk may be blind to case
                    return file
        return usual

    def existing_file(self, name: str) -> str:
        file = self.file_name(name)
        if not os.path.lexists(self.folder / file):
            raise LibraryError(f"no target named {name!r} in {self.folder}")
        return file

    def find(self, name: str) -> TargetHeader | None:
        """None for a damaged file too, which is neither replaced nor removed."""
        try:
            return self.header(self.existing_file(name))
        except MitdError:
            return None

    def header(self, file: str) -> TargetHeader:
        """Check the whole file, and decode no picture."""
        with self._reading(file) as stream:
            header = target_file.read_header(stream, file)
            if file != (usual := file_names.file_name(header.name)) and self._are_two_files(file, usual):
                raise LibraryError(f"{usual} already holds a target named {header.name!r}; rename one of them")
            return header

    def read(self, file: str) -> Target:
        with self._reading(file) as stream:
            return target_file.read_target(stream, file)

    def packed(self, name: str) -> Packed:
        path = self.folder / self.existing_file(name)
        with failing_as(f"cannot read {path}"):
            return portable(read_bytes(path), path.name)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep other writers out, to check and then write as one step. It may be nested."""
        self._make_folder()
        with ExitStack() as stack:
            with failing_as(f"cannot lock {self.folder}"):
                stack.enter_context(disk.locked(self.folder))
            yield

    def write(self, target: Target) -> TargetHeader:
        """Add a target, or replace the one of its name."""
        packed = pack(target)
        self.put([packed])
        return packed.header

    def put(self, targets: Iterable[Packed], *, leaving: int = 0) -> None:
        """Add or replace all of them, or none. `leaving` others are about to be removed."""
        with self.writing(), ExitStack() as staged:
            self._sweep()
            stage, files = staged.enter_context(disk.staging()), set(self._files())
            for packed in targets:
                file = self._claim(packed.header.name, files, leaving)
                with failing_as(f"cannot write {self.folder / file}"), stage(self.folder / file) as stream:
                    stream.write(packed.data)
            with failing_as(f"cannot write to {self.folder}"):
                staged.close()

    def check_room(self, names: Collection[str]) -> None:
        """Raise now what `put` would raise for these names."""
        files = set(self._files())
        for name in names:
            self._claim(name, files)

    def remove(self, name: str) -> None:
        with self.writing():
            file = self.file_name(name)
            if file not in self._files():
                raise LibraryError(f"no target named {check_name(name)!r} in {self.folder}")
            self._check_readable(file)
            with failing_as(f"cannot remove {self.folder / file}"):
                (self.folder / file).unlink()
            disk.sync_folder(self.folder)

    def _make_folder(self) -> None:
        with failing_as(f"cannot use {self.folder} as a library folder"):
            self.folder.mkdir(parents=True, exist_ok=True)

    def _files(self) -> list[str]:
        with failing_as(f"cannot list {self.folder}"):
            return list(filter(is_target_file, os.listdir(self.folder)))

    def _are_two_files(self, one: str, other: str) -> bool:
        return os.path.exists(self.folder / other) and not os.path.samefile(self.folder / one, self.folder / other)

    @contextmanager
    def _reading(self, file: str) -> Iterator[BinaryIO]:
        path = self.folder / file
        with failing_as(f"cannot read {path}"):
            if path.exists() and not path.is_file():
                raise LibraryError("it is not a file")
            with open(path, "rb") as stream:
                yield stream

    def _claim(self, name: str, files: set[str], leaving: int = 0) -> str:
        """The file that may be written for this name, which joins `files`."""
        file = self.file_name(name)
        if file in files:
            self._check_readable(file)
        elif os.path.lexists(self.folder / file):
            raise LibraryError(f"this disk cannot tell {self.folder / file} from a file that is there; rename that")
        elif len(files) - leaving >= limits.MAX_TARGETS:
            raise LibraryError(f"{self.folder} is full: the limit is {limits.MAX_TARGETS} targets")
        files.add(file)
        return file

    def _check_readable(self, file: str) -> None:
        try:
            self.header(file)
        except LibraryError as error:
            raise LibraryError(f"{error}. It was left as it is; move it out of the folder to free its name") from error

    def _sweep(self) -> None:
        disk.remove_temporary_files(self.folder)
        if not self._cache_swept:
            self._cache_swept = True
            for folder in (self.cache, *self.cache.glob("*")):
                disk.remove_temporary_files(folder, _ABANDONED_AFTER)


def pack(target: Target) -> Packed:
    name = check_name(target.name)
    with failing_as(f"cannot store {name!r}"):
        return checked(target_file.encode(target), file_names.file_name(name))


def read_bytes(path: Path) -> bytes:
    """Of a file that may be a target's."""
    if (size := path.stat().st_size) > limits.MAX_FILE_BYTES:
        raise LibraryError(f"it takes {size} bytes; the limit is {limits.MAX_FILE_BYTES}")
    if not path.is_file():
        raise LibraryError("it is not a file")
    return path.read_bytes()


def is_target_file(file: str) -> bool:
    return file.endswith(file_names.SUFFIX) and not file.startswith(".")


@contextmanager
def failing_as(failure: str) -> Iterator[None]:
    try:
        yield
    except (MitdError, OSError) as error:
        raise LibraryError(f"{failure}: {getattr(error, 'strerror', None) or error}") from error
