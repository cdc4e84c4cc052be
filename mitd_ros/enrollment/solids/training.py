"""From views with depth to a solid's model."""

from collections.abc import Sequence

from mitd_ros.enrollment.patches import make_patch
from mitd_ros.enrollment.selection import Group, select_features
from mitd_ros.enrollment.simulation import Viewpoint
from mitd_ros.enrollment.solids.depth_view import DepthView
from mitd_ros.enrollment.solids.keyframes import key_view, keyframe_of
from mitd_ros.enrollment.solids.symmetries import find_symmetries
from mitd_ros.errors import EnrollmentError
from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.model import Body, ObjectModel

# Sizes only, since the other keyframes are the tilted views. With so few, each is looked at more closely.
_GROUPS = tuple(Group(Viewpoint(size), density=1, trials=3, favour=0.7) for size in (220, 120, 65))


def learn_solid(name: str, views: Sequence[DepthView], body: Body) -> tuple[LearntObject, int]:
    """The model, and how many features there were to choose from."""
    keys = [(view, key) for view in views if (key := key_view(view))]
    if not keys:
        raise EnrollmentError(f"no view of {name!r} shows enough of it; photograph it from nearer")
    patches = [make_patch(view.view, key.face, key.to_view) for view, key in keys]
    for patch, (_, key) in zip(patches, keys, strict=True):
        patch.keyframe = keyframe_of(key, patch.template)
    selections = [select_features(key.face, groups=_GROUPS) for _, key in keys]
    learnt = LearntObject(ObjectModel(name, patches, body), [selection.features for selection in selections])
    find_symmetries(learnt, [key for _, key in keys])
    return learnt, sum(selection.total for selection in selections)
