"""From a view with depth to a template with relief."""

from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.enrollment.simulation import Face
from mitd_ros.enrollment.solids.depth_view import DepthView
from mitd_ros.enrollment.views import masked_face
from mitd_ros.recognition.model import Keyframe
from mitd_ros.vision.alignment.relief import PARALLAX_UNIT
from mitd_ros.vision.geometry.homography import outline, rectify, transform, warp_onto, whole
from mitd_ros.vision.image.pyramid import Pyramid
from mitd_ros.vision.image.sampling import pixel_grid

_STEEPEST = 5.0  # the tangent of a slant, about 79 degrees; steeper surface soon turns away, and its print is smeared
_FEWEST_PIXELS = 600
_PROBE = 100.0  # pixels either side of a view's middle, at which its rays are taken


class KeyView(NamedTuple):
    """An object, cut to its box, as a camera that looks straight at it would see it."""

    face: Face
    nearness: np.ndarray
    """Inverse depth, carried on beyond the object's outline."""
    rays: np.ndarray
    pose: np.ndarray
    to_view: np.ndarray
    """(3, 3), from unit coordinates to the pixels of the view as it was given."""


def _rays_of(pixels: np.ndarray, k: np.ndarray) -> np.ndarray:
    return np.column_stack([transform(np.linalg.inv(k), pixels), np.ones(len(pixels))])


def _looking_at(pixels: np.ndarray, k: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The turn of a camera towards an outline, and its roll, that give the smallest box; and that box's rays."""
    ray = _rays_of(pixels.mean(0, keepdims=True), k)[0]
    axis = np.cross(ray, (0, 0, 1))
    turn = cv2.Rodrigues(axis * np.arctan(np.linalg.norm(axis)) / (np.linalg.norm(axis) + 1e-12))[0]
    flat = transform(turn @ np.linalg.inv(k), pixels)
    angle = (cv2.minAreaRect((flat * _PROBE).astype(np.float32))[2] + 45) % 90 - 45
    roll = cv2.Rodrigues(np.array([0, 0, -np.radians(angle)]))[0]
    flat = flat @ roll[:2, :2].T
    return roll @ turn, np.concatenate([np.ptp(flat, axis=0), flat.min(0) + flat.max(0)]) / 2


def _carried_on(values: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """With the nearest value inside in each place outside."""
    labels = cv2.distanceTransformWithLabels(np.uint8(1) * ~inside, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[1]
    return values[inside][labels - 1]


def key_view(view: DepthView) -> KeyView | None:
    """None if it shows too little of the object."""
    mask = np.uint8(255) * (view.depth > 0)
    if cv2.countNonZero(mask) < _FEWEST_PIXELS:
        return None
    turn, rays = _looking_at(cv2.convexHull(cv2.findNonZero(mask))[:, 0].astype(float), view.k)
    from_unit = turn.T @ np.array([[rays[0], 0, rays[2]], [0, rays[1], rays[3]], [0, 0, 1]])
    corners = outline(view.k @ from_unit)
    image = rectify(view.image, corners)[0]
    back, size = warp_onto(corners) @ np.linalg.inv(whole(image.shape)), image.shape[1::-1]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    inside = cv2.warpPerspective(mask, back, size, flags=flags) == 255
    if inside.sum() < _FEWEST_PIXELS:
        return None
    nearness = cv2.warpPerspective(
        np.divide(1, view.depth, np.zeros_like(view.depth), where=mask > 0), back, size, flags=flags
    )
    ahead = (from_unit @ np.linalg.inv(whole(image.shape)))[2:]  # the view's z over the key camera's
    nearness = _carried_on(nearness * cv2.transform(pixel_grid(image.shape), ahead), inside)
    slopes = [cv2.Sobel(cv2.blur(nearness, (3, 3)), -1, *order) / 8 for order in ((1, 0), (0, 1))]
    is_facing = cv2.magnitude(*slopes) < _STEEPEST * nearness * 2 * rays[0] / size[0]
    pose = np.vstack([turn @ view.pose[:3], (0, 0, 0, 1)])
    face = masked_face(image, inside & is_facing if (inside & is_facing).any() else inside)
    return KeyView(face, nearness, rays, pose, np.linalg.inv(view.from_view) @ view.k @ from_unit)


def keyframe_of(view: KeyView, template: Pyramid) -> Keyframe:
    """Its depth is the median, so that the keyframe's homography is about right for most of it."""
    depth = 1 / float(np.median(view.nearness[::4, ::4]))
    parallax = ((view.nearness * depth - 1) * PARALLAX_UNIT).clip(-PARALLAX_UNIT * 0.9, 2**15 - 1)
    levels = Pyramid(np.zeros(len(template.pixels), np.int16), template.levels)
    for index in range(len(levels.levels)):
        inner = levels.level(index)[1:-1, 1:-1]
        parallax = cv2.resize(parallax, inner.shape[::-1], interpolation=cv2.INTER_LINEAR if index else cv2.INTER_AREA)
        inner[:] = np.rint(parallax)
    return Keyframe(levels.pixels, view.rays, view.pose, depth)
