"""Look-ups in TF, and messages that wait for it without holding up the node."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.node import Node
from rclpy.time import Time as Moment
from tf2_ros import Buffer, TransformException, TransformListener

from mitd_ros.errors import MitdError
from mitd_ros.nodes.feed import steady_timer
from mitd_ros.nodes.poses import pose_matrix

_LONGEST_WAIT = 0.2  # seconds, as Nav2's docking server waits
_POLL = 0.005
_REWIND = 1.0  # seconds that stamps must run back to be a bag or a simulation that has started again


class Transforms:
    def __init__(self, node: Node) -> None:
        self._buffer = Buffer()
        self._listener = TransformListener(self._buffer, node)
        self.topic: str = self._listener.tf_sub.topic_name
        self._newest: dict[str, float] = {}

    def lookup(self, parent: str, child: str, stamp: Time) -> np.ndarray:
        """(4, 4), child to parent at that time, or a `MitdError`."""
        try:
            found = self._buffer.lookup_transform_core(parent.lstrip("/"), child.lstrip("/"), Moment.from_msg(stamp))
        except TransformException as error:
            raise MitdError(f"{self.topic} does not lead from {parent} to {child!r}: {error}") from error
        return pose_matrix(found.transform)

    def find(self, parent: str, child: str, stamp: Time) -> np.ndarray | None:
        try:
            return self.lookup(parent, child, stamp) if parent else None
        except MitdError:
            return None

    def is_coming(self, parent: str, child: str, stamp: Time) -> bool:
        """Whether TF joins the frames, but not yet at that time."""
        return self.find(parent, child, stamp) is None and self.find(parent, child, Time()) is not None

    def note(self, camera: str, stamp: float) -> None:
        """TF refuses whatever is much older than what it has, so it must start again when time does."""
        if stamp < self._newest.get(camera, stamp) - _REWIND:
            self._buffer.clear()  # the static ones stay
        self._newest[camera] = stamp


class WaitingRoom:
    """Passes messages on in their order, each as soon as it need not wait or has waited long enough."""

    def __init__(self, node: Node, must_wait: Callable[[Any], bool], callback: Callable[[Any], None]) -> None:
        self._must_wait, self._callback = must_wait, callback
        self._waiting: deque[tuple[float, Any]] = deque()
        self._timer = steady_timer(node, _POLL, self._release)
        self._timer.cancel()

    def add(self, message: Any) -> None:
        self._waiting.append((time.monotonic() + _LONGEST_WAIT, message))
        self._release()

    def _release(self) -> None:
        while self._waiting:
            deadline, message = self._waiting[0]
            if time.monotonic() < deadline and self._must_wait(message):
                self._timer.reset()
                return
            self._callback(self._waiting.popleft()[1])
        self._timer.cancel()
