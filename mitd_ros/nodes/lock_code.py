"""Gets the box lock's code ready while a node goes on answering."""

import os
import threading
from contextlib import suppress

from rclpy.node import Node
from rclpy.task import Future

from mitd_ros.nodes.feed import steady_timer
from mitd_ros.tracking.lock.warm_up import follow_a_pattern
from mitd_ros.tracking.tracker import Tracker
from mitd_ros.vision.simd.jit import event
from mitd_ros.vision.simd.rehearsal import rehearse_elsewhere

_NICENESS = 10  # a tenth of a busy core; with less, a lock could wait for minutes
_POLL = 0.05  # seconds


class _NotCachedError(Exception):
    pass


class _NoCompiling(event.Listener):
    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def on_start(self, _: object) -> None:
        if threading.get_ident() == self._thread:
            raise _NotCachedError

    def on_end(self, _: object) -> None:
        """Numba requires it."""


class LockCode:
    """Loads it at once if it is cached. Otherwise another process compiles it, since here that would hold the GIL."""

    def __init__(self, node: Node) -> None:
        self._node, self._ready, self._compiler = node, threading.Event(), None
        try:
            with event.install_listener("numba:compile", _NoCompiling()):
                follow_a_pattern()
            self._ready.set()
        except _NotCachedError:
            with suppress(OSError):  # as when memory is too short for another process
                self._compiler = rehearse_elsewhere(follow_a_pattern)
                os.setpriority(os.PRIO_PROCESS, self._compiler.pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)
            threading.Thread(target=self._load, daemon=True).start()

    @property
    def is_ready(self) -> bool:
        return self._ready.is_set()

    async def wait(self) -> None:
        """The node's other callbacks go on meanwhile, if they are in another group than the caller."""
        if self.is_ready:
            return
        self._node.get_logger().info("waiting for the box lock to be compiled, which happens once after an install")
        ready = Future(executor=self._node.executor)
        timer = steady_timer(self._node, _POLL, lambda: ready.set_result(None) if self.is_ready else None)
        try:
            await ready
        finally:
            self._node.destroy_timer(timer)

    def close(self) -> None:
        if self._compiler:
            self._compiler.kill()
            self._compiler.wait()

    def _load(self) -> None:
        try:
            if self._compiler and self._compiler.wait() == 0:
                Tracker.prepare_lock()
        finally:
            self._ready.set()  # after a failure the first lock compiles, and reports what goes wrong
