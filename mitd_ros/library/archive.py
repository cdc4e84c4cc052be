"""Many targets as one zip file. Unzipped, it is a library."""

import io
import os
import re
import stat
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from mitd_ros import limits
from mitd_ros.errors import LibraryError
from mitd_ros.library import target_file
from mitd_ros.library.file_names import SUFFIX
from mitd_ros.library.packed import MANIFEST, Packed, portable
from mitd_ros.library.store import failing_as, is_target_file, read_bytes

_MOST_MEMBERS = 4 * limits.MAX_TARGETS  # a zipped library has its cache too
_MOST_INFLATION = 100  # a target's pictures are compressed already, so an honest file shrinks far less
_SMALL = 1 << 20  # bytes that may inflate as they like
_ENCRYPTED = 1  # among a member's flags


class Entry(NamedTuple):
    """A target in an archive, or in a file of its own."""

    label: str
    file: str
    content: Callable[[], bytes]

    def load(self) -> Packed:
        with failing_as(f"cannot import {self.label}"):
            return portable(self.content(), self.file)


def write_archive(stream: BinaryIO, targets: Iterable[Packed]) -> None:
    """The same targets always give the same bytes."""
    with zipfile.ZipFile(stream, "w") as archive:
        for target in targets:
            member = zipfile.ZipInfo(target.file)  # dated 1980
            member.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(member, target.data)


@contextmanager
def entries_of(paths: Iterable[Path]) -> Iterator[list[Entry]]:
    """The targets of archives, target files and libraries' folders. No member's path is ever used as a path."""
    with ExitStack() as stack:
        entries = []
        for path in paths:
            with failing_as(f"cannot import {path}"):
                if not (found := _entries(path, stack)):
                    raise LibraryError(f"it holds no target, which is a file that ends in {SUFFIX}")
            entries += found
        yield entries


def _entries(path: Path, stack: ExitStack) -> list[Entry]:
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        return [_file_entry(path / file) for file in sorted(filter(is_target_file, os.listdir(path)))]
    if not stat.S_ISREG(mode):
        raise LibraryError("it is neither a file nor a folder")
    if path.suffix == SUFFIX:
        return [_file_entry(path)]
    stream = stack.enter_context(path.open("rb"))
    if not zipfile.is_zipfile(stream):
        raise LibraryError("it is not a zip archive, or it was cut short")
    with target_file.explaining_damage():
        archive = zipfile.ZipFile(stream)
    members = _target_members(archive, stream.seek(0, io.SEEK_END))
    if not members and MANIFEST in archive.namelist():
        raise LibraryError(f"it looks like one target's file; end its name in {SUFFIX}")
    return [
        Entry(f"{member.filename!r} in {path}", _parts(member)[-1], partial(_content, archive, member.filename))
        for member in members
    ]


def _file_entry(path: Path) -> Entry:
    return Entry(str(path), path.name, partial(read_bytes, path))


def _target_members(archive: zipfile.ZipFile, size: int) -> list[zipfile.ZipInfo]:
    """Refuses, from the table of contents alone, what no export and no zipped library would hold."""
    if len(archive.infolist()) > _MOST_MEMBERS:
        raise LibraryError(f"it has {len(archive.infolist())} members; the limit is {_MOST_MEMBERS}")
    members: dict[str, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        name, parts = member.filename, _parts(member)
        if ".." in parts or re.match(r"[/\\]|[A-Za-z]:[/\\]", name):
            raise LibraryError(f"its member {name!r} has a path that leads out of the archive")
        if not is_target_file(parts[-1]):
            continue
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
            raise LibraryError(f"its member {name!r} is a link or a device, not a file")
        if member.flag_bits & _ENCRYPTED:
            raise LibraryError(f"its member {name!r} is encrypted; unzip it, and import the folder")
        if member.file_size > limits.MAX_FILE_BYTES:
            raise LibraryError(
                f"its member {name!r} takes {member.file_size} bytes; the limit is {limits.MAX_FILE_BYTES}"
            )
        if members.setdefault(name, member) is not member:
            raise LibraryError(f"it has two members named {name!r}")
    if (unzipped := sum(member.file_size for member in members.values())) > _MOST_INFLATION * size + _SMALL:
        raise LibraryError(f"its {size} bytes would unzip to {unzipped}, which targets do not")
    return list(members.values())


def _parts(member: zipfile.ZipInfo) -> list[str]:
    """Of its path. zipfile reads a name as code page 437 unless it is flagged, but zip on Unix writes bare UTF-8."""
    name = member.filename
    if not member.flag_bits & 0x800:
        name = name.encode("cp437", "replace").decode(errors="surrogateescape")
    return re.split(r"[/\\]", name)


def _content(archive: zipfile.ZipFile, name: str) -> bytes:
    with target_file.explaining_damage():
        return target_file.read_member(archive, name)
