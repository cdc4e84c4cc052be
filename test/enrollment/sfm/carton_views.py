"""Photos of a printed carton with their true poses, turned before a wall or walked round on a table."""

from functools import cache
from itertools import product

import cv2
import numpy as np

from mitd_ros.enrollment.sfm.geometry import camera_centres, degrees_turned, pose_of, project
from mitd_ros.media.scenes import backdrop, expose, paste, picture

SHAPE = (300, 400)
K = np.array([[480.0, 0, 199.5], [0, 480, 149.5], [0, 0, 1]])
HALF = np.array([1.0, 0.7, 1.1])
PRINTS = ("astronaut", "coffee", "camera", "chelsea", "text")
"""Four sides and the top. None is a plain face."""
UP = np.array([0.0, 0, 1])


def pose_at(azimuth, elevation=20.0, roll=0.0, distance=7.0):
    turns = np.radians([(0, 0, roll), (90 + elevation, 0, 0), (0, 0, -azimuth)])
    return pose_of(np.linalg.multi_dot([cv2.Rodrigues(turn)[0] for turn in turns]), np.array([0, 0, distance]))


def corners(half=HALF):
    return np.array(list(product((-1, 1), repeat=3))) * half


def regions(poses, half=HALF):
    """A box round the carton in the first view only."""
    pixels = project(K, poses[0], corners(half))
    (left, top), (right, bottom) = pixels.min(0), pixels.max(0)
    return [np.array([[left, top], [right, top], [right, bottom], [left, bottom]]), *[None] * (len(poses) - 1)]


def photograph(poses, *, prints=PRINTS, half=HALF, walking=False):
    rng, images = np.random.default_rng(0), []
    for number, pose in enumerate(poses):
        image = backdrop("gravel", SHAPE)
        if walking:
            table = np.array([[-3, 3, 0], [3, 3, 0], [3, -3, 0], [-3, -3, 0]]) - UP * half
            image = _draw(np.roll(image, 40 * number, axis=1), "grass", table, pose)
        for name, face in zip(prints, _faces(), strict=True):
            image = _draw(image, name, face * half, pose)
        images.append(expose(image, rng, light=0.03))
    return images


def compare(recovery, truths):
    """Each joined view's error in degrees, and the points in the carton's frame, after the best similarity."""
    pairs = [(pose, truth) for pose, truth in zip(recovery.poses, truths, strict=True) if pose is not None]
    u, _, v = np.linalg.svd(sum(pose[:3, :3].T @ truth[:3, :3] for pose, truth in pairs))
    ours, theirs = (camera_centres(np.array(poses)) for poses in zip(*pairs, strict=True))
    scale = np.linalg.norm(theirs - theirs.mean(0)) / np.linalg.norm(ours - ours.mean(0))
    points = (recovery.points - ours.mean(0)) @ u @ v * scale + theirs.mean(0)
    return np.array([degrees_turned(pose[:3, :3] @ u @ v, truth) for pose, truth in pairs]), points


def _faces():
    """Of the cube from -1 to 1, each clockwise from its top left corner."""
    front = np.array([[-1.0, -1, 1], [1, -1, 1], [1, -1, -1], [-1, -1, -1]])
    sides = [front @ cv2.Rodrigues(UP * np.pi / 2 * quarter)[0].T for quarter in range(4)]
    return [*sides, np.array([[-1.0, 1, 1], [1, 1, 1], [1, -1, 1], [-1, -1, 1]])]


def _draw(image, name, face, pose):
    pixels = project(K, pose, face).astype(np.float32)
    if cv2.contourArea(pixels, oriented=True) < 50:
        return image
    square = np.float32([[0, 0], [200, 0], [200, 200], [0, 200]]) - 0.5
    return paste(_print(name), cv2.getPerspectiveTransform(square, pixels), image)


@cache
def _print(name):
    if name is None:
        return np.full((200, 200, 3), 200, np.uint8)
    return cv2.resize(picture(name), (200, 200), interpolation=cv2.INTER_AREA)
