"""A grid of voxels, and what is done on one without regard to the views."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Grid:
    """Cubic voxels along any three perpendicular axes."""

    to_object: np.ndarray
    """4x4, from a voxel's indices."""
    shape: tuple[int, ...]
    voxel: float

    @classmethod
    def around(cls, points: np.ndarray, margin: float, count: int) -> "Grid":
        """About `count` voxels along the principal axes of `points`."""
        axes = np.linalg.eigh(np.cov(points.T))[1]
        low, sides = (points @ axes).min(axis=0) - margin, np.ptp(points @ axes, axis=0) + 2 * margin
        voxel = float(sides.prod() / count) ** (1 / 3)
        to_object = np.vstack([np.c_[axes * voxel, axes @ low], (0, 0, 0, 1)])
        return cls(to_object, tuple(np.ceil(sides / voxel).astype(int) + 1), voxel)

    def centres(self) -> np.ndarray:
        """The places (*shape, 3) of the voxels."""
        indices = np.indices(self.shape, float).reshape(3, -1).T
        return (indices @ self.to_object[:3, :3].T + self.to_object[:3, 3]).reshape(*self.shape, 3)

    def indices(self, points: np.ndarray) -> tuple[np.ndarray, ...]:
        """The voxels nearest to `points` (n, 3), as an index."""
        exact = (points - self.to_object[:3, 3]) @ self.to_object[:3, :3] / self.voxel**2
        return tuple(np.rint(exact).clip(0, np.subtract(self.shape, 1)).astype(int).T)

    def count(self, points: np.ndarray) -> np.ndarray:
        """How many of `points` each voxel holds."""
        flat = np.ravel_multi_index(self.indices(points), self.shape)
        return np.bincount(flat, minlength=int(np.prod(self.shape))).reshape(self.shape)


def dilate(solid: np.ndarray) -> np.ndarray:
    """Grow a boolean volume by one voxel, diagonals included."""
    solid = solid.copy()
    for axis in range(3):
        along = solid.swapaxes(0, axis)
        along[1:] |= along[:-1].copy(order="K")
        along[:-1] |= along[1:].copy(order="K")
    return solid


def heaviest_component(solid: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The connected part of a boolean volume that has the greatest sum of `weights`."""
    left, best, most = weights * solid, np.zeros_like(solid), 0.0
    while left.sum() > most:
        part, size = np.zeros_like(solid), 0
        part.flat[left.argmax()] = True
        while size < (size := np.count_nonzero(part)):
            part = dilate(part) & solid
        if left[part].sum() > most:
            best, most = part, left[part].sum()
        left[part] = 0
    return best


def regularise(target: np.ndarray, weight: np.ndarray, push: np.ndarray, steps: int) -> np.ndarray:
    """The field u in [-1, 1] that minimises |grad u| + weight (u - target)^2 / 2 - push u, by Chambolle and Pock."""
    rate = np.float32(12**-0.5)
    pull, damping = rate * (weight * target + push), 1 / (1 + rate * weight)
    field = np.clip(10 * pull * damping, -1, 1).astype(np.float32)
    ahead, dual = field.copy(), np.zeros((3, *field.shape), np.float32)
    for _ in range(steps):
        ahead *= rate
        for axis in range(3):
            along = ahead.swapaxes(0, axis)
            dual[axis].swapaxes(0, axis)[:-1] += along[1:] - along[:-1]
        dual /= np.sqrt(np.maximum(np.einsum("a...,a...->...", dual, dual), 1))
        divergence = dual.sum(axis=0)
        for axis in range(3):
            divergence.swapaxes(0, axis)[1:] -= dual[axis].swapaxes(0, axis)[:-1]
        new = np.clip((field + rate * divergence + pull) * damping, -1, 1)
        ahead, field = 2 * new - field, new
    return field
