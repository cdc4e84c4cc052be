"""Settles over time which of a plane's two poses is the true one."""

import math
from collections.abc import Sequence

import numpy as np

from mitd_ros.vision.geometry.pose import PoseFit, evidence, with_rival

_MEMORY = 2.0  # seconds in which evidence fades
_MOMENTUM = 0.12  # seconds over which the turning speed is averaged, and at most carried on
# Log odds. With honest costs, noise stays 2 * sqrt(_SWITCH) standard deviations or more short of a wrong switch.
_SWITCH = 8.0
_SUREST = 16.0


class PoseChooser:
    """Follows one solution from frame to frame, and changes over only when the summed evidence is clearly against it.

    Nothing is smoothed: the pose is always a fit of the newest frame. Use one for each track.
    """

    def __init__(self) -> None:
        self._normal: np.ndarray = np.zeros(3)
        self._velocity: np.ndarray = np.zeros(3)
        self._stamp = -math.inf
        self._odds = 0.0

    def choose(self, fits: Sequence[PoseFit], stamp: float) -> PoseFit:
        """One of `planar_poses`' one or two fits. Its covariance covers the other as far as this frame leaves it open.

        Earlier frames do not shrink the covariance, since a camera at rest repeats its errors.
        """
        elapsed, self._stamp = stamp - self._stamp, stamp
        if 0 <= elapsed <= _MEMORY:
            self._odds *= math.exp(-elapsed / _MEMORY)
            fits = self._follow(fits, elapsed)
        else:
            self._odds, self._velocity = 0.0, np.zeros(3)
        chosen = fits[0]
        if len(fits) > 1:
            rival = fits[1]
            self._odds += evidence(chosen, rival)
            if self._odds < -_SWITCH:
                chosen, rival, self._odds, self._velocity = rival, chosen, -self._odds, np.zeros(3)
            self._odds = min(self._odds, _SUREST)
            chosen = with_rival(chosen, rival)
        self._normal = chosen.matrix[:3, 2].copy()
        return chosen

    def _follow(self, fits: Sequence[PoseFit], elapsed: float) -> Sequence[PoseFit]:
        """The fits, with the one first that continues the last choice. The odds fade if that is not clear.

        The two solutions meet where a target faces the camera. Its turning speed tells crossing from turning back.
        """
        expected = self._normal + self._velocity * min(elapsed, _MOMENTUM)
        if len(fits) > 1:
            near, far = (math.dist(expected.tolist(), fit.matrix[:3, 2].tolist()) for fit in fits)
            if far < near:
                fits, near, far = fits[::-1], far, near
            if 2 * near > far:
                self._odds *= 2 * (1 - near / far)
        if elapsed > 0:
            self._velocity += (fits[0].matrix[:3, 2] - self._normal - self._velocity * elapsed) / max(
                elapsed, _MOMENTUM
            )
        return fits
