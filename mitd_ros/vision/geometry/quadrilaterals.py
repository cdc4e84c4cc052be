"""Four corners for an object of which only a convex outline is known."""

import cv2
import numpy as np

from mitd_ros.vision.geometry.homography import SQUARE, area

_TIGHTER = 0.93  # of the smallest rectangle; a round thing never gets there, and a tilted rectangle does


def convex_hull(points: np.ndarray) -> np.ndarray:
    """(n, 2) float32, clockwise in a picture."""
    return cv2.convexHull(np.ascontiguousarray(points, np.float32).reshape(-1, 2)).reshape(-1, 2)


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]


def _without_cheapest_edge(polygon: np.ndarray) -> np.ndarray:
    """Extend the two neighbours of the edge whose loss adds least area, until they meet."""
    edges = np.roll(polygon, -1, axis=0) - polygon
    before, after = np.roll(edges, 1, axis=0), np.roll(edges, -1, axis=0)
    turn = _cross(before, after)
    reach = _cross(edges, after) / np.maximum(turn, 1e-9)
    cheapest = int(np.argmin(np.where(turn > -1e-9, reach * _cross(before, edges), np.inf)))
    polygon = polygon.copy()
    polygon[cheapest] += reach[cheapest] * before[cheapest]
    return np.delete(polygon, (cheapest + 1) % len(polygon), axis=0)


def corners_around(points: np.ndarray) -> np.ndarray:
    """(4, 2), clockwise from the one that is most to the top left."""
    polygon = convex_hull(points)
    corners, tight = cv2.boxPoints(cv2.minAreaRect(polygon)).astype(float), polygon.astype(float)
    while len(tight) > 4:
        tight = _without_cheapest_edge(tight)
    if len(tight) == 4 and area(tight) < _TIGHTER * area(corners):
        edges = np.linalg.norm(tight - np.roll(tight, 1, axis=0), axis=1)
        if np.abs(np.log(edges[:2] / edges[2:])).max() < 0.4:  # no ordinary perspective tapers more
            corners = tight
    return max((np.roll(corners, turn, axis=0) for turn in range(4)), key=lambda turned: (turned * SQUARE).sum())
