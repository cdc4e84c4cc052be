"""From a set of photos to their poses and depths, in the target's frame and in metres."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mitd_ros.enrollment.outcome import Progress, stage
from mitd_ros.enrollment.sfm import CalibrationMismatchError, Recovery, recover_poses
from mitd_ros.enrollment.solids.depth_view import DepthView
from mitd_ros.enrollment.solids.hull import faced_points
from mitd_ros.enrollment.solids.photos.photo_set import NotJoinedError, PhotoSet, is_box
from mitd_ros.enrollment.solids.photos.reconstruction import Reconstruction
from mitd_ros.enrollment.solids.photos.reference_face import ReferenceFace, reference_face
from mitd_ros.enrollment.solids.photos.scaling import metric_scale
from mitd_ros.enrollment.solids.photos.upright import vertical
from mitd_ros.enrollment.solids.photos.working_copies import WorkingCopies, common_shape, quantised
from mitd_ros.enrollment.sources import Sources, View
from mitd_ros.enrollment.stereo import DepthMaps, reconstruct_depths
from mitd_ros.enrollment.views import marked_corners
from mitd_ros.errors import EnrollmentError
from mitd_ros.vision.geometry.camera import Camera

_JOINING = 0.55  # of the time to shape views without poses
_FEWEST_JOINED = 5
_MOST_MISFITS = 0.15  # of views with poses; runs of swapped poses fit among themselves, and only their ends show
_FARTHEST = 50.0  # metres from the camera; beyond it, poses are far more likely in millimetres
_NOMINAL_HEIGHT = 0.2  # of a shape without a size, in its own unit
_OTHER_SIZE = "its size is not that of the first photo"
_SIZE_IGNORED = ". The size given with these views is not used, since the scale was known"


class Shaped(NamedTuple):
    sources: Sources
    is_posed: bool
    left_out: dict[int, str]
    """Why, by the view's index."""
    residual: float
    """In the pixels of the views as they were given."""
    assumed: str


class _Recovered(NamedTuple):
    """In the frame and the unit that joining the views happened to give."""

    k: np.ndarray
    poses: dict[int, np.ndarray]
    shape: DepthMaps
    surface: np.ndarray


def reconstruct(photos: PhotoSet, progress: Progress) -> Shaped:
    copies = WorkingCopies(photos.camera, photos.views[0].shape, common_shape(photos.views))
    shaped = (
        _unposed(photos, copies, progress) if photos.poses is None else _posed(photos, photos.poses, copies, progress)
    )
    residual = shaped.residual / float(copies.from_view[0, 0])
    return shaped._replace(residual=residual, assumed=shaped.assumed + _SIZE_IGNORED * photos.is_size_ignored)


def _posed(photos: PhotoSet, poses: Sequence[np.ndarray], copies: WorkingCopies, progress: Progress) -> Shaped:
    images, boxes = [copies.image(view) for view in photos.views], [copies.box(view) for view in photos.views]
    shape = reconstruct_depths(images, copies.k, poses, boxes, progress=progress)
    if len(shape.left_out) > max(_MOST_MISFITS * len(poses), 2):
        raise EnrollmentError(
            f"{len(shape.left_out)} of the {len(poses)} views do not fit their poses: {sorted(shape.left_out)}; "
            "check that the poses are in the order of the views (2.jpg before 10.jpg), or leave those views out"
        )
    depths, step = quantised(shape.depths)
    if (farthest := step * 0xFFFF) > _FARTHEST:
        raise EnrollmentError(f"by these poses the object is {farthest:.0f} m away; give their translations in metres")
    camera = photos.camera or Camera(copies.k)
    solid = Reconstruction(camera, True, True, None, copies.shape, tuple(poses), depths, step)
    assumed = "in the frame of the given poses, which are taken to be in metres; the calibration is taken to be true"
    return Shaped(Sources(photos.views, solid=solid), True, shape.left_out, shape.residual, assumed)


def _unposed(photos: PhotoSet, copies: WorkingCopies, progress: Progress) -> Shaped:
    views = photos.views
    images = {number: copies.image(view) for number, view in enumerate(views) if view.shape == views[0].shape}
    recovery = _join(photos, copies, images, stage(progress, 0, _JOINING))
    poses = {number: pose for number, pose in zip(images, recovery.poses, strict=True) if pose is not None}
    boxes = dict(zip(images, recovery.boxes, strict=True)) | _tight_box(views[0], copies)
    shape = reconstruct_depths(
        [images[number] for number in poses],
        recovery.k,
        list(poses.values()),
        [boxes[number] for number in poses],
        recovery.points,
        stage(progress, _JOINING, 1),
    )
    left_out = {number: _OTHER_SIZE for number in range(len(views)) if number not in images}
    left_out |= {list(images)[index]: why for index, why in recovery.left_out.items()}
    left_out |= {list(poses)[index]: why for index, why in shape.left_out.items()}
    depths = dict(zip(poses, shape.depths, strict=True))
    in_order = DepthMaps([depths.get(number) for number in range(len(views))], left_out, shape.residual)
    seen = [
        DepthView(images[number], depth, recovery.k, poses[number], number, copies.from_view)
        for number, depth in depths.items()
        if depth is not None
    ]
    return _in_target_frame(photos, copies, _Recovered(recovery.k, poses, in_order, faced_points(seen)))


def _join(photos: PhotoSet, copies: WorkingCopies, images: dict[int, np.ndarray], progress: Progress) -> Recovery:
    regions = [copies.corners(photos.views[number]) for number in images]
    try:
        recovery = recover_poses(list(images.values()), regions, copies.k if photos.camera else None, progress)
    except CalibrationMismatchError:
        raise
    except EnrollmentError as error:
        raise NotJoinedError(str(error)) from error
    if recovery.is_flat:
        raise NotJoinedError("the views show one flat face")
    if (joined := len(images) - len(recovery.left_out)) < _FEWEST_JOINED:
        raise NotJoinedError(f"only {joined} views could be joined; take them in order, 10 to 20 degrees apart")
    return recovery


def _tight_box(first: View, copies: WorkingCopies) -> dict[int, tuple | None]:
    """Four corners mark one face, and the object may reach beyond it."""
    return {0: copies.box(first)} if is_box(marked_corners(first)) else {}


def _in_target_frame(photos: PhotoSet, copies: WorkingCopies, recovered: _Recovered) -> Shaped:
    k, poses, shape, _ = recovered
    face, measure = _face(photos, 0, copies, recovered), photos.measure
    scale, assumed = _NOMINAL_HEIGHT / face.size[1], "none, since no size was given"
    if measure:
        measured = _face(photos, measure.view, copies, recovered) if measure.view else face
        scale, assumed = metric_scale(measured, measure)
    to_world, in_metres = np.linalg.solve(poses[0], face.pose), np.diag([scale, scale, scale, 1])
    placed = {number: in_metres @ pose @ to_world @ np.linalg.inv(in_metres) for number, pose in poses.items()}
    depths, step = quantised(shape.depths)
    solid = Reconstruction(
        camera=photos.camera or _estimated_camera(k, copies),
        is_calibrated=photos.camera is not None,
        is_posed=False,
        measured_view=measure.view if measure else None,
        working_shape=copies.shape,
        poses=tuple(placed.get(number) for number in range(len(photos.views))),
        depths=depths,
        depth_step=float(step * scale),
    )
    sources = Sources(photos.views, solid=solid)
    if measure:
        sources = replace(sources, width=measure.width, height=measure.height)
    if photos.camera is None:
        assumed += f"; the focal length was estimated at {solid.camera.k[0, 0]:.0f} px"
    return Shaped(sources, False, shape.left_out, shape.residual, assumed)


def _estimated_camera(k: np.ndarray, copies: WorkingCopies) -> Camera:
    (fx, _, cx), (_, fy, cy), _ = np.linalg.solve(copies.from_view, k)
    return Camera([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])


def _face(photos: PhotoSet, number: int, copies: WorkingCopies, recovered: _Recovered) -> ReferenceFace:
    k, poses, shape, surface = recovered
    view, depth = photos.views[number], shape.depths[number]
    if (corners := copies.corners(view)) is None:
        raise EnrollmentError(f"a size is of what a region spans, so view {number} needs one")
    if depth is None:
        raise EnrollmentError(
            f"view {number} gives the solid its {'size' if number else 'frame'}, but {shape.left_out[number]}; "
            "start with a sharp photo of a side with print"
        )
    up, surface = vertical(poses.values(), poses[number]), surface @ poses[number][:3, :3].T + poses[number][:3, 3]
    return reference_face(depth, k, corners, surface, is_box=is_box(marked_corners(view)), up=up)
