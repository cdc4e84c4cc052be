"""What the camera did to a print: a slight bend, blur, and uneven light. Fitted where the two already agree."""

from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.difference.blocks import blur, enlarge, pool, smooth_field
from mitd_ros.vision.difference.kernels import correlate, mean_products, moments, rise

_DETAIL_SIGMA = 2.5  # pixels; what is coarser is tone, which light changes freely
_INLIER_ZNCC, _INLIER_CONTRAST = (0.45, 0.85), (1.5, 6)
_LIGHT_REACH, _BEND_REACH = 0.125, 0.1  # of the size; less follows shadows and creases, and explains other print away
_MOST_BEND, _BEND_PRIOR = 1.5, 0.004  # pixels, and the weight that holds a plain region still
_FAINT = 30  # energy below which a block has less say
_BLUR_BOUNDS = ((-1.5, 2), (-1, 1.5), (-1.5, 1.5), (-1.5, 1.5))
_SLOPE, _SMOOTH, _CURVE, _SAME = np.array([[-0.5, 0, 0.5], [0.25, 0.5, 0.25], [0.7, 0, 0.7], [0, 1, 0]], np.float32)


def detail_of(image: np.ndarray, scale: float = 1) -> np.ndarray:
    smooth = blur(image, scale * _DETAIL_SIGMA)
    return np.subtract(image, smooth, smooth)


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
    along_axes = correlate(soft, _CURVE, _SAME) - correlate(soft, _SAME, _CURVE)
    return [soft - image, blur(soft, 1.7) - soft, along_axes, correlate(soft, 1.4 * _SLOPE, _SLOPE)]


def _bent(image: np.ndarray, sources: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    return cv2.remap(image, *sources, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


class Imaging(NamedTuple):
    sources: tuple[np.ndarray, np.ndarray]
    """The template's x and y for each of the frame's pixels."""
    blur: list[float]
    """Weights of `_blur_tangents`. Negative ones sharpen."""

    @property
    def blurriness(self) -> float:
        return self.blur[0] + 2 * self.blur[1]

    def apply(self, template: np.ndarray) -> np.ndarray:
        """A template as the camera would have seen it, but for the light."""
        bent = _bent(template, self.sources)
        for tangent, weight in zip(_blur_tangents(bent), self.blur, strict=True):
            cv2.scaleAdd(tangent, weight, bent, bent)
        return bent


def _fit_bend(model: np.ndarray, seen: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One Lucas-Kanade step for a smooth flow."""
    dx, dy = correlate(model, _SLOPE, _SMOOTH), correlate(model, _SMOOTH, _SLOPE)
    residual, sigma = seen - model, _BEND_REACH * weights.size**0.5
    pairs = ((dx, dx), (dx, dy), (dy, dy), (dx, residual), (dy, residual))
    xx, xy, yy, x, y = (blur(mean_products(a, b) * weights, sigma) for a, b in pairs)
    xx, yy = xx + _BEND_PRIOR, yy + _BEND_PRIOR
    determinant, (rows, columns) = xx * yy - xy * xy, model.shape
    across, down = (
        enlarge(np.minimum(np.maximum(flow / determinant, -_MOST_BEND), _MOST_BEND), model.shape)
        for flow in (yy * x - xy * y, xx * y - xy * x)
    )
    across += np.arange(columns, dtype=np.float32)
    down += np.arange(rows, dtype=np.float32)[:, None]
    return across, down


def _fit_blur(model: np.ndarray, seen: np.ndarray, weights: np.ndarray) -> list[float]:
    """Weighted least squares on every fourth pixel."""
    images = [image[::2, ::2] for image in (model, *_blur_tangents(model), seen)]
    sums = moments(images, enlarge(weights, images[0].shape))
    sums.ravel()[::7] += 1e-4 * sums.item(0) + 1e-9
    gain, *blurs = cv2.solve(sums[:5, :5], sums[:5, 5:])[1].ravel().tolist()
    return [min(max(one / max(gain, 0.2), low), high) for one, (low, high) in zip(blurs, _BLUR_BOUNDS, strict=True)]


def fit_imaging(model: np.ndarray, seen: np.ndarray, seen_energy: np.ndarray, valid: np.ndarray) -> Imaging:
    """From the details of template and frame, the latter's energy, and the blocks that are in both."""
    own = pool(model, model)
    weights = inlier_weights(own, seen_energy, pool(model, seen), valid)
    seen, weights = seen / enlarge(contrast_gain(own, seen_energy, weights), model.shape), weights / (own + _FAINT)
    sources = _fit_bend(model, seen, weights)
    return Imaging(sources, _fit_blur(_bent(model, sources), seen, weights))
