"""What is stored of a target: its sources and its report. Everything else is derived from them."""

from dataclasses import dataclass

import numpy as np

from mitd_ros.library.report import EnrollmentReport


@dataclass(frozen=True, eq=False)
class View:
    image: np.ndarray
    """uint8 grey, BGR or BGRA. It may be a shrunken copy of the picture that was given."""
    shape: tuple[int, int]
    """Rows and columns of the picture as it was given."""
    region: np.ndarray | None = None
    """(4, 2) in the given picture's pixels: the object's top left, top right, bottom right and bottom left."""


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    views: tuple[View, ...]
    width: float | None
    """In metres, like `height`."""
    height: float | None
    report: EnrollmentReport


@dataclass(frozen=True)
class Header:
    """A target without its pictures."""

    name: str
    views: int
    width: float | None
    height: float | None
    report: EnrollmentReport
    digest: str
    """32 hexadecimal digits that change with the name, the manifest or a picture, and not with a file's dates."""
