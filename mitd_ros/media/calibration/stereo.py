"""The frame of a stereo pair's second camera.

Its projection matrix holds the baseline, for points in the first camera's frame. By convention its images are stamped
with that frame, but many drivers stamp them with the camera's own. Only the names tell which.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mitd_ros.errors import MitdError

STEREO_FRAMES = ("auto", "first", "own")
_SIDES = {"left": "left", "infra1": "left", "right": "right", "infra2": "right"}  # the others are RealSense's
_LONGEST_BASELINE = 5.0  # metres; a longer one is in millimetres or chessboard squares
_UNTURNED = 0.002  # radians


@lru_cache(maxsize=64)
def side_in(name: str) -> str | None:
    """Left or right, by the last such word in the name of a frame or a topic."""
    return next((_SIDES[word] for word in reversed(_words(name)) if word in _SIDES), None)


def is_second_of(first: str, frame_id: str, p: Sequence[float]) -> bool:
    """Whether `frame_id` is named as `first` is but for one word, its side, which is the side that `p` gives."""
    ours, theirs = _words(frame_id), _words(first)
    other = [word for word, their in zip(ours, theirs, strict=False) if word != their]
    return len(ours) == len(theirs) and len(other) == 1 and _SIDES.get(other[0], "") == side_in(frame_id) == _side_by(p)


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+\d*|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def baseline(p: Sequence[float]) -> np.ndarray:
    """The camera's place in the first camera's frame: zeros, unless it is the second of a pair."""
    if len(p) != 12 or not (p[0] and p[5]) or not np.isfinite(p).all():
        return np.zeros(3)
    return np.array([-float(p[3]) / float(p[0]), -float(p[7]) / float(p[5]), 0.0])


def _side_by(p: Sequence[float]) -> str | None:
    """On which side of the first camera it is."""
    x, y, _ = baseline(p)
    return None if abs(x) <= abs(y) else "right" if x > 0 else "left"


def position_in(
    frame_id: str, topic: str, p: Sequence[float], r: Sequence[float], *, rectified: bool, stereo_frame: str
) -> np.ndarray:
    """The camera's place in the frame with which the images on `topic` are stamped."""
    if stereo_frame not in STEREO_FRAMES:
        raise MitdError(f"stereo_frame must be {' or '.join(STEREO_FRAMES)}, not {stereo_frame!r}")
    place, side, named = baseline(p), _side_by(p), side_in(frame_id)
    if stereo_frame == "own":
        return np.zeros(3)
    if not place.any():
        if named and (ours := side_in(topic)) not in (None, named):
            raise MitdError(
                f"{topic} is a stereo pair's {ours} camera in the {named} one's frame {frame_id!r}, and the "
                "calibration has no baseline; calibrate the pair or, if the frame is its own, set stereo_frame to own"
            )
        return np.zeros(3)
    second = f"the calibration is that of a stereo pair's second camera, {np.abs(place).max():.3g} m from the first"
    if stereo_frame == "auto":
        if not frame_id or (side and named == side):
            return np.zeros(3)
        if side and side_in(topic) not in (None, side):
            raise MitdError(f"{second} on its {side}, which does not fit {topic}; if it does, set stereo_frame")
        if not (side and named):
            raise MitdError(f"{second}, and the frame {frame_id!r} may be either's; set stereo_frame to first or own")
    if np.abs(place).max() > _LONGEST_BASELINE:
        raise MitdError(f"{second}; give the baseline in metres")
    if not rectified and any(r) and not (len(r) == 9 and np.allclose(r, np.eye(3).ravel(), atol=_UNTURNED)):
        raise MitdError(f"{second} and turned against it; use its rectified images, or stamp these with its own frame")
    return place
