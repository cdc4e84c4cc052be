"""A closer search of the place where a patch was nearly found, with the frame rectified to the patch's own view.

Features then have the size and the shape with which they were enrolled, and the budget is spent on this place alone. It
is for things in relief, such as buildings, whose pixels fit a plane too poorly to prove them with few matches.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.model import ObjectModel, Patch
from mitd_ros.vision.features.sift import Sift
from mitd_ros.vision.geometry.homography import area, outline, overlap, whole
from mitd_ros.vision.image.sampling import pixel_grid
from mitd_ros.vision.retrieval.consensus import hypotheses_of

_LEAST_INLIERS, _LEAST_SPAN = 4, 90  # of a miss that is worth a look; the second in pixels. Chance gives smaller ones.
_NEAR_SCORE, _MANY_MISSES = 0.22, 3  # either makes it a near one. A facade gives a hypothesis for each of its periods.
_SAME_PLACE = 0.3  # an overlap
_SIZE, _ENLARGEMENT = 400, 1.5  # pixels along the side of a square of the picture's area, and the most that it grows
_FEATURES = 1200
_LEADING, _TRIES = 8, 2  # hypotheses of any target that are considered, and of the right one that are given


class Miss(NamedTuple):
    """A hypothesis that led to nothing."""

    patch: Patch
    warp: np.ndarray
    """As far as it was aligned."""
    inliers: int
    score: float = 0.0


def _span(warp: np.ndarray) -> float:
    return abs(area(outline(warp))) ** 0.5


def _is_often(misses: Sequence[Miss]) -> bool:
    """At about the place of the best supported."""
    if len(misses) < _MANY_MISSES:
        return False
    place = outline(max(misses, key=lambda one: one.inliers).warp)
    return sum(overlap(place, outline(one.warp)) > _SAME_PLACE for one in misses) >= _MANY_MISSES


def nearest_miss(misses: Iterable[Miss], present: Sequence[Alignment]) -> Miss | None:
    """The one that most deserves a second look, apart from the places of what is `present`."""
    by_model = defaultdict[ObjectModel, list[Miss]](list)
    for miss in misses:
        if (
            miss.inliers >= _LEAST_INLIERS
            and miss.patch.keyframe is None
            and _LEAST_SPAN < _span(miss.warp) < math.inf
            and all(overlap(outline(miss.warp), one.corners) < _SAME_PLACE for one in present)
        ):
            by_model[miss.patch.model].append(miss)
    near = [own for own in by_model.values() if _is_often(own) or any(one.score >= _NEAR_SCORE for one in own)]
    own = max(near, key=lambda own: sum(one.inliers for one in own), default=[])
    return max(own, key=lambda one: (one.score * (one.score >= _NEAR_SCORE), one.inliers), default=None)


def second_look(miss: Miss, frame: UndistortedFrame, catalogue: Catalogue) -> list[tuple[Patch, np.ndarray, int]]:
    """Patches of its object, their warps and their inliers, where those are more than it had."""
    patch, span, index = miss.patch, _span(miss.warp), catalogue.index
    assert index is not None
    size = min(_SIZE, _ENLARGEMENT * span)
    half = patch.shape_at(size / 2, least=8)
    sources = cv2.perspectiveTransform(pixel_grid(half), miss.warp @ np.linalg.inv(whole(half)))
    image, in_view = frame.sample_grey(sources, span / size, zoom=2)
    to_frame = miss.warp @ np.linalg.inv(whole(image.shape))
    features = Sift().extract(image, _FEATURES, in_view)
    found = hypotheses_of(features, index)
    rows = np.argsort(-found.inliers[:_LEADING], kind="stable").tolist()
    return [
        (other, to_frame @ found.warps[row], int(found.inliers[row]))
        for row in rows
        if found.inliers[row] > miss.inliers
        and (other := catalogue.patches.get(int(found.templates[row])))
        and other.model is patch.model
    ][:_TRIES]
