"""From a target's views to its model: templates and useful features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mitd_ros.enrollment.fusion import Stack, fuse
from mitd_ros.enrollment.marking import Marking, mark_faces
from mitd_ros.enrollment.patches import make_patch
from mitd_ros.enrollment.registration import PreparedView, filled
from mitd_ros.enrollment.report import ViewUse
from mitd_ros.enrollment.roles import Role, assign_roles
from mitd_ros.enrollment.selection import select_features
from mitd_ros.enrollment.simulation import Face
from mitd_ros.enrollment.sizing import margins_of, metric_size
from mitd_ros.enrollment.sources import View
from mitd_ros.enrollment.views import cut_face, marked_corners, masked_face
from mitd_ros.errors import EnrollmentError
from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.model import ObjectModel, Placement
from mitd_ros.recognition.repeats import find_repeats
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


class _Cut(NamedTuple):
    """A face, as it is cut from its picture."""

    face: Face
    warp: np.ndarray
    """From its unit coordinates to its picture's."""


def _cut_out(marking: Marking, found: np.ndarray) -> _Cut:
    """Around a convex outline, and masked to it."""
    marked = warp_onto(marking.corners)
    box = np.linalg.inv(marked) @ warp_onto(corners_around(transform(marked, found)))
    image = cut_face(marking.view, outline(marked @ box)).image
    return _Cut(masked_face(image, filled(transform(np.linalg.inv(box), found), image.shape[:2])), box)


def _fused(markings: Sequence[Marking], pictures: Sequence[PreparedView], number: int, stack: Stack) -> _Cut:
    face, box = _cut_out(markings[stack.anchor], stack.outline)
    others = [
        (pictures[view].face.image, pictures[view].warp @ warp @ box)
        for view, warp in stack.warps.items()
        if view != stack.anchor and pictures[view].face.image.ndim == face.image.ndim
    ]
    inside = np.ones(face.grey.shape, bool) if face.mask is None else face.mask > 0
    return _Cut(masked_face(*fuse(face.image, inside, others)), stack.warps[number] @ box)


def _cut(markings: Sequence[Marking], pictures: Sequence[PreparedView], number: int, role: Role) -> _Cut:
    if role.stack:
        return _fused(markings, pictures, number, role.stack)
    return _Cut(pictures[number].face, np.eye(3)) if role.object is None else _cut_out(markings[number], role.object)


def learn(name: str, views: Sequence[View], width: float | None, height: float | None) -> TrainingResult:
    """The same views always give the same model."""
    size, assumed = metric_size(views[0], marked_corners(views[0]), width, height)
    aspect = size[0] / size[1] if size and views[0].region is not None else None
    faces_by_view = [mark_faces(view, is_sized=bool(size) and not number) for number, view in enumerate(views)]
    markings, sift = [faces[0] for faces in faces_by_view], Sift()
    pictures = [PreparedView(cut_face(m.view, m.corners, None if n else aspect), sift) for n, m in enumerate(markings)]
    if not pictures[0].has_detail:
        raise too_little_detail(name)
    roles = assign_roles(pictures, [marking.extent for marking in markings], is_flat=size is not None)
    if size and roles[0].object is not None:
        size, assumed = None, "none, since the object's edges in view 0 are not known; mark its four corners to get one"
    patches, faces, selections = [], [], []
    for number, role in enumerate(roles):
        if not role.is_template:
            continue
        face, box = _cut(markings, pictures, number, role)
        placement = Placement(np.eye(4), size, margins_of(views[0], width, height)) if size and not number else None
        photos = [
            in_template(pictures[other].seen, pictures[other].warp @ planes[0].warp @ box)
            for other, planes in role.sightings.items()
        ]
        cuts = [(face, warp_onto(markings[number].corners) @ box, photos)]
        for marking in faces_by_view[number][1:]:
            if (further := PreparedView(cut_face(marking.view, marking.corners), sift)).has_detail:
                cuts.append((further.face, warp_onto(marking.corners), []))
        for face, to_view, photos in cuts:
            patches.append(make_patch(number, face, to_view, placement))
            selections.append(select_features(face, photos))
            patches[-1].repeats = find_repeats(patches[-1], selections[-1].features)
            faces.append(face)
    if size and any(patch.view for patch in patches):
        assumed += "; the other sides have no size, so they give no pose"
    learnt = LearntObject(ObjectModel(name, patches), [selection.features for selection in selections])
    return TrainingResult(learnt, faces, tuple(role.use for role in roles), sum(s.total for s in selections), assumed)
