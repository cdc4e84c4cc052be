"""Where the frame is lighter or darker than the template, once the light is taken out."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.difference.blocks import blur, enlarge, mean, pool, reduce, smooth_field
from mitd_ros.vision.difference.kernels import lanes_at, moments, risen
from mitd_ros.vision.difference.structure import Structure
from mitd_ros.vision.simd.jit import kernel
from mitd_ros.vision.simd.lanes import WIDTH, load, maximum, minimum, store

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


@kernel
def _judge_tones(means: np.ndarray, lights: np.ndarray, darks: np.ndarray, unit: np.ndarray, out: np.ndarray) -> None:
    """From three differences of grey levels to `Tone.mean`, `ground`, `inks` and `glare`."""
    for start in range(0, unit.size, WIDTH):
        at = lanes_at(start, unit)
        scale = 1 / load(unit, at)
        tone, light, dark = load(means, at) * scale, load(lights, at) * scale, load(darks, at) * scale
        glare = risen(tone, _GLARE_TONE) * risen(dark, _GLARE_DARKS) * risen(light, _GLARE_LIGHTS)
        light, dark = maximum(light, 0 - light), maximum(dark, 0 - dark)
        store(out, at, tone)
        store(out, at + unit.size, minimum(light, dark))
        store(out, at + 2 * unit.size, maximum(light, dark))
        store(out, at + 3 * unit.size, glare)


def compare_tone(structure: Structure, frame: np.ndarray) -> Tone:
    template, weights = structure.template, structure.inliers
    own, seen = pool(template), pool(frame)
    gain, level = math.exp(mean(np.log(structure.gain), weights)), mean(own, weights)
    veil = min(max(mean(seen, weights) / gain - level, -level / 2), 150)
    light = np.exp(smooth_field(np.log((seen + 3) / np.maximum(own + veil + 3, 3)), weights, _LIGHT_REACH))
    relit = frame / enlarge(light, frame.shape) - veil
    unit = 0.7 * (_contrast(template, structure.mask) + 8) + 0.2 * own
    lights = reduce(cv2.dilate(relit, _WINDOW) - cv2.dilate(template, _WINDOW))
    darks = reduce(cv2.erode(relit, _WINDOW) - cv2.erode(template, _WINDOW))
    maps = np.empty((4, *unit.shape), np.float32)
    _judge_tones(seen / light - veil - own, lights, darks, unit, maps)
    return Tone(seen, maps[0], maps[1], maps[2], blur(maps[3], 0.8))
