"""One image of a source, with what is known about it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from mitd_ros.vision.camera import Camera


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
