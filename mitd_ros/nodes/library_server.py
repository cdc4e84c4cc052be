"""The enroller's end of mirroring.

Each mirror has its own topic for the answers, since Fast DDS sends a service's answers to all of its clients. The
topics are best effort: a mirror asks again far sooner than DDS would repair a loss.
"""

import os
import re
import time
from array import array
from pathlib import Path

from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile, ReliabilityPolicy

from mitd_interfaces.msg import LibraryAsk, LibraryPiece
from mitd_ros.library.mirror.origin import Origin
from mitd_ros.library.mirror.protocol import Ask
from mitd_ros.nodes.side_node import SideNode

ASKS, PIECES = "_library/asks", "_library/pieces_"
QOS = QoSProfile(depth=256, reliability=ReliabilityPolicy.BEST_EFFORT)
_MOST_MIRRORS = 256
_FORGOTTEN_AFTER = 60.0  # seconds in which a mirror has not asked


def ask_of(message: LibraryAsk) -> Ask:
    return Ask(*(getattr(message, field) for field in Ask._fields))


class LibraryServer:
    """Answers also while the enroller is busy with a request."""

    def __init__(self, owner: Node, folder: Path) -> None:
        self._origin, self._side, self._token = Origin(folder), SideNode(owner, "library"), os.urandom(8).hex()
        self._mirrors: dict[str, tuple[Publisher, float]] = {}  # with the time of the last ask, oldest first
        self._side.node.create_subscription(LibraryAsk, ASKS, self._answer, QOS)
        self._side.start(self._side.spin)

    def close(self) -> None:
        self._side.close()

    def _answer(self, ask: LibraryAsk) -> None:
        if not re.fullmatch("[0-9a-f]{16}", ask.mirror):
            return
        publisher, answer = self._publisher(ask.mirror), LibraryPiece(ask=ask, enroller=self._token)
        for piece in self._origin.answer(ask_of(ask)):
            answer.size, answer.offset, answer.data = piece.size, piece.offset, array("B", piece.data)
            answer.refusal = piece.refusal.encode(errors="replace").decode()
            publisher.publish(answer)

    def _publisher(self, mirror: str) -> Publisher:
        node, now = self._side.node, time.monotonic()
        known = self._mirrors.pop(mirror, None)
        for other, (publisher, asked) in list(self._mirrors.items()):
            if len(self._mirrors) < _MOST_MIRRORS and now - asked < _FORGOTTEN_AFTER:
                break
            node.destroy_publisher(publisher)
            del self._mirrors[other]
        publisher = known[0] if known else node.create_publisher(LibraryPiece, PIECES + mirror, QOS)
        self._mirrors[mirror] = publisher, now
        return publisher
