"""What the camera did to a print: a slight bend, blur, and uneven light. Fitted where the two already agree."""

from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.difference.blocks import blur, enlarge, pool, reduce, rise, smooth_field
from mitd_ros.vision.image.sampling import pixel_grid, remapped

_DETAIL_SIGMA = 2.5  # pixels; what is coarser is tone, which light changes freely
_INLIER_ZNCC, _INLIER_CONTRAST = (0.45, 0.85), (1.5, 6)
_LIGHT_REACH, _BEND_REACH = 0.125, 0.1  # of the size; less follows shadows and creases, and explains other print away
_MOST_BEND, _BEND_PRIOR = 1.5, 0.004  # pixels, and the weight that holds a plain region still
_FAINT = 30  # energy below which a block has less say
_BLUR_BOUNDS = np.array([[-1.5, -1, -1.5, -1.5], [2, 1.5, 1.5, 1.5]])


def detail_of(image: np.ndarray) -> np.ndarray:
    return image - blur(image, _DETAIL_SIGMA)


def inlier_weights(first: np.ndarray, second: np.ndarray, shared: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """From the blocks' energies of two details and of their product: where both match, and their neighbours too."""
    zncc = shared / np.sqrt((first + 1) * (second + 1))
    weights = rise(zncc, *_INLIER_ZNCC) * rise(np.sqrt(first), *_INLIER_CONTRAST) * valid
    return weights * rise(blur(weights, 1), 0.1, 0.5) + 1e-5 * valid + 1e-9


def contrast_gain(
    first: np.ndarray, second: np.ndarray, weights: np.ndarray, reach: float = _LIGHT_REACH
) -> np.ndarray:
    """The smooth factor from one detail to another, given their energies."""
    return np.exp(smooth_field(0.5 * np.log((second + 1) / (first + 1)), weights, reach))


def _blur_tangents(image: np.ndarray) -> list[np.ndarray]:
    """How an image changes with a little and with more blur, and with blur along the axes and the diagonals."""
    soft = blur(image, 1)
    softer = blur(soft, 1.7)
    along_axes = cv2.filter2D(soft, -1, np.array([[0, -1, 0], [1, 0, 1], [0, -1, 0]], np.float32) * 0.7)
    return [soft - image, softer - soft, along_axes, cv2.Sobel(soft, -1, 1, 1, scale=0.35)]


class Imaging(NamedTuple):
    sources: np.ndarray
    """(rows, columns, 2): the template's pixel for each of the frame's."""
    blur: np.ndarray
    """Weights of `_blur_tangents`. Negative ones sharpen."""

    @property
    def blurriness(self) -> float:
        return float(self.blur[0] + 2 * self.blur[1])

    def apply(self, template: np.ndarray) -> np.ndarray:
        """A template as the camera would have seen it, but for the light."""
        bent = remapped(template, self.sources)
        for tangent, weight in zip(_blur_tangents(bent), self.blur.tolist(), strict=True):
            bent = cv2.scaleAdd(tangent, weight, bent)
        return bent


def _fit_bend(model: np.ndarray, seen: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One Lucas-Kanade step for a smooth flow."""
    dx, dy = cv2.Sobel(model, -1, 1, 0, scale=1 / 8), cv2.Sobel(model, -1, 0, 1, scale=1 / 8)
    residual, sigma = seen - model, _BEND_REACH * weights.size**0.5
    pairs = ((dx, dx), (dx, dy), (dy, dy), (dx, residual), (dy, residual))
    xx, xy, yy, x, y = (blur(reduce(a * b) * weights, sigma) for a, b in pairs)
    xx, yy = xx + _BEND_PRIOR, yy + _BEND_PRIOR
    flow = cv2.merge([yy * x - xy * y, xx * y - xy * x]) / (xx * yy - xy * xy)[..., None]
    return enlarge(flow.clip(-_MOST_BEND, _MOST_BEND), model.shape) + pixel_grid(model.shape)


def _fit_blur(model: np.ndarray, seen: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted least squares on every fourth pixel."""
    rows = np.array([image[::2, ::2] for image in (model, *_blur_tangents(model), seen)]).reshape(6, -1)
    normal = ((rows[:5] * enlarge(weights, model[::2, ::2].shape).ravel()) @ rows.T).astype(float)
    gain, *blurs = np.linalg.solve(normal[:, :5] + (1e-4 * normal[0, 0] + 1e-9) * np.eye(5), normal[:, 5])
    return (np.array(blurs) / max(gain, 0.2)).clip(*_BLUR_BOUNDS)


def fit_imaging(model: np.ndarray, seen: np.ndarray, valid: np.ndarray) -> Imaging:
    """From the details of template and frame, and the blocks that are in both."""
    own, other = pool(model * model), pool(seen * seen)
    weights = inlier_weights(own, other, pool(model * seen), valid)
    seen, weights = seen / enlarge(contrast_gain(own, other, weights), model.shape), weights / (own + _FAINT)
    sources = _fit_bend(model, seen, weights)
    return Imaging(sources, _fit_blur(remapped(model, sources), seen, weights))
