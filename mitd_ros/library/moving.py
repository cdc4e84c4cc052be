"""Targets on the move: to another name, out to an archive, and in from one. Each step is done wholly or not at all."""

import os
from collections.abc import Callable, Iterable, Sequence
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
        if model := cache.learnt(old):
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
    with entries_of(paths) as entries:
        offered, learnt = _by_name(entries), set[str]()
        try:
            while True:  # again only if another writer has made more of them wanted
                with store.writing():
                    outcome = _outcome(store, offered, replace=replace, keep=keep)
                    wanted = outcome.added + outcome.replaced
                    if not (to_learn := [name for name in wanted if name not in learnt]):
                        displaced = [store.header(store.existing_file(name)).digest for name in outcome.replaced]
                        store.put(_loaded(*offered[name]) for name in wanted)
                        cache.forget(displaced)
                        return outcome
                for done, name in enumerate(to_learn, 1):
                    learnt.add(name)
                    _learn(*offered[name], cache)
                    progress(done / len(to_learn))
        finally:
            cache.forget([offered[name][1].digest for name in learnt if store.find(name) != offered[name][1]])


def _outcome(store: Store, offered: dict[str, tuple[Entry, TargetHeader]], *, replace: bool, keep: bool) -> Imported:
    outcome = Imported([], [], [], [])
    for name, (_, header) in offered.items():
        if not store.find(name):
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
    return outcome


def _by_name(entries: Sequence[Entry]) -> dict[str, tuple[Entry, TargetHeader]]:
    offered: dict[str, tuple[Entry, TargetHeader]] = {}
    for entry in entries:
        header = entry.load().header
        first, first_header = offered.setdefault(header.name, (entry, header))
        if first_header.digest != header.digest:
            raise LibraryError(f"{first.label} and {entry.label} are different targets, both named {header.name!r}")
    return dict(sorted(offered.items()))


def _loaded(entry: Entry, header: TargetHeader) -> Packed:
    packed = entry.load()
    if packed.header != header:
        raise LibraryError(f"cannot import {entry.label}: it changed while it was read")
    return packed


def _learn(entry: Entry, header: TargetHeader, cache: Cache) -> None:
    """Learning proves that a target works before it displaces one, and spares detectors the wait."""
    packed = _loaded(entry, header)
    with failing_as(f"cannot import {entry.label}"):
        cache.keep_model(header, model_of(header.name, packed.unpack().sources))
