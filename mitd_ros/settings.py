"""The settings of search and tracking. ROS parameters and command-line options derive from them."""

from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

from mitd_ros.errors import MitdError


def _setting(default: float, low: float, high: float, description: str) -> Any:
    return field(default=default, metadata={"range": (low, high), "description": description})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each field's `metadata` holds its `range` (both ends allowed) and its `description`."""

    min_score: float = _setting(
        0.5, 0.05, 0.99, "Least score of a detection. Lower finds more hidden targets and risks false ones."
    )
    features: int = _setting(
        1200, 100, 10_000, "SIFT features described per 640x480 pixels. More finds smaller targets and takes longer."
    )
    candidates: int = _setting(
        32, 1, 1000, "Failed hypotheses allowed per 640x480 pixels, and so many more until one succeeds."
    )
    threads: int = _setting(1, 1, 64, "Cores that a search uses. The detections are the same for any number.")
    search_period: float = _setting(
        0.25, 0.0, 60.0, "Seconds in which the tracker searches the whole frame for newcomers while it holds targets."
    )
    memory: float = _setting(1.5, 0.0, 3600.0, "Seconds for which a lost target keeps its track id.")

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, (low, high) = getattr(self, setting.name), setting.metadata["range"]
            if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
                raise MitdError(f"{setting.name} must be a number from {low} to {high}, not {value!r}")
            if setting.type is int and float(value) % 1:
                raise MitdError(f"{setting.name} must be a whole number, not {value!r}")
            object.__setattr__(self, setting.name, int(float(value)) if setting.type is int else float(value))
