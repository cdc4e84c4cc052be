"""Spares the search of tiles that are the same as when nothing was found in them."""

import cv2
import numpy as np

from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.tiles import Tile, tiles_of

_OCTAVE = 2  # at which frames are compared: noise has averaged out there, and the smallest target has not
_CHANGED = 8  # grey levels, in any one pixel


class Stillness:
    def __init__(self) -> None:
        self._greys: dict[Tile, np.ndarray] = {}
        self._sought: tuple[object, ...] = ()

    def changed(self, frame: UndistortedFrame, *sought: object) -> list[Tile]:
        """Each since it was last given. `sought` is all else on which a search depends."""
        if (frame.shape, sought) != self._sought:
            self._greys, self._sought = {}, (frame.shape, sought)
        octave = min(_OCTAVE, len(frame.pyramid.levels) - 1)
        grey, changed = frame.pyramid.level(octave), []
        for tile in tiles_of(*frame.shape):
            edges = tile.left, tile.top, tile.right, tile.bottom
            left, top, right, bottom = (edge << tile.octave >> octave for edge in edges)
            part = grey[top : bottom + 1, left : right + 1]
            if tile not in self._greys or cv2.norm(self._greys[tile], part, cv2.NORM_INF) >= _CHANGED:
                self._greys[tile] = part.copy()
                changed.append(tile)
        return changed

    def forget(self) -> None:
        self._sought = ()
