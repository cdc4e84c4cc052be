"""How far the localizer trusts what it is told. Every error is one standard deviation."""

from dataclasses import dataclass, field


def _setting(default: float, low: float, high: float, description: str) -> float:
    return field(default=default, metadata={"range": (low, high), "description": description})


@dataclass(frozen=True)
class LocalizerSettings:
    position_error: float = _setting(0.01, 0, 10, "Metres by which a landmark is off its place, unless it has its own.")
    angle_error_deg: float = _setting(1.0, 0, 45, "Degrees by which a landmark is turned, unless it has its own.")
    range_error: float = _setting(0.005, 0, 0.5, "Share of a range that is wrong, from focal length and target size.")
    # Never below 1: the detector's figure is what a blurred frame needs, and holds the gap to a plane's other pose.
    view_error_scale: float = _setting(1.0, 1, 10, "Multiple of the error that the detector states for a view.")
    odometry_drift: float = _setting(0.02, 0.001, 1, "Share of the way and of the turn by which odometry drifts.")
    max_uncertainty: float = _setting(0.05, 0.001, 10, "Metres that a view may leave open and still give a pose.")
    # The defaults leave room for a legged robot's base, and for a wheelchair ramp of 5 degrees several times over.
    max_height: float = _setting(1.0, 0.01, 100_000, "Metres that the base may be above or below the map's z = 0.")
    max_tilt_deg: float = _setting(20.0, 1, 180, "Degrees by which the base may lean. 180 allows any attitude.")
