"""A target that has been learnt and is not stored yet."""

from typing import Any, NamedTuple

from mitd_ros.enrollment.outcome import Enrolled
from mitd_ros.library.packed import Packed
from mitd_ros.library.store import pack
from mitd_ros.library.target import Target, TargetHeader
from mitd_ros.recognition.catalogue import LearntObject


class Draft(NamedTuple):
    """It can be pickled, so one process may learn what another stores."""

    packed: Packed
    learnt: LearntObject
    choices: dict[str, Any]
    """For `Library.check`, which must still pass when it is stored."""
    extended: TargetHeader | None
    """The target to which its views were added."""

    @staticmethod
    def of(enrolled: Enrolled, choices: dict[str, Any], extended: TargetHeader | None = None) -> "Draft":
        sources, learnt, report = enrolled
        target = Target(report.name, sources.views, sources.width, sources.height, report, sources.solid)
        return Draft(pack(target), learnt, choices, extended)
