"""The views of a solid: in order, sharp and evenly spaced, as structure from motion needs them."""

from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.enrollment.capture import hints
from mitd_ros.enrollment.capture.odometry import Odometry
from mitd_ros.enrollment.capture.sharpness import sharpness_within
from mitd_ros.enrollment.solids.directions import describe_directions
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.vision.geometry.camera import Camera

MOST_VIEWS = 48
_NEAREST, _FARTHEST = 10.0, 14.0  # degrees from the last view, between which the sharpest frame is the next
_WIDEST = 24.0  # degrees for which a sharp frame is awaited; structure from motion still joins such a step
_SHARP = 0.6  # of the sharpness of the last view
_SOLID = 95.0  # degrees from the first view; a flat object is lost edge on before that
_ALL_ROUND, _OVERLAPPED = 325.0, 400.0  # degrees of estimated turn that may be a full one, and that surely are
_KNOWN = 8.0  # degrees from a view, within which a direction adds nothing
_RECENT = 20  # views; until the turn is surely full, older ones do not make a direction known
_RESTING = 2.0  # seconds without a new view that end a full turn
_UPRIGHT = 50.0  # degrees from the camera's up, within which the axis of the turn is the object's up
_UP = np.array([0.0, -1.0, 0.0])


class _Shot(NamedTuple):
    image: np.ndarray
    direction: np.ndarray
    sharpness: float


def _degrees(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.degrees(np.arccos(np.clip(first @ second, -1, 1)))


class Orbit:
    """Follows the object from `corners` in the first frame. Without a camera, a usual lens is assumed."""

    def __init__(self, frame: UndistortedFrame, corners: np.ndarray, camera: Camera | None) -> None:
        (rows, columns), focal = frame.shape, max(frame.shape)
        usual = np.array([[focal, 0, (columns - 1) / 2], [0, focal, (rows - 1) / 2], [0, 0, 1]])
        self._odometry = Odometry(frame.pyramid.level(0), corners, camera.k if camera else usual)
        self._kept = [_Shot(frame.image.copy(), self._odometry.direction, sharpness_within(frame, corners))]
        self._bridge: list[_Shot] = []  # over known directions; kept only if it leads to a new one
        self._best: _Shot | None = None
        self._turn, self._kept_at = np.zeros(3), np.inf
        self.is_solid = self.is_full = False

    @property
    def views(self) -> list[np.ndarray]:
        return [shot.image for shot in self._kept]

    @property
    def has_turned(self) -> bool:
        return len(self._kept) > 1

    @property
    def turned(self) -> float:
        """Degrees about one axis; a turn back counts against it."""
        return float(np.degrees(np.linalg.norm(self._turn)))

    @property
    def missing(self) -> tuple[str, ...]:
        directions, up = np.array([shot.direction for shot in self._kept]), _UP
        if self.turned > _WIDEST:
            axis = self._turn / np.linalg.norm(self._turn) * np.copysign(1, self._turn @ _UP)
            up = axis if _degrees(axis, _UP) < _UPRIGHT else _UP
        right = np.cross(up, directions[0])
        right /= np.linalg.norm(right)
        directions = directions @ np.column_stack([right, up, np.cross(right, up)])
        return tuple(describe_directions(directions)[1])

    def update(self, frame: UndistortedFrame, stamp: float) -> tuple[np.ndarray | None, str]:
        """A box round the object, if it is followed, and a hint."""
        before, self._kept_at = self._odometry.rotation, min(self._kept_at, stamp)
        is_followed = self._odometry.step(frame.pyramid.level(0))
        is_round = self.is_solid and self.turned > _ALL_ROUND
        self.is_full |= is_round and stamp - self._kept_at > _RESTING
        if not is_followed:
            return None, hints.LOST
        self._turn += cv2.Rodrigues(before.T @ self._odometry.rotation)[0].ravel()
        outline = self._odometry.outline
        if self.is_full:
            return outline, hints.ENOUGH
        if not self._consider(frame, outline, stamp):
            return outline, hints.BLURRED
        hint = hints.ALL_ROUND if is_round else hints.KEEP_TURNING
        return outline, f"{hint}; not yet seen: {', '.join(missing)}" if (missing := self.missing) else hint

    def _consider(self, frame: UndistortedFrame, outline: np.ndarray, stamp: float) -> bool:
        """Take the frame as a candidate for the next view. False while that is overdue for blur."""
        last, direction = (self._bridge or self._kept)[-1], self._odometry.direction
        step = _degrees(last.direction, direction)
        if step < _NEAREST:
            self._best = None
            return True
        sharpness = sharpness_within(frame, outline)
        is_in_time = self._best is None or step < _FARTHEST or self._best.sharpness < _SHARP * last.sharpness
        if self._best is None or (is_in_time and sharpness > self._best.sharpness):
            self._best = _Shot(frame.image.copy(), direction, sharpness)
        if step < _FARTHEST:
            return True
        if self._best.sharpness < _SHARP * last.sharpness and step < _WIDEST:
            return False
        self._take(self._best, stamp)
        self._best = None
        return True

    def _take(self, shot: _Shot, stamp: float) -> None:
        chain = np.array([other.direction for other in (self._kept[-1], *self._bridge)])
        near = np.flatnonzero(_degrees(chain, shot.direction) < _WIDEST)
        bridge = self._bridge[: near[0] if len(near) else None]
        known = self._kept if self.turned > _OVERLAPPED else self._kept[-_RECENT:]
        if _degrees(np.array([other.direction for other in known]), shot.direction).min() < _KNOWN:
            self._bridge = [*bridge, shot][:MOST_VIEWS]
            return
        self._kept, self._bridge, self._kept_at = [*self._kept, *bridge, shot][:MOST_VIEWS], [], stamp
        self.is_solid |= bool(_degrees(self._kept[0].direction, self._kept[-1].direction) > _SOLID)
        self.is_full = len(self._kept) == MOST_VIEWS
