"""From photos with poses to checked depth maps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mitd_ros.enrollment.stereo.consistency import residuals
from mitd_ros.enrollment.stereo.crops import Crops, Photos, depth_in_photo
from mitd_ros.enrollment.stereo.fusion import fuse
from mitd_ros.enrollment.stereo.inputs import MIN_VIEWS, checked_photos, checked_points
from mitd_ros.enrollment.stereo.locating import frame_object, require_relief, require_whole
from mitd_ros.enrollment.stereo.occlusion import without_occluders
from mitd_ros.enrollment.stereo.segmentation import NO_SURFACE
from mitd_ros.enrollment.stereo.surfels import Surfels, match_views
from mitd_ros.errors import EnrollmentError

# Of the typical view's share of matches that others confirm. A view with less does not shape the object.
MIN_RELATIVE_AGREEMENT = 0.3
# A view's residual may be so many times the typical one, within these bounds in pixels of a crop.
# More keeps views with rough poses, whose templates then give rough poses.
MAX_RELATIVE_RESIDUAL, RESIDUAL_BOUNDS = 2.5, (1.0, 1.6)
# When fewer of the views fit, those that do cannot be trusted either.
MIN_FITTING = 0.5


@dataclass(frozen=True, eq=False)
class DepthMaps:
    """An object as each view shows it."""

    depths: list[np.ndarray | None]
    """For each view, float32 z in the poses' unit and 0 off the object; None for a view that is left out."""
    left_out: dict[int, str]
    """Why, by the view's index."""
    residual: float
    """The median distance, in pixels of the photos, between a view's texture and its neighbours' warped onto it."""


def reconstruct_depths(
    images: Sequence[np.ndarray],
    k: np.ndarray,
    poses: Sequence[np.ndarray],
    boxes: Sequence[tuple | None],
    points: np.ndarray | None = None,
    progress: Callable[[float], None] | None = None,
) -> DepthMaps:
    """The depth of one object in each of its photos.

    `images` are undistorted, uint8, grey or BGR, and of one size. `poses` are 4x4, object to camera, in any unit.
    `boxes` are x, y, width and height round the object, or None; with none, the object is what the cameras look at.
    `points` (n, 3) lie on the object, and say that the boxes are generous. `progress` is told the share that is done.
    Raises `EnrollmentError` if no shape results that the photos bear out.
    """
    photos, points = checked_photos(images, k, poses, boxes), checked_points(points)
    try:
        return _reconstruct(photos, points, progress or _ignore)
    except EnrollmentError as error:
        if _works(replace(photos, poses=np.linalg.inv(photos.poses)), points):
            raise EnrollmentError(
                "the poses seem to be camera-to-object, since the photos fit their inverses; "
                "invert them, so that each maps the object's frame to the camera's"
            ) from error
        raise


def _reconstruct(photos: Photos, points: np.ndarray | None, progress: Callable[[float], None]) -> DepthMaps:
    crops = frame_object(photos, points, lambda done: progress(0.2 * done))
    surfels = match_views(crops, lambda done: progress(0.2 + 0.4 * done))
    if points is not None:
        require_relief(crops, surfels)
    trusted = _agreeing_views(surfels)
    depths, errors = _fuse_and_check(crops, surfels, trusted)
    progress(0.9)
    misfits = errors[trusted] > _residual_limit(errors)
    if misfits.any():
        trusted = trusted[~misfits]
        _require_enough(len(trusted), len(crops))
        depths, errors = _fuse_and_check(crops, surfels, trusted)
    require_whole(photos, crops, depths)
    shape = _assemble(photos, crops, without_occluders(crops, depths, trusted), errors, trusted)
    progress(1.0)
    return shape


def _fuse_and_check(crops: Crops, surfels: Surfels, trusted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    depths = fuse(crops, surfels, trusted)
    return depths, residuals(crops, depths, trusted)


def _residual_limit(errors: np.ndarray) -> float:
    typical = 0 if np.isnan(errors).all() else np.nanmedian(errors)
    return float(np.clip(MAX_RELATIVE_RESIDUAL * typical, *RESIDUAL_BOUNDS))


def _agreeing_views(surfels: Surfels) -> np.ndarray:
    shares = surfels.confirmed.sum(axis=(1, 2)) / np.maximum(surfels.matched.sum(axis=(1, 2)), 1)
    return np.flatnonzero(shares >= MIN_RELATIVE_AGREEMENT * np.median(shares))


def _assemble(photos: Photos, crops: Crops, depths: np.ndarray, errors: np.ndarray, trusted: np.ndarray) -> DepthMaps:
    in_pixels, limit, left_out = errors / crops.from_photo[:, 0, 0], _residual_limit(errors), {}
    for view, error in enumerate(errors):
        if not depths[view].any():
            left_out[view] = "by its pose it does not show the object"
        elif error > limit:
            left_out[view] = (
                f"it lies {in_pixels[view]:.1f} pixels or more from where the other views put it; "
                "its pose may be wrong, or the object moved or was hidden"
            )
        elif np.isnan(error) and view not in trusted:
            left_out[view] = "it shares too little with the other views to check its pose"
    fitting = errors <= limit
    _require_enough(int(fitting.sum()), len(crops))
    shape = photos.images[0].shape
    maps = [
        None if view in left_out else depth_in_photo(crops, view, depth, shape) for view, depth in enumerate(depths)
    ]
    return DepthMaps(maps, left_out, float(np.median(in_pixels[fitting])))


def _require_enough(fitting: int, count: int) -> None:
    if fitting < max(MIN_VIEWS, MIN_FITTING * count):
        raise EnrollmentError(f"only {fitting} of the {count} views fit one shape: {NO_SURFACE}")


def _works(photos: Photos, points: np.ndarray | None) -> bool:
    try:
        _reconstruct(photos, points, _ignore)
    except EnrollmentError:
        return False
    return True


def _ignore(done: float) -> None:
    pass
