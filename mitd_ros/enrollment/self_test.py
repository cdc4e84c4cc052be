"""How well a newly learnt target will be found."""

import numpy as np

from mitd_ros.enrollment.grading import grade_of
from mitd_ros.enrollment.report import EnrollmentReport
from mitd_ros.enrollment.simulation import Face, Viewpoint, disturb, render
from mitd_ros.enrollment.training import TrainingResult, too_little_detail
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.search import Search
from mitd_ros.recognition.stopwatch import Stopwatch
from mitd_ros.settings import Settings
from mitd_ros.vision.geometry.homography import outline, shift

_SIZES = (35, 50, 70, 100, 140, 200, 280, 400)  # the hardest first, since most targets pass those
_ANGLES = (75, 70, 60, 45, 30)
_TILTED_SIZE = 200
_TOLERANCE = (3, 0.03)  # of a corner: pixels, and a share of the size
_MARGIN = 16
_REPEATING = 0.6  # agreement of a print with a shifted or turned copy of itself


def _is_found(search: Search, catalogue: Catalogue, face: Face, long_side: float, angle: float) -> bool:
    size = long_side * (min(face.grey.shape) / max(face.grey.shape)) ** 0.5
    image, mask, (warp,) = render(face, Viewpoint(size, 1 / np.cos(np.radians(angle)), 113 + angle))
    image, mask = (np.pad(part, _MARGIN) for part in (image, mask))
    frame = UndistortedFrame(disturb(image, mask, np.random.default_rng(1)))
    truth = outline(shift(_MARGIN, _MARGIN) @ warp)
    candidates = search.candidates(catalogue, frame, Settings(candidates=4), Stopwatch())
    accepted = (one for one in candidates if one.is_accepted)
    places = (one.alignment.warp @ repeat for one in accepted for repeat in (np.eye(3), *one.repeats))
    errors = (np.abs(outline(warp) - truth).max() for warp in places)
    return any(error < _TOLERANCE[0] + _TOLERANCE[1] * long_side for error in errors)


def self_test(name: str, result: TrainingResult) -> EnrollmentReport:
    """Search for the reference in disturbed renderings of itself. Refuses a target that even those do not show."""
    search, face, own = Search(), result.faces[0], Catalogue.of([result.learnt])
    smallest = next((size for size in _SIZES if _is_found(search, own, face, size, 0)), 0)
    if not smallest:
        raise too_little_detail(name)
    size = max(_TILTED_SIZE, smallest)
    steepest = next((angle for angle in _ANGLES if _is_found(search, own, face, size, angle)), 0)
    kept, reference = sum(len(part.descriptors) for part in result.learnt.features), result.learnt.model.patches[0]
    repeats = any(repeat.agreement > _REPEATING for repeat in reference.repeats)
    grade, reason = grade_of(smallest, steepest, repeats=repeats, pixels=face.grey.size**0.5)
    return EnrollmentReport(
        name, kept, result.features_total, result.uses, grade, reason, smallest, steepest, (), result.assumed
    )
