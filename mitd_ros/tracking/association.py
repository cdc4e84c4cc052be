"""Which instance in a new frame continues which track."""

from collections.abc import Sequence

import numpy as np

from mitd_ros.recognition.instance import Instance
from mitd_ros.tracking.track import Track
from mitd_ros.vision.geometry.homography import area

# In sizes, and sizes a second unseen. Wider keeps an id through a jump, and gives it to another copy.
_GATE, _NARROW_GATE = (1.5, 15.0), (0.6, 0.5)


def surprise(track: Track, corners: np.ndarray, stamp: float) -> float:
    """How far an outline's centre is from where a track is expected, in the track's own sizes."""
    distance = np.linalg.norm(corners.mean(0) - track.expected(stamp).mean(0))
    return float(distance) / max(abs(area(track.corners)), abs(area(corners))) ** 0.5


def _can_reach(track: Track, corners: np.ndarray, stamp: float, shape: tuple[int, int]) -> bool:
    """What has copies may not jump, nor may what has left the frame return on another side."""
    centres = np.array([track.expected(stamp).mean(0), track.corners.mean(0)])
    if ((centres[0] < 0) | (centres[0] > shape[::-1])).any():
        distance = np.linalg.norm(centres - corners.mean(0), axis=1).min() / abs(area(track.corners)) ** 0.5
    else:
        distance = surprise(track, corners, stamp)
    has_left = ((track.corners < 0) | (track.corners > shape[::-1])).any() and not track.held
    size, speed = _NARROW_GATE if track.has_copies else (_GATE[0], _NARROW_GATE[1]) if has_left else _GATE
    return bool(distance < size + speed * track.unseen)


def associate(
    tracks: Sequence[Track], instances: Sequence[Instance], stamp: float, shape: tuple[int, int]
) -> dict[Track, Instance]:
    """Give instances to the tracks of their model that expect them most, as far as those can have moved."""
    pairs: dict[Track, Instance] = {}
    options = [
        (surprise(track, instance.corners, stamp), track, instance)
        for track in tracks
        for instance in instances
        if track.model is instance.model and _can_reach(track, instance.corners, stamp, shape)
    ]
    for _, track, instance in sorted(options, key=lambda option: option[0]):
        if track not in pairs and instance not in pairs.values():
            pairs[track] = instance
    return pairs
