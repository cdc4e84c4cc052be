"""Sightings of earlier frames, carried along by odometry, so that landmarks that are never seen together can vote."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mitd_ros.localization.estimate import Estimate, isotropic
from mitd_ros.localization.fitting import Places, Sighting
from mitd_ros.vision.geometry.pose import pose_difference

_MOST = 4
_LONGEST_GAP = 5.0  # seconds between frames, after which the way that the robot took is not known
_WIDEST_DRIFT = 0.2  # radians, beyond which a witness would agree with anything
_VEER = 0.5  # radians of turning that drift as much as a metre straight on
_JITTER = 0.005  # metres and radians, since the camera's clock and the wheels' are never quite the same


class _Witness(NamedTuple):
    sighting: Sighting
    odometry: np.ndarray
    travel: np.ndarray
    """The metres and radians that the robot had covered by then."""


class Witnesses:
    def __init__(self) -> None:
        self._kept: list[_Witness] = []
        self._travel: np.ndarray = np.zeros(2)
        self._odometry: np.ndarray = np.eye(4)
        self._stamp = -math.inf

    def advance(self, odometry: np.ndarray, stamp: float) -> None:
        """`odometry` (4, 4) is the base's pose in a frame that drifts but never jumps."""
        if abs(stamp - self._stamp) > _LONGEST_GAP:
            self._kept = []
        step = pose_difference(self._odometry, odometry).reshape(2, 3)
        self._travel = self._travel + np.linalg.norm(step, axis=1)
        self._odometry, self._stamp = odometry, stamp

    def beside(self, live: Sequence[Sighting], places: Places, drift: float) -> list[Sighting]:
        """The witnesses as the base would see them now, but for those that are in view again."""
        self._kept = [witness for witness in self._kept if self._drift(witness, drift)[1] < _WIDEST_DRIFT]
        back = np.linalg.inv(self._odometry)
        carried = []
        for witness in self._out_of_view(live, places):
            motion = Estimate(back @ witness.odometry, isotropic(*self._drift(witness, drift)))
            carried.append(replace(witness.sighting, pose=motion @ witness.sighting.pose, is_live=False))
        return carried

    def keep(self, live: Sequence[Sighting], places: Places, *, only: bool) -> None:
        """With `only`, in place of all earlier ones."""
        earlier = [] if only else self._out_of_view(live, places)
        self._kept = [*earlier, *(_Witness(sighting, self._odometry, self._travel) for sighting in live)][-_MOST:]

    def drop(self, names: Collection[str]) -> None:
        self._kept = [witness for witness in self._kept if witness.sighting.name not in names]

    def _drift(self, witness: _Witness, drift: float) -> tuple[float, float]:
        metres, radians = (self._travel - witness.travel).tolist()
        return _JITTER + drift * metres, _JITTER + drift * (radians + _VEER * metres)

    def _out_of_view(self, live: Sequence[Sighting], places: Places) -> list[_Witness]:
        def is_seen_again(witness: _Witness, sighting: Sighting) -> bool:
            if sighting.name != witness.sighting.name:
                return False
            then, now = witness.odometry @ witness.sighting.pose.matrix, self._odometry @ sighting.pose.matrix
            return math.dist(then[:3, 3], now[:3, 3]) < spacing([one.position for one in places[sighting.name]]) / 2

        return [witness for witness in self._kept if not any(is_seen_again(witness, sighting) for sighting in live)]


def spacing(positions: Sequence[np.ndarray]) -> float:
    """The least distance between two of the points; infinite for a single one."""
    distances = np.linalg.norm(np.array(positions)[:, None] - positions, axis=2)
    np.fill_diagonal(distances, math.inf)
    return float(distances.min())
