"""How small a newly learnt solid is still found."""

from collections.abc import Sequence

import cv2
import numpy as np

from mitd_ros.enrollment.simulation import disturb
from mitd_ros.enrollment.solids.depth_view import DepthView
from mitd_ros.recognition.catalogue import Catalogue, LearntObject
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.search import Search
from mitd_ros.recognition.stopwatch import Stopwatch
from mitd_ros.settings import Settings
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.geometry.homography import resizing, shift, shrink
from mitd_ros.vision.image.pyramid import to_grey

_SIZES = (50, 70, 100, 140, 200, 280)
_VIEWS = 6  # of which half must be found, since a solid may have plain sides
_MARGIN = 16


def _is_found(search: Search, catalogue: Catalogue, view: DepthView, long_side: int) -> bool:
    mask = np.uint8(255) * (view.depth > 0)
    left, top, width, height = cv2.boundingRect(mask)
    if not width:
        return False
    size = [max(round(side * long_side / max(width, height)), 2) for side in (width, height)]
    grey, mask = (shrink(part[top : top + height, left : left + width], *size) for part in (to_grey(view.image), mask))
    k = shift(_MARGIN, _MARGIN) @ resizing((height, width), grey.shape) @ shift(-left, -top) @ view.k
    image = disturb(np.pad(grey, _MARGIN), np.pad(np.uint8(255) * (mask > 127), _MARGIN), np.random.default_rng(1))
    candidates = search.candidates(
        catalogue, UndistortedFrame(image, Camera(k, off_centre=True)), Settings(candidates=4), Stopwatch()
    )
    return any(candidate.is_accepted for candidate in candidates)


def self_test_solid(learnt: LearntObject, views: Sequence[DepthView]) -> int:
    """The least long side, in pixels, at which disturbed copies of its views are found; 0 if there is none."""
    search, catalogue, chosen = Search(), Catalogue.of([learnt]), views[:: -(-len(views) // _VIEWS)]
    passed = (
        size for size in _SIZES if 2 * sum(_is_found(search, catalogue, view, size) for view in chosen) >= len(chosen)
    )
    return next(passed, 0)
