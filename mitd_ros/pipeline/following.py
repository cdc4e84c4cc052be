"""Aligning a side where it is expected, touching only the pixels near it."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from mitd_ros.pipeline.canvas import SMALLEST, Canvas
from mitd_ros.pipeline.catalogue import Side
from mitd_ros.pipeline.confirmation import Effort, Fit, confirm
from mitd_ros.vision.geometry import box_corners, shift, warp_onto
from mitd_ros.vision.pyramid import Pyramid

_CELLS, _POSE_CELLS = 170, 330  # the finest levels that are used: enough for a steady outline, and for a pose
_LEAST = (0.1, 0.1, 0.08)
_HELD_ODDS = 4.0  # one try at a predicted place is far less likely to be fooled than a search
_PLAIN_AGREEMENT = 0.6  # holds a target whose detail is blurred away, or that never had any
_DOUBT = 0.85  # of a track's usual agreement, below which a fit may be half-aligned


def _starts(corners: np.ndarray, last: np.ndarray, reach: float) -> Iterator[tuple[np.ndarray, int]]:
    """Warps to try in turn, each with the number of cells to start at."""
    expected = warp_onto(corners)
    yield expected, 56
    yield expected, 14
    flat = warp_onto(last)
    flat[:2, :2] -= np.outer(flat[:2, 2], flat[2, :2])
    flat[2, :2] = 0
    yield flat, 14
    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        yield shift(x * reach, y * reach) @ expected, 14


def follow(
    side: Side, canvas: Canvas, expected: np.ndarray, last: np.ndarray, usual: float, min_score: float
) -> Fit | None:
    """The fit near the `expected` corners, if the frame confirms one.

    A fit that agrees less than is `usual` for the track is tried again from a coarser level, from the `last` corners
    without their perspective, and from four places around; the best is kept.
    """
    points = np.concatenate([expected, last]).astype(np.float32)
    left, top, width, height = cv2.boundingRect(points.clip(-1e5, 1e5))
    reach = 0.15 * cv2.contourArea(points[:4]) ** 0.5
    margin = int(1.5 * reach) + 12
    right, bottom = min(left + width + margin, canvas.shape[1]), min(top + height + margin, canvas.shape[0])
    left, top = max(left - margin, 0) & ~7, max(top - margin, 0) & ~7  # on the grid of the frame's own octaves
    if min(right - left, bottom - top) < SMALLEST:
        return None
    part, best = canvas.part(left, top, right, bottom), None
    cells = _POSE_CELLS if canvas.lens and side.size else _CELLS
    for number, (warp, first) in enumerate(_starts(expected - (left, top), last - (left, top), reach)):
        fit, _ = confirm(side, part, warp, Effort(first, cells, _LEAST, _HELD_ODDS))
        confirmed = fit and (fit.score >= min_score or fit.agreement > _PLAIN_AGREEMENT)
        if fit and confirmed and (best is None or fit.agreement > best.agreement + 0.01):
            best = fit
        if best and best.agreement >= usual * (_DOUBT if number < 2 else 0.5):
            break
    return best and replace(best, warp=shift(left, top) @ best.warp)


def sharpened(fit: Fit, frame: Pyramid) -> Fit:
    """A followed fit at the resolution of a search, to be judged as in one."""
    return confirm(fit.side, frame, fit.warp, Effort(_CELLS, least=_LEAST, odds=_HELD_ODDS))[0] or fit


def is_beyond_doubt(fit: Fit, min_score: float) -> bool:
    """Whether what `follow` gave would also convince a search, as it must where no track is held."""
    return fit.score >= min_score**0.64


def find_again(side: Side, canvas: Canvas, last: np.ndarray, min_score: float) -> Fit | None:
    """Look all over a small copy of the frame for a side as it was last seen. It needs no features."""
    frame, size = canvas.whole(), np.ptp(last, axis=0)
    octave = int(np.clip(np.log2(size.min() / 14), 0, len(frame.levels) - 1))
    small, pattern = frame.level(octave), side.template.level(len(side.template.levels) // 2)[1:-1, 1:-1]
    width, height = np.maximum(size / 2**octave, 2).astype(int).tolist()
    if width >= small.shape[1] or height >= small.shape[0]:
        return None
    onto = warp_onto((last - last.min(0)) / 2**octave - 0.5) @ np.linalg.inv(
        warp_onto(box_corners(0, 0, *pattern.shape[::-1]))
    )
    pattern = cv2.warpPerspective(pattern, onto, (width, height), borderMode=cv2.BORDER_REPLICATE)
    place = cv2.minMaxLoc(cv2.matchTemplate(small, pattern, cv2.TM_CCOEFF_NORMED))[3]
    corners = last - last.min(0) + (np.array(place) - 0.5) * 2**octave
    fit = follow(side, canvas, corners, corners, 0.8, min_score)
    return fit if fit and (is_beyond_doubt(fit, min_score) or fit.agreement > 0.8) else None
