"""The plot of an evaluation."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.media.sheet import FAINT, INK, blank, write

_SIZE = (960, 600)
_LEFT, _TOP, _RIGHT, _BOTTOM = 80, 120, 920, 520
_FOUND, _WRONG, _GRID = (178, 114, 0), (0, 94, 213), (228, 228, 228)  # blue and orange, which colour blindness spares
_MOST_TICKS = 8


class OperatingPoint(NamedTuple):
    min_score: float
    found: int
    """Frames in which the right target was found."""
    wrong: int
    """Frames that were given a wrong name."""


def plot_min_score(curve: Sequence[OperatingPoint], chosen: float, *, findable: int, frames: int) -> np.ndarray:
    """A BGR plot. `chosen` is one of the curve's thresholds, and `findable` of the `frames` show a target."""
    highest = max(findable, 1, *(point.wrong for point in curve))
    steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    step = next(step for step in steps if step * _MOST_TICKS >= highest)
    top, sheet = -(-highest // step) * step, blank(*_SIZE)

    def at(min_score: float, count: float) -> tuple[int, int]:
        return round(_LEFT + min_score * (_RIGHT - _LEFT)), round(_BOTTOM - count / top * (_BOTTOM - _TOP))

    for count in range(0, top + 1, step):
        cv2.line(sheet, at(0, count), at(1, count), _GRID if count else INK)
        write(sheet, str(count), _LEFT - 8, at(0, count)[1], anchor=1)
    for tenth in range(11):
        x = at(tenth / 10, 0)[0]
        cv2.line(sheet, (x, _BOTTOM), (x, _BOTTOM + 6), INK)
        write(sheet, f"{tenth / 10:.1f}", x, _BOTTOM + 22, anchor=0.5)
    write(sheet, "min_score", (_LEFT + _RIGHT) / 2, _BOTTOM + 55, height=18, anchor=0.5)
    write(sheet, "frames", _LEFT - 8, _TOP - 28, colour=FAINT, anchor=1)
    cv2.line(sheet, at(chosen, 0), (at(chosen, 0)[0], _TOP - 14), FAINT)
    write(sheet, f"{chosen:g}", at(chosen, 0)[0], _TOP - 26, colour=FAINT, anchor=0.5)

    now = next(point for point in curve if point.min_score == chosen)
    write(sheet, f"Found and wrong against min_score, with the counts at {chosen:g}", _LEFT, 26, height=20)
    series = (
        (f"found: {now.found} of {findable} with a target", [point.found for point in curve], _FOUND, 6),
        (f"a wrong name: {now.wrong} of all {frames}", [point.wrong for point in curve], _WRONG, 4),
    )
    for left, (label, counts, colour, radius) in zip((_LEFT + 12, _LEFT + 420), series, strict=True):
        points = [at(point.min_score, count) for point, count in zip(curve, counts, strict=True)]
        cv2.polylines(sheet, [np.array(points, np.int32)], False, colour, 2, cv2.LINE_AA)
        for centre in (*points, (left, 60)):
            cv2.circle(sheet, centre, radius, colour, cv2.FILLED, cv2.LINE_AA)
        write(sheet, label, left + 12, 60, colour=colour)
    return sheet
