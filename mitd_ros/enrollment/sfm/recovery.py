"""From photos in order and a region in the first, to checked poses."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mitd_ros.enrollment.sfm import checks, extent, loops
from mitd_ros.enrollment.sfm.bootstrap import bootstrap
from mitd_ros.enrollment.sfm.geometry import project
from mitd_ros.enrollment.sfm.joining import fill_gaps, join_in_order
from mitd_ros.enrollment.sfm.model import Model
from mitd_ros.enrollment.sfm.photos import Disc, working_copies
from mitd_ros.errors import EnrollmentError

_USUAL_FOCAL = 1.0  # longer sides of the image; where the estimate starts
_MIN_REGION = 16  # pixels a side; less holds hardly one patch
_JOINING_SHARE = 0.75  # of the time, for the progress bar

_OTHER_SIZE = "its size is not that of the first photo"
_UNMATCHED = "it could not be matched with the photos before or after it"
_LOOKALIKE = (
    "it matches the first photos but does not continue the others, so it may show the same print on another side"
)
_UNCERTAIN = "too little detail fixes its pose"


class Recovery(NamedTuple):
    k: np.ndarray
    poses: list[np.ndarray | None]
    """4x4, world to camera, in an arbitrary frame and scale. None for a view that is left out."""
    left_out: dict[int, str]
    """The reason for each."""
    points: np.ndarray
    """(n, 3), on the object."""
    boxes: list[tuple[int, int, int, int] | None]
    """x, y, width and height of a generous box round the object. None for a view that is left out."""
    residual: float
    """RMS reprojection error in pixels."""
    is_closed: bool
    """Whether a loop round the object was closed."""
    is_flat: bool
    """Whether the points lie in one plane."""


def recover_poses(
    images: Sequence[np.ndarray],
    regions: Sequence[np.ndarray | None],
    k: np.ndarray | None,
    progress: Callable[[float], None] | None = None,
) -> Recovery:
    """The poses of undistorted uint8 photos, grey or BGR, taken in order round one object.

    `regions` holds (4, 2) corners round the object, for the first photo at least. Without `k`, one focal length is
    estimated. `progress` is called with shares that rise to 1. Raises `EnrollmentError` if no model can be trusted.
    """
    given, tell = _checked_regions(images, regions), progress or (lambda share: None)
    photos, zoom = working_copies(images, given[0])
    outlines = {view: region @ zoom[:2, :2] + zoom[:2, 2] for view, region in given.items()}
    model = Model(photos, zoom @ (_usual_camera(images[0].shape) if k is None else k), free_focal=k is None)
    order = [view for view in range(1, len(images)) if images[view].shape[:2] == images[0].shape[:2]]
    reasons = {view: _UNMATCHED if view in order else _OTHER_SIZE for view in range(1, len(images))}
    reasons |= _join(model, outlines, order, lambda: tell(_JOINING_SHARE * float(model.joined.mean())))
    fill_gaps(model, order)
    loops.close_loops(model)
    tell((1 + _JOINING_SHARE) / 2)
    reasons |= _polish(model)
    checks.check_model(model)
    recovery = _describe(model, outlines, zoom, images[0].shape, reasons)
    tell(1.0)
    return recovery


def _checked_regions(images: Sequence[np.ndarray], regions: Sequence[np.ndarray | None]) -> dict[int, np.ndarray]:
    if len(images) < 3:
        raise EnrollmentError(f"a shape needs at least three photos; {checks.ADVICE}")
    if len(regions) != len(images) or regions[0] is None:
        raise EnrollmentError("give a region round the object in the first photo, and a region or None for each other")
    return {
        view: _within_photo(view, images[view], region) for view, region in enumerate(regions) if region is not None
    }


def _within_photo(view: int, image: np.ndarray, region: np.ndarray) -> np.ndarray:
    corners = np.asarray(region, float)
    if corners.shape == (4, 2):
        corners = corners.clip(-0.5, np.subtract(image.shape[1::-1], 0.5))
        if np.ptp(corners, axis=0).min() >= _MIN_REGION:
            return corners
    raise EnrollmentError(f"the region of photo {view + 1} must be four corners, {_MIN_REGION} pixels apart within it")


def _usual_camera(shape: tuple[int, ...]) -> np.ndarray:
    focal = _USUAL_FOCAL * max(shape[:2])
    return np.array([[focal, 0, (shape[1] - 1) / 2], [0, focal, (shape[0] - 1) / 2], [0, 0, 1]])


def _join(model: Model, regions: dict[int, np.ndarray], order: list[int], report: Callable[[], None]) -> dict[int, str]:
    """Forward from the first view and, if that breaks off, backward from it through the last."""
    low, high = regions[0].min(0), regions[0].max(0)
    disc = Disc((low + high) / 2, float(np.linalg.norm(high - low)) / 2)
    if not bootstrap(model, disc, order):
        raise EnrollmentError(
            f"the first photos do not show one object turning; start at a side with print, and {checks.ADVICE}"
        )
    join_in_order(model, order, regions, report)
    forward = np.flatnonzero(model.joined)
    join_in_order(model, [view for view in order[::-1] if view > forward.max()], regions, report)
    backward = np.setdiff1d(np.flatnonzero(model.joined), forward)
    if len(backward) and not checks.meets_across_gap(model, forward, backward):
        model.remove(backward)
        return dict.fromkeys(backward.tolist(), _LOOKALIKE)
    return {}


def _polish(model: Model) -> dict[int, str]:
    model.refine(6)
    loops.densify(model)
    model.refine(4)
    model.prune(least_views=3)  # two views cannot expose a mismatch along the epipolar line
    model.refine(4)
    uncertain = checks.uncertain_views(model)
    model.remove(uncertain)
    return dict.fromkeys(uncertain.tolist(), _UNCERTAIN)


def _describe(
    model: Model, regions: dict[int, np.ndarray], zoom: np.ndarray, shape: tuple[int, ...], reasons: dict[int, str]
) -> Recovery:
    points = extent.object_points(model, regions)
    if len(points) < extent.MIN_POINTS:
        raise EnrollmentError("too little detail was found on the object itself; come closer, or enrol it from a mesh")
    k, is_closed = np.linalg.solve(zoom, model.k), loops.is_closed(model)
    hull = extent.hull(model, regions[0], points, is_closed)
    poses = [pose if joined else None for pose, joined in zip(model.poses, model.joined, strict=True)]
    return Recovery(
        k=k,
        poses=poses,
        left_out={view: reason for view, reason in reasons.items() if not model.joined[view]},
        points=points,
        boxes=[None if pose is None else extent.box_round(project(k, pose, hull), shape) for pose in poses],
        residual=checks.residual(model) / float(zoom[0, 0]),
        is_closed=is_closed,
        is_flat=extent.is_flat(points, model.radius),
    )
