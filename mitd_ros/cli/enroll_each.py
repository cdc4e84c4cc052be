"""`mitd enroll --each`: a target of each picture in a folder, and of each subfolder."""

import argparse
import json
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mitd_ros.cli.console import BAD_INPUT, announce_compiling, counted, progress, say, tell
from mitd_ros.cli.forking import in_order
from mitd_ros.cli.guessed_cameras import common_exif_camera, with_guessed_camera
from mitd_ros.cli.labels import labels_in, warn_of_leftovers
from mitd_ros.enrollment.report import EnrollmentReport
from mitd_ros.enrollment.solids.photos.photo_set import MIN_VIEWS
from mitd_ros.enrollment.views import NewViews
from mitd_ros.errors import MitdError
from mitd_ros.library.draft import Draft
from mitd_ros.library.info import TargetInfo
from mitd_ros.library.library import Library
from mitd_ros.media.calibration import read_calibration
from mitd_ros.media.files import read_image, stated_pixels
from mitd_ros.media.labelme import read_shapes
from mitd_ros.media.marks import Marked, mark
from mitd_ros.media.sources import picture_files
from mitd_ros.names import check_name, some_of
from mitd_ros.recognition.warm_up import warm_up_kernels
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.simd.workers import cores

if TYPE_CHECKING:
    from mitd_ros.media.size_tables import SizeTable

_MOST_WORKERS = 6  # storing takes a sixth of the time, and only one process stores
_PIXELS_AT_ONCE = 110_000_000  # of the pictures that are being learnt; two photos of 50 megapixels


class _Product(NamedTuple):
    path: Path
    name: str
    """As the file or the folder has it, unchecked."""
    pictures: list[Path]
    labels: dict[str, Path]
    """The JSON files beside the pictures, by their stems."""


class _Attempt(NamedTuple):
    outcome: Draft | str
    """Or why it was refused."""
    notes: list[str]


class _Learner(NamedTuple):
    """It neither writes nor prints, so any process may use it ahead of a product's turn."""

    library: Library
    arguments: argparse.Namespace
    camera: Camera | None
    sizes: "SizeTable | None"

    def size(self, name: str) -> tuple[float | None, float | None] | None:
        return self.sizes.size(name) if self.sizes else (self.arguments.width, self.arguments.height)

    def attempt(self, product: _Product) -> _Attempt:
        notes: list[str] = []
        try:
            return _Attempt(self._draft(product, notes.append), notes)
        except MitdError as error:
            return _Attempt(str(error), notes)

    def _draft(self, product: _Product, note: Callable[[str], None]) -> Draft:
        library, arguments = self.library, self.arguments
        width, height = self.size(check_name(product.name)) or (None, None)
        choices: dict[str, Any] = {"width": width, "height": height, "replace": arguments.replace, "add": arguments.add}
        if arguments.add:
            library.check_enrolled(product.name)
        kept = library.check(product.name, views=len(product.pictures), **choices).kept_views
        views = [_view(product, picture, note) for picture in product.pictures]
        images, regions = [view.image for view in views], [view.region for view in views]
        extends_solid = kept and library.info(product.name).is_solid

        def draft(camera: Camera | None) -> Draft:
            return library.draft(product.name, NewViews(images, regions, camera, solid=arguments.solid), **choices)

        if self.camera or extends_solid or len(views) < MIN_VIEWS:
            return draft(self.camera)
        return with_guessed_camera(draft, common_exif_camera(product.pictures), note)


def enroll_each(arguments: argparse.Namespace) -> int:
    products, sizes = _products(arguments.each), None
    if arguments.sizes:
        from mitd_ros.media.size_tables import SizeTable

        sizes = SizeTable(arguments.sizes, _valid_names(products))
    camera = arguments.camera and read_calibration(arguments.camera, rectified=bool(arguments.rectified))
    announce_compiling()
    library, enrolled, unsized = Library(arguments.library), set(), []
    replaced = {target.name: target for target in library.targets()} if arguments.replace else {}
    warm_up_kernels()  # or each worker would compile them, if the first product is refused
    learner = _Learner(library, arguments, camera, sizes)
    with closing(in_order(learner.attempt, products, min(cores(), _MOST_WORKERS), _load)) as attempts:
        for product in progress(products, "enrolling", "target"):
            attempt = next(attempts)
            try:
                if (name := check_name(product.name)) in enrolled:
                    raise MitdError("another picture or folder has the same name")
                while not (report := _keep(library, attempt)):
                    attempt = learner.attempt(product)
            except MitdError as error:
                tell(f"error: {product.path.name} was not enrolled: {error}")
                continue
            enrolled.add(name)
            unsized += [] if (size := learner.size(name)) else [name]
            say(json.dumps(asdict(report)) if arguments.json else _summary(report, is_sized=any(size or ())))
            if name in replaced and not any(size or ()):
                _warn_of_lost_size(replaced[name])
    if sizes and unsized:
        tell(f"warning: {arguments.sizes} has no row for {some_of(unsized)}, so there is no size and no pose")
    if sizes and sizes.unused:
        tell(f"warning: {arguments.sizes} has rows for {some_of(sizes.unused)}, but there are no such pictures")
    tell(f"enrolled {len(enrolled)} of {counted(len(products), 'target')} in {library.folder}")
    return 0 if len(enrolled) == len(products) else BAD_INPUT


def _products(folder: Path) -> list[_Product]:
    pictures, labels = picture_files(folder, may_be_empty=True), labels_in(folder)
    warn_of_leftovers(folder)
    products = [_Product(picture, picture.stem, [picture], labels) for picture in pictures]
    for subfolder in sorted(filter(Path.is_dir, folder.glob("[!.]*"))):
        try:
            products.append(_Product(subfolder, subfolder.name, picture_files(subfolder), labels_in(subfolder)))
            warn_of_leftovers(subfolder)
        except (MitdError, OSError) as error:
            tell(f"warning: {error}")
    if not products:
        raise MitdError(f"{folder} holds no pictures, and no folders of pictures")
    return products


def _warn_of_lost_size(old: TargetInfo) -> None:
    sides = {"width": old.width, "height": old.height}
    if had := " and ".join(f"a {side} of {metres:g} m" for side, metres in sides.items() if metres):
        cure = "to keep it, enrol again with --replace and its size in --sizes"
        tell(f"warning: {old.name!r} had {had}, and now has no size and no pose; {cure}")


def _valid_names(products: Sequence[_Product]) -> list[str]:
    names = []
    for product in products:
        with suppress(MitdError):  # it is reported in its turn
            names.append(check_name(product.name))
    return names


def _load(product: _Product) -> float:
    return sum(map(stated_pixels, product.pictures)) / _PIXELS_AT_ONCE


def _keep(library: Library, attempt: _Attempt) -> EnrollmentReport | None:
    for note in attempt.notes:
        tell(note)
    if isinstance(attempt.outcome, str):
        raise MitdError(attempt.outcome)
    return library.keep(attempt.outcome)


def _view(product: _Product, picture: Path, note: Callable[[str], None]) -> Marked:
    image = read_image(picture)
    if (label := product.labels.get(picture.stem)) is None:
        return Marked(image, None)
    if (shapes := read_shapes(label, picture, image.shape, product.name)) is None:
        note(f"warning: {label} is not a LabelMe file, so all of {picture.name} is used")
    try:
        return mark(image, shapes or [])
    except MitdError as error:
        raise MitdError(f"{label}: {error}") from error


def _summary(report: EnrollmentReport, *, is_sized: bool) -> str:
    remarks = [f"{report.name}: {report.grade} ({report.reason})"]
    remarks += [f"could be confused with {', '.join(report.confusable)}"] if report.confusable else []
    return "; ".join([*remarks, f"pose: {report.assumed}"] if is_sized else remarks)
