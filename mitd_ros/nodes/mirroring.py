"""The detector's end of mirroring: the link over ROS, and the thread that keeps the copy up to date."""

import os
import time
from collections import deque
from pathlib import Path

from rclpy.exceptions import InvalidNamespaceException
from rclpy.node import Node
from rclpy.validate_namespace import validate_namespace

from mitd_interfaces.msg import LibraryAsk, LibraryPiece
from mitd_ros.errors import MitdError
from mitd_ros.library.mirror.download import UnreachableError
from mitd_ros.library.mirror.mirror import Mirror
from mitd_ros.library.mirror.protocol import Ask, Piece
from mitd_ros.nodes.library_server import ASKS, PIECES, QOS, ask_of
from mitd_ros.nodes.side_node import SideNode

_PERIOD = 0.4  # seconds between looks at the enroller's library
# Seconds of work, then of rest. A thread that always wants Python's lock makes each frame many times slower.
_BURST, _REST = 0.001, 0.002
_RIVALRY = 10.0  # seconds for which two enrollers are reported after they last took turns


class _Link:
    def __init__(self, side: SideNode, namespace: str) -> None:
        self._side, self._token, prefix = side, os.urandom(8).hex(), namespace.rstrip("/")
        self._pieces: deque[LibraryPiece] = deque()
        self._enrollers: deque[str] = deque(maxlen=8)  # in the order in which they spoke
        self.rivals_until = self._rested_at = 0.0
        side.node.create_subscription(LibraryPiece, f"{prefix}/{PIECES}{self._token}", self._hear, QOS)
        self._asks = side.node.create_publisher(LibraryAsk, f"{prefix}/{ASKS}", QOS)

    def send(self, ask: Ask) -> None:
        self._asks.publish(LibraryAsk(mirror=self._token, **ask._asdict()))

    def receive(self, seconds: float) -> Piece | None:
        if time.thread_time() - self._rested_at > _BURST:
            time.sleep(_REST)
            self._rested_at = time.thread_time()
        deadline = time.monotonic() + seconds
        while not self._pieces:
            self._side.spin(max(0.0, deadline - time.monotonic()))
            if not self._pieces and time.monotonic() >= deadline:
                return None
        piece = self._pieces.popleft()
        return Piece(ask_of(piece.ask), piece.size, piece.offset, bytes(piece.data), piece.refusal)

    def _hear(self, piece: LibraryPiece) -> None:
        if not self._enrollers or piece.enroller != self._enrollers[-1]:
            if piece.enroller in self._enrollers:  # one that was restarted would not speak again
                self.rivals_until = time.monotonic() + _RIVALRY
            self._enrollers.append(piece.enroller)
        self._pieces.append(piece)


class Mirroring:
    """Keeps a folder in step with the library of the enroller in `namespace`, which counts from the root."""

    def __init__(self, owner: Node, namespace: str, folder: Path) -> None:
        self._namespace, self._failure = "/" + namespace.strip().strip("/"), ""
        try:
            validate_namespace(self._namespace)
        except InvalidNamespaceException as error:
            raise MitdError(f"mirror must be an enroller's namespace, such as /base, not {namespace!r}") from error
        self._side = SideNode(owner, "mirror")
        self._link = _Link(self._side, self._namespace)
        self._mirror = Mirror(folder, self._link, owner.get_logger().info)
        self._side.start(self._step)

    def close(self) -> None:
        self._side.close()

    def problems(self) -> dict[str, str]:
        problems = {"mirror": self._failure, "unmirrored": "; ".join(self._mirror.problems[:3])}
        if time.monotonic() < self._link.rivals_until:
            problems["enrollers"] = (
                f"several enrollers answer in {self._namespace}; give the mirrored one its own namespace"
            )
        return {key: text for key, text in problems.items() if text}

    def _step(self) -> None:
        try:
            self._mirror.update()
            self._failure = ""
        except UnreachableError:
            self._failure = (
                f"no enroller answers in the namespace {self._namespace}; the last copy of its library is used"
            )
        except Exception as error:  # whatever it is, the thread must go on and say so
            self._failure = f"the library of {self._namespace} is not being mirrored: {str(error) or repr(error)}"
        resume = time.monotonic() + _PERIOD
        while (left := resume - time.monotonic()) > 0:
            self._link.receive(left)  # and drop it, as it comes too late
