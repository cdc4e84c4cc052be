"""Where the face lies that a view's region marks, which gives a recovered shape its frame and its scale."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.errors import EnrollmentError

_ON_PLANE = 0.015  # of the visible surface's diagonal
_FLAT_SHARE = 0.6  # of the surface within a box that must lie in one plane for that to be the face
_FRONTAL = np.cos(np.radians(30))  # a box's plane that is tilted more is not what the box was drawn for
_MIDDLE_SHARE = 5  # percent of the surface, nearest to the centre, that gives the origin its depth
_PLANE_TRIALS, _MOST_POINTS, _FEWEST_POINTS = 100, 4000, 50


class ReferenceFace(NamedTuple):
    pose: np.ndarray
    """4x4, face to camera: the origin at its centre, x right, y up and z out of it."""
    size: np.ndarray
    """The width and height that the region spans, in the depth's unit."""
    filled: np.ndarray
    """The shares of those that the recovered shape spans; over 1 if it reaches out of the box."""


def reference_face(
    depth: np.ndarray,
    k: np.ndarray,
    corners: np.ndarray,
    surface: np.ndarray,
    *,
    is_box: bool,
    up: np.ndarray | None = None,
) -> ReferenceFace:
    """A box touches the object's outline. Other corners are those of a flat face.

    Points (n, 3) on the whole object's `surface` and its `up`, if that is known, are in the camera's frame.
    """
    inside = cv2.fillConvexPoly(np.zeros(depth.shape, np.uint8), np.rint(corners).astype(np.int32), (1,))
    pixels = np.argwhere(inside * depth > 0)[:, ::-1]
    if len(pixels) < _FEWEST_POINTS:
        raise EnrollmentError("the shape that was recovered lies outside the region; mark the object itself")
    points = _rays(pixels, k) * depth[pixels[:, 1], pixels[:, 0], None]
    normal, offset, share = _main_plane(points)
    if not is_box:
        rays = _rays(corners, k)
        return _between_corners(rays * (offset / (rays @ normal))[:, None], normal)
    sight = _unit(-_rays(corners.mean(0, keepdims=True), k)[0])
    outward = normal if share > _FLAT_SHARE and normal @ sight > _FRONTAL else sight
    if up is None:
        axes = _axes(np.array([1.0, 0, 0]), outward)
    else:
        axes = _axes(np.cross(up, outward), _unit(outward - up * (up @ outward)))
    points = points @ axes
    (low, high), filled = _spanned(surface @ axes, _rays(corners, k) @ axes)
    distances = np.linalg.norm(points[:, :2] - (low + high) / 2, axis=1)
    front = np.median(points[distances <= np.percentile(distances, _MIDDLE_SHARE), 2])
    return ReferenceFace(_pose(axes, axes @ (*(low + high) / 2, front)), high - low, filled)


def _spanned(surface: np.ndarray, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest x and y of what a box holds, and the shares of the box that the surface spans.

    They are the surface's own, except at a side that not even its bounding box reaches: there it lacks a plain part.
    """
    bounds, gaps = np.array([surface.min(0), surface.max(0)]), _gaps(surface, rays)
    is_short = _gaps(np.array(list(product(*bounds.T))), rays) > 0
    spans = np.ptp(bounds[:, :2], axis=0)
    return bounds[:, :2] + gaps * is_short * [[-1], [1]], spans / (spans + gaps.sum(0))


def _gaps(surface: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """How far the surface could move [[left, down], [right, up]] until it touches the box with these corner `rays`."""
    inward = np.cross(rays, np.roll(rays, -1, axis=0))
    inward *= np.sign(inward @ rays.mean(0))[:, None]
    sides = np.array([inward[:, :2].argmax(0), inward[:, :2].argmin(0)])
    return (surface @ inward.T).min(0)[sides] / np.abs(inward[sides, (0, 1)])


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
