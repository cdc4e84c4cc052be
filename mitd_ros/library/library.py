"""A folder of enrolled targets."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mitd_ros import limits
from mitd_ros.enrollment.grading import among
from mitd_ros.enrollment.outcome import Progress, stage
from mitd_ros.enrollment.portraits import Portrait
from mitd_ros.enrollment.report import EnrollmentReport
from mitd_ros.enrollment.request import Request, checked_request
from mitd_ros.enrollment.routes import from_mesh, from_views, portraits_of
from mitd_ros.enrollment.solids.meshes.mesh import Mesh
from mitd_ros.enrollment.solids.meshes.packages import can_mesh, carton_mesh
from mitd_ros.enrollment.solids.meshes.reading import read_mesh
from mitd_ros.enrollment.views import NewViews, as_views
from mitd_ros.errors import EnrollmentError, LibraryError, MitdError
from mitd_ros.library import moving
from mitd_ros.library.cache import Cache
from mitd_ros.library.draft import Draft
from mitd_ros.library.info import TargetInfo
from mitd_ros.library.listing import Listing
from mitd_ros.library.store import Store, default_folder
from mitd_ros.library.target import TargetHeader
from mitd_ros.library.upkeep import Upkeep
from mitd_ros.names import check_name
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.vision.geometry.camera import Camera


class Library:
    """Any thread may use it. A detector sees its changes at once, and those of other processes after `refresh`.

    Nothing is learnt under the store's lock for writing, so enrolments run side by side. The catalogue's lock is
    never taken under it, and only the listing's stands between a caller and `names`, `targets` or `len`.
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        self._store = Store(default_folder() if folder is None else folder)
        self._cache = Cache(self._store.cache)
        self._listing = Listing(self._store)
        self._upkeep = Upkeep(self._store, self._cache, self._listing)
        self.folder = self._store.folder

    @property
    def catalogue(self) -> Catalogue:
        """What detectors search. Loaded on first use; after that, reading it waits only if the cache was damaged."""
        return self._upkeep.catalogue

    @property
    def problems(self) -> list[str]:
        """One message for each file that was skipped when the folder was last read."""
        return self._upkeep.problems

    def refresh(self) -> bool:
        """Take up what other processes have changed and what was unreadable before; say whether there was any."""
        return self._upkeep.refresh()

    def names(self) -> list[str]:
        return [header.name for header in self._listing.read().headers]

    def targets(self) -> list[TargetInfo]:
        """Sorted by name."""
        headers = self._listing.read().headers
        return [self._info(header, len(headers)) for header in headers]

    def info(self, name: str) -> TargetInfo:
        count = len(self)
        return self._info(self._store.header(self._store.existing_file(name)), count)

    def sides(self, name: str) -> list[Portrait]:
        """A flat target's templates in their views, or a solid from several sides, to draw."""
        target = self._store.read(self._store.existing_file(name))
        return portraits_of(target.name, target.sources)

    def __len__(self) -> int:
        return len(self._listing.read().headers)

    def __bool__(self) -> bool:
        return True

    def __contains__(self, name: str) -> bool:
        return self._store.find(name) is not None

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
        new, choices = NewViews(views, regions, camera, poses, solid), {"width": width, "height": height}
        while True:  # again only if another writer changed the target to which the views are added
            if report := self.keep(self.draft(name, new, progress, replace=replace, add=add, **choices)):
                return report

    def draft(self, name: str, new: NewViews, progress: Progress | None = None, **choices: Any) -> Draft:
        """The first half of `enroll`, which changes nothing. `choices` are those of `check`."""
        with _refusing():
            new = new._replace(images=as_views(new.images))
            choices["views"] = len(new.images)
            old, request = self._store.find(name), self.check(name, **choices)
            kept = self._store.read(self._store.existing_file(request.name)).sources if request.kept_views else None
            return Draft.of(from_views(request, new, kept, progress), choices, old)

    def keep(self, draft: Draft) -> EnrollmentReport | None:
        """The second half. None, and nothing is stored, if the target that it extends has changed since."""
        header = draft.packed.header
        with _refusing():
            with self._store.writing():
                self.check(header.name, **draft.choices)
                old = self._store.find(header.name)
                if draft.choices.get("add") and old != draft.extended:
                    return None
                self._upkeep.keep(draft.packed, draft.learnt, old)
            self._upkeep.take_up()
            return self._report(header)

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
        old = self._store.find(name)
        return checked_request(
            name,
            width=width,
            height=height,
            replace=replace,
            add=add,
            enrolled_views=old.views if old else None,
            new_views=views,
        )

    def check_lens(self, request: Request, refusal: str) -> None:
        """Views whose calibration was refused keep the bend of their lens, so no target that gives poses takes them."""
        old = self._store.find(request.name) if request.kept_views else None
        if refusal and (request.width or request.height or (old and (old.width or old.height or old.is_solid))):
            raise EnrollmentError(f"with a size, {request.name!r} would give wrong poses from these views: {refusal}")

    def check_enrolled(self, name: str) -> None:
        """Refuse a name that views cannot be added to, because it is new. `enroll` would start a target with it."""
        if name not in self:
            near = get_close_matches(check_name(name), self.names(), 1)
            cure = f"did you mean {near[0]!r}?" if near else "leave out add (--add) to enrol a new one"
            raise EnrollmentError(f"there is no target named {name!r} in {self.folder} to add views to; {cure}")

    def remove(self, name: str) -> None:
        """Delete a target's file, and what the cache holds of it."""
        with self._store.writing():
            old = self._store.find(name)
            self._store.remove(name)
            self._cache.forget([old.digest] if old else [])
        self._upkeep.take_up()

    def rename(self, name: str, new_name: str, *, replace: bool = False) -> None:
        """A new name that exists is refused, unless `replace` gives that target up."""
        moving.rename(self._store, self._cache, name, new_name, replace=replace)
        self._upkeep.take_up()

    def export_targets(
        self, archive: str | Path, names: Iterable[str] | None = None, *, overwrite: bool = False
    ) -> list[str]:
        """Write these targets, or all, to a zip file, and return their names."""
        if names is None:
            contents = self._listing.read()
            if contents.problems:
                raise LibraryError(f"{contents.problems[0]}. Move it out of the folder, or name the targets to export")
            names = [header.name for header in contents.headers]
        if not (chosen := sorted(set(map(check_name, [names] if isinstance(names, str) else names)))):
            raise LibraryError(f"there are no targets to export from {self.folder}")
        moving.export(self._store, Path(archive).expanduser(), chosen, overwrite=overwrite)
        return chosen

    def import_targets(
        self, *sources: str | Path, replace: bool = False, keep: bool = False, progress: Progress | None = None
    ) -> moving.Imported:
        """Take in the targets of archives, target files or other libraries' folders: all of them, or none.

        A name that stands for another target here is refused, unless `replace` gives ours up or `keep` leaves it.
        """
        paths = [Path(source).expanduser() for source in sources]
        imported = moving.import_targets(
            self._store, self._cache, paths, replace=replace, keep=keep, progress=stage(progress)
        )
        self._upkeep.take_up()
        return imported

    def _enroll_mesh(
        self, name: str, make: Callable[[], Mesh], replace: bool, progress: Progress | None = None
    ) -> EnrollmentReport:
        with _refusing():
            enrolled = from_mesh(self.check(name, replace=replace).name, make(), progress)
            report = self.keep(Draft.of(enrolled, {"replace": replace}))
            assert report is not None
            return report

    def _info(self, header: TargetHeader, targets: int) -> TargetInfo:
        facts = header.name, header.views, header.features, header.width, header.height, header.is_solid
        return TargetInfo(*facts, header, self._report, targets <= limits.MAX_COMPARED_TARGETS)

    def _report(self, header: TargetHeader) -> EnrollmentReport:
        catalogue = self._upkeep.catalogue_as_listed()
        model = catalogue.models.get(header.name)
        return among(header.report, catalogue.confusable(model) if model else ())


@contextmanager
def _refusing() -> Iterator[None]:
    """Bad input of any kind is a refused enrolment."""
    try:
        yield
    except (EnrollmentError, LibraryError):
        raise
    except MitdError as error:
        raise EnrollmentError(str(error)) from error
