"""The outermost points of a solid, which give its extent and its outline."""

from collections.abc import Sequence

import cv2
import numpy as np

from mitd_ros.enrollment.solids.depth_view import DepthView

_DIRECTIONS = 150  # more outline a round thing more closely, and are projected in every frame
_SPACING = 4  # pixels between the points of a surface that are tried
_FACING = np.cos(np.radians(55))  # steeper lets in the unseen underside; flatter rounds off edges
_NORMAL_REACH = 3  # pixels either side of a point, over which its slant is taken
_SQUARE = np.ones((3, 3), np.uint8)


def faced_points(views: Sequence[DepthView]) -> np.ndarray:
    """(n, 3) in the object's frame, from reconstructed depths, which count only where a view faces the surface.

    A side that no camera faced ends wherever the outlines let it: under an object seen from above hangs a cone.
    """
    return np.concatenate([_in_object_frame(view, _faced_samples(view)) for view in views])


def outermost(points: np.ndarray) -> np.ndarray:
    """Those of `points` that are furthest in evenly spread directions, and along the axes."""
    steps = np.arange(_DIRECTIONS)
    heights, angles = (steps + 0.5) * 2 / _DIRECTIONS - 1, steps * np.pi * (3 - 5**0.5)
    rings = np.sqrt(1 - heights**2)
    directions = np.vstack(
        [np.column_stack([rings * np.cos(angles), rings * np.sin(angles), heights]), np.eye(3), -np.eye(3)]
    )
    centred = (points - points.mean(0)).astype(np.float32)
    return points[np.unique([(centred @ direction).argmax() for direction in directions.astype(np.float32)])]


def _samples(mask: np.ndarray) -> np.ndarray:
    """The pixels (n, 2) of a grid over a mask, and all of its outline."""
    chosen = cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_GRADIENT, _SQUARE)
    chosen[::_SPACING, ::_SPACING] = 1
    return np.argwhere(chosen * mask)[:, ::-1]


def _faced_samples(view: DepthView) -> np.ndarray:
    """At least half of the view counts, so that a flat thing seen only at a slant keeps its size."""
    pixels = np.argwhere(view.depth)[:, ::-1]
    (left, top), (right, bottom) = pixels.min(0), pixels.max(0) + 1
    depth = np.pad(view.depth[top:bottom, left:right], _NORMAL_REACH)
    columns, rows = (pixels - (left, top) + _NORMAL_REACH).T
    here, slopes = depth[rows, columns], []
    for across, down in np.eye(2, dtype=int) * _NORMAL_REACH:
        ahead, behind = depth[rows + down, columns + across], depth[rows - down, columns - across]
        run = _NORMAL_REACH * np.maximum(np.sign(ahead) + np.sign(behind), 1)
        slopes.append((np.where(ahead > 0, ahead, here) - np.where(behind > 0, behind, here)) / (run * here))
    normals = np.column_stack([*slopes, -1 - slopes[0] * pixels[:, 0] - slopes[1] * pixels[:, 1]]) @ view.k
    cosines = 1 / (np.linalg.norm(normals, axis=1) * np.linalg.norm(_rays(pixels, view.k), axis=1))
    faced = np.zeros(view.depth.shape, bool)
    faced[pixels[:, 1], pixels[:, 0]] = cosines >= min(_FACING, np.median(cosines))
    return _samples(faced)


def _rays(pixels: np.ndarray, k: np.ndarray) -> np.ndarray:
    return np.column_stack([pixels, np.ones(len(pixels))]) @ np.linalg.inv(k).T


def _in_object_frame(view: DepthView, pixels: np.ndarray) -> np.ndarray:
    points = _rays(pixels, view.k) * view.depth[pixels[:, 1], pixels[:, 0], None]
    return (points - view.pose[:3, 3]) @ view.pose[:3, :3]
