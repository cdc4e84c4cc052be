"""Whether views may be of a solid, and what is known of them before they are compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mitd_ros.enrollment.request import Request
from mitd_ros.enrollment.solids.photos.reconstruction import Reconstruction, is_rigid
from mitd_ros.enrollment.sources import Sources, View
from mitd_ros.enrollment.views import NewViews, checked_views, is_marked, marked_corners
from mitd_ros.errors import EnrollmentError
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.geometry.homography import area

MIN_VIEWS = 8  # without poses; fewer cover too little of a turn, and are far more often snapshots of flat faces
_STORED_OBJECT = 640  # pixels along the side of a square of the area of the first region
_STORED_VIEW = 1400  # the same of a whole view; 64 of them and their depths stay within the limit of a file


class NotJoinedError(EnrollmentError):
    """The views do not join into one solid. They may still be enrolled as flat faces."""


class Measure(NamedTuple):
    """What the region of one view spans on the object, in metres."""

    view: int
    width: float | None
    height: float | None


@dataclass(frozen=True, eq=False)
class PhotoSet:
    views: tuple[View, ...]
    camera: Camera | None
    poses: tuple[np.ndarray, ...] | None
    measure: Measure | None
    is_size_ignored: bool
    """Whether a size was given although the scale is known without it."""


def photo_set(request: Request, new: NewViews, kept: Sources | None) -> PhotoSet | None:
    """None for views that can only be flat faces."""
    if new.camera is not None and not isinstance(new.camera, Camera):
        raise EnrollmentError(f"the camera must be a mitd_ros.Camera, not {type(new.camera).__name__}")
    earlier = kept.solid if kept and isinstance(kept.solid, Reconstruction) else None
    old, poses = kept.views if kept else (), _poses(request.name, new, kept, earlier)
    is_solid = poses is not None or earlier is not None
    if is_solid and new.solid is False:
        raise EnrollmentError("views with poses, and views that are added to a solid, cannot be enrolled as flat")
    if not (is_solid or new.solid) and (new.solid is False or len(old) + len(new.images) < MIN_VIEWS):
        return None
    first = old[0] if old else _first_view(new)
    if not (is_solid or new.solid or is_marked(first)):
        return None
    scale = first.image.shape[0] / first.shape[0] if old else _stored_scale(first)
    views = (*old, *checked_views(new.images, new.regions, len(old), scale))
    if not is_solid and (obstacle := _obstacle(views, bool(new.solid))):
        if new.solid:
            raise NotJoinedError(obstacle)
        return None
    camera = _camera(request.name, new.camera, earlier, first)
    if poses is not None:
        _check_posed(views, camera)
    measures = _measures(request, kept, earlier)
    measure = measures[0] if measures and poses is None else None
    return PhotoSet(views, camera, poses, measure, len(measures) > (measure is not None))


def is_box(corners: np.ndarray) -> bool:
    """Whether a region is upright and rectangular."""
    return bool(
        np.allclose(corners[[0, 1], 0], corners[[3, 2], 0]) and np.allclose(corners[[0, 3], 1], corners[[1, 2], 1])
    )


def _first_view(new: NewViews) -> View:
    regions: Any = new.regions
    if regions is not None and not (hasattr(regions, "__len__") and len(regions) == len(new.images)):
        return checked_views(new.images, regions)[0]  # which names the fault
    return checked_views([new.images[0]], None if regions is None else [regions[0]], scale=1)[0]


def _stored_scale(first: View) -> float:
    """One for all views, since they share a camera."""
    of_object = _STORED_OBJECT / area(marked_corners(first)) ** 0.5 if is_marked(first) else 1
    return min(1, of_object, _STORED_VIEW / (first.shape[0] * first.shape[1]) ** 0.5)


def _obstacle(views: Sequence[View], is_demanded: bool) -> str | None:
    """Why views without poses are not worth joining, if they are not."""
    if not is_marked(views[0]):
        return "a solid needs a region round the object in the first view"
    if (count := sum(view.shape == views[0].shape for view in views)) < MIN_VIEWS:
        return f"a solid needs at least {MIN_VIEWS} views of one size, in order round it, not {count}"
    corners = [view.region for view in views if view.region is not None]
    are_faces = len(corners) == len(views) and not all(map(is_box, corners[1:]))
    return "four corners in every view mark flat faces" if are_faces and not is_demanded else None


def _poses(
    name: str, new: NewViews, kept: Sources | None, earlier: Reconstruction | None
) -> tuple[np.ndarray, ...] | None:
    was_posed = earlier is not None and earlier.is_posed
    if new.poses is None:
        if was_posed:
            raise EnrollmentError(f"{name!r} was enrolled from views with poses, so added views need poses too")
        return None
    if kept and not was_posed:
        raise EnrollmentError(f"{name!r} was enrolled without poses, so added views cannot have any; or replace it")
    if not hasattr(new.poses, "__len__") or len(new.poses) != len(new.images):
        raise EnrollmentError(f"{len(new.images)} views need as many poses, each a 4x4 matrix")
    old = tuple(pose for pose in earlier.poses if pose is not None) if earlier else ()
    return (*old, *(_checked_pose(pose, number) for number, pose in enumerate(new.poses, len(old))))


def _checked_pose(given: Any, number: int) -> np.ndarray:
    try:
        pose = np.array(given, float)
    except (TypeError, ValueError):
        pose = np.empty(0)
    if not is_rigid(pose):
        raise EnrollmentError(f"the pose of view {number} is not a 4x4 matrix of a rotation and a translation")
    u, _, v = np.linalg.svd(pose[:3, :3])
    pose[:3, :3] = u @ v
    return pose


def _camera(name: str, given: Camera | None, earlier: Reconstruction | None, first: View) -> Camera | None:
    stored = earlier.camera if earlier and earlier.is_calibrated else None
    if given is None:
        return stored
    given.check(first.shape)
    camera = Camera(given.k, given.distortion, given.model)
    if stored not in (None, camera):
        raise EnrollmentError(f"{name!r} was enrolled with another calibration, and a solid's views share one camera")
    return camera


def _check_posed(views: Sequence[View], camera: Camera | None) -> None:
    if camera is None:
        raise EnrollmentError("views with poses need their camera's calibration; give camera (--camera)")
    for number, view in enumerate(views):
        if view.shape != views[0].shape:
            raise EnrollmentError(f"view {number} has another size than the first; take all with one camera")


def _measures(request: Request, kept: Sources | None, earlier: Reconstruction | None) -> list[Measure]:
    """The earlier size before the new one, which is of the first new view."""
    old = [Measure((earlier and earlier.measured_view) or 0, kept.width, kept.height)] if kept else []
    measures = [*old, Measure(request.kept_views, request.width, request.height)]
    return [measure for measure in measures if measure.width or measure.height]
