"""Where the faces are that a single view shows, before it is compared with any other."""

from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.enrollment.shop_picture.creases import find_faces
from mitd_ros.enrollment.shop_picture.silhouette import find_silhouette
from mitd_ros.enrollment.sources import View
from mitd_ros.enrollment.views import is_marked, marked_corners
from mitd_ros.vision.geometry.homography import area, resizing, transform
from mitd_ros.vision.image.pyramid import to_grey

_SHAPE_SHARE = 0.6  # of a picture's edges that lie in its alpha channel, from which it is a logo rather than a cut-out
_SMALLEST_FACE = 56  # pixels; a smaller thing on a plain ground is a mark on a plain object
_SOLID = 0.85  # of its convex hull, that a cut-out photo fills and lettering does not
_GROUNDS = (255, 0)
_LEGIBLE = 40  # grey levels between a logo and a ground on which it can be read; with less it is printed reversed


class Marking(NamedTuple):
    view: View
    corners: np.ndarray
    """(4, 2), in the pixels of the view as it was given."""
    extent: str | None
    """How the corners are known, in the report's words; None for all of an unmarked picture."""


def _edge_mass(grey: np.ndarray) -> float:
    return cv2.norm(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), cv2.NORM_L1)


def _on_grounds(image: np.ndarray) -> list[np.ndarray]:
    """A logo on light and dark grounds, in grey since their colour is not known; nothing for any other picture."""
    grey, alpha = to_grey(image), image[..., 3]
    ink, opacity = cv2.mean(grey, np.uint8(1) * (alpha > 127))[0], alpha / np.float32(255)

    def flattened(ground: float, inks: np.ndarray = grey) -> np.ndarray:
        return np.rint(inks * opacity + ground * (1 - opacity)).astype(np.uint8)

    pictures = [flattened(ground, grey if abs(ground - ink) > _LEGIBLE else ~grey) for ground in _GROUNDS]
    is_logo = _edge_mass(flattened(ink)) < (1 - _SHAPE_SHARE) * max(map(_edge_mass, pictures))
    solid = cv2.contourArea(cv2.convexHull(cv2.findNonZero(np.uint8(1) * (alpha > 127))))
    return pictures if is_logo and opacity.sum() < _SOLID * solid else []


def mark_faces(view: View, *, is_sized: bool) -> list[Marking]:
    """At least one, the main face first. A size measures the whole of an unmarked view, so that is not cut."""
    corners = marked_corners(view)
    if view.image.shape[2:] == (4,) and (pictures := _on_grounds(view.image)):
        extent = "the shape in its alpha channel, on light and dark grounds"
        return [Marking(View(picture, view.shape, view.region), corners, extent) for picture in pictures]
    if is_marked(view):
        return [Marking(view, corners, "as marked")]
    if is_sized or (silhouette := find_silhouette(view.image)) is None:
        return [Marking(view, corners, None)]
    faces, scaling = find_faces(view.image, silhouette), resizing(view.image.shape, view.shape)
    if not faces or area(faces[0]) < _SMALLEST_FACE**2:
        return [Marking(view, corners, None)]
    extent = "the object without its plain ground" + ", face by face" * (len(faces) > 1)
    return [Marking(view, transform(scaling, face), extent) for face in faces]
