"""What a link can bear, going by its round trips and its losses."""

import time
from collections import deque

from mitd_ros.library.mirror.protocol import PACKET, Ask

_LEAST_WAIT, _LONGEST_WAIT = 0.03, 1.0  # seconds
# Linux keeps the fragments of a datagram that lost one for 30 s, in 4 MB, and drops the fragments of every program
# while that is full. So many lost blocks take less than half of it.
_MOST_LOST, _KEPT_FOR = 80, 30.0


class Pace:
    def __init__(self) -> None:
        self.wait = self._round_trip = 0.1
        """Seconds without a piece, after which those under way count as lost."""
        self._losses: deque[float] = deque(maxlen=_MOST_LOST)

    @property
    def in_packets(self) -> bool:
        """Whether whole blocks, which cost far less processor time, are being lost too often."""
        return len(self._losses) == _MOST_LOST and time.monotonic() - self._losses[0] < _KEPT_FOR

    def answered(self, ask: Ask) -> None:
        self._round_trip += ((time.monotonic_ns() - ask.time) / 1e9 - self._round_trip) / 4
        self.wait = min(max(2 * self._round_trip, _LEAST_WAIT), _LONGEST_WAIT)

    def lost(self, ask: Ask) -> None:
        if not ask.in_packets and ask.length > PACKET:
            self._losses.append(time.monotonic())

    def timed_out(self) -> None:
        self.wait = min(1.5 * self.wait, _LONGEST_WAIT)
