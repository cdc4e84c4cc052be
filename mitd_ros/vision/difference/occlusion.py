"""Signs that a part which differs is the object itself. Cover comes from outside, and hides the outline too."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.difference.blocks import BLOCK, MARGIN, blur, dot, enlarge, gaussian, reduce, total
from mitd_ros.vision.difference.kernels import correlate, rise
from mitd_ros.vision.difference.structure import Structure
from mitd_ros.vision.simd.jit import kernel

_MATCHED = (0.15, 0.5)  # the density of inliers from which a region counts as seen
_OWN = (0.35, 0.75)  # odds of a colour being the object's, against being the surroundings'
_RARE = 0.002  # the share below which a colour is nobody's
_BINS = (8, 24, 12)
_LOGS = np.log(np.arange(256, dtype=np.float32) + 30)
# From those of blue, green and red to the bins of lightness, warmth and tint. Grey takes the finest axis for itself.
_TO_COLOUR_BINS = np.array([[1.11, 1.11, 1.11, -11], [-6.4, 0, 6.4, 10], [-3.7, 7.4, -3.7, 6]], np.float32)
_TO_GREY_BINS = np.array([[0, 0, 0, 4], [10, 0, 0, -34], [0, 0, 0, 6]], np.float32)
_EDGE_LEAD = (0.8, 1.6)  # of the step on the outline, over the steps beside it
_ONE = np.ones(1, np.float32)
_ALONG, _STEP = np.full(9, 1 / 9, np.float32), np.array([-1, 0, 1], np.float32)


class Occlusion(NamedTuple):
    """Maps of blocks, from 0 to 1."""

    matched: np.ndarray
    between: np.ndarray
    """With matched detail on both sides, across or down."""
    enclosed: np.ndarray
    """With matched detail on all four."""


class Outline(NamedTuple):
    """The share of the template's outline along which the frame has an edge."""

    where_mismatched: float
    where_matched: float


@kernel
def _between(matched: np.ndarray, out: np.ndarray) -> None:
    """The lesser of the largest values above and below."""
    for column in range(matched.shape[1]):
        most = np.float32(0)
        for row in range(len(matched)):
            out[row, column] = most = max(most, matched[row, column])
        most = np.float32(0)
        for row in range(len(matched) - 1, -1, -1):
            most = max(most, matched[row, column])
            out[row, column] = min(most, out[row, column])


def enclosure(structure: Structure) -> Occlusion:
    matched = rise(blur(structure.inliers, 1), *_MATCHED)
    down, across = np.empty_like(matched), np.empty(matched.shape[::-1], np.float32)
    _between(matched, down)
    _between(matched.T.copy(), across)
    across = across.T.copy()
    return Occlusion(matched, np.maximum(down, across), np.minimum(down, across))


@kernel
def _count(places: np.ndarray, first: np.ndarray, second: np.ndarray, bins: np.ndarray, counts: np.ndarray) -> None:
    """Each pixel's bin from its three coordinates, and two histograms with their own weights."""
    for at in range(len(bins)):
        bin_ = 0
        for axis in range(3):
            bin_ = bin_ * _BINS[axis] + min(max(int(places[3 * at + axis]), 0), _BINS[axis] - 1)
        bins[at] = bin_
        counts[0, bin_] += first[at]
        counts[1, bin_] += second[at]


def _histograms(image: np.ndarray, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's bin, and the two histograms under these maps of weights."""
    shape, is_grey = image.shape[:2], image.ndim == 2
    logs = cv2.LUT(cv2.cvtColor(cv2.convertScaleAbs(image), cv2.COLOR_GRAY2BGR) if is_grey else image, _LOGS)
    places = cv2.transform(logs, _TO_GREY_BINS if is_grey else _TO_COLOUR_BINS)
    bins, counts = np.empty(shape, np.intp), np.zeros((2, math.prod(_BINS)), np.float32)
    _count(places.ravel(), enlarge(first, shape).ravel(), enlarge(second, shape).ravel(), bins.ravel(), counts)
    return bins, counts


def _density(counts: np.ndarray, is_grey: bool) -> np.ndarray:
    taps = gaussian(0.7, 1)
    other = _ONE if is_grey else taps
    smooth = correlate(counts.reshape(_BINS), taps, other).reshape(-1, _BINS[2])  # lightness and warmth
    return correlate(smooth, other, _ONE).ravel() / (total(counts) + 1e-9)


def own_colours(structure: Structure, matched: np.ndarray, inside: np.ndarray, around: np.ndarray) -> np.ndarray:
    """From 0 to 1: where the frame has the colours of the matched part, rather than those just beyond the outline.

    `around` is the frame, grey or BGR, with its margin and at half the size. `inside` is the template's map.
    """

    def padded(values: np.ndarray) -> np.ndarray:
        rim = MARGIN // BLOCK
        return cv2.copyMakeBorder(values, rim, rim, rim, rim, cv2.BORDER_CONSTANT)

    outside = 1 - cv2.dilate(padded(inside), np.ones((3, 3), np.uint8))
    beyond = outside * (blur(padded(structure.mismatch * structure.valid), 2.5) + 0.01)
    bins, counts = _histograms(around, padded(matched * structure.valid), beyond)
    own, other = (_density(part, around.ndim == 2) for part in counts)
    odds = (own / (own + other + _RARE)).take(bins[MARGIN // 2 : -MARGIN // 2, MARGIN // 2 : -MARGIN // 2])
    return rise(blur(reduce(odds, 2), 1.2), *_OWN)


def _sides(image: np.ndarray, first: int, last: int, inset: int = 0) -> np.ndarray:
    """The lines from `first` to `last` within each side, end to end round the picture."""
    turned = (image, image.T[::-1], image[::-1, ::-1], image.T[:, ::-1])
    return np.concatenate([side[first:last, inset : -inset or None] for side in turned], 1)


def outline_edges(structure: Structure, around: np.ndarray) -> Outline:
    """`around` is the grey frame with its margin."""
    mismatch = _sides(blur(structure.mismatch, 1.2) / (blur(structure.valid, 1.2) + 0.05), 1, 2)
    strip = _sides(around, MARGIN - 8, MARGIN + 8, MARGIN)
    steps = np.abs(correlate(strip, _ALONG, _STEP)[1:-1, BLOCK // 2 :: BLOCK])
    is_edge = rise(steps[5:9].max(0, keepdims=True) / (np.maximum(steps[:3], steps[11:]).max(0) + 3), *_EDGE_LEAD)
    differs = rise(mismatch, 0.3, 0.7)
    return Outline(*(dot(is_edge, part) / (total(part) + 3) for part in (differs, 1 - differs)))
