"""Spares the search of a frame that is the same as one in which nothing was found."""

import cv2
import numpy as np

from mitd_ros.recognition.frame import UndistortedFrame

_OCTAVE = 2  # at which frames are compared: noise has averaged out there, and the smallest target has not
_CHANGED = 8  # grey levels, in any one pixel


class Stillness:
    def __init__(self) -> None:
        self._grey: np.ndarray | None = None
        self._sought: tuple[object, ...] = ()

    def is_unchanged(self, frame: UndistortedFrame, *sought: object) -> bool:
        """Since the last frame for which this was false. `sought` is all else on which a search depends."""
        grey = frame.pyramid.level(min(_OCTAVE, len(frame.pyramid.levels) - 1))
        before = self._grey if sought == self._sought else None
        if before is not None and before.shape == grey.shape and cv2.norm(before, grey, cv2.NORM_INF) < _CHANGED:
            return True
        self._grey, self._sought = grey.copy(), sought
        return False

    def forget(self) -> None:
        self._grey = None
