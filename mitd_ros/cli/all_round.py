"""Choosing frames from a recording that goes round an object."""

import cv2
import numpy as np

from mitd_ros.cli.console import progress
from mitd_ros.media.frame import Frame, Source
from mitd_ros.vision.image.pyramid import to_grey

MOST_FRAMES = 48
_THUMBNAIL = (64, 48)
_MOVING = 75  # percentile of the changes between frames that counts as full speed; more is flicker or a jolt
_CHOICE = 0.25  # of the spacing, either side of a frame's ideal place, within which the sharpest is taken


def frames_all_round(source: Source, most: int = MOST_FRAMES) -> list[Frame]:
    """The first frame and sharp ones after it, evenly spaced in motion, so that a pause costs no views."""
    wanted = _choose(*_survey(source), most)
    frames = progress(source, source.path.name, "frame", source.count)
    return [frame for index, frame in enumerate(frames) if index in wanted]


def sharpness(image: np.ndarray) -> float:
    return cv2.norm(cv2.Laplacian(cv2.pyrDown(image), cv2.CV_16S), cv2.NORM_L2SQR)  # halved, for noise


def _survey(source: Source) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's change from the one before, and its sharpness."""
    rows, before = [], None
    for frame in progress(source, source.path.name, "frame", source.count):
        grey = to_grey(frame.image)
        small = cv2.resize(grey, _THUMBNAIL, interpolation=cv2.INTER_AREA)
        rows.append((0.0 if before is None else cv2.norm(small, before, cv2.NORM_L2), sharpness(grey)))
        before = small
    changes, sharpnesses = np.array(rows).T
    return changes, sharpnesses


def _choose(changes: np.ndarray, sharpnesses: np.ndarray, most: int) -> set[int]:
    if not changes.any() or most < 2:
        return {0}
    travel = np.cumsum(np.minimum(changes, np.percentile(changes[changes > 0], _MOVING)))
    places, chosen = travel / travel[-1] * (most - 1), {0}
    for place in range(1, most):
        gaps = np.abs(places - place)
        near = np.flatnonzero(gaps <= max(_CHOICE, gaps.min()))
        chosen.add(int(near[sharpnesses[near].argmax()]))
    return chosen
