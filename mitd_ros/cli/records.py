"""A frame's detections as a line of JSON, or as rows of a table."""

import json
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from mitd_ros.cli.console import cell_width, row, say
from mitd_ros.cli.search import Result
from mitd_ros.recognition.detection import Detection


def detection_record(found: Detection) -> dict[str, Any]:
    return {field.name: np.asarray(getattr(found, field.name)).tolist() for field in fields(found)}


def record(result: Result) -> dict[str, Any]:
    """Plain data, with every field of each `Detection`. It holds no timings, so equal runs give equal records."""
    detections = [detection_record(found) for found in result.detections]
    return {"source": result.frame.label, "frame": result.index, "stamp": result.frame.stamp, "detections": detections}


def print_json(result: Result) -> None:
    say(json.dumps(record(result)))


class Table:
    """Prints a row a detection as they come, so its widths are settled by the longest label and name."""

    def __init__(self, labels: Sequence[str], names: Sequence[str]) -> None:
        self._widths = (
            max(map(cell_width, ["frame", *labels])),
            max(map(cell_width, ["target", *names])),
            4,
            5,
            15,
            9,
            7,
            0,
        )
        say(row(("frame", "target", "id", "score", "centre", "size", "range", "tilt"), self._widths))

    def print(self, result: Result) -> None:
        for cells in [_cells(found) for found in result.detections] or [("-", *[""] * 6)]:
            say(row((result.frame.label, *cells), self._widths))


def _cells(found: Detection) -> tuple[str, ...]:
    top, right, bottom, left = np.linalg.norm(found.corners - np.roll(found.corners, -1, axis=0), axis=1)
    distance = tilt = "-"
    if found.pose is not None:
        position, normal = found.pose[:3, 3], found.pose[:3, 2]
        distance = f"{np.linalg.norm(position):.3f} m"
        tilt = f"{np.degrees(np.arccos(np.clip(-normal @ position / np.linalg.norm(position), -1, 1))):.0f} deg"
    track, centre = "-" if found.track_id is None else str(found.track_id), "{:.1f}, {:.1f}".format(*found.centre)
    size = f"{(top + bottom) / 2:.0f}x{(left + right) / 2:.0f}"
    return found.name, track, f"{found.score:.2f}", centre, size, distance, tilt
