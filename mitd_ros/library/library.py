"""A folder of enrolled targets."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mitd_ros.errors import EnrollmentError, LibraryError, MitdError
from mitd_ros.library.appraisal import appraise
from mitd_ros.library.cache import Cache
from mitd_ros.library.indexing import Indexer
from mitd_ros.library.learning import Model, learn
from mitd_ros.library.names import check_name
from mitd_ros.library.portraits import Portrait, portraits
from mitd_ros.library.report import EnrollmentReport
from mitd_ros.library.store import Stamp, Store, default_folder
from mitd_ros.library.target import Header, Target
from mitd_ros.library.views import checked_length, checked_views
from mitd_ros.pipeline.catalogue import Catalogue


@dataclass(frozen=True)
class TargetInfo:
    name: str
    views: int
    features: int
    width: float | None
    height: float | None
    report: EnrollmentReport


class Library:
    """Any thread may use it. A detector sees its changes at once, and those of other processes after `refresh`."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self._store = Store(default_folder() if folder is None else folder)
        self._cache = Cache(self._store.cache)
        self._indexer: Indexer | None = None
        self._lock = threading.RLock()
        self._stamps: dict[str, Stamp] = {}
        self._files: dict[str, Header | str] = {}  # a file's header, or why it has none
        self._learnt: dict[str, Model] = {}  # on its way from enrolment into the catalogue
        self.folder = self._store.folder

    @property
    def catalogue(self) -> Catalogue:
        """What detectors search. Loaded on first use; after that, reading it never waits."""
        if self._indexer is None:
            with self._lock:
                if self._indexer is None:
                    indexer = Indexer(self._cache, self._model)
                    indexer.update(self._headers())
                    self._indexer = indexer
        return self._indexer.catalogue

    @property
    def problems(self) -> list[str]:
        """One message for each file that was skipped when the folder was last read."""
        return [found for found in list(self._files.values()) if isinstance(found, str)]

    def refresh(self) -> bool:
        """Take up what other processes have changed, and say whether they have."""
        with self._lock:
            before, searched = self._stamps, self._indexer and self._indexer.catalogue
            headers = self._headers()
            if self._indexer:
                self._indexer.update(headers)
            return self._stamps != before or searched is not (self._indexer and self._indexer.catalogue)

    def names(self) -> list[str]:
        return [target.name for target in self.targets()]

    def targets(self) -> list[TargetInfo]:
        """Sorted by name."""
        return sorted(map(_info, self._headers()), key=lambda target: target.name)

    def info(self, name: str) -> TargetInfo:
        return _info(self._header(name))

    def sides(self, name: str) -> list[Portrait]:
        """A target's templates in their views, to draw."""
        target = self._store.read(self._store.file_name(self._header(name).name))
        return portraits(target, learn(target.name, target.views, target.width, target.height).model)

    def __len__(self) -> int:
        return len(self._headers())

    def __bool__(self) -> bool:
        return True

    def __contains__(self, name: str) -> bool:
        return name in self.names()

    def enroll(
        self,
        name: str,
        views: Sequence[np.ndarray],
        *,
        regions: Sequence[Any] | None = None,
        width: float | None = None,
        height: float | None = None,
        replace: bool = False,
        add: bool = False,
    ) -> EnrollmentReport:
        """Learn a target from grey, BGR or BGRA views, of which the first is the reference.

        Each of `regions` is None, a box (x, y, width, height), or four corners clockwise from the top left; an alpha
        channel marks the object too. `width` or `height`, in metres, enables pose. A name that exists is refused,
        unless `replace` asks to forget its views or `add` to keep them before these.
        """
        try:
            name, width, height = check_name(name), checked_length(width, "width"), checked_length(height, "height")
            if replace and add:
                raise EnrollmentError("ask either to replace a target or to add views to it, not both")
            with self._store.writing():
                old = self._existing(name)
                if old and not (replace or add):
                    raise EnrollmentError(f"{name!r} is enrolled already; ask to replace it or to add views")
                kept = self._store.read(self._store.file_name(name)).views if old and add else ()
                if old and add and not (width or height):
                    width, height = old.width, old.height
                return self._learn(name, (*kept, *checked_views(views, regions, len(kept))), width, height, old)
        except (EnrollmentError, LibraryError):
            raise
        except MitdError as error:
            raise EnrollmentError(str(error)) from error

    def remove(self, name: str) -> None:
        with self._store.writing():
            old = self._existing(check_name(name))
            self._store.remove(name)
            self._cache.forget([old.digest] if old else [])
        self.refresh()

    def _learn(
        self, name: str, views: tuple[Any, ...], width: float | None, height: float | None, old: Header | None
    ) -> EnrollmentReport:
        lesson = learn(name, views, width, height)
        report = appraise(name, lesson, self.catalogue)
        with self._lock:
            header = self._store.write(Target(name, views, width, height, report))
            self._cache.forget([old.digest] if old else [])
            self._cache.keep_model(header, lesson.model)
            self._learnt = {header.digest: lesson.model}
            self.refresh()
        return report

    def _existing(self, name: str) -> Header | None:
        self.refresh()
        found = self._files.get(self._store.file_name(name))
        return found if isinstance(found, Header) else None

    def _header(self, name: str) -> Header:
        self._headers()
        found = self._files.get(self._store.file_name(name), f"no target named {name!r} in {self.folder}")
        if isinstance(found, str):
            raise LibraryError(found)
        return found

    def _headers(self) -> list[Header]:
        """Of the readable targets now in the folder. Only files that have changed are opened."""
        with self._lock:
            stamps = self._store.scan()
            if stamps != self._stamps:
                self._files = {
                    file: self._files[file] if stamp == self._stamps.get(file) else self._read_header(file)
                    for file, stamp in stamps.items()
                }
                self._stamps = stamps
            return [found for found in self._files.values() if isinstance(found, Header)]

    def _read_header(self, file: str) -> Header | str:
        try:
            return self._store.header(file)
        except LibraryError as error:
            return str(error)

    def _model(self, header: Header) -> Model | None:
        if model := self._learnt.pop(header.digest, None) or self._cache.model(header):
            return model
        file = self._store.file_name(header.name)
        try:
            target = self._store.read(file)
            model = learn(target.name, target.views, target.width, target.height).model
            if self._store.header(file).digest == header.digest:  # else it changed meanwhile, and will be read again
                self._cache.keep_model(header, model)
        except MitdError as error:
            self._files[file] = str(error) if isinstance(error, LibraryError) else f"cannot learn {file}: {error}"
        return model


def _info(header: Header) -> TargetInfo:
    return TargetInfo(
        header.name, header.views, header.report.features_kept, header.width, header.height, header.report
    )
