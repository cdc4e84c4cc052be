"""A caller's pictures and regions, checked; and the face of the object that a view shows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from mitd_ros.enrollment.simulation import Face
from mitd_ros.enrollment.sources import View
from mitd_ros.errors import EnrollmentError
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.geometry.homography import (
    area,
    box_corners,
    outline,
    rectify,
    region_corners,
    resizing,
    shrink,
    transform,
    warp_onto,
    whole,
)
from mitd_ros.vision.image.colour import has_colour
from mitd_ros.vision.image.pyramid import to_grey
from mitd_ros.vision.image.validation import checked

_STORED_OBJECT = 1024  # pixels along the side of a square of the object's area; more would never be used
_STORED_VIEW = 3000  # the same of the picture around it


class NewViews(NamedTuple):
    """As a caller gave them, unchecked."""

    images: Sequence[np.ndarray]
    regions: Sequence[Any] | None = None
    camera: Camera | None = None
    poses: Sequence[np.ndarray] | None = None
    solid: bool | None = None
    """Whether they must, or must not, be joined into a solid."""


def as_views(images: Any) -> Sequence[np.ndarray]:
    """A single array is one view."""
    if isinstance(images, np.ndarray) and (images.ndim == 2 or (images.ndim == 3 and images.shape[2] <= 4)):
        return [images]
    if isinstance(images, str) or not hasattr(images, "__len__"):
        raise EnrollmentError(f"the views must be a list of NumPy arrays, not {type(images).__name__}")
    return images


def checked_views(
    images: Sequence[np.ndarray], regions: Sequence[Any] | None, earlier: int = 0, scale: float | None = None
) -> list[View]:
    """Views to store, numbered from `earlier`. Large ones shrink by `scale`, or else each as its region allows."""
    regions = [None] * len(images) if regions is None else regions
    if not hasattr(regions, "__len__"):
        raise EnrollmentError(f"the regions must be a list with one for each view, not {regions!r}")
    if len(regions) != len(images):
        raise EnrollmentError(f"{len(images)} views need as many regions, not {len(regions)}; None is a whole view")
    return [
        _view(*pair, f"view {number}", scale) for number, pair in enumerate(zip(images, regions, strict=True), earlier)
    ]


def _view(image: np.ndarray, region: Any, what: str, scale: float | None) -> View:
    image = checked(image, what)
    rows, columns = image.shape[:2]
    corners = None if region is None else region_corners(region, image.shape, f"the region of {what}")
    if corners is not None and np.ndim(region) == 1 and (corners[2] > np.array([columns, rows]) * 1.01).any():
        raise EnrollmentError(f"the box of {what} runs past its {columns}x{rows} pixels; a box is x, y, width, height")
    if image.shape[2:] == (4,) and image[..., 3].min() > 127:
        image = cv2.cvtColor(image, cv2.COLOR_BGRA2BGR)
    object_area = rows * columns if corners is None else area(corners)
    scale = scale or min(_STORED_OBJECT / object_area**0.5, _STORED_VIEW / (rows * columns) ** 0.5)
    if scale < 0.9:
        image = shrink(image, max(1, round(columns * scale)), max(1, round(rows * scale)))
    if image.shape[2:] == (4,) and image[..., 3].max() <= 127:
        raise EnrollmentError(f"{what} is wholly transparent; its alpha channel must mark the object")
    return View(image, (rows, columns), corners)


def is_marked(view: View) -> bool:
    """Whether the caller said where the object is."""
    return view.region is not None or view.image.shape[2:] == (4,)


def marked_corners(view: View) -> np.ndarray:
    """In the pixels of the view as it was given: its region, else the box around its opaque part, else all of it."""
    if view.region is not None:
        return region_corners(view.region, view.shape, "a stored region")
    if not is_marked(view):
        return outline(whole(view.shape))
    box = cv2.boundingRect((view.image[..., 3] >= min(128, view.image[..., 3].max())).astype(np.uint8))
    return outline(resizing(view.image.shape, view.shape) @ warp_onto(box_corners(*box)))


def cut_face(view: View, corners: np.ndarray, aspect: float | None = None) -> Face:
    """What lies within `corners`, rectified to a width of `aspect` times its height."""
    image, mask = rectify(view.image, transform(resizing(view.shape, view.image.shape), corners), aspect)
    return masked_face(image, mask > 0)


def masked_face(image: np.ndarray, inside: np.ndarray) -> Face:
    """The object's own tones are spread over what is not the object, whose pixels must not shape any feature."""
    grey, colour = to_grey(image), image if has_colour(image) else None
    if inside.all():
        return Face(grey, None, colour)
    weight, mask = inside.astype(np.float32), inside.astype(np.uint8) * 255
    mean = cv2.mean(grey, mask)[0]
    around = (cv2.blur(grey * weight, (31, 31)) + 0.01 * mean) / (cv2.blur(weight, (31, 31)) + 0.01)
    return Face(np.where(inside, grey, around.astype(np.uint8)), mask, colour)
