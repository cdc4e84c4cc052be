"""Where the fine detail of a template and of the frame differ."""

from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.difference.blocks import INNER, blur, mean, pool, reduce, total
from mitd_ros.vision.difference.imaging import Imaging, contrast_gain, detail_of, fit_imaging, inlier_weights
from mitd_ros.vision.difference.kernels import correlate, lanes_at, rise
from mitd_ros.vision.simd.jit import kernel
from mitd_ros.vision.simd.lanes import WIDTH, load, maximum, minimum, store

_FAINT = 0.15  # of the matched contrast; less notices fainter print, and reflections
_SENSOR_NOISE = 2.0  # grey levels
_LOCAL_GAIN = (0.55, 1.7)  # that a block may have: inks turn to other greys under another light
_MISMATCH = (0.15, 0.6)  # residuals from which a block is in doubt, and from which it differs
_RIM = (1, 3.5)  # blocks from the outline, where a wrong edge or the next face soon shows
_ERODE = np.ones((5, 5), np.uint8)
_NEARBY = np.full(9, 1 / 9, np.float32)


class Structure(NamedTuple):
    """Fields in pixels first, then maps of blocks."""

    imaging: Imaging
    template: np.ndarray
    """As the camera would have seen it."""
    mask: np.ndarray
    """1 where both have pixels."""
    template_detail: np.ndarray
    frame_detail: np.ndarray
    valid: np.ndarray
    interior: np.ndarray
    """`valid`, fading towards the outline."""
    gain: np.ndarray
    """From the template's contrast to the frame's."""
    floor: np.ndarray
    """The energy of detail that is too faint to count."""
    template_energy: np.ndarray
    frame_energy: np.ndarray
    """At the template's contrast."""
    printed: np.ndarray
    """From 0 to 1: whether the template has detail."""
    textured: np.ndarray
    """The same of the frame."""
    residual: np.ndarray
    """See `residual_between`."""
    mismatch: np.ndarray
    """From 0 to 1."""
    inliers: np.ndarray
    """From 0 to 1: detail that matches."""
    detail: float
    """The template's blocks of detail that are in view."""


def without_holes(template: np.ndarray) -> np.ndarray:
    """A template's level as float32, with what is not part of it filled from nearby, so that no edge arises."""
    image = template.astype(np.float32)
    if np.count_nonzero(template) == template.size:
        return image
    inside = template > 0
    return np.where(inside, image, correlate(image, _NEARBY, _NEARBY) / (correlate(inside, _NEARBY, _NEARBY) + 1e-3))


def presence_of(energy: np.ndarray, floor: np.ndarray) -> np.ndarray:
    return energy / (energy + 2 * floor)


@kernel
def _residual(model: np.ndarray, seen: np.ndarray, shared: np.ndarray, floor: np.ndarray, out: np.ndarray) -> None:
    for start in range(0, out.size, WIDTH):
        at = lanes_at(start, out)
        gain = minimum(maximum(load(shared, at) / (load(model, at) + 1e-3), _LOCAL_GAIN[0]), _LOCAL_GAIN[1])
        energy = load(seen, at) + gain * gain * load(model, at)
        store(out, at, minimum(maximum(energy - 2 * gain * load(shared, at), 0) / (energy + 2 * load(floor, at)), 1.3))


def residual_between(model: np.ndarray, seen: np.ndarray, shared: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """From energies: the squared difference of two details over their sum. 0 is the same, and 1 unrelated."""
    residual = np.empty_like(model)
    _residual(model, seen, shared, floor, residual)
    return residual


def compare_structure(level: np.ndarray, around: np.ndarray, in_view: np.ndarray) -> Structure:
    """`level` is a template's. `around` is the frame under it with a margin, and `in_view` its mask without."""
    template, inside = without_holes(level), (level > 0).view(np.uint8)
    mask = cv2.erode(inside & in_view, _ERODE, borderValue=(0,)).astype(np.float32)
    valid, seen = (reduce(mask) > 0.4).astype(np.float32), detail_of(blur(around[INNER], 0.5)) * mask
    other = pool(seen, seen)
    imaging = fit_imaging(detail_of(template) * mask, seen, other, valid)
    template = imaging.apply(template)
    model = detail_of(template) * mask
    own, shared = pool(model, model), pool(model, seen)
    weights = inlier_weights(own, other, shared, valid)
    gain = contrast_gain(own, other, weights)
    other, floor = other / gain**2, (_FAINT * mean(np.sqrt(own), weights)) ** 2 + (_SENSOR_NOISE / gain) ** 2
    residual = residual_between(own, other, shared / gain, floor) * valid
    mismatch, printed = rise(residual, *_MISMATCH), presence_of(own, floor) * valid
    rimmed = cv2.copyMakeBorder(inside[2::4, 2::4], 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    return Structure(
        imaging=imaging,
        template=template,
        mask=mask,
        template_detail=model,
        frame_detail=seen,
        valid=valid,
        interior=valid * rise(cv2.distanceTransform(rimmed, cv2.DIST_L2, 3)[1:-1, 1:-1], *_RIM),
        gain=gain,
        floor=floor,
        template_energy=own,
        frame_energy=other,
        printed=printed,
        textured=presence_of(other, floor) * valid,
        residual=residual,
        mismatch=mismatch,
        inliers=weights * (1 - mismatch) + 1e-7,
        detail=total(printed) + 1,
    )
