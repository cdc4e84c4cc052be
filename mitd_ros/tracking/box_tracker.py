"""Follows what a box in one frame shows, with no enrolment."""

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.catalogue import Catalogue, LearntObject
from mitd_ros.recognition.frame import SMALLEST, UndistortedFrame
from mitd_ros.recognition.instance import Instance
from mitd_ros.recognition.model import ObjectModel, Patch
from mitd_ros.recognition.search import Search
from mitd_ros.tracking.association import surprise
from mitd_ros.tracking.following import follow, scan
from mitd_ros.tracking.step import Step
from mitd_ros.tracking.track import Track
from mitd_ros.vision.alignment.template import make_template
from mitd_ros.vision.features.sift import Sift, in_template
from mitd_ros.vision.geometry.homography import rectify, warp_onto, whole

_LEAST_CONTRAST = 3.0  # grey levels; less is sensor noise
_FEATURES = 400  # more finds a lost box smaller, and takes longer to lock
_FIRST_AGREEMENT = 0.9  # expected of the frame after the box's own


def model_in(frame: UndistortedFrame, corners: np.ndarray, name: str) -> tuple[ObjectModel, np.ndarray]:
    """An object of one patch, within these corners of the undistorted frame; and its rectified grey picture."""
    grey, mask = rectify(frame.pyramid.level(0), corners)
    if not mask.any() or grey[mask > 0].std() < _LEAST_CONTRAST:
        raise MitdError("the box is blank, so there is nothing to follow; draw it around the object's edges")
    patch = Patch(0, make_template(grey, mask), np.linalg.inv(warp_onto(frame.distort(corners))))
    return ObjectModel(name, [patch]), grey


class BoxTracker:
    """Has one track, which never ends."""

    def __init__(self, frame: UndistortedFrame, corners: np.ndarray, name: str, track_id: int, stamp: float) -> None:
        model, grey = model_in(frame, corners, name)
        features = in_template(Sift().extract(grey, _FEATURES), whole(grey.shape))
        self._catalogue, self._search = Catalogue.of([LearntObject(model, [features])]), Search()
        self.tracks = [Track(track_id, model.patches[0], corners, stamp, usual=_FIRST_AGREEMENT)]

    def update(self, step: Step) -> dict[Track, Instance]:
        (track,) = self.tracks
        found = follow(track.patch, step.frame, track.expected(step.stamp), track.corners, track.usual, step.verifier)
        step.watch.lap("follow")
        if not found and min(step.frame.shape) >= SMALLEST:
            found = self._find_again(track, step)
        return {track: Instance([found])} if found else {}

    def _find_again(self, track: Track, step: Step) -> Candidate | None:
        """By its features, if it has any, else by its looks alone."""
        step.searched = True
        candidates = self._search.candidates(self._catalogue, step.frame, step.settings, step.watch)
        accepted = (candidate for candidate in candidates if candidate.is_accepted)
        nearest = min(accepted, key=lambda one: surprise(track, one.alignment.corners, step.stamp), default=None)
        found = nearest or scan(track.patch, step.frame, track.corners, step.verifier)
        step.watch.lap("follow")
        return found
