"""Photos all round a cuboid of bundled pictures, with their true depths."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from mitd_ros.media import scenes

SHAPE = (240, 320)
K = np.array([[380.0, 0, 159.5], [0, 380.0, 119.5], [0, 0, 1]])
HALF = np.array([0.05, 0.035, 0.06])
DIAGONAL = 2 * np.linalg.norm(HALF)
X, Y, Z = np.diag(HALF)
# The picture, centre, right and down of each face; z is up, and the lid is plain.
FACES = [
    ("astronaut", -Y, X, -Z),
    ("coffee", X, Y, -Z),
    ("chelsea", Y, -X, -Z),
    ("camera", -X, -Y, -Z),
    (None, Z, X, -Y),
]
TABLE = ("gravel", -Z, np.array([0.2, 0, 0]), np.array([0, -0.2, 0]))


@dataclass(frozen=True)
class Shoot:
    images: tuple
    poses: tuple
    boxes: tuple
    depths: tuple


@cache
def shoot(walking, count=18, step=20):
    """Walk round the cuboid on its table, or turn it before a camera at rest."""
    rng, room, views = np.random.default_rng(0), scenes.backdrop("brick", SHAPE), []
    for view in range(count):
        pose, depth = pose_at(10 + step * view, 25 + 8 * walking * np.sin(view)), np.zeros(SHAPE)
        image = draw(TABLE, pose, np.roll(room, 37 * view, axis=1))[0] if walking else room
        for face in FACES:
            if (pose[:3, :3] @ face[1]) @ (pose[:3, :3] @ face[1] + pose[:3, 3]) < 0:
                image, face_depth = draw(face, pose, image)
                depth = np.maximum(depth, face_depth)
        views.append((scenes.expose(image, rng, light=0.05), pose, cv2.boundingRect(np.uint8(depth > 0)), depth))
    return Shoot(*zip(*views, strict=True))


def pose_at(azimuth, elevation):
    tilt, turn = (cv2.Rodrigues(np.radians(angles))[0] for angles in ((90.0 + elevation, 0, 0), (0.0, 0, azimuth)))
    return np.vstack([np.c_[tilt @ turn, (0, 0, 0.38)], (0, 0, 0, 1)])


@cache
def texture(name):
    if name is None:
        return np.full((256, 256, 3), (60, 200, 230), np.uint8)
    return cv2.resize(scenes.picture(name), (256, 256), interpolation=cv2.INTER_AREA)


def draw(face, pose, background):
    name, centre, right, down = face
    plane = np.vstack([np.c_[right / 128, down / 128, centre - (right + down) * 127.5 / 128], (0, 0, 1)])
    homography = K @ pose[:3] @ plane
    u, v, w = np.tensordot(np.linalg.inv(homography), [*np.indices(SHAPE)[::-1], np.ones(SHAPE)], 1)
    inside = (np.abs(u / w - 127.5) <= 128) & (np.abs(v / w - 127.5) <= 128)
    return scenes.paste(texture(name), homography, background), np.where(inside, 1 / w, 0)
