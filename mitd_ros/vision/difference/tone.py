"""Where the frame is lighter or darker than the template, once the light is taken out."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.difference.blocks import blur, enlarge, mean, pool, reduce, smooth_field
from mitd_ros.vision.difference.kernels import moments, rise
from mitd_ros.vision.difference.structure import Structure

_LIGHT_REACH = 0.2  # of the size; less takes a hand for a shadow
_WINDOW = np.ones((9, 9), np.uint8)  # wider than a stroke of ink
_GLARE_TONE, _GLARE_DARKS, _GLARE_LIGHTS = (0.15, 0.5), (0.15, 0.6), (-0.4, -0.1)


class Tone(NamedTuple):
    """Maps of blocks. Differences are in units of the template's contrast."""

    brightness: np.ndarray
    """The frame's, in grey levels."""
    mean: np.ndarray
    """The difference of the local means."""
    ground: np.ndarray
    """That of the local lightest or darkest tone, whichever is less. Other words leave the ground as it is."""
    inks: np.ndarray
    """Whichever is more."""
    glare: np.ndarray
    """From 0 to 1: where all is lighter, the dark tones too."""


def _contrast(image: np.ndarray, mask: np.ndarray) -> float:
    """The standard deviation."""
    (count, summed), (_, squares) = moments([mask, image], mask).tolist()
    return math.sqrt(max(squares * count - summed**2, 0)) / max(count, 1)


def compare_tone(structure: Structure, frame: np.ndarray) -> Tone:
    template, weights = structure.template, structure.inliers
    own, seen = pool(template), pool(frame)
    gain, level = math.exp(mean(np.log(structure.gain), weights)), mean(own, weights)
    veil = min(max(mean(seen, weights) / gain - level, -level / 2), 150)
    light = np.exp(smooth_field(np.log((seen + 3) / np.maximum(own + veil + 3, 3)), weights, _LIGHT_REACH))
    relit = frame / enlarge(light, frame.shape) - veil
    unit = 0.7 * (_contrast(template, structure.mask) + 8) + 0.2 * own
    lights = reduce(cv2.dilate(relit, _WINDOW) - cv2.dilate(template, _WINDOW)) / unit
    darks = reduce(cv2.erode(relit, _WINDOW) - cv2.erode(template, _WINDOW)) / unit
    means = (seen / light - veil - own) / unit
    glare = rise(means, *_GLARE_TONE) * rise(darks, *_GLARE_DARKS) * rise(lights, *_GLARE_LIGHTS)
    lights, darks = np.abs(lights), np.abs(darks)
    return Tone(seen, means, np.minimum(lights, darks), np.maximum(lights, darks), blur(glare, 0.8))
