"""A flat part of a frame, followed by MITD from the frame in which it was cut out."""

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.model import ObjectModel, Patch
from mitd_ros.recognition.verifier import Verifier
from mitd_ros.tracking.following import GOOD_AGREEMENT, follow
from mitd_ros.tracking.track import Track
from mitd_ros.vision.alignment.template import make_template
from mitd_ros.vision.geometry.box import Box
from mitd_ros.vision.geometry.homography import SQUARE, rectify, warp_onto
from mitd_ros.vision.image.pyramid import to_grey

_LEAST_CONTRAST = 3.0  # grey levels; less is sensor noise


def axes(corners: np.ndarray) -> np.ndarray:
    """(2, 2): the mean of the top and bottom edges, and of the left and right ones."""
    return SQUARE.T @ corners / 2


def stretch(first: np.ndarray, second: np.ndarray) -> float:
    """The log of how much two outlines differ in shape; growing to twice the size counts like a quarter."""
    longer, shorter = np.log(np.linalg.svd(np.linalg.solve(axes(first), axes(second)), compute_uv=False))
    return float(max(longer - shorter, shorter / 3))


class FlatFollower:
    """Corners are in the undistorted frame. Raises `MitdError` if they hold nothing."""

    def __init__(self, frame: UndistortedFrame, corners: np.ndarray, stamp: float, name: str = "") -> None:
        low, high = (corners.min(0) - 2).clip(0).astype(int), np.minimum(corners.max(0) + 4, frame.shape[::-1])
        grey, mask = rectify(to_grey(frame.crop(*low.tolist(), *high.astype(int).tolist())), corners - low)
        if not mask.any() or grey[mask > 0].std() < _LEAST_CONTRAST:
            raise MitdError("the box is blank, so there is nothing to follow; draw it around the object's edges")
        patch = Patch(0, make_template(grey, mask), np.linalg.inv(warp_onto(frame.distort(corners))))
        self.model, self.first = ObjectModel(name, [patch]), corners
        self.picture = grey
        """Rectified."""
        self.track = Track(0, patch, corners, stamp, GOOD_AGREEMENT, held=True)

    @property
    def corners(self) -> np.ndarray:
        """Where it was last seen."""
        return self.track.corners

    @staticmethod
    def placed(shape: np.ndarray, box: Box) -> np.ndarray:
        """These corners, moved and scaled to fill a box."""
        around = Box.around(shape)
        return box[:2] + (shape - around[:2]) * (box.side / around.side)

    def expected(self, frame: UndistortedFrame, stamp: float, verifier: Verifier) -> Candidate | None:
        """The patch, if it is near where its motion leads."""
        track = self.track
        if stamp < track.stamp:
            track.restart(track.corners, stamp)
        return follow(track.patch, frame, track.expected(stamp), track.corners, track.usual, verifier)

    def take(self, found: Candidate | None, stamp: float) -> Alignment | None:
        if found:
            self.track.take(found.alignment, stamp)
        self.track.held = found is not None
        return found.alignment if found else None
