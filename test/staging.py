"""Scenes for the tests of recognition and tracking."""

import cv2
import numpy as np

from mitd_ros.media.scenes import backdrop, expose, paste, picture, place

PICTURES = {name: picture(name) for name in ("astronaut", "coffee", "chelsea")}
WIDTH = 0.2


def scene(*things, wall="gravel", shape=(480, 640), seed=0, **exposure):
    """A frame and its placements, from pairs of a picture or name, and arguments of `place`; the last is in front."""
    frame, placements = backdrop(wall, shape), []
    for what, where in things:
        image = PICTURES[what] if isinstance(what, str) else what
        placements.append(place(image, shape=shape, **where))
        frame = paste(image, placements[-1].homography, frame)
    return expose(frame, np.random.default_rng(seed), **exposure), placements


def error(detection, placement):
    return np.linalg.norm(detection.corners - placement.corners, axis=1).max()


def sign(text):
    image = np.full((200, 520, 3), 245, np.uint8)
    cv2.rectangle(image, (8, 8), (511, 191), (20, 20, 20), 5)
    return cv2.putText(image, text, (35, 140), cv2.FONT_HERSHEY_DUPLEX, 3.6, (20, 20, 20), 10, cv2.LINE_AA)


def square(name):
    return cv2.resize(PICTURES[name], (400, 400), interpolation=cv2.INTER_AREA)


def recoloured(image):
    """With the opposite hues and the same grey."""
    planes = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)
    planes[..., 1:] = 128 + (128 - planes[..., 1:].astype(int)) // 2
    return cv2.cvtColor(planes, cv2.COLOR_YCrCb2BGR)


def names(detector, frame, **options):
    return sorted(found.name for found in detector.detect(frame, **options))


def flavour(text):
    """One of several products that differ only in their label."""
    image = PICTURES["astronaut"].copy()
    cv2.rectangle(image, (90, 280), (420, 420), (190, 200, 210), -1)
    for row, word in enumerate(text.split()):
        cv2.putText(image, word, (105, 338 + 65 * row), cv2.FONT_HERSHEY_DUPLEX, 2.2, (30, 20, 20), 5, cv2.LINE_AA)
    return image
