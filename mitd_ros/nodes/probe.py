"""A blocking client of the nodes, for the demo, the benchmarks and tests."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile

Found = TypeVar("Found")
PATIENCE = 300.0  # seconds; a node's first start compiles
DISCOVERY = 0.2  # seconds for a server to learn of a new client; until then Fast DDS drops its answers


class Probe:
    """Callbacks run only inside `wait`, `call` and `idle`."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.check: Callable[[], None] = lambda: None
        """Called while waiting; it may raise to give up early."""
        self._clients: dict[str, Any] = {}
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)

    def close(self) -> None:
        self._executor.shutdown()
        self.node.destroy_node()

    def wait(self, condition: Callable[[], Found | None], what: str, timeout: float = PATIENCE) -> Found:
        """Return the first true value of `condition`, or raise a `TimeoutError` that names `what`."""
        deadline = time.monotonic() + timeout
        while not (found := condition()):
            self.check()
            if time.monotonic() > deadline or not self.node.context.ok():
                raise TimeoutError(f"waited {timeout:.0f} s in vain for {what}")
            self._executor.spin_once(0.05)
        return found

    def idle(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._executor.spin_once(left)

    def listen(self, kind: type, topic: str, qos: QoSProfile | int = 100) -> list[Any]:
        """A list that gathers the topic's messages."""
        messages: list[Any] = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def call(self, kind: Any, service: str, **fields: Any) -> Any:
        is_new = service not in self._clients
        if is_new:
            self._clients[service] = self.node.create_client(kind, service)
        client = self._clients[service]
        if is_new or not client.service_is_ready():
            self.wait(client.service_is_ready, f"the service {service}")
            self.idle(DISCOVERY)
        return self.result(client.call_async(kind.Request(**fields)), f"an answer from {service}")

    def result(self, future: Any, what: str) -> Any:
        self.wait(future.done, what)
        return future.result()
