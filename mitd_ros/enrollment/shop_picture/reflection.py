"""Cutting a floor reflection or a contact shadow off the foot of a silhouette."""

from collections.abc import Iterator

import cv2
import numpy as np

MAX_HEIGHT = 0.45  # of the silhouette; more removes longer reflections, and risks more of the print
NOISE = 2.0  # grey levels that are no step; more bears more noise, but misses the foot of a white object
FULL_STEP = 0.65  # relative drop in contrast that counts in full; more favours bold print over a faint foot
MAX_CLIMB = 2  # rows a column; more follows the foot of a narrower side, and is slower
BEND = 0.15  # cost of a row's climb; more ignores print, and cuts across a steep foot
MIN_EVIDENCE = 0.3  # mean along a foot; less finds the foot of darker reflections, and cuts into print
SEAMS = 3  # more finds the foot among more bands of print, and is slower
MAX_OPACITY = 0.6  # a reflection's contrast over the object's; more removes stronger ones, and risks print
MIN_FADING = 0.6  # share of the columns that must fade; less removes patchier reflections, and pale feet
MAX_FADE = 0.8  # the far third's mean contrast over the near third's least; more removes slower fades, and pale feet


def without_reflection(mask: np.ndarray, foreground: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    """`mask` down to the object's foot: a drop in `contrast` with the ground, beneath which the `foreground` fades.

    The best seam may also be a band of print or the end of the reflection, so several are tried, from the bottom up.
    """
    left, top, cols, rows = cv2.boundingRect(mask.astype(np.uint8))
    window = np.s_[top + int(rows * (1 - MAX_HEIGHT)) :, left : left + cols]
    cut, levels, remaining = mask.copy(), contrast[window], foreground[window].copy()
    ceiling = MAX_OPACITY * np.percentile(contrast[mask], 98)
    for foot in sorted(_seams(_foot_evidence(levels) * mask[window]), key=np.mean, reverse=True):
        depth = np.arange(len(levels))[:, None] - foot
        if _fades(levels, depth, remaining, ceiling):
            cut[window] &= depth <= 0
            remaining &= depth <= 0
    return cut


def _seams(evidence: np.ndarray) -> Iterator[np.ndarray]:
    """The best few seams, each clear of those before it."""
    for _ in range(SEAMS):
        seam = _best_seam(evidence)
        distance = np.abs(np.arange(len(evidence))[:, None] - seam)
        if evidence[distance == 0].mean() < MIN_EVIDENCE:
            return
        yield seam
        evidence = evidence * (distance > 3)


def _foot_evidence(contrast: np.ndarray) -> np.ndarray:
    """How far each pixel's contrast exceeds that of all beneath it."""
    padded = np.pad(contrast, ((0, 2), (0, 0)), mode="edge")
    beneath = np.maximum.accumulate(padded[::-1])[::-1][2:]
    return np.clip((contrast - beneath - NOISE) / (contrast + 1) / FULL_STEP, 0, 1)


def _best_seam(evidence: np.ndarray) -> np.ndarray:
    """The row in each column of the connected path with the most evidence, by dynamic programming."""
    climbs = np.arange(-MAX_CLIMB, MAX_CLIMB + 1)
    costs = BEND * np.abs(climbs)
    totals = np.pad(evidence.T, ((0, 0), (MAX_CLIMB, MAX_CLIMB)), constant_values=-np.inf)
    neighbours = np.lib.stride_tricks.sliding_window_view(totals, len(evidence), axis=1)
    for column in range(1, len(totals)):
        totals[column, MAX_CLIMB:-MAX_CLIMB] += (neighbours[column - 1] - costs[:, None]).max(axis=0)
    seam = [int(totals[-1].argmax()) - MAX_CLIMB]
    for column in neighbours[-2::-1]:
        seam.append(seam[-1] + climbs[(column[:, seam[-1]] - costs).argmax()])
    return np.array(seam[::-1])


def _fades(contrast: np.ndarray, depth: np.ndarray, inside: np.ndarray, ceiling: float) -> bool:
    """Whether the contrast stays under `ceiling` and falls with the `depth`, as that of a pale band does not."""
    below = inside & (depth > 1)
    lengths = below.sum(axis=0)
    if lengths.sum() < len(lengths) or np.percentile(contrast[below], 98) > ceiling:
        return False
    rank = np.cumsum(below, axis=0)
    third = np.maximum(lengths // 3, 1)
    near = np.where(below & (rank <= third), contrast, 255).min(axis=0)
    far = np.where(below & (rank > lengths - third), contrast, 0).sum(axis=0) / third
    return bool(np.average(far < MAX_FADE * near, weights=lengths) >= MIN_FADING)
