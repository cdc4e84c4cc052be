"""Spreads the search for newcomers over several frames."""

from collections.abc import Sequence

from mitd_ros.recognition.tiles import Tile, tiles_of


class TileScheduler:
    """Hands out a frame's tiles in turn, so that each is searched once a period."""

    def __init__(self) -> None:
        self._owed, self._next = 0.0, 0

    def due(self, shape: tuple[int, int], elapsed: float, period: float) -> Sequence[Tile]:
        tiles = tiles_of(*shape)
        if elapsed >= period:
            self._owed = 0.0
            return tiles
        self._owed += len(tiles) * elapsed / period
        first, count = self._next, min(int(self._owed), len(tiles))
        self._owed, self._next = self._owed - count, (first + count) % len(tiles)
        return [tiles[turn % len(tiles)] for turn in range(first, first + count)]
