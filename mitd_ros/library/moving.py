"""Targets on the move: to another name, out to an archive, and in from one. Each step is done wholly or not at all."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mitd_ros.enrollment.routes import model_of
from mitd_ros.errors import LibraryError
from mitd_ros.library import disk
from mitd_ros.library.archive import Entry, entries_of, write_archive
from mitd_ros.library.cache import Cache
from mitd_ros.library.file_names import SUFFIX
from mitd_ros.library.packed import Packed
from mitd_ros.library.store import Store, failing_as
from mitd_ros.library.target import TargetHeader
from mitd_ros.names import check_name, some_of


class Imported(NamedTuple):
    """The names of the targets that were offered, by what became of them."""

    added: list[str]
    replaced: list[str]
    unchanged: list[str]
    """The library had just the same."""
    kept: list[str]
    """The library had another of that name, which stays."""


def rename(store: Store, cache: Cache, name: str, new_name: str, *, replace: bool) -> None:
    """The old file goes only when the disk has the new one."""
    name, new_name = check_name(name), check_name(new_name)
    with store.writing():
        old, displaced = store.header(store.existing_file(name)), store.find(new_name)
        if name == new_name:
            return
        if displaced and not replace:
            raise LibraryError(f"{new_name!r} is enrolled already; set replace (--replace) to give that target up")
        with failing_as(f"cannot rename {name!r}"):
            new = store.packed(name).named(new_name)
        if model := cache.model(old):
            cache.keep_model(new.header, model)
        store.put([new], leaving=1)
        store.remove(name)
        cache.forget({header.digest for header in (old, displaced) if header} - {new.header.digest})


def export(store: Store, path: Path, names: Sequence[str], *, overwrite: bool) -> None:
    if path.suffix.lower() == SUFFIX:
        raise LibraryError(f"{path} would pass for one target's file; end an archive's name in .zip")
    if os.path.lexists(path) and not overwrite:
        raise LibraryError(f"{path} exists already; choose another name, or set overwrite (--overwrite)")
    if path.exists() and not path.is_file():
        raise LibraryError(f"{path} is not a file; name the archive, as in {path / 'targets.zip'}")
    for name in names:
        store.existing_file(name)
    with failing_as(f"cannot export to {path}"), disk.staging() as stage, stage(path) as stream:
        write_archive(stream, map(store.packed, names))


def import_targets(
    store: Store, cache: Cache, paths: Iterable[Path], *, replace: bool, keep: bool, progress: Callable[[float], None]
) -> Imported:
    if replace and keep:
        raise LibraryError("ask either to replace the targets that exist or to keep them, not both")
    with entries_of(paths) as entries, store.writing():
        offered, outcome = _by_name(entries), Imported([], [], [], [])
        present = {name: header for name in offered if (header := store.find(name))}
        for name, (_, header) in offered.items():
            if name not in present:
                outcome.added.append(name)
            elif store.packed(name).header.digest == header.digest:
                outcome.unchanged.append(name)
            else:
                (outcome.kept if keep else outcome.replaced).append(name)
        if outcome.replaced and not replace:
            raise LibraryError(
                f"the library has other targets named {some_of(outcome.replaced)}, so nothing was imported; "
                "set replace (--replace) to give them up, or keep (--keep) to import only the rest"
            )
        store.check_room(outcome.added)
        wanted = [offered[name] for name in outcome.added + outcome.replaced]
        try:
            store.put(_learnt(wanted, cache, progress))
        except BaseException:
            cache.forget([header.digest for _, header in wanted])
            raise
        cache.forget([present[name].digest for name in outcome.replaced])
    return outcome


def _by_name(entries: Sequence[Entry]) -> dict[str, tuple[Entry, TargetHeader]]:
    offered: dict[str, tuple[Entry, TargetHeader]] = {}
    for entry in entries:
        header = entry.load().header
        first, first_header = offered.setdefault(header.name, (entry, header))
        if first_header.digest != header.digest:
            raise LibraryError(f"{first.label} and {entry.label} are different targets, both named {header.name!r}")
    return dict(sorted(offered.items()))


def _learnt(
    wanted: Sequence[tuple[Entry, TargetHeader]], cache: Cache, progress: Callable[[float], None]
) -> Iterator[Packed]:
    """One at a time. Learning proves that a target works before it displaces one, and spares detectors the wait."""
    for done, (entry, header) in enumerate(wanted, 1):
        packed = entry.load()
        with failing_as(f"cannot import {entry.label}"):
            if packed.header != header:
                raise LibraryError("it changed while it was read")
            cache.keep_model(header, model_of(header.name, packed.unpack().sources))
        progress(done / len(wanted))
        yield packed
