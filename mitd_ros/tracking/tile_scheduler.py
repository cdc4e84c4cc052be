"""Spreads the search of a large frame over several, so that each is answered before the next one comes."""

from collections.abc import Iterable

from mitd_ros.recognition.tiles import Tile, tiles_of

# What a processor half as fast as a desktop's takes. They are not measured, so that a replay gives the same answers.
_OTHER_WORK = 0.013  # seconds of each frame for receiving and decoding it, and for following
_SEARCH = 0.01  # seconds for 640x480 pixels


class TileScheduler:
    """Hands out the tiles that have waited longest.

    Each has its turn once a period. Those that are overdue, or were hurried, go as soon as a frame has time for them.
    """

    def __init__(self) -> None:
        self._shape, self._owed, self._now = (0, 0), 0.0, 0.0
        self._searched: dict[Tile, float] = {}

    def hurry(self, shape: tuple[int, int], tiles: Iterable[Tile], wait: float) -> None:
        """Treat these as if they had waited for at least so long."""
        searched = self._times(shape)
        for tile in tiles:
            searched[tile] = min(searched[tile], self._now - wait)

    def due(self, shape: tuple[int, int], elapsed: float, period: float, skipped: int = 0) -> list[Tile]:
        """For a frame that comes `elapsed` seconds after the last.

        A gap that `skipped` frames have left gives no more time, or one late answer would make the next one later.
        """
        searched, self._now = self._times(shape), self._now + elapsed
        self._owed = self._owed + len(searched) * elapsed / period if elapsed < period else len(searched)
        if self._owed < 1 and min(searched.values()) > self._now - period:
            return []
        due: list[Tile] = []
        spare = elapsed / (1 + skipped) - _OTHER_WORK
        for tile in sorted(searched, key=searched.__getitem__):
            spare -= _SEARCH * tile.share
            if self._owed < 1 and (searched[tile] > self._now - period or (due and spare < 0)):
                break
            due.append(tile)
            self._owed = max(self._owed - 1, 0)
            del searched[tile]  # of those that have waited equally long, it comes last from now on
            searched[tile] = self._now
        return sorted(due, key=tiles_of(*shape).index)

    def all(self, shape: tuple[int, int]) -> list[Tile]:
        return self.due(shape, 0, 0)

    def _times(self, shape: tuple[int, int]) -> dict[Tile, float]:
        if shape != self._shape:
            self._shape, self._searched = shape, dict.fromkeys(tiles_of(*shape), self._now)
        return self._searched
