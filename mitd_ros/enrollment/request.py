"""What an enrolment is asked to do, and the refusals that need no picture."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from mitd_ros import limits
from mitd_ros.errors import EnrollmentError
from mitd_ros.names import check_name

_SHORTEST, _LONGEST = 0.0001, 100_000  # metres


@dataclass(frozen=True)
class Request:
    name: str
    width: float | None
    height: float | None
    kept_views: int
    """Those of an enrolled target that stay, before the new ones."""


def checked_request(
    name: str, *, width: Any, height: Any, replace: bool, add: bool, enrolled_views: int | None, new_views: int
) -> Request:
    """`enrolled_views` is None for a name that is new, and 0 for a target made from a mesh."""
    name, width, height = check_name(name), _checked_length(width, "width"), _checked_length(height, "height")
    if replace and add:
        raise EnrollmentError("ask either to replace a target or to add views to it, not both")
    if enrolled_views is not None and not (replace or add):
        raise EnrollmentError(f"{name!r} is enrolled already; set replace (--replace) to start anew, or add (--add)")
    if add and enrolled_views == 0:
        raise EnrollmentError(f"{name!r} was made from a mesh, a carton or a can, so views cannot be added; replace it")
    kept = (enrolled_views or 0) if add else 0
    if not 1 <= new_views <= limits.MAX_VIEWS - kept:
        raise EnrollmentError(
            f"a target needs from 1 to {limits.MAX_VIEWS} views, not {new_views and kept + new_views}"
        )
    return Request(name, width, height, kept)


def required_length(metres: Any, what: str) -> float:
    if isinstance(metres, bool) or not isinstance(metres, Real) or not _SHORTEST <= float(metres) <= _LONGEST:
        raise EnrollmentError(f"{what} must be a positive number of metres, {_SHORTEST} to {_LONGEST}, not {metres!r}")
    return float(metres)


def _checked_length(metres: Any, what: str) -> float | None:
    return None if metres is None else required_length(metres, what)
