"""What the camera did to a print: a slight bend, blur, and uneven light. Fitted where the two already agree."""

from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.difference.blocks import BLOCK, blur, enlarge, pool, smooth_field
from mitd_ros.vision.difference.kernels import block_mean, correlate, lanes_at, moments, rise, risen
from mitd_ros.vision.simd.jit import kernel
from mitd_ros.vision.simd.lanes import WIDTH, load, root, spread, store

_DETAIL_SIGMA = 2.5  # pixels; what is coarser is tone, which light changes freely
_INLIER_ZNCC, _INLIER_CONTRAST = (0.45, 0.85), (1.5, 6.0)
_LIGHT_REACH, _BEND_REACH = 0.125, 0.1  # of the size; less follows shadows and creases, and explains other print away
_MOST_BEND, _BEND_PRIOR = 1.5, 0.004  # pixels, and the weight that holds a plain region still
_FAINT = 30  # energy below which a block has less say
_BLUR_BOUNDS = ((-1.5, 2), (-1, 1.5), (-1.5, 1.5), (-1.5, 1.5))
_SLOPE, _CURVE, _SAME = np.array([[-(0.35**0.5), 0, 0.35**0.5], [0.7, 0, 0.7], [0, 1, 0]], np.float32)
_XX, _XY, _YY, _X, _Y = range(5)  # the sums of a Lucas-Kanade step


def detail_of(image: np.ndarray, scale: float = 1) -> np.ndarray:
    smooth = blur(image, scale * _DETAIL_SIGMA)
    return np.subtract(image, smooth, smooth)


@kernel
def _likeness(first: np.ndarray, second: np.ndarray, shared: np.ndarray, valid: np.ndarray, out: np.ndarray) -> None:
    for start in range(0, out.size, WIDTH):
        at = lanes_at(start, out)
        zncc = load(shared, at) / root((load(first, at) + 1) * (load(second, at) + 1))
        store(out, at, risen(zncc, _INLIER_ZNCC) * risen(root(load(first, at)), _INLIER_CONTRAST) * load(valid, at))


def inlier_weights(first: np.ndarray, second: np.ndarray, shared: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """From the blocks' energies of two details and of their product: where both match, and their neighbours too."""
    weights = np.empty_like(first)
    _likeness(first, second, shared, valid, weights)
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
    return [soft - image, blur(soft, 1.7) - soft, along_axes, correlate(soft, _SLOPE, _SLOPE)]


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


@kernel
def _sum_gradients(
    model: np.ndarray, seen: np.ndarray, weights: np.ndarray, lines: np.ndarray, sums: np.ndarray
) -> None:
    """Each block's weighted means of the products of Sobel gradients and residuals.

    The model is 0 within two pixels of its edge, so those rows are left out, and a row may run into the next.
    """
    rows, width = model.shape
    for row in range(len(sums)):
        for start in range(0, width, WIDTH):
            column = min(start, width - WIDTH)
            xx = xy = yy = x = y = spread(0)
            for at in range(max(BLOCK * row, 2) * width + column, min(BLOCK * (row + 1), rows - 2) * width, width):
                falling = load(model, at + width + 1) - load(model, at - width - 1)
                rising = load(model, at - width + 1) - load(model, at + width - 1)
                dx = (falling + rising + 2 * (load(model, at + 1) - load(model, at - 1))) * 0.125
                dy = (falling - rising + 2 * (load(model, at + width) - load(model, at - width))) * 0.125
                residual = load(seen, at) - load(model, at)
                xx, xy, yy, x, y = xx + dx * dx, xy + dx * dy, yy + dy * dy, x + dx * residual, y + dy * residual
            store(lines, _XX * width + column, xx)
            store(lines, _XY * width + column, xy)
            store(lines, _YY * width + column, yy)
            store(lines, _X * width + column, x)
            store(lines, _Y * width + column, y)
        for column in range(width // BLOCK):
            for part in range(5):
                sums[row, column, part] = block_mean(lines, part * width + BLOCK * column) * weights[row, column]


@kernel
def _solve_flow(sums: np.ndarray, flow: np.ndarray) -> None:
    for row in range(sums.shape[0]):
        for column in range(sums.shape[1]):
            xx, yy = sums[row, column, _XX] + _BEND_PRIOR, sums[row, column, _YY] + _BEND_PRIOR
            xy, x, y = sums[row, column, _XY], sums[row, column, _X], sums[row, column, _Y]
            inverse = 1 / (xx * yy - xy * xy)
            flow[0, row, column] = min(max((yy * x - xy * y) * inverse, -_MOST_BEND), _MOST_BEND)
            flow[1, row, column] = min(max((xx * y - xy * x) * inverse, -_MOST_BEND), _MOST_BEND)


def _fit_bend(model: np.ndarray, seen: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One Lucas-Kanade step for a smooth flow."""
    rows, columns = model.shape
    sums, flow = np.empty((*weights.shape, 5), np.float32), np.empty((2, *weights.shape), np.float32)
    _sum_gradients(model, seen, weights, np.empty(5 * columns, np.float32), sums)
    _solve_flow(blur(sums, _BEND_REACH * weights.size**0.5), flow)
    across, down = enlarge(flow[0], model.shape), enlarge(flow[1], model.shape)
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
