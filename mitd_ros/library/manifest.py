"""The JSON manifest of a target file. docs/library_format.md describes its fields."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any, cast

import numpy as np

from mitd_ros import limits
from mitd_ros.enrollment.report import EnrollmentReport, ViewUse
from mitd_ros.errors import LibraryError
from mitd_ros.library import solid_manifest
from mitd_ros.library.fields import count, field, numbers, printable, text
from mitd_ros.library.file_names import name_in_file
from mitd_ros.library.target import Target
from mitd_ros.names import check_name

FORMAT = 2
_FLAT_FORMAT = 1  # it holds all of a flat target, which earlier releases can then open too
MAX_BYTES = 1 << 22
_SHORTEST, _LONGEST = 1e-9, 1e9  # metres; wider than any enrolment allows


@dataclass(frozen=True, eq=False)
class Manifest:
    name: str
    shapes: list[tuple[int, int]]
    regions: list[np.ndarray | None]
    width: float | None
    height: float | None
    report: EnrollmentReport
    solid: solid_manifest.Entry | None


def dump(target: Target) -> bytes:
    content = {
        "format": _FLAT_FORMAT if target.solid is None else FORMAT,
        "name": check_name(target.name),
        "width": None if target.width is None else float(target.width),
        "height": None if target.height is None else float(target.height),
        "views": [
            {
                "rows": int(view.shape[0]),
                "columns": int(view.shape[1]),
                "region": None if view.region is None else np.asarray(view.region, float).tolist(),
            }
            for view in target.views
        ],
        "report": asdict(target.report),
    } | solid_manifest.dump(target.solid)
    return json.dumps(content, ensure_ascii=False, indent=1, default=np.generic.item).encode()


def load(data: bytes, file: str) -> Manifest:
    """Check every field of the manifest in `file`. Unknown fields are ignored."""
    content = json.loads(data)
    if (version := field(content, "format", int)) > FORMAT:
        raise LibraryError(f"it has the newer format {version} and this release reads {FORMAT}; upgrade mitd_ros")
    if version < 1:
        raise ValueError(f"there is no format {version}")
    views = field(content, "views", list)
    solid = None if version == _FLAT_FORMAT else solid_manifest.load(content, len(views))
    check_view_count(len(views), is_mesh=isinstance(solid, solid_manifest.MeshEntry))
    shapes = [(field(view, "rows", int), field(view, "columns", int)) for view in views]
    for index, (rows, columns) in enumerate(shapes):
        limits.check_pixels(columns, rows, f"view {index}")
    name = name_in_file(file, field(content, "name", str))
    report = replace(_report(field(content, "report", dict)), name=name)
    regions = [_region(view) for view in views]
    return Manifest(name, shapes, regions, _metres(content, "width"), _metres(content, "height"), report, solid)


def check_view_count(views: int, *, is_mesh: bool) -> None:
    if is_mesh and views:
        raise LibraryError("it has both a mesh and views")
    if not is_mesh and not 1 <= views <= limits.MAX_VIEWS:
        raise LibraryError(f"it has {views} views; a target has from 1 to {limits.MAX_VIEWS}")


def _metres(content: dict[str, Any], key: str) -> float | None:
    if (value := field(content, key, int, float, type(None))) is None:
        return None
    if not _SHORTEST <= value <= _LONGEST:
        raise ValueError(f"{key} must be from {_SHORTEST:g} to {_LONGEST:g} metres")
    return float(value)


def _region(view: dict[str, Any]) -> np.ndarray | None:
    return None if field(view, "region", list, type(None)) is None else numbers(view, "region", (4, 2))


def _report(content: dict[str, Any]) -> EnrollmentReport:
    uses = field(content, "views", list)
    plain: dict[str, Any] = {key: text(content, key) for key in ("name", "grade", "reason", "assumed")}
    plain |= {
        key: count(content, key) for key in ("smallest_size", "steepest_angle", "features_kept", "features_total")
    }
    return EnrollmentReport(
        views=tuple(ViewUse(cast(Any, text(use, "role")), text(use, "detail")) for use in uses),
        confusable=tuple(printable(name, "confusable") for name in field(content, "confusable", list)),
        **plain,
        **(_solid_report(content) if content.get("is_solid") else {}),
    )


def _solid_report(content: dict[str, Any]) -> dict[str, Any]:
    extent, residual = (
        None if content[key] is None else numbers(content, key, shape).tolist()
        for key, shape in (("extent", (3,)), ("residual", ()))
    )
    directions = text(content, "directions")
    return {"is_solid": True, "extent": extent and tuple(extent), "directions": directions, "residual": residual}
