"""From a target's views to its model: templates and useful features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mitd_ros.enrollment.registration import PreparedView, filled
from mitd_ros.enrollment.report import ViewUse
from mitd_ros.enrollment.roles import assign_roles
from mitd_ros.enrollment.selection import select_features
from mitd_ros.enrollment.simulation import Face
from mitd_ros.enrollment.sizing import metric_size
from mitd_ros.enrollment.sources import View
from mitd_ros.enrollment.views import cut_face, is_marked, marked_corners, masked_face
from mitd_ros.errors import EnrollmentError
from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.model import ObjectModel, Patch, Placement
from mitd_ros.vision.alignment.template import make_template
from mitd_ros.vision.features.sift import Sift, in_template
from mitd_ros.vision.geometry.homography import outline, transform, warp_onto
from mitd_ros.vision.geometry.quadrilaterals import corners_around


@dataclass(frozen=True, eq=False)
class TrainingResult:
    """A model, and what the report says of how it came about."""

    learnt: LearntObject
    faces: list[Face]
    """Of the model's patches."""
    uses: tuple[ViewUse, ...]
    features_total: int
    assumed: str


def too_little_detail(name: str) -> EnrollmentError:
    return EnrollmentError(
        f"view 0 of {name!r} has too little detail to learn. Try a sharper, closer or better lit photo of a side "
        "with print or texture. A plain object can still be followed by locking onto a box"
    )


def _cut_out(view: View, marked: np.ndarray, found: np.ndarray) -> tuple[Face, np.ndarray]:
    """The face around a convex outline, masked to that outline; and the warp onto it in the outline's coordinates."""
    box = np.linalg.inv(marked) @ warp_onto(corners_around(transform(marked, found)))
    grey = cut_face(view, outline(marked @ box)).grey
    return masked_face(grey, filled(transform(np.linalg.inv(box), found), grey.shape)), box


def learn(name: str, views: Sequence[View], width: float | None, height: float | None) -> TrainingResult:
    """The same views always give the same model."""
    sift, corners = Sift(), [marked_corners(view) for view in views]
    size, assumed = metric_size(views[0], corners[0], width, height)
    aspect = size[0] / size[1] if size and views[0].region is not None else None
    pictures = [PreparedView(cut_face(view, corners[i], None if i else aspect), sift) for i, view in enumerate(views)]
    if not pictures[0].has_detail:
        raise too_little_detail(name)
    roles = assign_roles(pictures, [is_marked(view) for view in views], is_flat=size is not None)
    if size and roles[0].object is not None:
        size, assumed = None, "none, since the object's edges in view 0 are not known; mark its four corners to get one"
    patches, useful, faces, total = [], [], [], 0
    for number, role in enumerate(roles):
        if not role.is_template:
            continue
        face, box, marked = pictures[number].face, np.eye(3), warp_onto(corners[number])
        if role.object is not None:
            face, box = _cut_out(views[number], marked, role.object)
        photos = [
            in_template(pictures[other].seen, pictures[other].warp @ planes[0].warp @ box)
            for other, planes in role.sightings.items()
        ]
        features, count = select_features(face, photos)
        placement = Placement(np.eye(4), size) if size and not number else None
        patches.append(Patch(number, make_template(*face), np.linalg.inv(marked @ box), placement))
        useful.append(features)
        faces.append(face)
        total += count
    if size and len(faces) > 1:
        assumed += "; the other sides have no size, so they give no pose"
    learnt = LearntObject(ObjectModel(name, patches), useful)
    return TrainingResult(learnt, faces, tuple(role.use for role in roles), total, assumed)
