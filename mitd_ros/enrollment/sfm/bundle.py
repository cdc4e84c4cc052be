"""Bundle adjustment: Levenberg-Marquardt on the Schur complement, with a Cauchy loss (Triggs et al. 2000).

A step of the focal length also moves every camera along its axis, so that what is at the world's origin keeps its size.
With the origin in the object, that follows the valley in which focal length trades against distance.
"""

from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.enrollment.sfm.geometry import pose_of
from mitd_ros.vision.simd.jit import kernel, step

_CONVERGED = 2e-3  # relative fall of the cost; less spends iterations on hundredths of a degree
_LEAST_DAMPING = 1e-7  # holds the scale, which no observation fixes
_FOCAL_INERTIA = 25.0  # on each step of the log focal length; keeps it from leaping while few views constrain it


class Bundle(NamedTuple):
    k: np.ndarray
    poses: np.ndarray
    points: np.ndarray


class Observations(NamedTuple):
    """Sorted by point."""

    points: np.ndarray
    views: np.ndarray
    pixels: np.ndarray
    weights: np.ndarray
    """Inverse variances."""

    @staticmethod
    def of(pixels: np.ndarray, weights: np.ndarray) -> "Observations":
        """From (views, n, 2) pixels and (views, n) weights, which are 0 where a point is not seen."""
        points, views = map(np.ascontiguousarray, np.nonzero(weights.T))
        return Observations(points, views, pixels[views, points].astype(float), weights[views, points].astype(float))


class _System(NamedTuple):
    hessian: np.ndarray
    """Of six parameters a view and then the log focal length, with the points eliminated."""
    gradient: np.ndarray
    couplings: np.ndarray
    """(observations, 7, 3): how a point follows its view's parameters and the focal length."""
    point_steps: np.ndarray
    """With the cameras held."""


def adjust(
    bundle: Bundle, seen: Observations, free: np.ndarray, *, free_focal: bool, iterations: int, sigmas: float = 2.0
) -> tuple[Bundle, float]:
    """Move the points and the views that are `free`. Errors beyond `sigmas` count less. Also gives the cost."""
    moving, damping = np.append(np.repeat(free, 6), free_focal), 1e-5
    cost = _cost(bundle, seen, sigmas)
    for _ in range(iterations):
        trial = _stepped(bundle, seen, _System(*_reduce(*bundle, *seen, sigmas**2, damping)), moving, damping)
        fall = cost - _cost(trial, seen, sigmas)
        if not fall >= 0:
            damping *= 30
            continue
        bundle, cost, damping = trial, cost - fall, max(damping / 10, _LEAST_DAMPING)
        if fall < _CONVERGED * cost:
            break
    return bundle, cost


def squared_errors(bundle: Bundle, seen: Observations) -> np.ndarray:
    """Of reprojection, in squared pixels."""
    return _squared_errors(*bundle, seen.points, seen.views, seen.pixels)


def deviations(bundle: Bundle, seen: Observations, free: np.ndarray, free_focal: bool) -> tuple[np.ndarray, float]:
    """Standard deviations of each rotation, in degrees against the views that are held, and of the log focal."""
    moving = np.append(np.repeat(free, 6), free_focal)
    hessian = _reduce(*bundle, *seen, 4.0, 1e-9)[0][np.ix_(moving, moving)]
    variances = np.zeros(len(moving))
    variances[moving] = np.abs(np.diag(np.linalg.inv(hessian + np.diag(1e-10 * np.diag(hessian) + 1e-6))))
    return np.degrees(np.sqrt(variances[:-1].reshape(-1, 6)[:, :3].sum(1))), float(np.sqrt(variances[-1]))


def _cost(bundle: Bundle, seen: Observations, sigmas: float) -> float:
    return float(np.log1p(squared_errors(bundle, seen) * seen.weights / sigmas**2).sum())


def _stepped(bundle: Bundle, seen: Observations, system: _System, moving: np.ndarray, damping: float) -> Bundle:
    system.hessian[-1, -1] += _FOCAL_INERTIA
    hessian, change = system.hessian[np.ix_(moving, moving)], np.zeros(len(moving))
    change[moving] = np.linalg.solve(hessian + np.diag(damping * np.diag(hessian) + 1e-6), system.gradient[moving])
    poses, k = bundle.poses.copy(), bundle.k.copy()
    for view in np.flatnonzero(moving[:-1:6]):
        turn, shift = change[6 * view : 6 * view + 6].reshape(2, 3)
        poses[view] = pose_of(cv2.Rodrigues(turn)[0] @ poses[view, :3, :3], poses[view, :3, 3] + shift)
    zoom = np.exp(np.clip(change[-1], -1, 1))
    k[:2, :2] *= zoom
    poses[:, 2, 3] *= zoom
    _back_substitute(system.point_steps, system.couplings, seen.points, seen.views, change)
    return Bundle(k, poses, bundle.points + system.point_steps)


@step
def _in_camera(pose: np.ndarray, point: np.ndarray) -> tuple[float, float, float]:
    return (
        pose[0, 0] * point[0] + pose[0, 1] * point[1] + pose[0, 2] * point[2] + pose[0, 3],
        pose[1, 0] * point[0] + pose[1, 1] * point[1] + pose[1, 2] * point[2] + pose[1, 3],
        max(pose[2, 0] * point[0] + pose[2, 1] * point[1] + pose[2, 2] * point[2] + pose[2, 3], 1e-6),
    )


@kernel
def _squared_errors(
    k: np.ndarray, poses: np.ndarray, points: np.ndarray, owners: np.ndarray, views: np.ndarray, pixels: np.ndarray
) -> np.ndarray:
    errors = np.empty(len(owners))
    for n in range(len(owners)):
        x, y, z = _in_camera(poses[views[n]], points[owners[n]])
        errors[n] = (k[0, 0] * x / z + k[0, 2] - pixels[n, 0]) ** 2 + (k[1, 1] * y / z + k[1, 2] - pixels[n, 1]) ** 2
    return errors


@step
def _linearise(
    k: np.ndarray, pose: np.ndarray, point: np.ndarray, pixel: np.ndarray, weight: float, knee: float, rows: np.ndarray
) -> None:
    """Two weighted rows: the Jacobian by turn (3), shift (3), log focal (1) and point (3), and then the residual."""
    x, y, z = _in_camera(pose, point)
    px, py, pz = x - pose[0, 3], y - pose[1, 3], z - pose[2, 3]
    for axis in range(2):
        row, gain, offset = rows[axis], k[axis, axis] / z, y if axis else x
        row[3], row[4], row[5], row[6] = gain * (1 - axis), gain * axis, -gain * offset / z, gain * offset
        row[0], row[1], row[2] = py * row[5] - pz * row[4], pz * row[3] - px * row[5], px * row[4] - py * row[3]
        for i in range(3):
            row[7 + i] = row[3] * pose[0, i] + row[4] * pose[1, i] + row[5] * pose[2, i]
        row[10] = pixel[axis] - k[axis, 2] - row[6]
        row[6] += row[5] * pose[2, 3]
    root = np.sqrt(weight / (1 + weight * (rows[0, 10] ** 2 + rows[1, 10] ** 2) / knee))
    for i in range(11):
        rows[0, i] *= root
        rows[1, i] *= root


@step
def _accumulate(
    rows: np.ndarray, view: int, hessian: np.ndarray, gradient: np.ndarray, mixed: np.ndarray, own: np.ndarray
) -> None:
    """Add one observation to the cameras' block and to its point's `own` (3, 4), and set the block between them."""
    for i in range(7):
        at = 6 * view + i if i < 6 else len(gradient) - 1
        gradient[at] += rows[0, i] * rows[0, 10] + rows[1, i] * rows[1, 10]
        for j in range(7):
            hessian[at, 6 * view + j if j < 6 else len(gradient) - 1] += (
                rows[0, i] * rows[0, j] + rows[1, i] * rows[1, j]
            )
        for j in range(3):
            mixed[i, j] = rows[0, i] * rows[0, 7 + j] + rows[1, i] * rows[1, 7 + j]
    for i in range(3):
        for j in range(4):
            own[i, j] += rows[0, 7 + i] * rows[0, 7 + j] + rows[1, 7 + i] * rows[1, 7 + j]


@step
def _invert(own: np.ndarray, damping: float, inverse: np.ndarray) -> None:
    """The damped 3x3 block of a point, by cofactors."""
    extra = damping * (own[0, 0] + own[1, 1] + own[2, 2]) / 3 + 1e-9
    a, b, c, d, e, f = own[0, 0] + extra, own[0, 1], own[0, 2], own[1, 1] + extra, own[1, 2], own[2, 2] + extra
    scale = 1 / (a * (d * f - e * e) + b * (c * e - b * f) + c * (b * e - c * d))
    inverse[0, 0], inverse[1, 1], inverse[2, 2] = (
        (d * f - e * e) * scale,
        (a * f - c * c) * scale,
        (a * d - b * b) * scale,
    )
    inverse[0, 1] = inverse[1, 0] = (c * e - b * f) * scale
    inverse[0, 2] = inverse[2, 0] = (b * e - c * d) * scale
    inverse[1, 2] = inverse[2, 1] = (b * c - a * e) * scale


@step
def _eliminate(coupling: np.ndarray, view: int, mixed: np.ndarray, other: int, hessian: np.ndarray) -> None:
    """Subtract what two observations of one point give to the Schur complement."""
    for i in range(7):
        row = hessian[6 * view + i if i < 6 else len(hessian) - 1]
        a, b, c = coupling[i, 0], coupling[i, 1], coupling[i, 2]
        for j in range(6):
            row[np.uint64(6 * other + j)] -= a * mixed[j, 0] + b * mixed[j, 1] + c * mixed[j, 2]
        row[len(row) - 1] -= a * mixed[6, 0] + b * mixed[6, 1] + c * mixed[6, 2]


@kernel
def _reduce(
    k: np.ndarray,
    poses: np.ndarray,
    points: np.ndarray,
    owners: np.ndarray,
    views: np.ndarray,
    pixels: np.ndarray,
    weights: np.ndarray,
    knee: float,
    damping: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The fields of a `_System`."""
    size = 6 * len(poses) + 1
    hessian, gradient, steps = np.zeros((size, size)), np.zeros(size), np.zeros((len(points), 3))
    couplings, mixed = np.zeros((len(owners), 7, 3)), np.empty((len(poses), 7, 3))
    rows, inverse, own, end = np.empty((2, 11)), np.empty((3, 3)), np.empty((3, 4)), 0
    while end < len(owners):
        first, point = end, owners[end]
        own[:] = 0
        while end < len(owners) and owners[end] == point:
            _linearise(k, poses[views[end]], points[point], pixels[end], weights[end], knee, rows)
            _accumulate(rows, views[end], hessian, gradient, mixed[views[end]], own)
            end += 1
        _invert(own, damping, inverse)
        for i in range(3):
            steps[point, i] = inverse[i, 0] * own[0, 3] + inverse[i, 1] * own[1, 3] + inverse[i, 2] * own[2, 3]
        for n in range(first, end):
            block = mixed[views[n]]
            for i in range(7):
                for j in range(3):
                    couplings[n, i, j] = (
                        block[i, 0] * inverse[0, j] + block[i, 1] * inverse[1, j] + block[i, 2] * inverse[2, j]
                    )
                    gradient[6 * views[n] + i if i < 6 else size - 1] -= block[i, j] * steps[point, j]
            for m in range(first, end):
                _eliminate(couplings[n], views[n], mixed[views[m]], views[m], hessian)
    return hessian, gradient, couplings, steps


@kernel
def _back_substitute(
    steps: np.ndarray, couplings: np.ndarray, owners: np.ndarray, views: np.ndarray, change: np.ndarray
) -> None:
    for n in range(len(owners)):
        for i in range(7):
            moved = change[6 * views[n] + i if i < 6 else len(change) - 1]
            for j in range(3):
                steps[owners[n], j] -= couplings[n, i, j] * moved
