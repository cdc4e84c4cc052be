"""Frames, and what every source of them offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.vision.geometry.camera import Camera

DEFAULT_RATE = 30.0
"""Frames a second, where a source does not say."""


@dataclass(frozen=True)
class Header:
    """Where a frame stands in its bag. Times are whole nanoseconds, which a float would round."""

    frame_id: str
    stamp: int
    received: int


@dataclass(frozen=True, eq=False)
class Frame:
    image: np.ndarray
    """uint8: grey, BGR or BGRA."""
    stamp: float
    """In seconds."""
    label: str
    """Names the frame to a person: a picture's path, or a recording's path and the frame's index."""
    camera: Camera | None = None
    header: Header | None = None
    """Only from a bag."""
    redecode: Callable[[], np.ndarray] | None = None
    """Gives the frame in colour, where `image` was decoded without."""
    refusal: str = ""
    """Why there is no `camera`, where the source has a calibration that cannot be used."""

    def in_colour(self) -> np.ndarray:
        return self.redecode() if self.redecode else self.image


class Source(ABC):
    """Frames in order. Each iteration starts from the first, and raises `MitdError` if none can be read."""

    count: int | None = None
    """The number of frames that the source claims; a video's is an estimate until it has been read through."""
    rate: float = DEFAULT_RATE
    is_sequence: bool = True
    """Whether the frames follow each other in time."""
    rectified: bool = False
    """Whether they are free of lens distortion."""
    camera: Camera | None = None
    """If set, that of every frame; the source's own calibration is then not looked at."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.files = [path]
        """Of a folder, its pictures."""
        self.problems: list[str] = []
        """What the last iteration had to skip, and why."""

    def __iter__(self) -> Iterator[Frame]:
        self.problems, is_empty = [], True
        for frame in self._frames():
            is_empty = False
            yield replace(frame, camera=self.camera) if self.camera else frame
        if is_empty:
            raise MitdError(f"{self.path} has no frame that can be read{''.join(f': {p}' for p in self.problems[:1])}")

    @abstractmethod
    def _frames(self) -> Iterator[Frame]: ...
