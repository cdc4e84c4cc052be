"""A hall with posters and a robot with a camera, rendered with exact truth, for docking and localising."""

from functools import cache

import cv2
import numpy as np

from mitd_ros import Camera, Library
from mitd_ros.localization.estimate import Estimate, isotropic
from mitd_ros.localization.landmark import Landmark, hung
from mitd_ros.media.scenes import DEMO_K, backdrop, expose, paste, picture
from mitd_ros.vision.geometry.pose import pose_difference

CAMERA = Camera(DEMO_K)
WIDTHS = {"astronaut": 0.6, "coffee": 0.6, "chelsea": 0.6, "camera": 0.3}
MOUNT = np.array([[0, 0, 1, 0.1], [-1, 0, 0, 0.02], [0, -1, 0, 0.5], [0, 0, 0, 1.0]])
"""The optical frame on the base, looking ahead."""


def placed(name, x, y, z=0.6, facing=180, tilt=0, roll=0):
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = hung(facing, tilt, roll), (x, y, z)
    return Landmark(name, pose)


POSTERS = [placed("astronaut", 5, 2.7, 0.7), placed("coffee", 5, 2, 0.45), placed("chelsea", 5, 1.3, 0.75)]


def robot(x, y, heading=0):
    """The base's pose; the heading is in degrees."""
    pose = np.eye(4)
    pose[:3, :3], pose[:2, 3] = cv2.Rodrigues(np.radians([0, 0, heading]))[0], (x, y)
    return pose


def drive(steps):
    """Along the wall of `POSTERS` with the camera 2 m from it, swaying: one, two, three, two and one are in view."""
    return [robot(2.9, 0.6 + 2.8 * share, 8 * np.sin(7 * share)) for share in np.linspace(0, 1, steps)]


@cache
def print_of(name):
    return picture(name)


def enrolled(folder):
    """A library of `POSTERS`, and of a small sign for a dock."""
    library = Library(folder)
    for name, width in WIDTHS.items():
        library.enroll(name, [print_of(name)], width=width)
    return library


@cache
def _wall():
    return backdrop("gravel")


def in_camera(base, landmark):
    return np.linalg.inv(base @ MOUNT) @ landmark.pose


def photo(base, posters, rng, **exposure):
    frame = _wall()
    for poster in posters:
        image, pose = print_of(poster.name), in_camera(base, poster)
        (rows, columns), width = image.shape[:2], WIDTHS[poster.name]
        to_face = np.array([[1, 0, -(columns - 1) / 2], [0, -1, (rows - 1) / 2], [0, 0, columns / width]])
        if pose[2, 3] > width / 2:
            frame = paste(image, DEMO_K @ pose[:3, [0, 1, 3]] @ to_face, frame)
    return expose(frame, rng, light=0.03, **exposure)


def exactly(base, landmarks):
    """What a flawless detector would report, with the covariance of a good view."""
    return [(one.name, Estimate(in_camera(base, one), isotropic(0.001, 0.002))) for one in landmarks]


def miss(estimate, truth):
    """Metres and degrees."""
    metres, radians = np.linalg.norm(pose_difference(estimate, truth).reshape(2, 3), axis=1)
    return metres, np.degrees(radians)


def targets(detections):
    return [(found.name, Estimate(found.pose, found.covariance)) for found in detections]
