"""The check of a shape: how far each view's texture lies from where the depths and its neighbours put it."""

import cv2
import numpy as np

from mitd_ros.enrollment.stereo.cameras import project, rays, transform
from mitd_ros.enrollment.stereo.crops import Crops

# Corners tracked in each pair, and the fewest that give a median worth having.
CORNERS, MIN_CORNERS = 50, 8
# The least eigenvalue of a corner, as OpenCV scales it. Weaker ones are noise or shading, and blame a good pose.
MIN_CORNER_STRENGTH = 3e-4
# Neighbours that a view is compared with. The middle one counts, so one wrong neighbour changes nothing.
NEIGHBOURS = 3
# Pixels of depth by which a point may lie behind a neighbour's surface and still be seen by it.
OCCLUSION_GAP = 4.0
# Pixels. What a corner counts for that cannot be tracked.
LOST = 20.0


def residuals(crops: Crops, depths: np.ndarray, trusted: np.ndarray) -> np.ndarray:
    """For each view, the median optical flow in pixels of its crop to its `trusted` neighbours warped onto it.

    It is NaN for a view that shares too little texture with them to tell.
    """
    return np.array([_residual(crops, depths, view, trusted) for view in range(len(crops))])


def _residual(crops: Crops, depths: np.ndarray, view: int, trusted: np.ndarray) -> float:
    corners = _corners(crops.grey[view], depths[view] > 0)
    if corners is None:
        return np.nan
    rows, cols = np.nonzero(depths[view])
    seen = rays(crops.k[view], np.c_[cols, rows]) * depths[view, rows, cols, None]
    others = [other for other in crops.partners[view] if other in trusted][:NEIGHBOURS]
    flows = [_flow(crops.grey[view], *_warp(crops, depths, view, other, seen), corners) for other in others]
    medians = sorted(float(np.median(flow)) for flow in flows if len(flow) >= MIN_CORNERS)
    return medians[(len(medians) - 1) // 2] if medians else np.nan


def _corners(grey: np.ndarray, mask: np.ndarray) -> np.ndarray | None:
    inner = cv2.erode(mask.astype(np.uint8), np.ones((11, 11), np.uint8))
    inner[cv2.cornerMinEigenVal(grey, 5) < MIN_CORNER_STRENGTH] = 0
    return cv2.goodFeaturesToTrack(grey, CORNERS, 0.03, 6, mask=inner, blockSize=5)


def _warp(crops: Crops, depths: np.ndarray, view: int, other: int, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The view with the object as `other` saw it, and the mask of where it did."""
    there, mask = transform(crops.poses[other] @ np.linalg.inv(crops.poses[view]), seen), depths[view] > 0
    pixels, depth = np.full((*mask.shape, 2), -1, np.float32), np.zeros(mask.shape, np.float32)
    pixels[mask], depth[mask] = project(crops.k[other], there).clip(-1, 1e4), there[:, 2]
    gap = depth - cv2.remap(depths[other], pixels, None, cv2.INTER_NEAREST)  # type: ignore[call-overload]
    visible = mask & (gap < OCCLUSION_GAP * crops.pixel)
    ours, theirs = crops.grey[view], cv2.remap(crops.grey[other], pixels, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
    gain = (ours[visible].sum() + 1.0) / (theirs[visible].sum() + 1.0)
    return np.where(visible, cv2.convertScaleAbs(theirs, alpha=gain), ours), visible


def _flow(image: np.ndarray, warped: np.ndarray, visible: np.ndarray, corners: np.ndarray) -> np.ndarray:
    cols, rows = corners.reshape(-1, 2).astype(int).T
    corners = corners[cv2.erode(visible.astype(np.uint8), np.ones((7, 7), np.uint8))[rows, cols] > 0]
    if len(corners) == 0:
        return np.empty(0)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(image, warped, corners, corners.copy(), winSize=(13, 13), maxLevel=1)
    return np.where(found.ravel() > 0, np.linalg.norm((moved - corners).reshape(-1, 2), axis=1), LOST)
