"""Four corners for an object of which only a convex outline is known."""

import cv2
import numpy as np

from mitd_ros.vision.geometry.homography import SQUARE, area
from mitd_ros.vision.simd.jit import kernel

_TURNS = (np.arange(4) - np.arange(4)[:, None]) % 4
_TIGHTER = 0.93  # of the smallest rectangle; a round thing never gets there, and a tilted rectangle does


def convex_hull(points: np.ndarray) -> np.ndarray:
    """(n, 2) float32, clockwise in a picture."""
    return cv2.convexHull(np.ascontiguousarray(points, np.float32).reshape(-1, 2)).reshape(-1, 2)


@kernel
def _tightest(polygon: np.ndarray) -> np.ndarray:
    """Until four are left, drop the edge whose loss adds least area, and extend its neighbours until they meet."""
    count = len(polygon)
    while count > 4:
        cheapest, least, meeting = 0, np.inf, (0.0, 0.0)
        for edge in range(count):
            (x0, y0), (x1, y1) = polygon[(edge - 1) % count], polygon[edge]
            (x2, y2), (x3, y3) = polygon[(edge + 1) % count], polygon[(edge + 2) % count]
            turn = (x1 - x0) * (y3 - y2) - (y1 - y0) * (x3 - x2)
            reach = ((x2 - x1) * (y3 - y2) - (y2 - y1) * (x3 - x2)) / max(turn, 1e-9)
            cost = reach * ((x1 - x0) * (y2 - y1) - (y1 - y0) * (x2 - x1))
            if turn > -1e-9 and cost < least:
                cheapest, least, meeting = edge, cost, (x1 + reach * (x1 - x0), y1 + reach * (y1 - y0))
        polygon[cheapest, 0], polygon[cheapest, 1] = meeting
        for row in range((cheapest + 1) % count, count - 1):
            polygon[row, 0], polygon[row, 1] = polygon[row + 1]
        count -= 1
    return polygon[:count]


def corners_around(points: np.ndarray, upright: np.ndarray = SQUARE) -> np.ndarray:
    """(4, 2), clockwise from the one that makes them most like the corners `upright`."""
    polygon = convex_hull(points)
    corners, tight = cv2.boxPoints(cv2.minAreaRect(polygon)).astype(float), _tightest(polygon.astype(float))
    if len(tight) == 4 and area(tight) < _TIGHTER * area(corners):
        edges = np.linalg.norm(tight - np.roll(tight, 1, axis=0), axis=1)
        if np.abs(np.log(edges[:2] / edges[2:])).max() < 0.4:  # no ordinary perspective tapers more
            corners = tight
    turns = corners[_TURNS]
    return turns[(turns * upright).sum((1, 2)).argmax()]
