"""The JSON manifest of a target file. docs/library_format.md describes its fields."""

import json
import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from mitd_ros import limits
from mitd_ros.enrollment.report import EnrollmentReport, ViewUse
from mitd_ros.errors import LibraryError
from mitd_ros.library.file_names import name_in_file
from mitd_ros.library.target import Target
from mitd_ros.names import check_name

FORMAT = 1
MAX_BYTES = 1 << 22


@dataclass(frozen=True, eq=False)
class Manifest:
    name: str
    shapes: list[tuple[int, int]]
    regions: list[np.ndarray | None]
    width: float | None
    height: float | None
    report: EnrollmentReport


def dump(target: Target) -> bytes:
    content = {
        "format": FORMAT,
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
    }
    return json.dumps(content, ensure_ascii=False, indent=1, default=np.generic.item).encode()


def load(data: bytes, file: str) -> Manifest:
    """Check every field of the manifest in `file`. Unknown fields are ignored."""
    content = json.loads(data)
    if (version := _field(content, "format", int)) > FORMAT:
        raise LibraryError(f"it has the newer format {version} and this release reads {FORMAT}; upgrade mitd_ros")
    if version < 1:
        raise ValueError(f"there is no format {version}")
    views = _field(content, "views", list)
    check_view_count(len(views))
    shapes = [(_field(view, "rows", int), _field(view, "columns", int)) for view in views]
    for index, (rows, columns) in enumerate(shapes):
        limits.check_pixels(columns, rows, f"view {index}")
    name = name_in_file(file, _field(content, "name", str))
    report = replace(_report(_field(content, "report", dict)), name=name)
    regions = [_region(view) for view in views]
    return Manifest(name, shapes, regions, _metres(content, "width"), _metres(content, "height"), report)


def check_view_count(count: int) -> None:
    if not 1 <= count <= limits.MAX_VIEWS:
        raise LibraryError(f"it has {count} views; a target has from 1 to {limits.MAX_VIEWS}")


def _field(content: Any, key: str, *kinds: type) -> Any:
    if not isinstance(content, dict) or key not in content or type(content[key]) not in kinds:
        raise ValueError(f"{key!r} is missing or of the wrong type")
    return content[key]


def _metres(content: dict[str, Any], key: str) -> float | None:
    if (value := _field(content, key, int, float, type(None))) is None:
        return None
    if not 0 < value < math.inf:
        raise ValueError(f"{key} must be a positive number of metres, not {value}")
    return float(value)


def _region(view: dict[str, Any]) -> np.ndarray | None:
    if (corners := _field(view, "region", list, type(None))) is None:
        return None
    region = np.array(corners, float)
    if region.shape != (4, 2) or not np.isfinite(region).all():
        raise ValueError("a region must be four corners")
    return region


def _report(content: dict[str, Any]) -> EnrollmentReport:
    uses = _field(content, "views", list)
    return EnrollmentReport(
        views=tuple(ViewUse(_field(use, "role", str), _field(use, "detail", str)) for use in uses),
        confusable=tuple(map(str, _field(content, "confusable", list))),
        **{key: _field(content, key, str) for key in ("name", "grade", "reason", "assumed")},
        **{key: round(_field(content, key, int, float)) for key in ("smallest_size", "steepest_angle")},
        **{key: _field(content, key, int) for key in ("features_kept", "features_total")},
    )
