"""From views with depth to a solid's model."""

from collections.abc import Sequence

from mitd_ros.enrollment.solids.depth_view import Accuracy, DepthView
from mitd_ros.recognition.catalogue import LearntObject


def learn_solid(name: str, views: Sequence[DepthView], accuracy: Accuracy | None) -> tuple[LearntObject, int]:
    """The model, and how many features there were to choose from. `accuracy` is None if the unit is not the metre."""
    raise NotImplementedError
