"""From views with depth to a solid's model."""

from collections.abc import Sequence

import numpy as np

from mitd_ros.enrollment.patches import make_patch
from mitd_ros.enrollment.selection import select_features
from mitd_ros.enrollment.simulation import Viewpoint
from mitd_ros.enrollment.solids.depth_view import DepthView
from mitd_ros.enrollment.solids.keyframes import key_view, keyframe_of, surface_points
from mitd_ros.enrollment.solids.symmetries import find_symmetries
from mitd_ros.errors import EnrollmentError
from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.model import Accuracy, Body, ObjectModel

_GROUPS = ((Viewpoint(220),), (Viewpoint(90),))  # sizes only, since the other keyframes are the tilted views
_HULL_POINTS = 150  # more outline a round thing more closely, and are projected in every frame


def _hull(points: np.ndarray) -> np.ndarray:
    """The outermost points in evenly spread directions, and along the axes."""
    steps = np.arange(_HULL_POINTS)
    heights, angles = (steps + 0.5) * 2 / _HULL_POINTS - 1, steps * np.pi * (3 - 5**0.5)
    rings = np.sqrt(1 - heights**2)
    directions = np.vstack(
        [np.column_stack([rings * np.cos(angles), rings * np.sin(angles), heights]), np.eye(3), -np.eye(3)]
    )
    centred = (points - points.mean(0)).astype(np.float32)
    return points[np.unique([(centred @ direction).argmax() for direction in directions.astype(np.float32)])]


def learn_solid(
    name: str, views: Sequence[DepthView], accuracy: Accuracy | None, surface: np.ndarray | None = None
) -> tuple[LearntObject, int]:
    """The model, and how many features there were to choose from. `accuracy` is None if the unit is not the metre.

    Its extent is that of the points of `surface`, or else of what the views show.
    """
    keys = [(view, key) for view in views if (key := key_view(view))]
    if not keys:
        raise EnrollmentError(f"no view of {name!r} shows enough of it; photograph it from nearer")
    patches = [make_patch(view.view, key.face, key.to_view) for view, key in keys]
    for patch, (_, key) in zip(patches, keys, strict=True):
        patch.keyframe = keyframe_of(key, patch.template)
    selections = [select_features(key.face, groups=_GROUPS) for _, key in keys]
    body = Body(
        _hull(np.concatenate([surface_points(view) for view, _ in keys]) if surface is None else surface.astype(float)),
        accuracy,
    )
    learnt = LearntObject(ObjectModel(name, patches, body), [selection.features for selection in selections])
    find_symmetries(learnt, [key for _, key in keys])
    return learnt, sum(selection.total for selection in selections)
