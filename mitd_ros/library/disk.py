"""Writes that happen wholly or not at all, and a lock that dies with its holder."""

import fcntl
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_TEMPORARY = re.compile(r"\.mitd-[0-9a-f]{16}\.tmp")
_held: set[tuple[int, int, int, int]] = set()  # process, thread, and the folder's device and inode


def write_atomically(path: str | Path, data: bytes, *, durable: bool = True) -> None:
    """Readers see the old content or the new. `durable` extends that to a power cut, and waits for the disk.

    Makes the file's folder if it is missing. Raises `OSError`, and then leaves nothing behind.
    """
    with staging(durable=durable) as stage, stage(Path(path)) as stream:
        stream.write(data)


@contextmanager
def staging(*, durable: bool = True) -> Iterator[Callable[[Path], AbstractContextManager[BinaryIO]]]:
    """As `write_atomically`, for files that the given function opens. None appears before the block has ended well."""
    temporaries: dict[Path, Path] = {}

    @contextmanager
    def stage(path: Path) -> Iterator[BinaryIO]:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporaries[path] = path.with_name(f".mitd-{os.urandom(8).hex()}.tmp")
        with open(temporaries[path], "xb") as stream:
            yield stream
            if durable:
                stream.flush()
                os.fsync(stream.fileno())

    try:
        yield stage
        for path, temporary in temporaries.items():
            os.replace(temporary, path)
    except BaseException:
        for temporary in temporaries.values():
            with suppress(OSError):
                temporary.unlink()
        raise
    if durable:
        for folder in {path.parent for path in temporaries}:
            sync_folder(folder)


def sync_folder(folder: Path) -> None:
    """Wait until the disk has the folder's list of files."""
    with suppress(OSError), _opened(folder) as descriptor:  # shared folders refuse this; the change is made by now
        os.fsync(descriptor)


def remove_temporary_files(folder: Path, older_than: float | None = None) -> None:
    """Remove what killed writers left. Give an age in seconds where live writers may be at work."""
    with suppress(OSError):
        for path in map(folder.joinpath, filter(_TEMPORARY.fullmatch, os.listdir(folder))):
            if older_than is None or time.time() - path.stat().st_mtime > older_than:
                path.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Exclude other threads and processes. The holder may enter again.

    The lock is on the folder itself: a lock file could be deleted, or belong to another user.
    """
    with _opened(folder) as descriptor:
        status = os.fstat(descriptor)
        holder = (os.getpid(), threading.get_ident(), status.st_dev, status.st_ino)
        if holder in _held:
            yield
            return
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        try:
            _held.add(holder)
            yield
        finally:
            _held.discard(holder)
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # closing is not enough if a child has inherited it


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
