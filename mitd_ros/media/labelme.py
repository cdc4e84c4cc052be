"""The shapes in a LabelMe file.

LabelMe turns a picture upright by its EXIF data before it shows it, so the points are in the pixels that `read_image`
gives. They count from the picture's top left edge.
"""

import base64
import json
import os
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.media.files import decode_image
from mitd_ros.media.text_files import read_text
from mitd_ros.names import loosely, some_of

_MOST_POINTS = 100_000
_POINTS = {  # that each kind of area may have; X-AnyLabeling gives a rectangle four, and has `rotation`
    "rectangle": (2, 4),
    "circle": (2,),
    "mask": (2,),
    "oriented_rectangle": (4,),
    "rotation": (4,),
    "polygon": range(3, _MOST_POINTS + 1),
}
_FARTHEST = 1e6  # pixels
_LARGEST_SOUGHT = 32 << 20  # bytes; a file may hold its picture, and larger ones are other tools' data


class Shape(NamedTuple):
    kind: str
    points: np.ndarray
    """(n, 2)"""
    mask: np.ndarray | None
    """Of the kind `mask`: true on the object, with its top left at the first point."""


def read_shapes(path: Path, picture: Path, shape: tuple[int, ...], name: str) -> list[Shape] | None:
    """The areas that make up the target `name` in a picture of that shape. None if it is not a LabelMe file."""
    text = read_text(path)
    try:
        if not isinstance(content := json.loads(text), dict) or "shapes" not in content:
            return None
        if _is_of_a_namesake(content, picture):
            return []
        _check_size(content, shape)
        return [_shape(entry) for entry in _chosen(content["shapes"], name)]
    except MitdError as error:
        raise MitdError(f"{path}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise MitdError(f"{path} is not valid JSON: {error}") from error


def picture_named_in(path: Path) -> str | None:
    """The name of the file that it was drawn on. None unless it is a LabelMe file with shapes."""
    with suppress(MitdError, ValueError, RecursionError):
        content = json.loads(read_text(path, _LARGEST_SOUGHT))
        if isinstance(content, dict) and content.get("shapes"):
            return _drawn_on(content)
    return None


def _drawn_on(content: dict[str, Any]) -> str:
    return PureWindowsPath(str(content.get("imagePath") or "")).name


def _check_size(content: dict[str, Any], shape: tuple[int, ...]) -> None:
    width, height = content.get("imageWidth") or shape[1], content.get("imageHeight") or shape[0]
    if not {type(width), type(height)} <= {int, float}:
        raise MitdError("`imageWidth` and `imageHeight` must be numbers, without quotes")
    if (height, width) != shape[:2]:
        cause = "turned" if (width, height) == shape[:2] else "resized, cropped or replaced"
        raise MitdError(
            f"it was drawn on {width!r:.12}x{height!r:.12} pixels, and the picture has {shape[1]}x{shape[0]} "
            f"when upright, so it was {cause} since; mark it again"
        )


def _chosen(entries: Any, name: str) -> list[dict[str, Any]]:
    """The only object, or the only one with that label. As in LabelMe, shapes of one label and group are one object."""
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise MitdError("`shapes` is not a list of shapes")
    objects: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for number, entry in enumerate(entries):
        if _kind(entry) in _POINTS:
            group = f"alone {number}" if entry.get("group_id") is None else str(entry["group_id"])
            objects.setdefault((str(entry.get("label")), group), []).append(entry)
    if entries and not objects:
        raise MitdError(f"a {_kind(entries[0])[:20]!r} marks no area; draw a rectangle or a polygon round the object")
    named = [key for key in objects if loosely(key[0]) == loosely(name)]
    if len(named or objects) > 1:
        labels = some_of([label[:40] for label, _ in named or objects])
        raise MitdError(f"it marks several objects ({labels}); label just one of them {name!r}")
    return next((objects[key] for key in named or objects), [])


def _kind(entry: dict[str, Any]) -> str:
    return str(entry.get("shape_type") or "polygon")  # which was the only kind at first


def _shape(entry: dict[str, Any]) -> Shape:
    kind, points = _kind(entry), entry.get("points")
    if not isinstance(points, list) or not all(map(_is_point, points)):
        raise MitdError(f"the points of its {kind} are not pairs of pixel coordinates")
    if len(points) not in _POINTS[kind]:
        raise MitdError(f"its {kind} cannot have {len(points)} points")
    return Shape(kind, np.array(points, float), _mask(entry.get("mask")) if kind == "mask" else None)


def _is_point(point: Any) -> bool:
    is_pair = isinstance(point, list) and len(point) == 2
    return is_pair and all(type(number) in (int, float) and abs(number) < _FARTHEST for number in point)


def _mask(text: Any) -> np.ndarray:
    try:
        data = base64.b64decode(text)
    except (TypeError, ValueError) as error:
        raise MitdError("its mask is not a picture in base64") from error
    mask: np.ndarray = np.atleast_3d(decode_image(data, "its mask"))[..., 0] > 0
    return mask


def _is_of_a_namesake(content: dict[str, Any], picture: Path) -> bool:
    """Whether it was drawn on tea.png, say, while this is tea.jpg. Files that were renamed together still match."""
    drawn_on = _drawn_on(content)
    is_other = drawn_on.casefold() != picture.name.casefold() and PureWindowsPath(drawn_on).stem == picture.stem
    return is_other and os.path.isfile(picture.parent / drawn_on)
