"""Small patches, aligned under an affine warp by ZNCC (inverse compositional; Baker and Matthews 2004, section 3.2)."""

from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.simd.jit import kernel, step

RADIUS = 7
"""Pixels. A larger patch is more distinct, and lies across more creases and outlines."""
_ITERATIONS, _PATIENCE = 12, 4  # more reach further, at the cost of time
_CONVERGED = 0.03  # pixels of the last step; less costs iterations that noise undoes
_HOPELESS = 0.55  # ZNCC after `_PATIENCE` iterations; more saves time and loses distant starts
_DAMPING = 0.02  # of the affine terms, which a simple corner does not fix; more slows their convergence
_GRID = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1].reshape(2, -1)
_V, _U = np.ascontiguousarray(_GRID[:, np.hypot(*_GRID) <= RADIUS + 0.1], np.float32)


class Patches(NamedTuple):
    samples: np.ndarray
    """(n, 3, pixels) float32: grey values of zero mean and unit norm, and their two derivatives."""
    inverse_hessians: np.ndarray
    """(n, 6, 6), for x and y of the shift and then of each axis."""

    def take(self, chosen: np.ndarray) -> "Patches":
        return Patches(self.samples[chosen], self.inverse_hessians[chosen])


def with_gradients(grey: np.ndarray) -> np.ndarray:
    """(rows, columns, 3) float32: what patches are cut from."""
    slopes = [cv2.Sobel(grey, cv2.CV_32F, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1))]
    return cv2.merge([grey, *slopes])


def cut(layers: np.ndarray, centres: np.ndarray, spacing: float = 1.0) -> Patches:
    """Upright patches of `with_gradients` layers, with samples `spacing` pixels apart."""
    if not len(centres):
        return Patches(np.empty((0, 3, len(_U)), np.float32), np.empty((0, 6, 6)))
    x, y = (centres[:, :1] + spacing * _U).astype(np.float32), (centres[:, 1:] + spacing * _V).astype(np.float32)
    sampled = cv2.remap(layers, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    samples = np.ascontiguousarray(sampled.transpose(0, 2, 1), np.float32)
    samples[:, 0] -= samples[:, 0].mean(1, keepdims=True)
    samples[:, 1:] *= spacing
    samples /= np.linalg.norm(samples[:, 0], axis=1)[:, None, None] + 1e-6
    slopes = samples[:, 1:]
    jacobian = np.concatenate([slopes, slopes * _U, slopes * _V], 1)
    jacobian -= jacobian.mean(2, keepdims=True)
    along = jacobian @ samples[:, 0, :, None]  # a change of gain explains this part
    hessian = (jacobian @ jacobian.transpose(0, 2, 1) - along * along.transpose(0, 2, 1)).astype(float)
    strength = hessian[:, 0, 0] + hessian[:, 1, 1] + 1e-6
    damping = np.diag([1e-3, 1e-3, *[_DAMPING * RADIUS] * 4])
    return Patches(samples, np.linalg.inv(hessian + strength[:, None, None] * damping))


def align(patches: Patches, chosen: np.ndarray, grey: np.ndarray, warps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Refine the (n, 2, 3) warps of the chosen patches into a float32 image. Gives the warps and their ZNCC."""
    warps = np.array(warps, np.float32, order="C")
    return warps, _align_all(patches.samples, patches.inverse_hessians, chosen.astype(np.int64), grey, warps)


def position_variance(patches: Patches, chosen: np.ndarray, zncc: np.ndarray) -> np.ndarray:
    """In squared pixels, if what the alignment left unexplained were white noise."""
    spread = patches.inverse_hessians[chosen, 0, 0] + patches.inverse_hessians[chosen, 1, 1]
    return spread * (1 - np.minimum(zncc, 1) ** 2) / len(_U)


@step
def _sample(grey: np.ndarray, warp: np.ndarray, values: np.ndarray) -> bool:
    """Bilinear samples under a warp. False if it leaves the image."""
    a, b, x0, c, d, y0 = warp[0, 0], warp[0, 1], warp[0, 2], warp[1, 0], warp[1, 1], warp[1, 2]
    wide, high = (RADIUS + 0.2) * np.sqrt(a * a + b * b), (RADIUS + 0.2) * np.sqrt(c * c + d * d)
    if not (wide < x0 < grey.shape[1] - 1.01 - wide and high < y0 < grey.shape[0] - 1.01 - high):
        return False
    one = np.uint32(1)
    for i in range(len(values)):
        x, y = a * _U[i] + b * _V[i] + x0, c * _U[i] + d * _V[i] + y0
        column, row = np.uint32(x), np.uint32(y)
        right, down = x - np.float32(column), y - np.float32(row)
        top = grey[row, column] + right * (grey[row, column + one] - grey[row, column])
        bottom = grey[row + one, column] + right * (grey[row + one, column + one] - grey[row + one, column])
        values[i] = top + down * (bottom - top)
    return True


@step
def _correlate(samples: np.ndarray, values: np.ndarray, gradient: np.ndarray) -> float:
    """The ZNCC of a patch with sampled values, and the gradient of their difference by the warp."""
    mean = energy = product = np.float32(0)
    for i in range(len(values)):
        mean += values[i]
    mean /= np.float32(len(values))
    for i in range(len(values)):
        energy += (values[i] - mean) * (values[i] - mean)
        product += (values[i] - mean) * samples[0, i]
    gain = np.float32(1 / np.sqrt(energy + 1e-6))
    zncc = product * gain
    x = y = xu = yu = xv = yv = np.float32(0)
    for i in range(len(values)):
        error = (values[i] - mean) * gain - zncc * samples[0, i]
        along, down = error * samples[1, i], error * samples[2, i]
        x, y, xu, yu = x + along, y + down, xu + along * _U[i], yu + down * _U[i]
        xv, yv = xv + along * _V[i], yv + down * _V[i]
    gradient[0], gradient[1], gradient[2], gradient[3], gradient[4], gradient[5] = x, y, xu, yu, xv, yv
    return float(zncc)


@step
def _update(warp: np.ndarray, inverse_hessian: np.ndarray, gradient: np.ndarray, change: np.ndarray) -> float:
    """Compose the warp with the inverse of a Gauss-Newton step, to first order. Gives about the pixels moved."""
    for row in range(6):
        change[row] = 0
        for column in range(6):
            change[row] += inverse_hessian[row, column] * gradient[column]
    for row in range(2):
        a, b = warp[row, 0], warp[row, 1]
        warp[row, 2] -= a * change[0] + b * change[1]
        warp[row, 0] -= a * change[2] + b * change[3]
        warp[row, 1] -= a * change[4] + b * change[5]
    return np.sqrt(
        change[0] ** 2 + change[1] ** 2 + 4 * (change[2] ** 2 + change[3] ** 2 + change[4] ** 2 + change[5] ** 2)
    )


@kernel
def _align_all(
    samples: np.ndarray, inverse_hessians: np.ndarray, chosen: np.ndarray, grey: np.ndarray, warps: np.ndarray
) -> np.ndarray:
    scores, values = np.zeros(len(chosen)), np.empty(len(_U), np.float32)
    gradient, change = np.empty(6), np.empty(6)
    for n in range(len(chosen)):
        for iteration in range(_ITERATIONS):
            if not _sample(grey, warps[n], values):
                scores[n] = 0
                break
            scores[n] = _correlate(samples[chosen[n]], values, gradient)
            if iteration >= _PATIENCE and scores[n] < _HOPELESS:
                break
            if _update(warps[n], inverse_hessians[chosen[n]], gradient, change) < _CONVERGED:
                break
    return scores
