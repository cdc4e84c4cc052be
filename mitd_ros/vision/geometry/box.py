"""An upright box in a frame. In plain floats, which for so few numbers are several times faster than NumPy."""

import math
from typing import NamedTuple

import numpy as np


class Box(NamedTuple):
    x: float
    """Of its centre."""
    y: float
    width: float
    height: float

    @staticmethod
    def around(points: np.ndarray) -> "Box":
        xs, ys = points.T.tolist()
        return Box((min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, max(xs) - min(xs), max(ys) - min(ys))

    @property
    def corners(self) -> np.ndarray:
        x, y, across, down = self.x, self.y, self.width / 2, self.height / 2
        return np.array(
            [[x - across, y - down], [x + across, y - down], [x + across, y + down], [x - across, y + down]]
        )

    @property
    def side(self) -> float:
        """Of a square of its area."""
        return math.sqrt(self.width * self.height)

    def moved(self, right: float, down: float) -> "Box":
        return Box(self.x + right, self.y + down, self.width, self.height)

    def scaled(self, across: float, down: float) -> "Box":
        """About its centre."""
        return Box(self.x, self.y, self.width * across, self.height * down)

    def through(self, scaling: np.ndarray) -> "Box":
        """After a (3, 3) map that only scales and shifts."""
        return Box.around(self.corners @ scaling[:2, :2] + scaling[:2, 2])

    def at(self, other: "Box") -> "Box":
        return Box(other.x, other.y, self.width, self.height)

    def towards(self, other: "Box", share: float) -> "Box":
        moved = self.moved(share * (other.x - self.x), share * (other.y - self.y))
        return moved.scaled((other.width / self.width) ** share, (other.height / self.height) ** share)

    def distance(self, other: "Box") -> float:
        """Between the centres, in the larger one's sides."""
        return math.hypot(self.x - other.x, self.y - other.y) / max(self.side, other.side)

    def shared(self, other: "Box") -> float:
        """The area that lies in both."""
        across = min((self.width + other.width) / 2 - abs(self.x - other.x), self.width, other.width)
        down = min((self.height + other.height) / 2 - abs(self.y - other.y), self.height, other.height)
        return max(across, 0) * max(down, 0)

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        return (shared := self.shared(other)) / (self.side**2 + other.side**2 - shared)
