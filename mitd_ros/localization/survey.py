"""Where a target is on the map, from recent frames in which the robot knew where it was."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.localization.association import GATE
from mitd_ros.localization.estimate import Estimate, chi_square, isotropic, widest
from mitd_ros.localization.fitting import Sighting
from mitd_ros.localization.landmark import Landmark
from mitd_ros.localization.localizer import Localizer
from mitd_ros.vision.geometry.pose import pose_difference

_LEAST_FRAMES = 3
_LEAST_SHARE = 0.8  # of the frames, which must agree on the place
_WIDEST_TURN = math.radians(3)  # that a view may leave open; a plane's other pose or a solid's other side is beyond it
_LEAST_ERROR = isotropic(0.001, 0.001)


class SurveyFrame(NamedTuple):
    sightings: Sequence[Sighting]
    robot: Estimate | None = None
    """Base to map, as TF has it."""


def survey(
    name: str, frames: Sequence[SurveyFrame], localizer: Localizer, *, use_tf: bool = False
) -> tuple[Landmark, list[str]]:
    """The landmark, and the names of those that it was measured from; none where that was the frames' `robot`.

    Its own place on the map plays no part. Its error is that of one frame, since a camera at rest repeats its errors.
    `robot` counts only with `use_tf`: a filter gives a pose before it knows one, and may have it from this very target.
    """
    by_landmarks: list[Estimate] = []
    by_robot: list[Estimate] = []
    used: set[str] = set()
    reason = "no other landmark is in view"
    for sighting, frame in _clear_views(name, frames):
        fix = localizer.without(name, frame.sightings)
        used, reason = used.union(fix.used), fix.reason or reason
        if fix.pose is not None:
            by_landmarks.append(fix.pose @ sighting.pose)
        if frame.robot is not None:
            by_robot.append(frame.robot @ sighting.pose)
    if len(by_landmarks) >= _LEAST_FRAMES:
        return _mean(name, by_landmarks), sorted(used)
    if not use_tf:
        cure = f"look at others too or, if TF's pose of the robot is right and does not come from {name}, set use_tf"
        raise MitdError(f"the robot is not localised: {reason}; {cure}")
    if len(by_robot) >= _LEAST_FRAMES:
        return _mean(name, by_robot), []
    raise MitdError(f"the robot is not localised: {reason}, and TF has no pose of the robot on the map")


def _clear_views(name: str, frames: Sequence[SurveyFrame]) -> list[tuple[Sighting, SurveyFrame]]:
    views = [([one for one in frame.sightings if one.name == name], frame) for frame in frames]
    if any(len(copies) > 1 for copies, _ in views):
        raise MitdError(f"several copies of {name} are in view; turn the robot so that it sees only one")
    seen = [(copies[0], frame) for copies, frame in views if copies]
    if len(seen) < _LEAST_FRAMES or not views[-1][0]:
        raise MitdError(f"{name} is not steadily in view with a pose; it must be enrolled with its size")
    clear = [(sighting, frame) for sighting, frame in seen if widest(sighting.noise)[1] < _WIDEST_TURN]
    if len(clear) < _LEAST_FRAMES:
        raise MitdError(f"the view leaves open which way {name} faces; come nearer, or look at it more from the side")
    return clear


def _mean(name: str, samples: Sequence[Estimate]) -> Landmark:
    """Round the newest, so that a target that has just been moved is refused, and not put where it was."""
    newest = samples[-1].matrix
    covariance = np.mean([sample.covariance for sample in samples], axis=0) + _LEAST_ERROR
    steps = [pose_difference(newest, sample.matrix) for sample in samples]
    agreeing = [step for step in steps if chi_square(step, 2 * covariance) < GATE]
    if len(agreeing) < _LEAST_SHARE * len(samples):
        raise MitdError(f"{name} does not keep its place on the map; let it and the robot stand still, and try again")
    step, pose = np.mean(agreeing, axis=0), np.eye(4)
    pose[:3, :3], pose[:3, 3] = cv2.Rodrigues(step[3:])[0] @ newest[:3, :3], newest[:3, 3] + step[:3]
    metres, radians = widest(covariance)
    return Landmark(name, pose, metres, math.degrees(radians))
