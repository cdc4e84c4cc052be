"""Where in a frame to search for targets that no track follows."""

import math
from collections.abc import Collection

import numpy as np

from mitd_ros.recognition.frame import SMALLEST
from mitd_ros.recognition.tiles import Tile, tiles_of
from mitd_ros.tracking.step import Step
from mitd_ros.tracking.stillness import Stillness
from mitd_ros.tracking.tile_scheduler import TileScheduler
from mitd_ros.tracking.track import Track


def _tiles_at(point: np.ndarray, shape: tuple[int, int]) -> list[Tile]:
    """One of each octave."""
    x, y = np.nan_to_num(point).clip(0, (shape[1] - 1, shape[0] - 1)).astype(int).tolist()
    return [
        tile
        for tile in tiles_of(*shape)
        if tile.left <= x >> tile.octave < tile.right and tile.top <= y >> tile.octave < tile.bottom
    ]


class Lookout:
    """Hurries the tiles whose last search may no longer hold."""

    def __init__(self) -> None:
        self._scheduler, self._stillness = TileScheduler(), Stillness()
        self._shape, self._stamp = (0, 0), math.inf

    def tiles(self, step: Step, held: Collection[Track], followed: Collection[Track], *sought: object) -> list[Tile]:
        """Given the tracks that the last frame confirmed, and those that this one does."""
        shape, period, scheduler = step.frame.shape, step.settings.search_period, self._scheduler
        is_of_a_stream = shape == self._shape and step.stamp > self._stamp
        self._shape, self._stamp = shape, step.stamp
        if min(shape) < SMALLEST:
            return []
        if held or followed:
            self._stillness.forget()
            stale: Collection[Tile] = () if held == followed else tiles_of(*shape)
        else:
            stale = self._stillness.changed(step.frame, *sought, step.settings)
        if stale and not is_of_a_stream:  # nothing says that another frame will come soon
            return scheduler.all(shape)
        if stale:
            scheduler.hurry(shape, stale, period)
            for track in (track for track in held if track not in followed):
                scheduler.hurry(shape, _tiles_at(track.expected(step.stamp).mean(0), shape), math.inf)
        return scheduler.due(shape, step.elapsed, period, step.skipped)
