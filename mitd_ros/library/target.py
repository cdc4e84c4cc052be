"""What is stored of a target: its sources and its report. Everything else is derived from them."""

from dataclasses import dataclass

from mitd_ros.enrollment.report import EnrollmentReport
from mitd_ros.enrollment.sources import View


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    views: tuple[View, ...]
    width: float | None
    """In metres, like `height`."""
    height: float | None
    report: EnrollmentReport


@dataclass(frozen=True)
class TargetHeader:
    """A target without its pictures."""

    name: str
    views: int
    width: float | None
    height: float | None
    report: EnrollmentReport
    digest: str
    """32 hexadecimal digits that change with the name, the manifest or a picture, and not with a file's dates."""
