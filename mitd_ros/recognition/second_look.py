"""A closer search of the place where a patch was nearly found, with the frame rectified to the patch's own view.

Features then have the size and the shape with which they were enrolled, and the budget is spent on this place alone. It
is for things in relief, such as buildings, whose pixels fit a plane too poorly to prove them with few matches.
"""

import cv2
import numpy as np

from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.model import Patch
from mitd_ros.vision.features.sift import Sift
from mitd_ros.vision.geometry.homography import area, whole
from mitd_ros.vision.image.sampling import pixel_grid
from mitd_ros.vision.retrieval.consensus import hypothesise

_NEAR_SCORE, _LEAST_INLIERS = 0.22, 4  # chance reaches both in about one frame of fifteen
_SIZE, _ENLARGEMENT = 400, 1.5  # pixels along the side of a square of the picture's area, and the most that it grows
_FEATURES = 1200
_LEADING, _TRIES = 8, 2  # hypotheses of any target that are considered, and of the right one that are given


def is_near_miss(refused: Candidate) -> bool:
    is_flat = refused.alignment.pose is None
    return is_flat and refused.inliers >= _LEAST_INLIERS and refused.verdict.score >= _NEAR_SCORE


def second_look(
    near_miss: Candidate, frame: UndistortedFrame, catalogue: Catalogue
) -> list[tuple[Patch, np.ndarray, int]]:
    """Patches of its object, their warps and their inliers, where those are more than it had."""
    alignment, patch, index = near_miss.alignment, near_miss.alignment.patch, catalogue.index
    assert index is not None
    span = abs(area(alignment.corners)) ** 0.5
    size = min(_SIZE, _ENLARGEMENT * span)
    shape = (max(round(size / patch.aspect**0.5), 16), max(round(size * patch.aspect**0.5), 16))
    to_frame = alignment.warp @ np.linalg.inv(whole(shape))
    image, in_view = frame.sample_grey(cv2.perspectiveTransform(pixel_grid(shape), to_frame), span / size)
    features = Sift().extract(image, _FEATURES, in_view)
    found = hypothesise(features.affine_frames, *index.nearest(features.descriptors), index.entries.postings)
    rows = np.argsort(-found.inliers[:_LEADING], kind="stable").tolist()
    return [
        (other, to_frame @ found.warps[row], int(found.inliers[row]))
        for row in rows
        if found.inliers[row] > near_miss.inliers
        and (other := catalogue.patches.get(int(found.templates[row])))
        and other.model is patch.model
    ][:_TRIES]
