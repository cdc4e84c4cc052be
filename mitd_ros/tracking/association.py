"""Which instance in a new frame continues which track."""

from collections.abc import Sequence

import numpy as np

from mitd_ros.recognition.instance import Instance
from mitd_ros.tracking.track import Track
from mitd_ros.vision.geometry.homography import area

_GATE, _GATE_GROWTH = 1.5, 15.0  # sizes, and sizes a second unseen; more keeps ids through jumps, and swaps copies


def surprise(track: Track, corners: np.ndarray, stamp: float) -> float:
    """How far an outline's centre is from where a track is expected, in the track's own sizes."""
    distance = np.linalg.norm(corners.mean(0) - track.expected(stamp).mean(0))
    return float(distance) / max(abs(area(track.corners)), abs(area(corners))) ** 0.5


def associate(tracks: Sequence[Track], instances: Sequence[Instance], stamp: float) -> dict[Track, Instance]:
    """Give instances to the tracks of their model that expect them most, as far as those can have moved."""
    pairs: dict[Track, Instance] = {}
    options = [
        (surprise(track, instance.corners, stamp), track, instance)
        for track in tracks
        for instance in instances
        if track.model is instance.model
    ]
    for distance, track, instance in sorted(options, key=lambda option: option[0]):
        if track not in pairs and instance not in pairs.values() and distance < _GATE + _GATE_GROWTH * track.unseen:
            pairs[track] = instance
    return pairs
