"""What every route of enrolment gives, and how it tells its progress."""

from collections.abc import Callable
from typing import NamedTuple

from mitd_ros.enrollment.report import EnrollmentReport
from mitd_ros.enrollment.sources import Sources
from mitd_ros.recognition.catalogue import LearntObject

Progress = Callable[[float], None]
"""Is told the share that is done, which rises to 1."""


class Enrolled(NamedTuple):
    sources: Sources
    learnt: LearntObject
    report: EnrollmentReport


def stage(progress: Progress | None, start: float = 0.0, end: float = 1.0) -> Progress:
    """The progress of a step that takes the work from `start` to `end`."""
    return (lambda done: progress(start + done * (end - start))) if progress else (lambda done: None)
