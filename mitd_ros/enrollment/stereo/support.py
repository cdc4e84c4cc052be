"""The plane that the object stands on."""

import numpy as np

# Pixels. Thicker takes in an uneven table, and more of the object's foot.
THICKNESS = 1.5
# Shares of all surfels. A table has at least so many on it, at most so many under it, and an object above it.
MIN_ON, MAX_UNDER, MIN_ABOVE = 0.03, 0.03, 0.03
# The share of its surfels that lie beyond the object. Less would take a ledge of the object for a table.
MIN_BEYOND = 0.25
# The share of cameras above it. The rest allows for wrong poses, and for views that are level with it.
MIN_CAMERAS = 0.8
# The share of points near one plane that makes them flat. Less takes a thin object on a wide table for flat.
MIN_FLAT = 0.9
_HYPOTHESES, _SAMPLE = 200, 3000


def find_support(
    points: np.ndarray, normals: np.ndarray, beyond: np.ndarray, cameras: np.ndarray, pixel: float
) -> np.ndarray | None:
    """The plane (4,) whose product with (x, y, z, 1) is the height over the table, or None if none is seen.

    `beyond` marks the surfels that are not expected to be on the object.
    """
    rng, tolerance = np.random.default_rng(0), THICKNESS * pixel
    chosen = rng.permutation(len(points))[:_SAMPLE]
    points, normals, beyond = points[chosen], normals[chosen], beyond[chosen]
    best, most = None, MIN_ON
    for seed in np.flatnonzero(beyond)[:_HYPOTHESES]:
        plane = np.append(normals[seed], -normals[seed] @ points[seed])
        for slack in (4, 2, 1):
            on = (np.abs(heights(plane, points)) < slack * tolerance) & (normals @ plane[:3] > 0.9)
            if on.mean() < most / 2:
                break
            plane = _fit(points[on], plane)
        else:
            if on.mean() > most and beyond[on].mean() > MIN_BEYOND and _bears(plane, points, cameras, tolerance):
                best, most = plane, on.mean()
    return best


def is_flat(points: np.ndarray, pixel: float) -> bool:
    """Whether nearly all of `points` lie in one plane."""
    plane = _fit(points, np.ones(3))
    return bool((np.abs(heights(plane, points)) < 2 * THICKNESS * pixel).mean() > MIN_FLAT)


def heights(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The signed distances of `points` (..., 3) from a plane."""
    return points @ plane[:3] + plane[3]


def above(plane: np.ndarray | None, points: np.ndarray, pixel: float) -> np.ndarray:
    """Which of `points` (..., 3) are clear of the table, if there is one."""
    return np.ones(points.shape[:-1], bool) if plane is None else heights(plane, points) > 2 * THICKNESS * pixel


def _fit(points: np.ndarray, rough: np.ndarray) -> np.ndarray:
    centre = points.mean(axis=0)
    normal = np.linalg.eigh((points - centre).T @ (points - centre))[1][:, 0]
    return np.append(normal, -normal @ centre) * np.copysign(1, normal @ rough[:3])


def _bears(plane: np.ndarray, points: np.ndarray, cameras: np.ndarray, tolerance: float) -> bool:
    height = heights(plane, points) / (3 * tolerance)
    seen_from_above = (heights(plane, cameras) > 0).mean() >= MIN_CAMERAS
    return bool(seen_from_above and (height < -1).mean() < MAX_UNDER and (height > 1).mean() > MIN_ABOVE)
