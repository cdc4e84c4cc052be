"""What an enrolment tells its caller."""

from dataclasses import dataclass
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
    """Largest tilt in degrees that the self-test found."""
    confusable: tuple[str, ...]
    """Enrolled targets that share much of this one's appearance."""
    assumed: str
    """What a pose takes for granted, or why there will be none."""

    def __str__(self) -> str:
        tested = f"found down to {self.smallest_size} px and up to {self.steepest_angle} degrees of tilt"
        lines = [
            f"{self.name}: {self.grade} ({self.reason})",
            f"  features: kept {self.features_kept} of {self.features_total}",
            *(f"  view {index}: {use.role}, {use.detail}" for index, use in enumerate(self.views)),
            f"  self-test: {tested}",
            f"  could be confused with: {', '.join(self.confusable) or 'nothing enrolled'}",
            f"  pose: {self.assumed}",
        ]
        return "\n".join(lines)
