"""Stays with one of a target's copies, such as one dock in a row."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

_PATIENCE = 3.0  # seconds for which a copy that is not seen is waited for
_REACH = 0.25  # of its range: how far from where it is expected a copy may come back under another track id


@dataclass(eq=False)
class _Copy:
    track_id: int
    pose: np.ndarray
    """Where it is, or while it is hidden where it is expected."""
    seen: float

    @property
    def off_axis(self) -> float:
        x, y, z = self.pose[:3, 3].tolist()
        return math.atan2(math.hypot(x, y), z)


class CopyChooser:
    """Chooses the copy that is most nearly straight ahead.

    While that one is hidden there is none, and its neighbours tell where it must be. It is given up once it has been
    unseen for a while and another is more nearly ahead than its place, or once no known copy has been seen for as long.
    """

    def __init__(self) -> None:
        self._copies: list[_Copy] = []
        self._chosen: _Copy | None = None

    def choose(self, poses: Mapping[int, np.ndarray], stamp: float) -> int | None:
        """The track id of the chosen copy, if it is among this frame's (4, 4) poses in the optical frame."""
        recent = [copy for copy in self._copies if 0 <= stamp - copy.seen <= _PATIENCE]
        self._chosen = self._chosen if recent else None
        self._copies = [copy for copy in self._copies if copy in recent or copy is self._chosen]
        self._carry(poses)
        strangers = [track_id for track_id in poses if not self._recognise(track_id, poses, stamp)]
        if self._chosen is None or len(strangers) < len(poses):  # with no known copy in view, their places are unknown
            self._copies += [_Copy(track_id, poses[track_id], stamp) for track_id in strangers]
        if self._chosen is None or stamp - self._chosen.seen > _PATIENCE:
            options = [copy for copy in self._copies if copy.track_id in poses or copy is self._chosen]
            self._chosen = min(options, key=lambda copy: copy.off_axis, default=None)
        return self._chosen.track_id if self._chosen and self._chosen.track_id in poses else None

    def _carry(self, poses: Mapping[int, np.ndarray]) -> None:
        """Move all copies as one that is still tracked has moved."""
        if anchor := next((copy for copy in self._copies if copy.track_id in poses), None):
            motion = poses[anchor.track_id] @ np.linalg.inv(anchor.pose)
            for copy in self._copies:
                copy.pose = motion @ copy.pose

    def _recognise(self, track_id: int, poses: Mapping[int, np.ndarray], stamp: float) -> bool:
        """By its id, or else as the hidden copy that is expected there and is not to be confused with a neighbour."""
        position = poses[track_id][:3, 3]
        tracked = [copy for copy in self._copies if copy.track_id == track_id]
        hidden = [copy for copy in self._copies if copy.track_id not in poses]
        for copy in tracked or [one for one in hidden if math.dist(one.pose[:3, 3], position) < self._reach(one)]:
            copy.track_id, copy.pose, copy.seen = track_id, poses[track_id], stamp
            return True
        return False

    def _reach(self, copy: _Copy) -> float:
        position = copy.pose[:3, 3]
        gaps = (math.dist(position, other.pose[:3, 3]) for other in self._copies if other is not copy)
        return min(min(gaps, default=math.inf) / 2, _REACH * math.hypot(*position))
