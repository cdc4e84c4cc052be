"""Aligning a side where it is expected, touching only the pixels near it."""

from collections.abc import Iterator

import cv2
import numpy as np

from mitd_ros.pipeline.canvas import SMALLEST, Canvas
from mitd_ros.pipeline.catalogue import Side
from mitd_ros.pipeline.confirmation import Effort, Fit, confirm
from mitd_ros.vision.geometry import area, shift, warp_onto, whole
from mitd_ros.vision.pyramid import Pyramid

_CELLS, _POSE_CELLS = 170, 330  # the finest levels that are used: enough for a steady outline, and for a pose
_LEAST = (0.1, 0.1, 0.08)
_HELD_ODDS = 4.0  # one try at a predicted place is far less likely to be fooled than a search
_PLAIN_AGREEMENT = 0.6  # holds a target whose detail is blurred away, or that never had any
_DOUBT = 0.85  # of a track's usual agreement, below which a fit may be half-aligned


def _other_starts(expected: np.ndarray, last: np.ndarray, reach: float) -> Iterator[np.ndarray]:
    yield expected
    flat = last.copy()
    flat[:2, :2] -= np.outer(flat[:2, 2], flat[2, :2])
    flat[2, :2] = 0
    yield flat
    for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        yield shift(x * reach, y * reach) @ expected


def _crop(canvas: Canvas, points: np.ndarray, share: float, least: int) -> tuple[Pyramid, int, int] | None:
    """Around some points, with a margin of a share of their extent; and the crop's left and top."""
    xs, ys = points.T.tolist()
    margin = share * min(max(xs) - min(xs), max(ys) - min(ys)) + 6
    left, top = int(max(min(xs) - margin, 0)) & ~7, int(max(min(ys) - margin, 0)) & ~7  # on the octaves' grid
    right, bottom = int(min(max(xs) + margin, canvas.shape[1])), int(min(max(ys) + margin, canvas.shape[0]))
    if min(right - left, bottom - top) < SMALLEST:
        return None
    return canvas.part(left, top, right, bottom, least), left, top


def _tries(side: Side, canvas: Canvas, expected: np.ndarray, last: np.ndarray) -> Iterator[tuple[Fit | None, int, int]]:
    """Fits in a crop, with its left and top. The first crop is tight, since the first try seldom fails."""
    cells = _POSE_CELLS if canvas.lens and side.size else _CELLS
    if crop := _crop(canvas, expected, 0.04, 24):
        part, left, top = crop
        yield confirm(side, part, warp_onto(expected, left, top), Effort(56, cells, _LEAST, _HELD_ODDS))[0], left, top
    if crop := _crop(canvas, np.concatenate([expected, last]), 0.3, 8):
        (part, left, top), reach = crop, 0.15 * abs(area(expected)) ** 0.5
        for warp in _other_starts(warp_onto(expected, left, top), warp_onto(last, left, top), reach):
            yield confirm(side, part, warp, Effort(14, cells, _LEAST, _HELD_ODDS))[0], left, top


def follow(
    side: Side, canvas: Canvas, expected: np.ndarray, last: np.ndarray, usual: float, min_score: float
) -> Fit | None:
    """The fit near the `expected` corners, if the frame confirms one.

    A fit that agrees less than is `usual` for the track is tried again from a coarser level, from the `last` corners
    without their perspective, and from four places around; the best is kept.
    """
    best = None
    for number, (fit, left, top) in enumerate(_tries(side, canvas, expected, last)):
        confirmed = fit and (fit.score >= min_score or fit.agreement > _PLAIN_AGREEMENT)
        if fit and confirmed and (best is None or fit.agreement > best.agreement + 0.01):
            fit.warp[:] = shift(left, top).dot(fit.warp)
            best = fit
        if best and best.agreement >= usual * (_DOUBT if number < 2 else 0.5):
            break
    return best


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
    onto = warp_onto((last - last.min(0)) / 2**octave - 0.5) @ np.linalg.inv(whole(pattern.shape))
    pattern = cv2.warpPerspective(pattern, onto, (width, height), borderMode=cv2.BORDER_REPLICATE)
    place = cv2.minMaxLoc(cv2.matchTemplate(small, pattern, cv2.TM_CCOEFF_NORMED))[3]
    corners = last - last.min(0) + (np.array(place) - 0.5) * 2**octave
    fit = follow(side, canvas, corners, corners, 0.8, min_score)
    return fit if fit and (is_beyond_doubt(fit, min_score) or fit.agreement > 0.8) else None
