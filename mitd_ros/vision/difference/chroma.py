"""Where the frame has other colours than the template, once white balance and saturation are taken out."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.difference.blocks import blur, mean, total
from mitd_ros.vision.difference.kernels import moments
from mitd_ros.vision.simd.jit import kernel

_BLACK = 30.0  # grey levels added before the logarithm, since dark pixels have no reliable colour
_OPPONENTS = np.array([[-0.707, 0, 0.707], [-0.408, 0.816, -0.408]], np.float32)
_TEMPLATE_BLUR = 0.6  # blocks
_LEVEL = np.full((1, 3), 1 / 3)
_SATURATION = (0.45, 1.8)  # that a camera may give a print; wider takes a grey print for a coloured one
_WARMTH, _TINT = (-0.55, 0.65), (-0.15, 0.15)  # casts of real light; wider takes a recoloured print for a cast
_CAST_PRIOR = (0.01, 0.06)
_TOLERANCE = (0.15, 0.35)  # a floor, and a share of the stronger chroma


class Chroma(NamedTuple):
    """Maps of blocks. A chroma is a complex number: warm against cool, and green against magenta."""

    template: np.ndarray
    frame: np.ndarray
    """As it was seen, with its cast."""
    lit: np.ndarray
    """The share of a cast that a block shows; dark ones show little."""
    cast: complex
    saturation: float
    """The factor from the template's chroma to the frame's. It is about 0 if they are unrelated."""
    distance: np.ndarray
    """In tolerances."""
    hue: np.ndarray
    """The part of `distance` that no change of saturation explains."""


def log_chroma(image: np.ndarray) -> np.ndarray:
    """Of a float32 BGR picture. In logarithms, a change of white balance is a shift."""
    return cv2.transform(np.log(image + _BLACK), _OPPONENTS).view(np.complex64)[..., 0]


def tint_of(template: np.ndarray) -> np.ndarray:
    """The chroma of a template's BGR map of blocks, as `compare_chroma` takes it."""
    return log_chroma(blur(template, _TEMPLATE_BLUR))


def tolerance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For the difference of two chromas of these magnitudes."""
    return _TOLERANCE[0] + _TOLERANCE[1] * np.maximum(first, second)


def _fit_cast(maps: np.ndarray, weights: np.ndarray) -> tuple[float, complex]:
    """Least squares for seen = saturation * own + cast * lit. The maps are the axes of own and of seen, and lit."""
    sums = (moments(maps, weights) / total(weights)).tolist()
    *with_lit, lit_lit = sums[4]
    axes = [(with_lit[axis], with_lit[2 + axis], lit_lit + prior) for axis, prior in enumerate(_CAST_PRIOR)]
    shared = sums[0][2] + sums[1][3] - sum(own_lit * seen_lit / lit for own_lit, seen_lit, lit in axes)
    energy = sums[0][0] + sums[1][1] - sum(own_lit**2 / lit for own_lit, _, lit in axes)
    saturation = (shared + 0.002) / (energy + 0.002)
    warmth, tint = ((seen_lit - _within(saturation, _SATURATION) * own_lit) / lit for own_lit, seen_lit, lit in axes)
    return saturation, complex(_within(warmth, _WARMTH), _within(tint, _TINT))


def _within(value: float, bounds: tuple[float, float]) -> float:
    return min(max(value, bounds[0]), bounds[1])


@kernel
def _distances(maps: np.ndarray, saturation: float, warmth: float, tint: float, out: np.ndarray) -> None:
    """`Chroma.distance` and `hue`, from the maps of `_fit_cast`."""
    for at in range(maps.shape[1]):
        own_x, own_y = saturation * maps[0, at], saturation * maps[1, at]
        seen_x, seen_y = maps[2, at] - warmth * maps[4, at], maps[3, at] - tint * maps[4, at]
        own, seen = math.sqrt(own_x * own_x + own_y * own_y), math.sqrt(seen_x * seen_x + seen_y * seen_y)
        squared = (seen_x - own_x) * (seen_x - own_x) + (seen_y - own_y) * (seen_y - own_y)
        unit = _TOLERANCE[0] + _TOLERANCE[1] * max(own, seen)
        out[0, at] = math.sqrt(squared) / unit
        out[1, at] = math.sqrt(max(squared - (own - seen) * (own - seen), 0.0)) / unit


def compare_chroma(template: np.ndarray, frame: np.ndarray, weights: np.ndarray) -> Chroma:
    """Both are BGR maps of blocks. The cast is fitted where `weights` say that they show the same thing."""
    template, frame = blur(template, _TEMPLATE_BLUR), blur(frame, 0.5)
    levels = [cv2.transform(image, _LEVEL) for image in (template, frame)]
    exposure = _within(mean(levels[0], weights) / (mean(levels[1], weights) + 1e-6), (0.5, 4))
    own, seen, lit = log_chroma(template), log_chroma(frame * exposure), levels[1] / (levels[1] + _BLACK / exposure)
    maps = np.array([own.real, own.imag, seen.real, seen.imag, lit]).reshape(5, -1)
    distances = np.zeros((2, *weights.shape), np.float32)
    distance, hue = distances
    for is_refit in (False, True):
        saturation, cast = _fit_cast(maps, weights / (0.5 + distance * distance) if is_refit else weights)
        _distances(maps, _within(saturation, _SATURATION), cast.real, cast.imag, distances.reshape(2, -1))
    return Chroma(own, seen, lit, cast, saturation, distance, hue)
