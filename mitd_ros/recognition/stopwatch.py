"""The time that the stages of one frame take."""

import time
from threading import get_ident

from mitd_ros.recognition.detection import STAGES

_NO_TIME = dict.fromkeys(STAGES, 0.0)


class Stopwatch:
    def __init__(self) -> None:
        self.milliseconds = _NO_TIME.copy()
        self._last, self._thread = time.perf_counter(), get_ident()

    def lap(self, stage: str) -> None:
        """Book the time since the last lap to a stage. What other threads do meanwhile is not booked."""
        if get_ident() != self._thread:
            return
        before, self._last = self._last, time.perf_counter()
        self.milliseconds[stage] += 1e3 * (self._last - before)
