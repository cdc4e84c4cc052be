"""Which of two similar templates the frame shows, judged only where the two differ."""

from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.difference.blocks import dot, enlarge, largest, pool, reduce, total
from mitd_ros.vision.difference.chroma import Chroma, tolerance
from mitd_ros.vision.difference.imaging import contrast_gain, detail_of
from mitd_ros.vision.difference.kernels import rise
from mitd_ros.vision.difference.structure import Structure, presence_of, residual_between, without_holes

_SHARED_ZNCC = (0.6, 0.9)
_DISTINCT = (0.3, 0.8)  # of the largest residual between the two; less counts misalignment as a difference
_CLEAR, _PLAIN = 0.7, 0.3  # residuals: of unrelated print, and from which a difference counts in full
_NOISE = 0.01  # of a residual
_MISSED = (0.25, 0.7)  # of the residual between the two, that the frame has from the first
_OTHER_COLOUR = (0.7, 1.3)  # tolerances
_COLOUR_WEIGHT = 0.1  # of a block beside one of detail, since colour comes in large areas
_SHADING_DOUBT = 0.05  # the residual that such a block adds to both sides, so that a few others do not decide
_SAME_SHAPE = (0.3, 0.6)  # ZNCCs, of either sign
_GROUND, _RECOLOURED = (
    0.25,
    0.92,
)  # if so much of the difference borders plain ground of another colour, it is only that
_USUAL_WARMTH = (-0.1, 0.3)  # a cast that was fitted to one rival must not favour it


class Contest(NamedTuple):
    """The first template against a second."""

    preference: float
    """The frame's residual from the first over that from the second: near 0 for the first, 1 if it cannot tell."""
    residual: float
    """That from the first over that between the two: near 0 for the first, about 1 for any other print or cover."""
    overprint: float
    """The share of the distinctive detail where the frame has other print on the same ground."""
    distinctive: np.ndarray
    """The map of where the two differ."""


def _colour_residuals(chroma: Chroma, own: np.ndarray, other: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The frame's summed residuals from two chromas."""
    apart = np.abs(own - other)
    seen = chroma.frame - min(max(chroma.cast.real, _USUAL_WARMTH[0]), _USUAL_WARMTH[1]) * chroma.lit

    def residual(model: np.ndarray) -> float:
        saturation = ((seen * model.conj()).real / (np.abs(model) ** 2 + 1e-3)).clip(0.5, 1.5)
        return dot(np.minimum(np.abs(seen - saturation * model) / (apart + 0.05), 1.5) ** 2, weights)

    return residual(own), residual(other)


def _widened(blocks: np.ndarray, side: int) -> np.ndarray:
    return cv2.dilate(blocks.astype(np.float32), np.ones((side, side), np.uint8))


def contest(
    first: Structure,
    same_ground: np.ndarray,
    second: np.ndarray,
    chroma: Chroma | None,
    tints: tuple[np.ndarray, np.ndarray] | None,
) -> Contest:
    """`second` is the other template on the first one's pixels, 0 where it has none, and `tints` both their chromas."""
    mask = first.mask * (second > 0)
    valid, detail = (reduce(mask) > 0.9) * first.interior, detail_of(first.imaging.apply(without_holes(second))) * mask
    own, other, shared = first.template_energy, pool(detail, detail), pool(detail, first.template_detail)
    alike = rise(shared / np.sqrt((own + 1) * (other + 1)), *_SHARED_ZNCC) * first.printed + 1e-6
    gain = contrast_gain(own, other, alike, 0.25)
    other, detail = other / gain**2, detail / enlarge(gain, mask.shape)
    apart = residual_between(own, other, shared / gain, first.floor) * (valid > 0)
    weights = rise(apart / (min(largest(apart), _CLEAR) + 1e-6), *_DISTINCT) * np.minimum(apart / _PLAIN, 1)
    weights = weights * valid * np.maximum(first.printed, presence_of(other, first.floor)) + 1e-9
    coloured = valid * (
        rise(np.abs(tints[0] - tints[1]) / tolerance(*map(np.abs, tints)), *_OTHER_COLOUR) if tints else 0
    )
    doubt = 0.0
    if tints and chroma is None:  # a colour's grey depends on the sensor, so only other shapes count
        likeness = np.abs(shared) / (gain * np.sqrt((own + first.floor) * (other + first.floor)))
        is_shading = np.maximum(
            rise(likeness, *_SAME_SHAPE), 1 - np.minimum(first.printed, presence_of(other, first.floor))
        )
        unreliable = weights * _widened(coloured, 3) * is_shading
        beside_ground = _widened(coloured * (1 - first.printed) > _GROUND, 5)
        if dot(weights, beside_ground) > _RECOLOURED * total(weights):
            unreliable = weights
        weights, doubt = weights - unreliable + 1e-9, _SHADING_DOUBT * total(unreliable)
    seen = first.frame_detail / enlarge(first.gain, mask.shape)
    from_second = residual_between(other, first.frame_energy, pool(seen, detail), first.floor)
    mass = total(weights)
    for_first, for_second, between = (
        dot(r, weights) + _NOISE * mass + doubt for r in (first.residual, from_second, apart)
    )
    overprint = dot(rise(first.residual / (apart + 2 * _NOISE), *_MISSED) * same_ground, weights) / mass
    if chroma is None or not tints:
        return Contest(for_first / for_second, for_first / between, overprint, weights)
    coloured = _COLOUR_WEIGHT * coloured
    own_colour, other_colour = _colour_residuals(chroma, tints[0], tints[1], coloured)
    share = min(1, mass / (total(coloured) + 1e-9))  # where colour alone differs, detail has no say
    preference = (for_first + own_colour) / (for_second + other_colour)
    return Contest(preference, share * for_first / between, share * overprint, weights + coloured)
