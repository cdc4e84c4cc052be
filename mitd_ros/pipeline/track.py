"""One object over time: its identity, its motion, and which new fit is the same object."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mitd_ros.pipeline.catalogue import Side
from mitd_ros.pipeline.confirmation import Fit
from mitd_ros.pipeline.pose_filter import PoseChooser
from mitd_ros.vision.geometry import area

_BENDING = 0.11  # seconds for which corners go on at their own speeds; after that the outline moves as a whole
_NEAR = 250  # cells of a fit that would show a label's other print
_QUARTERS = np.full(4, 0.25)
_COASTING = 1.0  # seconds for which it does


@dataclass(eq=False)
class Track:
    id: int
    side: Side
    corners: np.ndarray
    """On the canvas, when last confirmed."""
    stamp: float
    usual: float
    """The agreement of its recent fits."""
    held: bool = False
    """Whether the last frame confirmed it."""
    unseen: float = 0.0
    """Seconds since it was last confirmed, which pass even where the stamps stand still."""
    vetted: bool = False
    """Whether it has been seen whole and near enough to rule out a look-alike, and held ever since."""
    velocity: np.ndarray = field(default_factory=lambda: np.zeros((4, 2)))
    drift: np.ndarray = field(default_factory=lambda: np.zeros(2))
    """The centre's velocity over several frames."""
    chooser: PoseChooser = field(default_factory=PoseChooser)

    def expected(self, stamp: float) -> np.ndarray:
        elapsed = stamp - self.stamp
        if self.held and elapsed < _BENDING:
            return self.corners + self.velocity * elapsed
        return self.corners + self.drift * min(elapsed, _COASTING)

    def surprise(self, fit: Fit, stamp: float) -> float:
        """How far a fit's centre is from where this track is expected, in the track's own sizes."""
        distance = np.linalg.norm(fit.corners.mean(0) - self.expected(stamp).mean(0))
        return float(distance) / max(abs(area(self.corners)), abs(area(fit.corners))) ** 0.5

    def take(self, fit: Fit, stamp: float) -> None:
        elapsed = stamp - self.stamp
        if fit.side is not self.side or not self.held:
            self.velocity, self.usual = np.tile(self.drift * self.held, (4, 1)), fit.agreement
            self.chooser = self.chooser if fit.side is self.side else PoseChooser()
        elif elapsed > 1e-3:  # a repeated stamp says nothing of speed
            moved = (fit.corners - self.corners) / elapsed
            mean = _QUARTERS.dot(moved)
            self.velocity = 0.3 * mean + 0.7 * moved  # a change of shape is noisier than one of place
            self.drift = self.drift + min(1, elapsed / 0.1) * (mean - self.drift)
        self.vetted = (self.vetted and self.held) or (fit.cells[0].size >= _NEAR and fit.is_whole)
        self.usual = max(fit.agreement, 0.9 * self.usual + 0.1 * fit.agreement)
        self.side, self.corners, self.stamp, self.unseen = fit.side, fit.corners, stamp, 0.0

    def restart(self, corners: np.ndarray, stamp: float) -> None:
        """Go on from here at rest, after a break in time or in the camera."""
        self.corners, self.stamp, self.velocity, self.drift = corners, stamp, np.zeros((4, 2)), np.zeros(2)


def pair_up(tracks: Sequence[Track], fits: Sequence[Fit], stamp: float) -> dict[Fit, Track]:
    """Give fits to the tracks of their target that expect them most, as far as those can have moved."""
    pairs: dict[Fit, Track] = {}
    options = [
        (track.surprise(fit, stamp), track, fit) for track in tracks for fit in fits if track.side.name == fit.side.name
    ]
    for surprise, track, fit in sorted(options, key=lambda option: option[0]):
        if fit not in pairs and track not in pairs.values() and surprise < 1.5 + 15 * track.unseen:
            pairs[fit] = track
    return pairs
