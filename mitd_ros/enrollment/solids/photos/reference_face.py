"""Where the face lies that a view's region marks, which gives a recovered shape its frame and its scale."""

from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.errors import EnrollmentError

_ON_PLANE = 0.015  # of the visible surface's diagonal
_FLAT_SHARE = 0.6  # of the surface within a box that must lie in one plane for that to be the face
_FRONTAL = np.cos(np.radians(30))  # a box's plane that is tilted more is not what the box was drawn for
_EDGE_SHARE = 3  # percent of the surface, nearest to an edge of the box, that gives that edge its depth
_MIDDLE_SHARE = 5  # the same for the centre
_PLANE_TRIALS, _MOST_POINTS, _FEWEST_POINTS = 100, 4000, 50


class ReferenceFace(NamedTuple):
    pose: np.ndarray
    """4x4, face to camera: the origin at its centre, x right, y up and z out of it."""
    size: np.ndarray
    """The width and height that the region spans, in the depth's unit."""
    filled: np.ndarray
    """The shares of those that the recovered surface spans."""


def reference_face(depth: np.ndarray, k: np.ndarray, corners: np.ndarray, *, is_box: bool) -> ReferenceFace:
    """A box touches the object's outline. Other corners are those of a flat face."""
    inside = cv2.fillConvexPoly(np.zeros(depth.shape, np.uint8), np.rint(corners).astype(np.int32), (1,))
    pixels = np.argwhere(inside * depth > 0)[:, ::-1]
    if len(pixels) < _FEWEST_POINTS:
        raise EnrollmentError("the shape that was recovered lies outside the region; mark the object itself")
    filled = (np.ptp(pixels, axis=0) + 1) / np.ptp(corners, axis=0)
    points = _rays(pixels, k) * depth[pixels[:, 1], pixels[:, 0], None]
    normal, offset, share = _main_plane(points)
    if not is_box:
        rays = _rays(corners, k)
        return _between_corners(rays * (offset / (rays @ normal))[:, None], normal)
    sight = _unit(-_rays(corners.mean(0, keepdims=True), k)[0])
    axes = _axes(np.array([1.0, 0, 0]), normal if share > _FLAT_SHARE and normal @ sight > _FRONTAL else sight)
    left, bottom, right, top = (_box_edges(pixels, points, k, corners) @ axes)[range(4), (0, 1, 0, 1)]
    centre, on_face = np.array([left + right, bottom + top]) / 2, points @ axes
    distances = np.linalg.norm(on_face[:, :2] - centre, axis=1)
    front = np.median(on_face[distances <= np.percentile(distances, _MIDDLE_SHARE), 2])
    return ReferenceFace(_pose(axes, axes @ (*centre, front)), np.array([right - left, top - bottom]), filled)


def _box_edges(pixels: np.ndarray, points: np.ndarray, k: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Where the object touches the left, bottom, right and top of its box. The depth map rounds off tips."""
    touching = []
    for axis, sign in ((0, -1), (1, 1), (0, 1), (1, -1)):
        reach = sign * pixels[:, axis]
        outermost = reach >= np.percentile(reach, 100 - _EDGE_SHARE)
        pixel = np.median(pixels[outermost], axis=0)
        pixel[axis] = sign * (sign * corners[:, axis]).max()
        touching.append(_rays(pixel[None], k)[0] * np.median(points[outermost, 2]))
    return np.array(touching)


def _between_corners(corners: np.ndarray, normal: np.ndarray) -> ReferenceFace:
    top, right, bottom, left = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1)
    axes = _axes(corners[1] + corners[2] - corners[0] - corners[3], normal)
    return ReferenceFace(_pose(axes, corners.mean(0)), np.array([top + bottom, left + right]) / 2, np.ones(2))


def _main_plane(points: np.ndarray) -> tuple[np.ndarray, float, float]:
    """By RANSAC: its normal towards the camera, its offset along that, and the share of the points in it."""
    points = points[:: len(points) // _MOST_POINTS + 1]
    a, b, c = points[np.random.default_rng(0).integers(len(points), size=(3, _PLANE_TRIALS))]
    normals, tolerance = np.cross(b - a, c - a), _ON_PLANE * np.linalg.norm(np.ptp(points, axis=0))
    inliers = np.abs(points @ normals.T - (a * normals).sum(1)) < tolerance * np.linalg.norm(normals, axis=1)
    best = points[inliers[:, inliers.sum(0).argmax()]]
    centre, normal = best.mean(0), np.linalg.eigh(np.cov(best.T))[1][:, 0]
    normal = -normal if normal @ centre > 0 else normal
    return normal, float(normal @ centre), len(best) / len(points)


def _rays(pixels: np.ndarray, k: np.ndarray) -> np.ndarray:
    return np.column_stack([pixels, np.ones(len(pixels))]) @ np.linalg.inv(k).T


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def _axes(right: np.ndarray, outward: np.ndarray) -> np.ndarray:
    up = _unit(np.cross(outward, right))
    return np.column_stack([np.cross(up, outward), up, outward])


def _pose(axes: np.ndarray, origin: np.ndarray) -> np.ndarray:
    return np.vstack([np.column_stack([axes, origin]), (0, 0, 0, 1)])
