"""Aligning a patch with a whole frame, whether it is flat or part of a solid."""

import numpy as np

from mitd_ros.recognition.alignment import Alignment, align
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.model import Patch
from mitd_ros.recognition.solids import align_solid, pose_from
from mitd_ros.vision.alignment.mitd import AlignmentSchedule


def align_at(
    patch: Patch,
    frame: UndistortedFrame,
    warp: np.ndarray,
    schedule: AlignmentSchedule,
    pairs: np.ndarray | None = None,
) -> tuple[Alignment | None, int]:
    """From a homography, and its inliers if it has any. A solid may end with another of its patches."""
    if patch.keyframe is None:
        return align(patch, frame.pyramid, warp, schedule)
    return align_solid(patch.model, frame.pyramid, pose_from(patch, warp, frame.k, pairs), frame.k, schedule)


def placement_of(alignment: Alignment) -> np.ndarray:
    """Its warp, or a solid's pose."""
    return alignment.warp if alignment.pose is None else alignment.pose


def realign(
    alignment: Alignment, frame: UndistortedFrame, schedule: AlignmentSchedule, move: np.ndarray | None = None
) -> Alignment | None:
    """From where it is, or from there after the `move` of a `Repeat`."""
    start = placement_of(alignment) if move is None else placement_of(alignment) @ move
    if alignment.pose is None:
        return align(alignment.patch, frame.pyramid, start, schedule)[0]
    return align_solid(alignment.patch.model, frame.pyramid, start, frame.k, schedule)[0]
