"""Between voxels and views: gathering what the views say of each voxel, and casting rays into a volume."""

import numpy as np

from mitd_ros.enrollment.stereo.cameras import positions, unit
from mitd_ros.enrollment.stereo.crops import Crops
from mitd_ros.enrollment.stereo.grid import Grid, dilate
from mitd_ros.enrollment.stereo.patch_match import STRIDE
from mitd_ros.enrollment.stereo.surfels import Surfels
from mitd_ros.vision.simd.jit import kernel, step

# The weight of a view that looks through a voxel, against one that sees a surface there. More carves concavities
# sooner, and lets a false match drill a hole.
FREE_WEIGHT = 0.3
# Voxels of empty space that a ray may cross in one step.
_LEAP = 3


def mean_over_views(crops: Crops, views: np.ndarray, maps: np.ndarray, points: np.ndarray, off: float) -> np.ndarray:
    """The mean of the `views`' `maps` where each of `points` (n, 3) falls; `off` counts for a view that it misses."""
    total = np.zeros(len(points))
    for view in views:
        _add_samples(crops.k[view] @ crops.poses[view, :3], maps[view].astype(np.float32), points, float(off), total)
    return total / len(views)


def signed_distances(
    crops: Crops, surfels: Surfels, on_object: np.ndarray, elsewhere: np.ndarray, points: np.ndarray, truncation: float
) -> tuple[np.ndarray, np.ndarray]:
    """The truncated signed distance at `points` (n, 3), from 1 inside to -1 outside, and its weight.

    The surfels `elsewhere` only say that the space before them is empty. A typical surface has a weight of about 1.
    """
    total, weight = np.zeros(len(points)), np.zeros(len(points))
    for view, eye in enumerate(positions(crops.poses)):
        camera = np.diag([1 / STRIDE, 1 / STRIDE, 1]) @ crops.k[view] @ crops.poses[view, :3]
        normals, places = surfels.normals[view], surfels.points[view]
        facing = (normals * unit(eye - places)).sum(axis=2) * (on_object[view] | elsewhere[view])
        planes = np.dstack([-normals, (normals * places).sum(axis=2) - crops.pixel * elsewhere[view]])
        planes /= np.where(elsewhere[view], 1e-6, truncation)[..., None]
        _add_distances(camera, np.dstack([planes, facing]), points, FREE_WEIGHT, total, weight)
    distance = total / np.maximum(weight, 1e-6)
    on_surface = weight[(np.abs(distance) < 0.5) & (weight > 0)]
    return distance, weight / (np.median(on_surface) if len(on_surface) else 1)


def render_depths(crops: Crops, grid: Grid, field: np.ndarray, stride: int = 1) -> np.ndarray:
    """For every `stride`th pixel of each view, the depth at which `field` first turns positive, or 0."""
    wanted = (crops.in_box & crops.in_window)[:, ::stride, ::stride].copy()
    depths, near = np.zeros(wanted.shape, np.float32), field > 0
    for _ in range(_LEAP + 1):
        near = dilate(near)
    for view, pose in enumerate(crops.poses):
        to_grid = np.linalg.inv(pose @ grid.to_object)[:3]
        to_grid[:, :3] = to_grid[:, :3] @ np.linalg.inv(crops.k[view]) * (stride, stride, 1)
        _cast_rays(field, near, to_grid, wanted[view], depths[view])
    return depths


@step
def _affine(row, point):  # type: ignore[no-untyped-def]
    return row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3]


@step
def _pixel(camera, point, rows, cols):  # type: ignore[no-untyped-def]
    """The row and column nearest to where a point falls, or -1 for both."""
    z = _affine(camera[2], point)
    x, y = _affine(camera[0], point) / z + 0.5, _affine(camera[1], point) / z + 0.5
    return (int(y), int(x)) if z > 0 and 0 <= x < cols and 0 <= y < rows else (-1, -1)


@kernel
def _add_samples(camera, image, points, off, total):  # type: ignore[no-untyped-def]
    for i in range(len(points)):
        row, col = _pixel(camera, points[i], image.shape[0], image.shape[1])
        total[i] += image[row, col] if row >= 0 else off


@kernel
def _add_distances(camera, planes, points, free_weight, total, weight):  # type: ignore[no-untyped-def]
    """`planes` holds each node's plane, in truncations, and the cosine at which the view sees it."""
    for i in range(len(points)):
        row, col = _pixel(camera, points[i], planes.shape[0], planes.shape[1])
        if row >= 0 and planes[row, col, 4] > 0:
            inside, facing = _affine(planes[row, col], points[i]), planes[row, col, 4]
            if inside < facing + 0.2:
                share = facing * (free_weight if inside < -1 else 1.0)
                total[i] += share * max(inside, -1.0)
                weight[i] += share


@step
def _trilinear(field, x, y, z):  # type: ignore[no-untyped-def]
    i, j, k = int(x), int(y), int(z)
    value = 0.0
    for a in range(2):
        for b in range(2):
            low, high = field[i + a, j + b, k], field[i + a, j + b, k + 1]
            value += abs(1 - a - (x - i)) * abs(1 - b - (y - j)) * (low + (high - low) * (z - k))
    return value


@step
def _clip_ray(origin, direction, size, first, last):  # type: ignore[no-untyped-def]
    """Narrow a ray's range of depths to the grid along one axis."""
    direction = direction if abs(direction) > 1e-9 else 1e-9
    a, b = (0.01 - origin) / direction, (size - 1.01 - origin) / direction
    return max(first, min(a, b)), min(last, max(a, b))


@kernel
def _cast_rays(field, near, m, wanted, depths):  # type: ignore[no-untyped-def]
    for row in range(depths.shape[0]):
        for col in range(depths.shape[1]):
            dx, dy = m[0, 0] * col + m[0, 1] * row + m[0, 2], m[1, 0] * col + m[1, 1] * row + m[1, 2]
            dz = m[2, 0] * col + m[2, 1] * row + m[2, 2]
            depth, last = _clip_ray(m[0, 3], dx, field.shape[0], 0.0, 1e30)
            depth, last = _clip_ray(m[1, 3], dy, field.shape[1], depth, last)
            depth, last = _clip_ray(m[2, 3], dz, field.shape[2], depth, last)
            pace, before = 1 / np.sqrt(dx * dx + dy * dy + dz * dz), -1.0
            while wanted[row, col] and depth < last:
                x, y, z = m[0, 3] + depth * dx, m[1, 3] + depth * dy, m[2, 3] + depth * dz
                if not near[int(x), int(y), int(z)]:
                    depth += _LEAP * pace
                    continue
                value = _trilinear(field, x, y, z)
                if value > 0:
                    depths[row, col] = depth - pace * value / (value - before)
                    break
                depth, before = depth + pace, value
