"""Clips of a card and of a printed box, turned before a cluttered wall."""

import cv2
import numpy as np

from mitd_ros import Camera
from mitd_ros.media.scenes import DEMO_K, backdrop, expose, paste, picture, place
from mitd_ros.vision.geometry.homography import area, shift, transform, warp_onto, whole

FACES = ("astronaut", "coffee", "camera", "chelsea")


def wall():
    image, poster = backdrop("gravel"), picture("rocket")
    return paste(poster, place(poster, size=330, centre=(470, 200), roll=8).homography, image)


def box_faces(angle, *, depth=1.0, upright=True, faces=FACES):
    """The pictures and corners of the faces that a camera sees of a box that is turned by `angle` degrees."""
    for number, name in enumerate(faces):
        half, out = (depth, 1.0) if number % 2 else (1.0, depth)
        points = np.array([[-half, -1, -out], [half, -1, -out], [half, 1, -out], [-half, 1, -out]])
        turn = np.radians(angle - 90 * number)
        if not upright:
            points = points[[0, 3, 2, 1]][:, [1, 0, 2]]
        axis = np.array([0.0, 1.0, 0.0] if upright else [1.0, 0.0, 0.0])
        corners = transform(DEMO_K, (seen := points @ cv2.Rodrigues(turn * axis)[0].T + (0, 0, 7))[:, :2] / seen[:, 2:])
        if area(corners) > 400:
            yield name, corners


def box_frame(angle, background, rng, **shape):
    for name, corners in box_faces(angle, **shape):
        face = PRINTS[name]
        background = paste(face, warp_onto(corners) @ np.linalg.inv(whole(face.shape)), background)
    return expose(background, rng, light=0.03)


PRINTS = {name: cv2.resize(picture(name), (320, 320), interpolation=cv2.INTER_AREA) for name in FACES}
LABEL = np.hstack([PRINTS[name] for name in FACES])
CAN_RADIUS, CAN_HEIGHT, _STAVES = 0.05, 0.1, 32


def can_frame(pose, background):
    """A can of flat staves about its y axis, with a plain lid."""
    angles, width = np.linspace(-np.pi / 4, 7 * np.pi / 4, _STAVES + 1), LABEL.shape[1] // _STAVES
    rim = np.c_[CAN_RADIUS * np.sin(angles), np.full(len(angles), CAN_HEIGHT / 2), CAN_RADIUS * np.cos(angles)]
    top, bottom = (Camera(DEMO_K).project(ring @ pose[:3, :3].T + pose[:3, 3]) for ring in (rim, rim * (1, -1, 1)))
    outline = cv2.convexHull(np.rint(np.vstack([top, bottom])).astype(np.int32))
    image = cv2.fillConvexPoly(background.copy(), outline, (150, 150, 150))
    for n in range(_STAVES):
        if area(corners := np.array([top[n], top[n + 1], bottom[n + 1], bottom[n]])) > 100:
            warp = warp_onto(corners) @ np.linalg.inv(whole((len(LABEL), width))) @ shift(-4, 0)
            image = paste(np.roll(LABEL, 4 - n * width, axis=1)[:, : width + 8], warp, image)
    return image
