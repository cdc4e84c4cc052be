"""Kernels for the pose of a rectangle from its four corners. `pose.py` is their front.

A pose is 4x4, target to camera. A step is a shift, then a turn about the camera's axes through the target's centre.
"""

import math

import numpy as np

from mitd_ros.vision.simd.jit import kernel, step
from mitd_ros.vision.simd.linear import factor_spd, solve_factored, solve_spd, substitute_forward

_MOST_STEPS = 40
_SETTLED = 1e-3  # a gain in chi-square that is a thirtieth of a standard deviation
_WIDEST_TURN = 0.2  # radians; foreshortening rules out more, also where the first order does not
_LEAST_VARIANCE = 1e-8  # square pixels; lets a singular covariance through


@kernel
def fit_poses(
    corners: np.ndarray, covariance: np.ndarray, width: float, height: float, k: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` (2, 11, 6): for each solution the pose in [:4, :4], its covariance in [4:10], its cost in [10, 0].

    The cost of a solution that does not exist is infinite.
    """
    noise, rows, work = np.empty((8, 8)), np.empty((7, 8)), np.empty((4, 7, 7))
    for i in range(8):
        for j in range(8):
            noise[i, j] = covariance[i, j]
        noise[i, i] += _LEAST_VARIANCE + 1e-12 * noise[i, i]
    usable = factor_spd(noise, 8) and _first_guesses(corners, width, height, k, work[0], out)
    for index in range(2):
        result = out[index]
        cost = _refine(result, (corners, noise, width, height, k), rows, work) if usable else math.inf
        result[10, 0] = math.inf
        if cost < math.inf and _invert(work[0], result[4:10]):
            _add_curvature(result[4:10], math.hypot(width, height) / 2)
            result[10, 0] = cost


@step
def _first_guesses(
    corners: np.ndarray, width: float, height: float, k: np.ndarray, flat: np.ndarray, poses: np.ndarray
) -> bool:
    """The two poses that share the homography's derivative at the centre (IPPE, Collins and Bartoli 2014)."""
    for i in range(4):
        flat[i, 1] = (corners[i, 1] - k[1, 2]) / k[1, 1]
        flat[i, 0] = (corners[i, 0] - k[0, 2] - k[0, 1] * flat[i, 1]) / k[0, 0]
    # The diagonals cross at the centre, at shares s and t of their lengths, which also give the derivative.
    ax, ay, bx, by = flat[2, 0] - flat[0, 0], flat[2, 1] - flat[0, 1], flat[3, 0] - flat[1, 0], flat[3, 1] - flat[1, 1]
    ex, ey, area = flat[1, 0] - flat[0, 0], flat[1, 1] - flat[0, 1], ax * by - ay * bx
    s, t = (ex * by - ey * bx) / area, (ex * ay - ey * ax) / area
    if not (area > 0 and 0 < s < 1 and 0 < t < 1):
        return False
    u, v, s, t = flat[0, 0] + s * ax, flat[0, 1] + s * ay, 2 * s * (1 - s), 2 * t * (1 - t)
    ux, vx = (s * ax - t * bx) / width, (s * ay - t * by) / width
    uy, vy = -(s * ax + t * bx) / height, -(s * ay + t * by) / height
    # Seen by a camera that is turned to look at the centre, the derivative is the top of the rotation over the range.
    length = math.sqrt(u * u + v * v + 1)
    shrink = 1 / (length * (length + 1))
    along_x, along_y = shrink * (u * ux + v * vx), shrink * (u * uy + v * vy)
    a, b, c, d = ux - u * along_x, uy - u * along_y, vx - v * along_x, vy - v * along_y
    depth = 2 / (math.hypot(a + d, b - c) + math.hypot(a - d, b + c))
    a, b, c, d = a * depth, b * depth, c * depth, d * depth
    e = math.sqrt(max(1 - a * a - c * c, 0.0))
    f = math.copysign(math.sqrt(max(1 - b * b - d * d, 0.0)), -(a * b + c * d))
    for index in range(2):
        pose = poses[index]
        pose[0, 0], pose[0, 1], pose[0, 2], pose[0, 3] = a, b, c * f - e * d, u * depth
        pose[1, 0], pose[1, 1], pose[1, 2], pose[1, 3] = c, d, e * b - a * f, v * depth
        pose[2, 0], pose[2, 1], pose[2, 2], pose[2, 3] = e, f, a * d - c * b, depth
        pose[3, 0], pose[3, 1], pose[3, 2], pose[3, 3] = 0.0, 0.0, 0.0, 1.0
        turn(pose, -v / (length + 1), u / (length + 1), 0.0)
        e, f = -e, -f
    return True


@step
def turn(pose: np.ndarray, x: float, y: float, z: float) -> None:
    """Turn about the axis (x, y, z), whose length is the tangent of half the angle."""
    gain = 2 / (1 + x * x + y * y + z * z)
    for j in range(3):
        a, b, c = pose[0, j], pose[1, j], pose[2, j]
        p, q, r = y * c - z * b, z * a - x * c, x * b - y * a
        pose[0, j] = a + gain * (p + y * r - z * q)
        pose[1, j] = b + gain * (q + z * p - x * r)
        pose[2, j] = c + gain * (r + x * q - y * p)


@step
def _linearise(pose: np.ndarray, problem: tuple, rows: np.ndarray, normal: np.ndarray) -> float:
    """The chi-square of a pose. `normal` gets the lower triangle of its information matrix, and the gradient below."""
    corners, noise, width, height, k = problem
    for i in range(4):
        right, up = width * (0.5 if 0 < i < 3 else -0.5), height * (0.5 if i < 2 else -0.5)
        x, y = pose[0, 0] * right + pose[0, 1] * up, pose[1, 0] * right + pose[1, 1] * up
        z = pose[2, 0] * right + pose[2, 1] * up
        depth = z + pose[2, 3]
        if not depth > 0:
            return math.inf
        for axis in range(2):
            a, b, j = k[axis, 0] / depth, k[axis, 1] / depth, 2 * i + axis
            pixel = a * (x + pose[0, 3]) + b * (y + pose[1, 3])
            c = -pixel / depth
            rows[0, j], rows[1, j], rows[2, j] = a, b, c
            rows[3, j], rows[4, j], rows[5, j] = y * c - z * b, z * a - x * c, x * b - y * a
            rows[6, j] = corners[i, axis] - k[axis, 2] - pixel
    for i in range(7):
        substitute_forward(noise, rows[i], len(noise))
        for j in range(i + 1):
            total = 0.0
            for m in range(8):
                total += rows[i, m] * rows[j, m]
            normal[i, j] = total
    return normal[6, 6]


@step
def _refine(pose: np.ndarray, problem: tuple, rows: np.ndarray, work: np.ndarray) -> float:
    """Gauss-Newton on the Mahalanobis distance. Leaves the best pose, and its information matrix in `work[0]`."""
    best, normal, trial, change = work[0], work[1], work[2], work[3, 0]
    _copy(pose, trial, 4)
    cost, damping = math.inf, 1.0
    for _ in range(_MOST_STEPS):
        tried = _linearise(trial, problem, rows, normal)
        if tried < cost:
            gain, cost, damping = cost - tried, tried, max(damping / 5, 1.0)
            _copy(trial, pose, 4)
            _copy(normal, best, 7)
            if gain < _SETTLED * (1 + cost / 10):
                break
        elif cost < math.inf and damping < 1e12:
            damping *= 20
        else:
            break
        _copy(pose, trial, 4)
        _copy(best, normal, 7)
        for i in range(6):
            change[i] = normal[6, i]
            normal[i, i] += damping if i > 2 else 0.0
        if not solve_spd(normal, change, len(normal) - 1):
            break
        for i in range(3):
            trial[i, 3] += change[i]
        turn(trial, change[3] / 2, change[4] / 2, change[5] / 2)
    return cost


@step
def _invert(information: np.ndarray, covariance: np.ndarray) -> bool:
    """A far target that faces the camera shows no tilt to first order; a prior of one radian bounds its variance."""
    n = len(covariance)
    for i in range(3, n):
        information[i, i] += 1.0
    if not factor_spd(information, n):
        return False
    for i in range(n):
        for j in range(n):
            covariance[i, j] = 1.0 if i == j else 0.0
        solve_factored(information, covariance[i], n)
    return True


@step
def _add_curvature(covariance: np.ndarray, radius: float) -> None:
    """An uncertain turn about the visible part moves the centre along an arc, which leaves a flat ellipsoid."""
    spread = min(covariance[3, 3] + covariance[4, 4] + covariance[5, 5], _WIDEST_TURN**2)
    for i in range(3):
        covariance[i, i] += (spread * radius) ** 2 / 2
        covariance[i + 3, i + 3] += spread**2 / 2


@step
def _copy(source: np.ndarray, target: np.ndarray, n: int) -> None:
    for i in range(n):
        for j in range(n):
            target[i, j] = source[i, j]
