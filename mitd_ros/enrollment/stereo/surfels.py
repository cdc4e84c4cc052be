"""Oriented surface points: each view's stereo matches, kept where other views found the same surface."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from mitd_ros.enrollment.stereo.cameras import project, rays, transform, unit
from mitd_ros.enrollment.stereo.crops import Crops
from mitd_ros.enrollment.stereo.patch_match import SOURCES, STRIDE, match_planes, pack_quads

# Lower keeps faint texture, and leaves more chance matches for the other views to refute.
MIN_ZNCC = 0.65
# Pixels and degrees by which two views may differ on one surface. More allows for worse poses and lets in outliers.
MAX_GAP, MAX_TURN = 1.3, 35.0
# Views that are asked, and those that must agree. Asking more finds few more that see the surface.
WITNESSES, MIN_AGREEING = 8, 2
# A window that matches this well without moving is a background at rest, which stereo would put on the turning axis.
STILL_ZNCC = 0.85


@dataclass(frozen=True, eq=False)
class Surfels:
    """Arrays of (views, rows, columns, ...) over the grid of nodes, in the frame of the crops."""

    points: np.ndarray
    normals: np.ndarray
    matched: np.ndarray
    confirmed: np.ndarray
    still: np.ndarray
    """Textured, and at the same pixel in other photos."""


def match_views(crops: Crops, progress: Callable[[float], None]) -> Surfels:
    """Run stereo on every view, and check each against the others."""
    quads, parts = pack_quads(crops.grey), []
    for view in range(len(crops)):
        stillness = _stillness(crops, view)
        planes, zncc = match_planes(crops, quads, view, crops.in_window[view, ::STRIDE, ::STRIDE])
        still = stillness > np.maximum(zncc - 0.02, STILL_ZNCC)
        parts.append((*_lift(planes, crops.k[view], crops.poses[view]), (zncc > MIN_ZNCC) & ~still, still))
        progress((view + 1) / len(crops))
    points, normals, matched, still = (np.stack(part) for part in zip(*parts, strict=True))
    confirmed = np.stack([_confirm(crops, view, points, normals, matched) for view in range(len(crops))])
    return Surfels(points, normals, matched, confirmed, still)


def _lift(planes: np.ndarray, k: np.ndarray, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points and outward normals of a view's planes."""
    pixels = np.indices(planes.shape[:2])[::-1].transpose(1, 2, 0) * STRIDE
    seen = rays(k, pixels) / np.maximum(planes[..., :1], 1e-6)
    offset = planes[..., 0] - (planes[..., 1:] * pixels).sum(axis=2)
    return (seen - pose[:3, 3]) @ pose[:3, :3], -unit(np.dstack([planes[..., 1:], offset]) @ k) @ pose[:3, :3]


def _stillness(crops: Crops, view: int) -> np.ndarray:
    """At each node, the second best ZNCC with the same pixels of the sources' photos."""
    ours = crops.grey[view].astype(np.float32)

    def mean(image: np.ndarray) -> np.ndarray:
        return cv2.blur(image, (9, 9))[::STRIDE, ::STRIDE]

    our_mean = mean(ours)
    our_variance, scores = mean(ours * ours) - our_mean**2, [np.zeros_like(our_mean)] * 2
    for other in crops.partners[view][:SOURCES]:
        warp = crops.from_photo[view] @ np.linalg.inv(crops.from_photo[other])
        theirs = cv2.warpAffine(crops.grey[other], warp[:2], ours.shape[::-1]).astype(np.float32)
        their_mean = mean(theirs)
        variances = our_variance * (mean(theirs * theirs) - their_mean**2)
        scores.append((mean(ours * theirs) - our_mean * their_mean) / np.sqrt(np.maximum(variances, 1)))
    return np.sort(scores, axis=0)[-2]


def _confirm(crops: Crops, view: int, points: np.ndarray, normals: np.ndarray, matched: np.ndarray) -> np.ndarray:
    ours, our_normals = points[view][matched[view]], normals[view][matched[view]]
    votes, last = np.zeros(len(ours), int), np.subtract(matched.shape[:0:-1], 1)
    for other in crops.partners[view][:WITNESSES]:
        pixels = project(crops.k[other], transform(crops.poses[other], ours))
        col, row = np.rint(pixels / STRIDE).clip(0, last).astype(int).T
        offsets, their_normals = points[other, row, col] - ours, normals[other, row, col]
        close = np.abs(np.einsum("ij,ij->i", offsets, our_normals + their_normals)) < 2 * MAX_GAP * crops.pixel
        parallel = np.einsum("ij,ij->i", our_normals, their_normals) > np.cos(np.radians(MAX_TURN))
        votes += matched[other, row, col] & close & parallel
    confirmed = matched[view].copy()
    confirmed[matched[view]] = votes >= np.clip(len(crops.partners[view]), 1, MIN_AGREEING)
    return confirmed
