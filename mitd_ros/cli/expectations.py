"""Reading what an earlier run printed with --json."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.library.fields import numbers
from mitd_ros.media.text_files import read_text
from mitd_ros.names import check_name

_CURE = "make the file with `mitd replay BAG --json > FILE`"
_SPACE = re.compile(r"\s*")


@dataclass(frozen=True, eq=False)
class Expected:
    """The fields of a `Detection` that are compared."""

    name: str
    corners: np.ndarray
    track_id: int | None
    pose: np.ndarray | None


@dataclass(frozen=True)
class ExpectedFrame:
    stamp: float
    detections: list[Expected]


def read_expectations(path: Path) -> list[ExpectedFrame]:
    """Read JSON records: one a line, indented as `jq` leaves them, or in an array. Raises `MitdError`."""
    frames: list[ExpectedFrame] = []
    text = read_text(path)
    try:
        for record in _records(text):
            frames.append(ExpectedFrame(float(_numbers(record, "stamp", ())), [*map(_expected, _detections(record))]))
    except (json.JSONDecodeError, RecursionError) as error:
        raise MitdError(f"{path} is not JSON: {error}; {_CURE}") from error
    except ValueError as error:
        raise MitdError(f"{path}, frame {len(frames)}: {error}; {_CURE}") from error
    if not frames:
        raise MitdError(f"{path} holds no frames; {_CURE}")
    return frames


def _records(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        value, end = decoder.raw_decode(text, space.end())
        yield from value if isinstance(value, list) else [value]


def _detections(record: dict[str, Any]) -> list[Any]:
    if not isinstance(record.get("detections"), list):
        raise ValueError('"detections" must be a list')
    return list(record["detections"])


def _expected(found: Any) -> Expected:
    corners = _numbers(found, "corners", (4, 2))
    track_id = None if found.get("track_id") is None else float(_numbers(found, "track_id", ()))
    if track_id and track_id % 1:
        raise ValueError('"track_id" must be a whole number')
    return Expected(
        check_name(found.get("name")),
        corners,
        None if track_id is None else int(track_id),
        None if found.get("pose") is None else _numbers(found, "pose", (4, 4)),
    )


def _numbers(record: Any, key: str, shape: tuple[int, ...]) -> np.ndarray:
    try:
        return numbers(record, key, shape)
    except ValueError:
        raise ValueError(f'"{key}" must be ' + ("{}x{} numbers".format(*shape) if shape else "a number")) from None
