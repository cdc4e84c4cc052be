"""What reaches in front of the object in some views only, such as a hand."""

import cv2
import numpy as np

from mitd_ros.enrollment.stereo.cameras import project, rays, transform
from mitd_ros.enrollment.stereo.consistency import OCCLUSION_GAP
from mitd_ros.enrollment.stereo.crops import Crops

# Views that vote on a point's colour. More reach past a hand that stays for several photos, and cost time.
VOTERS = 8
# Levels in any channel by which colours differ, once exposures are matched. Less takes shading for an occluder.
MAX_DIFFERENCE = 30
# Pixels between the points that are compared, and the width in such points of the thinnest occluder.
# Thinner finds a finger tip, and takes misaligned edges for one.
STRIDE, MIN_WIDTH = 3, 4


def without_occluders(crops: Crops, depths: np.ndarray, trusted: np.ndarray) -> np.ndarray:
    """The depth maps without the blobs, coming in from the outline, whose colour most other views deny."""
    colours, cleared = np.stack([cv2.blur(image, (STRIDE, STRIDE)) for image in crops.colour]), depths.copy()
    for view, depth in enumerate(depths):
        voters = [other for other in crops.partners[view] if other in trusted][:VOTERS]
        blobs = _outer_blobs(_denied(crops, colours, depths, view, voters), depth[::STRIDE, ::STRIDE] > 0)
        hidden = np.zeros(depth.shape, np.uint8)
        hidden[::STRIDE, ::STRIDE] = blobs
        cleared[view, cv2.dilate(hidden, np.ones((4 * STRIDE + 1,) * 2, np.uint8)) > 0] = 0
    return cleared


def _denied(crops: Crops, colours: np.ndarray, depths: np.ndarray, view: int, voters: list[int]) -> np.ndarray:
    mask = depths[view, ::STRIDE, ::STRIDE] > 0
    rows, cols = np.multiply(np.nonzero(mask), STRIDE)
    seen, ours = rays(crops.k[view], np.c_[cols, rows]) * depths[view, rows, cols, None], colours[view, rows, cols]
    votes, last = np.zeros(len(seen), int), np.subtract(depths.shape[:0:-1], 1)
    for other in voters:
        there = transform(crops.poses[other] @ np.linalg.inv(crops.poses[view]), seen)
        x, y = np.rint(project(crops.k[other], there)).clip(0, last).astype(int).T
        visible = np.abs(there[:, 2] - depths[other, y, x]) < OCCLUSION_GAP * crops.pixel
        if visible.any():
            here, theirs = ours[visible], colours[other, y[visible], x[visible]]
            gain = np.median((here[:, 1] + 1.0) / (theirs[:, 1] + 1.0))
            votes[visible] += np.where(np.abs(here - gain * theirs).max(axis=1) > MAX_DIFFERENCE, 1, -1)
    denied = np.zeros(mask.shape, np.uint8)
    denied[mask] = votes > 1
    return denied


def _outer_blobs(denied: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The patches of `denied` that are thick somewhere and touch the outline. One that does not is a highlight."""
    square = np.ones((3, 3), np.uint8)
    labels = cv2.connectedComponents(cv2.morphologyEx(denied, cv2.MORPH_OPEN, square))[1]
    thick = cv2.erode(denied, np.ones((MIN_WIDTH,) * 2, np.uint8)) > 0
    rim = cv2.erode(mask.astype(np.uint8), square, iterations=3) == 0
    return np.isin(labels, np.intersect1d(labels[thick], labels[rim])) & (labels > 0)
