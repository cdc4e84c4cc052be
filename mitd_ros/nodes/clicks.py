"""Two clicks on `debug_image` in rqt_image_view, as the corners of a box to lock on."""

import math
import time
from collections.abc import Callable

import cv2
import numpy as np
from geometry_msgs.msg import Point
from rclpy.node import Node

from mitd_ros.errors import MitdError
from mitd_ros.nodes.parameters import Option

OPTIONS = {"click_to_lock": Option(False, "Lock on the box between two clicks on debug_image in rqt_image_view.")}
_PATIENCE = 10.0  # seconds for which a first click waits for the second
_SAME_PLACE = 4  # pixels, within which two clicks mean no box


class Clicks:
    """rqt_image_view sends each click, in the image's pixels, on the image's topic with `_mouse_left` added."""

    def __init__(self, node: Node, lock: Callable[[list[float]], object], unlock: Callable[[], object]) -> None:
        self._node, self._lock, self._unlock = node, lock, unlock
        self._first: tuple[Point, float] | None = None
        topic = f"{node.resolve_topic_name('debug_image')}_mouse_left"
        self._subscription = node.create_subscription(Point, topic, self._take, 10)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def draw(self, picture: np.ndarray) -> None:
        """A cross at a first click that waits."""
        if first := self._waiting:
            for colour, thickness in (((0, 0, 0), 3), ((255, 255, 255), 1)):
                cv2.drawMarker(picture, (round(first.x), round(first.y)), colour, cv2.MARKER_CROSS, 30, thickness)

    @property
    def _waiting(self) -> Point | None:
        return self._first[0] if self._first and time.monotonic() - self._first[1] < _PATIENCE else None

    def _take(self, click: Point) -> None:
        if not math.hypot(click.x, click.y) < 1e6:
            self._node.get_logger().warning(f"a click at {click.x}, {click.y} is not in the picture")
            return
        if (first := self._waiting) is None:
            self._first = (click, time.monotonic())
            return
        self._first, width, height = None, abs(click.x - first.x), abs(click.y - first.y)
        try:
            if max(width, height) <= _SAME_PLACE:
                self._unlock()
            else:
                self._lock([min(first.x, click.x), min(first.y, click.y), width, height])
        except MitdError as error:
            self._node.get_logger().warning(f"no lock from these clicks: {error}")
