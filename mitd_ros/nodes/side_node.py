"""A hidden node with a thread of its own, for work that must neither wait for its owner's nor hold it up."""

import threading
from collections.abc import Callable

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

_GRACE = 0.5  # seconds for the thread to end


class ClosedError(Exception):
    """Ends the work."""


class SideNode:
    def __init__(self, owner: Node, job: str) -> None:
        self.node = Node(
            f"_{owner.get_name()}_{job}",
            namespace=owner.get_namespace(),
            context=owner.context,
            use_global_arguments=False,  # which would give it the owner's name
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._executor = SingleThreadedExecutor(context=owner.context)
        self._executor.add_node(self.node)
        self._thread: threading.Thread | None = None
        self._is_closed = False

    def start(self, step: Callable[[], None]) -> None:
        """Call `step` again and again. It must `spin`."""
        self._thread = threading.Thread(target=self._work, args=[step], daemon=True)
        self._thread.start()

    def spin(self, seconds: float | None = None) -> None:
        """Wait for one callback and run it."""
        if self.is_over:
            raise ClosedError
        self._executor.spin_once(seconds)

    @property
    def is_over(self) -> bool:
        return self._is_closed or not self.node.context.ok()

    def close(self) -> None:
        if self._thread and not self._is_closed:
            self._is_closed = True
            self._executor.wake()
            self._thread.join(_GRACE)

    def _work(self, step: Callable[[], None]) -> None:
        try:
            while True:
                step()
        except Exception:
            if not self.is_over:  # whatever it was doing fails once ROS has shut down
                raise
        finally:
            self._executor.shutdown()
            self.node.destroy_node()
