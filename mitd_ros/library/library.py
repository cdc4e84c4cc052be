"""A folder of enrolled targets."""

import os
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mitd_ros.enrollment.grading import among
from mitd_ros.enrollment.outcome import Enrolled, Progress
from mitd_ros.enrollment.portraits import Portrait
from mitd_ros.enrollment.report import EnrollmentReport
from mitd_ros.enrollment.request import Request, checked_request
from mitd_ros.enrollment.routes import from_mesh, from_views, model_of, portraits_of
from mitd_ros.enrollment.solids.meshes.mesh import Mesh
from mitd_ros.enrollment.solids.meshes.packages import can_mesh, carton_mesh
from mitd_ros.enrollment.solids.meshes.reading import read_mesh
from mitd_ros.enrollment.views import NewViews, as_views
from mitd_ros.errors import EnrollmentError, LibraryError, MitdError
from mitd_ros.library.cache import Cache
from mitd_ros.library.indexing import Indexer
from mitd_ros.library.listing import NOTHING, Listing, may_pass
from mitd_ros.library.store import Store, default_folder
from mitd_ros.library.target import Target, TargetHeader
from mitd_ros.recognition.catalogue import Catalogue, LearntObject
from mitd_ros.vision.geometry.camera import Camera


@dataclass(frozen=True)
class TargetInfo:
    name: str
    views: int
    """0 for a target made from a mesh, a carton or a can."""
    features: int
    width: float | None
    height: float | None
    is_solid: bool
    _report: Callable[[], EnrollmentReport] = field(repr=False, compare=False)

    @property
    def report(self) -> EnrollmentReport:
        """Its look-alikes are those of the library as it is now, so this loads the catalogue."""
        return self._report()


class _Failure(NamedTuple):
    """Why a file that was listed gave no model."""

    message: str
    may_pass: bool


class Library:
    """Any thread may use it. A detector sees its changes at once, and those of other processes after `refresh`.

    Locks are taken in one order: the store's for writing, the catalogue's, the listing's. Only the last, which is
    never held for long, stands between a caller and `names`, `targets` or `len`.
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        self._store = Store(default_folder() if folder is None else folder)
        self._cache = Cache(self._store.cache)
        self._listing = Listing(self._store)
        self._indexer: Indexer | None = None
        self._indexing = threading.RLock()
        self._refreshed = NOTHING
        self._fresh: dict[str, LearntObject] = {}  # by digest, on its way from enrolment into the catalogue
        self._failures: dict[str, _Failure] = {}  # by digest; replaced, never changed, as `problems` takes no lock
        self.folder = self._store.folder

    @property
    def catalogue(self) -> Catalogue:
        """What detectors search. Loaded on first use; after that, reading it never waits."""
        if self._indexer is None:
            with self._indexing:
                if self._indexer is None:
                    indexer, self._refreshed = Indexer(self._model), self._listing.read()
                    indexer.update(self._refreshed.headers)
                    self._cache.keep_only({header.digest for header in self._refreshed.headers})
                    self._indexer = indexer
        return self._indexer.catalogue

    @property
    def problems(self) -> list[str]:
        """One message for each file that was skipped when the folder was last read."""
        skipped = (self._listing.last or self._listing.read()).problems
        return [*skipped, *(failure.message for failure in self._failures.values())]

    def refresh(self) -> bool:
        """Take up what other processes have changed and what was unreadable before; say whether there was any."""
        with self._indexing:
            before, now = self._refreshed, self._listing.read()
            if now is before and not any(failure.may_pass for failure in self._failures.values()):
                return False
            gone = {header.digest for header in before.headers} - {header.digest for header in now.headers}
            self._cache.forget(gone)  # their files may have been deleted by hand
            self._forget_failures(gone)
            indexed = self._indexer is not None and self._indexer.update(now.headers)
            self._refreshed = now
            return indexed or now is not before

    def names(self) -> list[str]:
        return [header.name for header in self._listing.read().headers]

    def targets(self) -> list[TargetInfo]:
        """Sorted by name."""
        return [self._info(header) for header in self._listing.read().headers]

    def info(self, name: str) -> TargetInfo:
        self._listing.read()
        return self._info(self._store.header(self._file(name)))

    def sides(self, name: str) -> list[Portrait]:
        """A flat target's templates in their views, or a solid from several sides, to draw."""
        target = self._store.read(self._file(name))
        return portraits_of(target.name, target.sources)

    def __len__(self) -> int:
        return len(self._listing.read().headers)

    def __bool__(self) -> bool:
        return True

    def __contains__(self, name: str) -> bool:
        return self._existing(name) is not None

    def enroll(
        self,
        name: str,
        views: Sequence[np.ndarray],
        *,
        regions: Sequence[Any] | None = None,
        camera: Camera | None = None,
        poses: Sequence[np.ndarray] | None = None,
        width: float | None = None,
        height: float | None = None,
        replace: bool = False,
        add: bool = False,
        solid: bool | None = None,
        progress: Progress | None = None,
    ) -> EnrollmentReport:
        """Learn a target from grey, BGR or BGRA views, of which the first is the reference.

        Each of `regions` is None, a box (x, y, width, height), or four corners clockwise from the top left; an alpha
        channel marks the object too. `width` or `height`, in metres, enables pose. Views in order round the object,
        with a region in the first, make a solid; so do views with `poses` (4x4, target to `camera`, metres).
        `solid` insists on that or, if False, rules it out.
        A name that exists is refused, unless `replace` asks to forget its views or `add` to keep them before these.
        `progress` is told the share that is done.
        """
        with _refusing():
            views = as_views(views)
            with self._store.writing():
                request = self.check(name, views=len(views), width=width, height=height, replace=replace, add=add)
                kept = self._store.read(self._file(request.name)).sources if request.kept_views else None
                return self._keep(from_views(request, NewViews(views, regions, camera, poses, solid), kept, progress))

    def enroll_mesh(
        self,
        name: str,
        mesh: str | Path | Mapping[str, bytes],
        *,
        scale: float | None = None,
        replace: bool = False,
        progress: Progress | None = None,
    ) -> EnrollmentReport:
        """Learn a solid from a textured OBJ, PLY or GLB: its path, or its files' contents by their names.

        `scale` is the metres in one of its units. The target's frame is the mesh's.
        """
        return self._enroll_mesh(name, lambda: read_mesh(mesh, scale), replace, progress)

    def enroll_carton(
        self,
        name: str,
        faces: Mapping[str, np.ndarray],
        *,
        width: float,
        height: float,
        depth: float,
        replace: bool = False,
    ) -> EnrollmentReport:
        """Learn a solid from pictures of any of a carton's front, back, left, right, top and bottom."""
        return self._enroll_mesh(name, lambda: carton_mesh(faces, width=width, height=height, depth=depth), replace)

    def enroll_can(
        self,
        name: str,
        label: np.ndarray,
        *,
        diameter: float,
        height: float,
        top: np.ndarray | None = None,
        bottom: np.ndarray | None = None,
        replace: bool = False,
    ) -> EnrollmentReport:
        """Learn a solid from a can's unrolled label, whose middle is the front."""
        make = partial(can_mesh, label, diameter=diameter, height=height, top=top, bottom=bottom)
        return self._enroll_mesh(name, make, replace)

    def check(
        self,
        name: str,
        *,
        views: int = 1,
        width: float | None = None,
        height: float | None = None,
        replace: bool = False,
        add: bool = False,
    ) -> Request:
        """Raise now what `enroll` would raise for so many views, whatever they show."""
        old = self._existing(name)
        return checked_request(
            name,
            width=width,
            height=height,
            replace=replace,
            add=add,
            enrolled_views=old.views if old else None,
            new_views=views,
        )

    def remove(self, name: str) -> None:
        """Delete a target's file, and what the cache holds of it."""
        with self._store.writing():
            old = self._existing(name)
            self._store.remove(name)
            self._cache.forget([old.digest] if old else [])
        if self._indexer:
            self.refresh()

    def _enroll_mesh(
        self, name: str, make: Callable[[], Mesh], replace: bool, progress: Progress | None = None
    ) -> EnrollmentReport:
        with _refusing(), self._store.writing():
            return self._keep(from_mesh(self.check(name, replace=replace).name, make(), progress))

    def _keep(self, enrolled: Enrolled) -> EnrollmentReport:
        sources, learnt, report = enrolled
        old = self._existing(report.name)
        target = Target(report.name, sources.views, sources.width, sources.height, report, sources.solid)
        with self._indexing:  # or another thread could meet the file before its model, and learn it again
            header = self._store.write(target)
            self._cache.forget([old.digest] if old else [])
            self._cache.keep_model(header, learnt)
            self._fresh = {header.digest: learnt}
            self.refresh()
        return self._report(header)

    def _info(self, header: TargetHeader) -> TargetInfo:
        features, report = header.report.features_kept, partial(self._report, header)
        return TargetInfo(
            header.name, header.views, features, header.width, header.height, header.report.is_solid, report
        )

    def _report(self, header: TargetHeader) -> EnrollmentReport:
        if self._indexer and self._listing.last is not self._refreshed:
            self.refresh()
        catalogue = self.catalogue
        model = catalogue.models.get(header.name)
        return among(header.report, catalogue.confusable(model) if model else ())

    def _file(self, name: str) -> str:
        file = self._store.file_name(name)
        if not os.path.lexists(self.folder / file):
            raise LibraryError(f"no target named {name!r} in {self.folder}")
        return file

    def _existing(self, name: str) -> TargetHeader | None:
        """None for a damaged file too, which the store refuses to replace or remove."""
        try:
            return self._store.header(self._file(name))
        except MitdError:
            return None

    def _model(self, header: TargetHeader) -> LearntObject | None:
        """None if there is none to be had. A file whose content is at fault is not learnt a second time."""
        model = self._fresh.pop(header.digest, None) or self._cache.model(header)
        failure = self._failures.get(header.digest)
        if model is None and (failure is None or failure.may_pass):
            model = self._learn_again(header)
        if model and failure:
            self._forget_failures([header.digest])
        return model

    def _learn_again(self, header: TargetHeader) -> LearntObject | None:
        file = self._store.file_name(header.name)
        try:
            model = model_of(header.name, self._store.read(file).sources)
        except Exception as error:  # whatever one file leads to, the others still serve
            why = str(error) if isinstance(error, LibraryError) else f"cannot learn {self.folder / file}: {error}"
            failure = _Failure(why, may_pass(error) or self._existing(header.name) != header)
        else:
            self._cache.keep_model(header, model)
            if self._existing(header.name) == header:
                return model
            self._cache.forget([header.digest])
            failure = _Failure(f"{self.folder / file} changed while it was read", may_pass=True)
        self._failures = {**self._failures, header.digest: failure}
        return None

    def _forget_failures(self, digests: Collection[str]) -> None:
        self._failures = {digest: failure for digest, failure in self._failures.items() if digest not in digests}


@contextmanager
def _refusing() -> Iterator[None]:
    """Bad input of any kind is a refused enrolment."""
    try:
        yield
    except (EnrollmentError, LibraryError):
        raise
    except MitdError as error:
        raise EnrollmentError(str(error)) from error
