"""Tells when a box was mostly background, since its middle moves off and the rest stays."""

from contextlib import suppress

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.frame import SMALLEST, UndistortedFrame
from mitd_ros.tracking.lock.flat import FlatFollower
from mitd_ros.tracking.step import Step
from mitd_ros.vision.geometry.box import Box
from mitd_ros.vision.geometry.homography import SQUARE, transform, warp_onto

_SHARE = 0.5  # of the box's sides
_SAME = 0.7  # the agreement with which the middle has to be found
_MOSTLY = 0.55  # and that which the whole box has while its background stays; a can that turns has less
_APART = 0.12  # of its side: more than the relief of one object gives


class Core:
    """The middle of a drawn box, followed for as long as the whole box matches in part."""

    def __init__(self, frame: UndistortedFrame, corners: np.ndarray, stamp: float) -> None:
        middle, self._follower = transform(warp_onto(corners), _SHARE * SQUARE), None
        if min(Box.around(middle)[2:]) >= SMALLEST:
            with suppress(MitdError):  # a blank middle tells nothing
                self._follower = FlatFollower(frame, middle, stamp)

    def departed(self, step: Step, whole: Candidate, is_sure: bool) -> FlatFollower | None:
        """The middle, once it has moved away from where the `whole` box puts it."""
        if not (follower := self._follower):
            return None
        at_rest = transform(whole.alignment.warp, _SHARE * SQUARE)
        if is_sure:
            follower.track.restart(at_rest, step.stamp)
            return None
        found = follower.take(follower.expected(step.frame, step.stamp, step.verifier), step.stamp)
        if found is None or found.descent.agreement < _SAME:
            self._follower = None
            return None
        is_apart = Box.around(found.corners).distance(Box.around(at_rest)) > _APART
        return follower if is_apart and whole.alignment.descent.agreement > _MOSTLY else None
