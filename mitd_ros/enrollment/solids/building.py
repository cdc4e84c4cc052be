"""From a solid's sources to its model and its report."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mitd_ros.enrollment.grading import grade_of
from mitd_ros.enrollment.outcome import Enrolled, Progress
from mitd_ros.enrollment.report import EnrollmentReport, ViewUse
from mitd_ros.enrollment.solids.depth_view import DepthView
from mitd_ros.enrollment.solids.directions import coverage
from mitd_ros.enrollment.solids.hull import faced_points, outermost
from mitd_ros.enrollment.solids.loose_sides import with_loose_sides
from mitd_ros.enrollment.solids.meshes.mesh import Mesh
from mitd_ros.enrollment.solids.meshes.orientation import facing_directions
from mitd_ros.enrollment.solids.meshes.rendering import views_all_round
from mitd_ros.enrollment.solids.photos.reconstruction import Reconstruction
from mitd_ros.enrollment.solids.photos.shaping import Shaped
from mitd_ros.enrollment.solids.photos.working_copies import depth_views
from mitd_ros.enrollment.solids.self_test import self_test_solid
from mitd_ros.enrollment.solids.training import learn_solid
from mitd_ros.enrollment.sources import Sources
from mitd_ros.errors import EnrollmentError
from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.model import Accuracy, Body

_OF_MESH = Accuracy(angle=np.radians(0.1), scale=0.002)
_OF_GIVEN_POSES = Accuracy(angle=np.radians(0.2), scale=0.005)
_OF_RECOVERED_POSES = Accuracy(angle=np.radians(0.5), scale=0.02)  # the scale rests on a box drawn by hand
_ANY_TILT = 90  # degrees; a solid turns another side to the camera
_LEARNING = 0.7  # of the time to learn and to test
_OPPOSITE = np.cos(np.radians(110))  # views from above that are half a turn apart differ by more
_HALF_SEEN = (
    ". CHECK THE EXTENT: no view that was used shows the far side, so the box may be wrong; add views all round"
)
_CAMERA_TO_FRONT = np.diag([1.0, -1, -1])


class Built(NamedTuple):
    learnt: LearntObject
    features_total: int
    views: list[DepthView]
    loose_sides: list[int]
    """The views that could not be joined, and were learnt as flat faces."""


def build(name: str, sources: Sources) -> Built:
    solid = sources.solid
    if not isinstance(solid, Reconstruction):
        if not (solid and (views := views_all_round(solid))):
            raise EnrollmentError(f"the mesh of {name!r} shows no surface from any side")
        return Built(*learn_solid(name, views, Body(outermost(solid.points.astype(float)), _OF_MESH)), views, [])
    views = depth_views(sources.views, solid)
    learnt, total = learn_solid(name, views, Body(outermost(faced_points(views)), _accuracy(solid)))
    unjoined = {number: view for number, view in enumerate(sources.views) if solid.poses[number] is None}
    learnt, sides = with_loose_sides(learnt, unjoined, sources.views[0].shape)
    return Built(learnt, total, views, sides)


def enroll_mesh(name: str, mesh: Mesh, progress: Progress) -> Enrolled:
    sources = Sources((), solid=mesh)
    built, report = _tested(name, sources, progress)
    assumed = "in the frame of the mesh, carton or can, whose sizes are taken to be true"
    return Enrolled(
        sources, built.learnt, replace(report, directions=coverage(facing_directions(mesh)), assumed=assumed)
    )


def enroll_photos(name: str, shaped: Shaped, progress: Progress) -> Enrolled:
    built, report = _tested(name, shaped.sources, progress)
    to_front = _CAMERA_TO_FRONT @ built.views[0].pose[:3, :3] if shaped.is_posed else np.eye(3)
    directions = np.array([to_front @ _towards_camera(view) for view in built.views])
    report = replace(
        report,
        views=tuple(_use(number, shaped, built) for number in range(len(shaped.sources.views))),
        directions=coverage(directions),
        residual=shaped.residual,
        assumed=shaped.assumed + _HALF_SEEN * bool((directions @ directions.T).min() > _OPPOSITE),
    )
    return Enrolled(shaped.sources, built.learnt, report)


def _accuracy(reconstruction: Reconstruction) -> Accuracy | None:
    if reconstruction.is_posed:
        return _OF_GIVEN_POSES
    return None if reconstruction.measured_view is None else _OF_RECOVERED_POSES


def _tested(name: str, sources: Sources, progress: Progress) -> tuple[Built, EnrollmentReport]:
    progress(0.0)
    built = build(name, sources)
    progress(_LEARNING)
    kept = sum(len(features.descriptors) for features in built.learnt.features)
    if not (kept and (smallest := self_test_solid(built.learnt, built.views))):
        raise EnrollmentError(
            f"{name!r} has too little detail to learn: it is not found in pictures of itself. A solid needs print or "
            "texture. A plain object can still be followed by locking onto a box"
        )
    progress(1.0)
    grade, reason = grade_of(smallest, _ANY_TILT)
    extent = built.learnt.model.extent
    report = EnrollmentReport(name, kept, built.features_total, (), grade, reason, smallest, 0, (), "", True, extent)
    return built, report


def _towards_camera(view: DepthView) -> np.ndarray:
    """From the middle of what a view shows, in the object's frame."""
    rows, columns = np.nonzero(view.depth)
    return -np.linalg.solve(view.k, (columns.mean(), rows.mean(), 1)) @ view.pose[:3, :3]


def _use(number: int, shaped: Shaped, built: Built) -> ViewUse:
    if number in built.loose_sides:
        return ViewUse("side", f"a flat face that gives a name but no pose, since {shaped.left_out[number]}")
    if number in shaped.left_out:
        return ViewUse("unused", shaped.left_out[number])
    return ViewUse("side" if number else "reference", "joined into the solid")
