"""What a tracker's parts are given for one frame."""

from dataclasses import dataclass

from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.stopwatch import Stopwatch
from mitd_ros.recognition.verifier import Verifier
from mitd_ros.settings import Settings


@dataclass(eq=False, slots=True)
class Step:
    frame: UndistortedFrame
    stamp: float
    elapsed: float
    """Seconds since the frame before; a usual interval where the stamps do not advance."""
    is_rewound: bool
    """Whether the stamp is before the last, as when a bag loops."""
    settings: Settings
    verifier: Verifier
    watch: Stopwatch
    skipped: int = 0
    """Frames of the camera that were left out before this one."""
    searched: bool = False
    """Set by the part that searches the frame."""
