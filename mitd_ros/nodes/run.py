"""The life of a node's process.

The node works in a thread and the main thread only waits for a signal, so that Ctrl-C and SIGTERM end the process
promptly even while it imports, compiles or enrols. The library's writes are atomic, so nothing is lost by that.
"""

import gc
import os
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from importlib import import_module
from typing import NoReturn, TypeVar

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from mitd_ros.errors import MitdError

Loaded = TypeVar("Loaded")
NODES = ("detector", "enroller", "localizer", "player", "demo")
NO_INTERFACES = (
    "mitd_interfaces is not built; colcon skips it inside the clone, so link it beside the clone "
    "(ln -s mitd_ros/mitd_interfaces src/), build and source the workspace again"
)
_GRACE = 1.0  # seconds for a callback to finish


def run(name: str) -> NoReturn:
    """Run `main()` of the module of that name, and exit with what it returns."""
    statuses: queue.SimpleQueue[int] = queue.SimpleQueue()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: statuses.put(0))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    worker = threading.Thread(target=lambda: statuses.put(_main(name)), daemon=True)
    worker.start()
    status = _first(statuses)
    rclpy.try_shutdown()
    worker.join(_GRACE)
    # Fast DDS leaves its shared memory behind unless every handle is freed, and destroy_node misses some.
    gc.unfreeze()
    gc.collect()
    sys.stdout.flush()
    os._exit(status)  # a thread may still be inside the compiler, which the interpreter's own exit would pull away


def _first(statuses: "queue.SimpleQueue[int]") -> int:
    """Python runs a handler only when this thread wakes, and a signal that another thread receives does not wake it."""
    while True:
        with suppress(queue.Empty):
            return statuses.get(timeout=0.1)


def spin(node: Node) -> int:
    """Serve a node until the process is told to end."""
    gc.freeze()  # or each full collection walks all of Numba's objects, which takes longer than a frame
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        executor.spin()
    finally:
        executor.shutdown()
        node.destroy_node()
    return 0


def interruptible(load: Callable[[], Loaded]) -> Loaded:
    """Call a function that may compile for long, but stop waiting for it when the process is told to end."""
    loading = ThreadPoolExecutor(1).submit(load)
    while not wait([loading], 0.1).done:
        if not rclpy.ok():
            raise InterruptedError
    return loading.result()


def _main(name: str) -> int:
    try:
        return int(import_module(f"mitd_ros.nodes.{name}").main())
    except Exception as error:
        if not rclpy.ok():  # whatever the node was doing fails once ROS has shut down
            return 0
        if isinstance(error, ModuleNotFoundError) and str(error.name).startswith("mitd_interfaces"):
            get_logger(name).fatal(NO_INTERFACES)
        elif isinstance(error, ModuleNotFoundError):
            get_logger(name).fatal(f"{error}; install the package's dependencies with rosdep, and numba with pip")
        else:
            get_logger(name).fatal(
                str(error) if isinstance(error, MitdError | TimeoutError) else traceback.format_exc()
            )
        return 1
