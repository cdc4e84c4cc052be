"""Drawn shapes as enrolment takes them: a box, four corners, or a box with an alpha channel."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.media.labelme import Shape
from mitd_ros.vision.geometry.homography import area, region_corners

_DIAGONAL = np.radians(40)  # a side that slopes by more may as well be the left one as the top
_SHIFT = 4  # bits of a pixel in which OpenCV draws


class Marked(NamedTuple):
    image: np.ndarray
    region: np.ndarray | None


def mark(image: np.ndarray, shapes: Sequence[Shape]) -> Marked:
    if not shapes:
        return Marked(image, None)
    first = shapes[0]
    if len(shapes) == 1 and first.kind == "rectangle":
        low, high = np.clip([first.points.min(0), first.points.max(0)], 0, image.shape[1::-1])
        marked = Marked(image, np.concatenate([low, high - low]))
    elif len(shapes) == 1 and len(first.points) == 4 and (corners := _corners(first.points - 0.5)) is not None:
        marked = Marked(image, corners)
    else:
        marked = _cut_out(image, shapes)
    region_corners(marked.region, image.shape, f"the part of its {first.kind} that is in the picture")
    return marked


def _corners(points: np.ndarray) -> np.ndarray | None:
    """Clockwise from the top left as the picture shows it, in whatever order they were clicked. None unless convex."""
    around: np.ndarray = cv2.convexHull(points.astype(np.float32), returnPoints=False).ravel()
    if len(around) < 4:
        return None
    around = around if area(points[around]) > 0 else around[::-1]
    orders = [np.roll(around, -start) for start in range(4)]
    rightwards = [points[b] - points[a] + points[c] - points[d] for a, b, c, d in orders]
    slopes = np.array([abs(np.arctan2(down, across)) for across, down in rightwards])
    best, second = np.argsort(slopes)[:2]
    if slopes[second] - slopes[best] > np.pi / 2 - 2 * _DIAGONAL:
        return points[orders[best]]
    for order in (orders[best], orders[second]):
        if order[0] == 0:
            return points[order]
    raise MitdError("its four corners stand on a tip, so the top is not clear; start with the object's top left corner")


def _cut_out(image: np.ndarray, shapes: Sequence[Shape]) -> Marked:
    alpha = np.zeros(image.shape[:2], np.uint8)
    for shape in shapes:
        _fill(alpha, shape)
    if image.shape[2:] == (4,):
        alpha = np.minimum(alpha, image[..., 3])
    colours = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image[..., :3]
    return Marked(np.dstack([colours, alpha]), np.array(cv2.boundingRect(alpha), float))


def _fill(alpha: np.ndarray, shape: Shape) -> None:
    points = shape.points
    if shape.mask is not None:
        left, top = np.rint(points.min(0)).astype(int)
        patch = shape.mask[max(-top, 0) :, max(-left, 0) :]
        place = alpha[max(top, 0) :, max(left, 0) :][: patch.shape[0], : patch.shape[1]]
        place[patch[: place.shape[0], : place.shape[1]]] = 255
        return
    if shape.kind == "rectangle":
        (left, top), (right, bottom) = points.min(0), points.max(0)
        points = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    elif shape.kind == "circle":
        angles = np.radians(np.arange(360))
        points = points[0] + np.linalg.norm(points[1] - points[0]) * np.column_stack([np.cos(angles), np.sin(angles)])
    cv2.fillPoly(alpha, [np.rint((points - 0.5) * (1 << _SHIFT)).astype(np.int32)], (255,), shift=_SHIFT)
