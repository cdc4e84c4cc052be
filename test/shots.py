"""Rendered photos of bundled pictures, and how far a detection is from their truth."""

import numpy as np

from mitd_ros.media.scenes import SHAPE, backdrop, expose, paste, picture, place
from mitd_ros.vision.geometry.homography import outline, transform, whole

WALLS = ("gravel", "rocket", "brick", "hubble_deep_field", "grass", "camera")
_POSES = ((0, 0, 4, -6), (25, 40, -14, 20), (30, 120, 11, -18), (20, 80, -5, 12), (35, 10, 17, -9), (15, 150, -20, 3))


def shot(target, background, **placement):
    """The frame, and the target's placement in it. Target and background are pictures or their names."""
    target = picture(target) if isinstance(target, str) else target
    background = backdrop(background) if isinstance(background, str) else background
    truth = place(target, **placement)
    return expose(paste(target, truth.homography, background), np.random.default_rng(0)), truth


def cluttered(target, backgrounds, share):
    """A shot before each background, in which the target would cover `share` of the frame if it were not tilted."""
    rows, columns = target.shape[:2]
    size = (share * SHAPE[0] * SHAPE[1] * max(rows, columns) / min(rows, columns)) ** 0.5
    room = (SHAPE[1] - size) / 80
    return [
        shot(target, wall, size=size, tilt=tilt, axis=axis, roll=roll, centre=(320 + room * off, 240 + room * roll / 2))
        for wall, (tilt, axis, roll, off) in zip(backgrounds, _POSES, strict=False)
    ]


def edges(image):
    return outline(whole(image.shape))


def misplacement(detection, in_view, in_frame):
    """The largest distance between points of the frame and where the homography takes those of the view."""
    return np.abs(transform(detection.homography, in_view) - in_frame).max()


def roles(report):
    return [use.role for use in report.views]
