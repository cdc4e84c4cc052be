"""Signs that a part which differs is the object itself. Cover comes from outside, and hides the outline too."""

from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.vision.difference.blocks import BLOCK, MARGIN, blur, enlarge, reduce, rise
from mitd_ros.vision.difference.structure import Structure

_MATCHED = (0.15, 0.5)  # the density of inliers from which a region counts as seen
_OWN = (0.35, 0.75)  # odds of a colour being the object's, against being the surroundings'
_RARE = 0.002  # the share below which a colour is nobody's
_COLOUR_BINS, _GREY_BINS = (8, 24, 12), (1, 24, 1)
# From the logarithms of blue, green and red, plus 30, to the bins of lightness, warmth and tint; and from that of grey.
_TO_COLOUR_BINS = np.array([[1.11, 1.11, 1.11, -11], [-6.4, 0, 6.4, 10], [-3.7, 7.4, -3.7, 6]], np.float32)
_TO_GREY_BINS = (10, -34)
_EDGE_LEAD = (0.8, 1.6)  # of the step on the outline, over the steps beside it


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


def _between(matched: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum.accumulate(matched), np.maximum.accumulate(matched[::-1])[::-1])


def enclosure(structure: Structure) -> Occlusion:
    matched = rise(blur(structure.inliers, 1), *_MATCHED)
    down, across = _between(matched), _between(matched.T).T
    return Occlusion(matched, np.maximum(down, across), np.minimum(down, across))


def _bins(image: np.ndarray) -> tuple[np.ndarray, tuple[int, int, int]]:
    logs = np.log(image.astype(np.float32) + 30)
    if image.ndim == 2:
        return (logs * _TO_GREY_BINS[0] + _TO_GREY_BINS[1]).clip(0, _GREY_BINS[1] - 1).astype(np.intp), _GREY_BINS
    places = tuple(cv2.transform(logs, _TO_COLOUR_BINS).astype(np.intp).transpose(2, 0, 1))
    return np.asarray(np.ravel_multi_index(places, _COLOUR_BINS, mode="clip")), _COLOUR_BINS


def _histogram(bins: np.ndarray, weights: np.ndarray, shape: tuple[int, int, int]) -> np.ndarray:
    counts = np.bincount(bins.ravel(), weights.ravel(), np.prod(shape)).astype(np.float32).reshape(shape)
    smooth = cv2.GaussianBlur(counts, (3, 3), 0.7).reshape(-1, shape[2])  # lightness and warmth
    return cv2.GaussianBlur(smooth, (3, 1), 0.7).ravel() / (weights.sum() + 1e-9)


def own_colours(structure: Structure, matched: np.ndarray, inside: np.ndarray, around: np.ndarray) -> np.ndarray:
    """From 0 to 1: where the frame has the colours of the matched part, rather than those just beyond the outline.

    `around` is the frame, grey or BGR, with its margin and at half the size. `inside` is the template's map.
    """

    def padded(values: np.ndarray) -> np.ndarray:
        rim = MARGIN // BLOCK
        return cv2.copyMakeBorder(values, rim, rim, rim, rim, cv2.BORDER_CONSTANT)

    outside = 1 - cv2.dilate(padded(inside), np.ones((3, 3), np.uint8))
    beyond = outside * (blur(padded(structure.mismatch * structure.valid), 2.5) + 0.01)
    bins, shape = _bins(around)
    own, other = (
        _histogram(bins, enlarge(part, bins.shape), shape) for part in (padded(matched * structure.valid), beyond)
    )
    odds = (own / (own + other + _RARE))[bins[MARGIN // 2 : -MARGIN // 2, MARGIN // 2 : -MARGIN // 2]]
    return rise(blur(reduce(odds.astype(np.float32), 2), 1.2), *_OWN)


def outline_edges(structure: Structure, around: np.ndarray) -> Outline:
    """`around` is the grey frame with its margin."""
    mismatch = blur(structure.mismatch, 1.2) / (blur(structure.valid, 1.2) + 0.05)
    turned = [(np.rot90(around, turn), np.rot90(mismatch, turn)) for turn in range(4)]
    strip = np.hstack([frame[MARGIN - 8 : MARGIN + 8, MARGIN:-MARGIN] for frame, _ in turned])
    steps = np.abs(cv2.blur(strip[2:] - strip[:-2], (9, 1)))[:, BLOCK // 2 :: BLOCK]
    is_edge = rise(steps[5:9].max(0) / (np.maximum(steps[:3].max(0), steps[11:].max(0)) + 3), *_EDGE_LEAD)
    differs = rise(np.concatenate([blocks[1] for _, blocks in turned]), 0.3, 0.7)
    return Outline(*(float(is_edge @ part / (part.sum() + 3)) for part in (differs, 1 - differs)))
