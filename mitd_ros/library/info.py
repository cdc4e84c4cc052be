"""What a library tells of one target."""

from collections.abc import Callable
from dataclasses import dataclass, field

from mitd_ros.enrollment.report import EnrollmentReport


@dataclass(frozen=True)
class TargetInfo:
    name: str
    views: int
    """0 for a target made from a mesh, a carton or a can."""
    features: int
    width: float | None
    height: float | None
    is_solid: bool
    _report: Callable[[], EnrollmentReport] = field(repr=False, compare=False)

    @property
    def report(self) -> EnrollmentReport:
        """Its look-alikes are those of the library as it is now, so this loads the catalogue."""
        return self._report()
