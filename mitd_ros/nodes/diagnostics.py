"""The summary on /diagnostics, and the log lines that go with it."""

import time
from collections.abc import Mapping

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

PERIOD = 1.0  # REP 107
_REPEAT = 30.0  # seconds before a lasting problem is logged again
_PERCENTILES = {"p50": 50, "p95": 95, "max": 100}


class Diagnostics:
    """Rates and percentiles cover the time since the last summary."""

    def __init__(self, node: Node) -> None:
        self.processed = 0
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._frames: list[Mapping[str, float]] = []
        self._logged: dict[str, float] = {}
        self._since, self._received = time.monotonic(), 0

    def restart(self) -> None:
        self.processed, self._frames = 0, []
        self._since, self._received = time.monotonic(), 0

    def record(self, milliseconds: Mapping[str, float]) -> None:
        self.processed += 1
        self._frames.append(milliseconds)

    def summarise(self, topic: str, received: int, facts: Mapping[str, object], problems: Mapping[str, str]) -> None:
        """`received` counts the frames since `restart`; `problems` are explanations by kind."""
        now = time.monotonic()
        values = {
            "input rate (Hz)": f"{(received - self._received) / (now - self._since):.1f}",
            "output rate (Hz)": f"{len(self._frames) / (now - self._since):.1f}",
            "frames received": received,
            "frames processed": self.processed,
            **facts,
            **self._percentiles(),
        }
        level = DiagnosticStatus.OK
        if problems:
            level = DiagnosticStatus.WARN if self._frames else DiagnosticStatus.ERROR
        self._since, self._received, self._frames = now, received, []
        for kind, problem in problems.items():
            if now - self._logged.get(kind, -np.inf) >= _REPEAT:
                self._logged[kind] = now
                self._node.get_logger().warning(problem)
        idle = "running" if self.processed else "waiting for the first frame"
        self.publish(level, " | ".join(problems.values()) or idle, topic, values)

    def publish(self, level: bytes, message: str, topic: str = "", values: Mapping[str, object] | None = None) -> None:
        name = f"{self._node.get_fully_qualified_name()[1:]}: detection"
        status = DiagnosticStatus(level=level, name=name, message=message, hardware_id=topic)
        status.values = [KeyValue(key=key, value=str(value)) for key, value in (values or {}).items()]
        summary = DiagnosticArray(status=[status])
        summary.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(summary)

    def _percentiles(self) -> dict[str, str]:
        if not self._frames:
            return {}
        table = np.percentile([list(frame.values()) for frame in self._frames], list(_PERCENTILES.values()), axis=0)
        return {
            f"{stage} {label} (ms)": f"{value:.2f}"
            for stage, column in zip(self._frames[0], table.T, strict=True)
            for label, value in zip(_PERCENTILES, column, strict=True)
        }
