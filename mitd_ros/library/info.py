"""What a library tells of one target."""

from collections.abc import Callable
from dataclasses import dataclass, field

from mitd_ros.enrollment.grading import among
from mitd_ros.enrollment.report import EnrollmentReport
from mitd_ros.library.target import TargetHeader


@dataclass(frozen=True)
class TargetInfo:
    name: str
    views: int
    """0 for a target made from a mesh, a carton or a can."""
    features: int
    width: float | None
    height: float | None
    is_solid: bool
    _header: TargetHeader = field(repr=False, compare=False)
    _report: Callable[[TargetHeader], EnrollmentReport] = field(repr=False, compare=False)
    _is_among_few: bool = field(repr=False, compare=False)

    @property
    def report(self) -> EnrollmentReport:
        """Its look-alikes are those of the library as it is now, so this loads the catalogue."""
        return self._report(self._header)

    @property
    def listed_report(self) -> EnrollmentReport:
        """For a list of all targets: the same, but in a large library without look-alikes, which take too long."""
        return self.report if self._is_among_few else among(self._header.report, ())
