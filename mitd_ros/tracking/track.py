"""One instance of an object over time."""

from dataclasses import dataclass, field

import numpy as np

from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.model import ObjectModel, Patch
from mitd_ros.tracking.identity import Identity
from mitd_ros.tracking.pose_filter import PoseChooser
from mitd_ros.tracking.rigid_motion import RigidMotion

_BENDING = 0.11  # seconds for which corners go on at their own speeds; after that the outline moves as a whole
_COASTING = 1.0  # seconds for which it does
_SHAPE_GAIN = 0.7  # how far a corner's own speed is believed; a change of shape is noisier than one of place
_DRIFT_TIME = 0.1  # seconds over which the centre's speed is averaged
_FORGETTING = 0.1  # a frame's share in a falling usual agreement
_BLEND = _SHAPE_GAIN * np.eye(4) + (1 - _SHAPE_GAIN) / 4  # of each corner's own move and the mean of all


@dataclass(eq=False)
class Track:
    id: int
    patch: Patch
    """The one by which it is followed."""
    corners: np.ndarray
    """Of that patch in the undistorted frame, when last confirmed."""
    stamp: float
    usual: float
    """The agreement of its recent alignments."""
    held: bool = False
    """Whether the last frame confirmed it."""
    unseen: float = 0.0
    """Seconds since it was last confirmed, which pass even where the stamps stand still."""
    has_copies: bool = False
    """Whether another instance of its model has been seen beside it."""
    identity: Identity = field(default_factory=Identity)
    velocity: np.ndarray = field(default_factory=lambda: np.zeros((4, 2)))
    drift: tuple[float, float] = (0.0, 0.0)
    """The centre's velocity over several frames."""
    chooser: PoseChooser = field(default_factory=PoseChooser)

    motion: RigidMotion | None = None
    """Of a solid."""

    @property
    def model(self) -> ObjectModel:
        return self.patch.model

    def expected(self, stamp: float) -> np.ndarray:
        elapsed = stamp - self.stamp
        if self.held and elapsed < _BENDING:
            return self.corners + self.velocity * elapsed
        return self.corners + np.multiply(self.drift, min(elapsed, _COASTING))

    def starts(self, stamp: float) -> tuple[np.ndarray, np.ndarray]:
        """Where it is expected and where it was last, for `follow`: corners, or a solid's poses."""
        if self.motion:
            return self.motion.after(stamp - self.stamp), self.motion.pose
        return self.expected(stamp), self.corners

    def take(self, seen: Alignment, stamp: float) -> None:
        elapsed, agreement = stamp - self.stamp, seen.descent.agreement
        if seen.pose is not None and self.motion and self.held and self.motion.is_near(seen.pose):
            self.motion.take(seen.pose, elapsed)
        else:
            self.motion = None if seen.pose is None else RigidMotion(seen.pose, self.model.middle)
        if seen.patch is not self.patch or not self.held:
            self.velocity, self.usual = np.tile(self.drift, (4, 1)) * self.held, agreement
            self.chooser = self.chooser if seen.patch is self.patch else PoseChooser()
        elif elapsed > 1e-3:  # a repeated stamp says nothing of speed
            self.velocity = _BLEND.dot(seen.corners - self.corners) / elapsed
            (xs, ys), (x, y), rate = self.velocity.T.tolist(), self.drift, min(1, elapsed / _DRIFT_TIME)
            self.drift = x + rate * (sum(xs) / 4 - x), y + rate * (sum(ys) / 4 - y)
        self.usual = max(agreement, self.usual + _FORGETTING * (agreement - self.usual))
        self.patch, self.corners, self.stamp, self.unseen = seen.patch, seen.corners, stamp, 0.0

    def restart(self, corners: np.ndarray, stamp: float) -> None:
        """Go on from here at rest, after a break in time or in the camera."""
        self.corners, self.stamp, self.velocity, self.drift = corners, stamp, np.zeros((4, 2)), (0.0, 0.0)
        self.motion = self.motion and RigidMotion(self.motion.pose, self.model.middle)
