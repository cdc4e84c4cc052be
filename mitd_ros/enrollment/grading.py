"""The grade of a target, and its reason."""

import math
from dataclasses import replace

from mitd_ros.enrollment.report import EnrollmentReport, Grade

_POOR, _FAIR = (140, 45), (70, 60)  # the pixels and degrees at which the self-test must find a better target
_FEW_PIXELS = 150  # along the side of a square of the face's area; with fewer, real photos are missed twice as often
_CONFUSABLE = "it looks like another target, so the part that differs must be in view"


def grade_of(smallest: int, steepest: int, *, repeats: bool = False, pixels: float = math.inf) -> tuple[Grade, str]:
    is_poor = smallest > _POOR[0] or steepest < _POOR[1]
    if is_poor and not repeats:
        return "poor", "it has little distinct detail, so it is found only when near and seen from the front"
    if repeats:
        return (
            "poor" if is_poor else "fair",
            "its print repeats, so its place is certain only while its edges are in view",
        )
    if pixels < _FEW_PIXELS:
        return "fair", "its picture is small, so small print cannot be checked and it is missed more often"
    if smallest > _FAIR[0] or steepest < _FAIR[1]:
        return "fair", "its detail is too fine or too faint to be found far away or at a steep angle"
    return "good", "it has distinct detail at every scale"


def among(report: EnrollmentReport, confusable: tuple[str, ...]) -> EnrollmentReport:
    """A stored report, with the look-alikes that the library has now."""
    grade, reason = report.grade, report.reason
    if reason == _CONFUSABLE:
        grade, reason = grade_of(report.smallest_size, report.steepest_angle)
    if confusable and grade != "poor":
        grade, reason = "fair", _CONFUSABLE
    return replace(report, grade=grade, reason=reason, confusable=confusable)
