"""The time that the stages of one frame take."""

import time

from mitd_ros.recognition.detection import STAGES

_NO_TIME = dict.fromkeys(STAGES, 0.0)


class Stopwatch:
    def __init__(self) -> None:
        self.milliseconds = _NO_TIME.copy()
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        """Book the time since the last lap to a stage."""
        before, self._last = self._last, time.perf_counter()
        self.milliseconds[stage] += 1e3 * (self._last - before)
