"""What an enrolment tells its caller."""

from dataclasses import dataclass
from itertools import groupby
from typing import Literal

Grade = Literal["good", "fair", "poor"]


@dataclass(frozen=True)
class ViewUse:
    """How one view was used."""

    role: Literal["reference", "side", "training", "unused"]
    """The reference and each side are templates; a training view only votes for their features."""
    detail: str


@dataclass(frozen=True)
class EnrollmentReport:
    name: str
    features_kept: int
    features_total: int
    views: tuple[ViewUse, ...]
    grade: Grade
    reason: str
    smallest_size: int
    """Long side in pixels of the smallest rendering that the self-test found."""
    steepest_angle: int
    """Largest tilt in degrees that the self-test found; 0 for a solid, which has no one front to tilt."""
    confusable: tuple[str, ...]
    """Enrolled targets that share much of this one's appearance."""
    assumed: str
    """What a pose takes for granted, or why there will be none."""
    is_solid: bool = False
    extent: tuple[float, float, float] | None = None
    """Of a solid with a size: metres along its x, y and z."""
    directions: str = ""
    """Of a solid: the sides that are covered and those that are missing."""
    residual: float | None = None
    """Of a solid made from photos: how far they disagree about its surface, in their pixels."""

    def __str__(self) -> str:
        tilt = "" if self.is_solid else f" and up to {self.steepest_angle} degrees of tilt"
        lines = [
            f"{self.name}: {self.grade} ({self.reason})",
            *self._shape(),
            f"  features: kept {self.features_kept} of {self.features_total}",
            *self._uses(),
            f"  self-test: found down to {self.smallest_size} px{tilt}",
            f"  could be confused with: {', '.join(self.confusable) or 'nothing enrolled'}",
            f"  pose: {self.assumed}",
        ]
        return "\n".join(lines)

    def _shape(self) -> list[str]:
        if not self.is_solid:
            return []
        size = "of unknown size" if self.extent is None else "{:.3g} x {:.3g} x {:.3g} m".format(*self.extent)
        residual = "" if self.residual is None else f", residual {self.residual:.2f} px"
        return [f"  solid: {size}{residual}", f"  directions {self.directions}"]

    def _uses(self) -> list[str]:
        """A solid has dozens of views with one use, so neighbours that are alike share a line."""
        lines = []
        for _, run in groupby(enumerate(self.views), lambda pair: pair[1] if self.is_solid else pair[0]):
            (first, use), *others = run
            views = f"views {first} to {others[-1][0]}" if others else f"view {first}"
            lines.append(f"  {views}: {use.role}, {use.detail}")
        return lines
