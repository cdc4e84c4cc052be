"""A template with a depth for each pixel, under rigid motion: plane plus parallax.

The template was seen by a *key camera*, in whose frame the object lies at a depth of about 1. A pixel's parallax is its
inverse depth less 1. A warp takes the plane at depth 1 to the frame, and each pixel goes further along the epipole by
its parallax. So a flat template is the case of no parallax, and the same aligner serves both.
"""

from typing import Any, NamedTuple

import numpy as np

from mitd_ros.vision.geometry.planar import turn
from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.linear import solve_spd

PARALLAX_UNIT = 16384
"""Stored parallaxes are int16, with this many steps to 1."""
SCALE, ROLL, RIGHT, DOWN, PITCH, YAW = 0, 1, 2, 5, 6, 7
"""Where the six rigid tangent vectors stand among a homography's eight; each takes the place of its nearest kin."""
_MATCH_NOISE = 1.5  # pixels
_PRIORS = (0.25, 0.25, 0.15, 0.15)  # standard deviations of pitch, yaw, roll and log range, from a key camera's view


class Relief(NamedTuple):
    """Kernels move `pose`, and keep `epipole` and `eye` in step with it."""

    parallaxes: np.ndarray
    """int16, laid out as the template's pixels; empty for a flat template."""
    rays: np.ndarray
    """Scale in x and y, then offset in x and y: from unit coordinates to the key camera's plane z = 1."""
    pivot: np.ndarray
    """The object's middle, in the key camera's frame."""
    k: np.ndarray
    """Of the frame."""
    pose: np.ndarray
    """(3, 4), from the key camera's frame to the camera's."""
    epipole: np.ndarray
    eye: np.ndarray
    """The camera's place in the key camera's frame, and its range from the pivot."""

    @staticmethod
    def at(parallaxes: np.ndarray, rays: np.ndarray, pivot: np.ndarray, k: np.ndarray, pose: np.ndarray) -> "Relief":
        return Relief(parallaxes, rays, pivot, np.array(k, float), np.array(pose[:3], float), np.empty(3), np.empty(4))


FLAT = Relief.at(np.empty(0, np.int16), np.ones(4), np.ones(3), np.eye(3), np.eye(4))


@step
def project(relief: Relief, warp: np.ndarray) -> None:
    """Derive the warp, the epipole and the eye from the pose."""
    k, pose, rays, depth = relief.k, relief.pose, relief.rays, 0.0
    for row in (2, 1, 0):
        x = y = z = t = 0.0
        for i in range(3):
            x, y = x + k[row, i] * pose[i, 0], y + k[row, i] * pose[i, 1]
            z, t = z + k[row, i] * pose[i, 2], t + k[row, i] * pose[i, 3]
        centre = x * rays[2] + y * rays[3] + z + t
        depth = centre if row == 2 else depth
        warp[row, 0], warp[row, 1], warp[row, 2] = x * rays[0] / depth, y * rays[1] / depth, centre / depth
        relief.epipole[row] = t / depth
    squares = 0.0
    for i in range(3):
        relief.eye[i] = -(pose[0, i] * pose[0, 3] + pose[1, i] * pose[1, 3] + pose[2, i] * pose[2, 3])
        squares += (relief.pivot[i] - relief.eye[i]) ** 2
    relief.eye[3] = np.sqrt(squares)


@step
def rigid_tangents(relief: Relief, plane: Any, u: Any, v: Any, parallax: Any, du: Any, dv: Any) -> Any:
    """Lanes of the six tangent vectors, from the gradient in unit coordinates. See `cells.read_relief` for `plane`.

    A point's motion along the camera's ray is not seen, so the gradient is sheared to be blind to it.
    """
    rays, pivot, eye = relief.rays, relief.pivot, relief.eye
    x, y, near = u * rays[0] + rays[2], v * rays[1] + rays[3], parallax + 1
    gx, gy = du * near * (1 / rays[0]), dv * near * (1 / rays[1])
    gz = 0 - gx * x - gy * y
    shear = gx * eye[0] + gy * eye[1] + gz * eye[2]
    gx, gy, gz, depth = gx + shear * plane[0], gy + shear * plane[1], gz + shear * plane[2], 1 / near
    x, y, z, size = x * depth - pivot[0], y * depth - pivot[1], depth - pivot[2], np.sqrt(rays[0] * rays[1])
    away = gx * (pivot[0] - eye[0]) + gy * (pivot[1] - eye[1]) + gz * (pivot[2] - eye[2])
    return away, x * gy - y * gx, gx * size, gy * size, y * gz - z * gy, z * gx - x * gz


@step
def _place(pose: np.ndarray, x: float, y: float, z: float, row: int) -> float:
    return pose[row, 0] * x + pose[row, 1] * y + pose[row, 2] * z + pose[row, 3]


@step
def _rotate(pose: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        _place(pose, x, y, z, 0) - pose[0, 3],
        _place(pose, x, y, z, 1) - pose[1, 3],
        _place(pose, x, y, z, 2) - pose[2, 3],
    )


@step
def _put(pose: np.ndarray, point: tuple[float, float, float], place: tuple[float, float, float]) -> None:
    """Shift a pose so that it takes a point to a place."""
    turned = _rotate(pose, point[0], point[1], point[2])
    for row in range(3):
        pose[row, 3] = place[row] - turned[row]


@step
def undo_motion(relief: Relief, alpha: np.ndarray, warp: np.ndarray) -> None:
    """Compose the pose with the inverse of the small motion that `alpha` stands for."""
    pose, (x, y, z), eye, size = relief.pose, relief.pivot, relief.eye, np.sqrt(relief.rays[0] * relief.rays[1])
    place = _place(pose, x, y, z, 0), _place(pose, x, y, z, 1), _place(pose, x, y, z, 2)
    a, b, c = _rotate(pose, alpha[PITCH], alpha[YAW], alpha[ROLL])
    turn(pose, -a / 2, -b / 2, -c / 2)
    away = alpha[SCALE]
    moved = (
        x + (x - eye[0]) * away + size * alpha[RIGHT],
        y + (y - eye[1]) * away + size * alpha[DOWN],
        z + (z - eye[2]) * away,
    )
    _put(pose, moved, place)
    project(relief, warp)


@step
def _point(relief: Relief, levels: np.ndarray, u: float, v: float) -> tuple[float, float, float]:
    """In the key camera's frame."""
    width, height = levels[0, 1] - 2, levels[0, 2] - 2
    column, row = min(max(int((u + 1) * width / 2), 0), width - 1), min(max(int((v + 1) * height / 2), 0), height - 1)
    depth = 1 / (1 + relief.parallaxes[(row + 1) * (width + 2) + column + 1] / PARALLAX_UNIT)
    return (u * relief.rays[0] + relief.rays[2]) * depth, (v * relief.rays[1] + relief.rays[3]) * depth, depth


@step
def _as_key_view(relief: Relief, point: tuple[float, float, float], u: float, v: float, h: np.ndarray) -> None:
    """The pose that sees a point as the key camera did, at the place, size and roll that a homography gives it."""
    k, pose, w = relief.k, relief.pose, h[2, 0] * u + h[2, 1] * v + h[2, 2]
    px, py = (h[0, 0] * u + h[0, 1] * v + h[0, 2]) / w, (h[1, 0] * u + h[1, 1] * v + h[1, 2]) / w
    across, down = w * relief.rays[0], w * relief.rays[1]
    a, b = (h[0, 0] - px * h[2, 0]) / (across * k[0, 0]), (h[0, 1] - px * h[2, 1]) / (down * k[0, 0])
    c, d = (h[1, 0] - py * h[2, 0]) / (across * k[1, 1]), (h[1, 1] - py * h[2, 1]) / (down * k[1, 1])
    x, y, depth = (px - k[0, 2]) / k[0, 0], (py - k[1, 2]) / k[1, 1], 2 * point[2] / np.hypot(a + d, c - b)
    for row in range(3):
        for column in range(3):
            pose[row, column] = row == column
    reach = point[2] + np.sqrt(point[0] ** 2 + point[1] ** 2 + point[2] ** 2)
    turn(pose, point[1] / reach, -point[0] / reach, 0.0)
    turn(pose, 0.0, 0.0, np.tan(np.arctan2(c - b, a + d) / 2))
    reach = 1 + np.sqrt(x * x + y * y + 1)
    turn(pose, -y / reach, x / reach, 0.0)
    _put(pose, point, (x * depth, y * depth, depth))


@step
def _add_match(
    relief: Relief, point: Any, middle: Any, seen: np.ndarray, normal: np.ndarray, right: np.ndarray
) -> None:
    """To the normal equations of a turn about `middle`, a change of range, and a shift."""
    pose, k = relief.pose, relief.k
    place = _place(pose, point[0], point[1], point[2], 0), _place(pose, point[0], point[1], point[2], 1)
    depth = _place(pose, point[0], point[1], point[2], 2)
    x, y, z = place[0] - middle[0], place[1] - middle[1], depth - middle[2]
    for axis in range(2):
        gain = k[axis, axis] / (depth * _MATCH_NOISE)
        a, b, c = gain * (axis == 0), gain * (axis == 1), -gain * place[axis] / depth
        row = (y * c - z * b, z * a - x * c, x * b - y * a, a * middle[0] + b * middle[1] + c * middle[2], a, b)
        residual = (seen[axis] - k[axis, 2]) / _MATCH_NOISE - gain * place[axis]
        for i in range(6):
            right[i] += row[i] * residual
            for j in range(6):
                normal[i, j] += row[i] * row[j]


@kernel
def lift(relief: Relief, levels: np.ndarray, warp: np.ndarray, pairs: np.ndarray) -> None:
    """Set the pose from a homography and its inliers, rows of u, v, x and y. One inlier is enough.

    It starts from the key camera's view, and leaves it as far as the inliers' own depths demand.
    """
    u, v, pose = np.float64(pairs[:, 0].mean()), np.float64(pairs[:, 1].mean()), relief.pose
    anchor, moved, normal, change = _point(relief, levels, u, v), np.zeros(4), np.empty((6, 6)), np.empty(6)
    _as_key_view(relief, anchor, u, v, warp)
    for _ in range(6 if len(pairs) > 2 else 0):
        x, y, z = anchor
        middle = _place(pose, x, y, z, 0), _place(pose, x, y, z, 1), _place(pose, x, y, z, 2)
        normal[:], change[:] = 0, 0
        for i in range(4):
            normal[i, i], change[i] = _PRIORS[i] ** -2, -moved[i] * _PRIORS[i] ** -2
        for pair in pairs:
            _add_match(relief, _point(relief, levels, pair[0], pair[1]), middle, pair[2:], normal, change)
        if not solve_spd(normal, change, 6):
            break
        for i in range(4):
            moved[i] += change[i]
        turn(pose, change[0] / 2, change[1] / 2, change[2] / 2)
        grown = np.exp(change[3])
        _put(pose, anchor, (middle[0] * grown + change[4], middle[1] * grown + change[5], middle[2] * grown))
