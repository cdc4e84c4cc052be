"""How well a newly learnt target will be found, and what it could be confused with."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from mitd_ros.enrollment.report import EnrollmentReport
from mitd_ros.enrollment.simulation import Face, Viewpoint, disturb, render
from mitd_ros.enrollment.training import TrainingResult, too_little_detail
from mitd_ros.recognition.alignment import align
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.search import Search
from mitd_ros.recognition.stopwatch import Stopwatch
from mitd_ros.recognition.tiles import tiles_of
from mitd_ros.recognition.verifier import SEARCHED, Verifier
from mitd_ros.settings import Settings
from mitd_ros.vision.alignment.mitd import AlignmentSchedule
from mitd_ros.vision.geometry.homography import outline, shift
from mitd_ros.vision.image.pyramid import gaussian_pyramid

_SIZES = (400, 280, 200, 140, 100, 70, 50, 35)
_ANGLES = (30, 45, 60, 70, 75)
_TILTED_SIZE = 200
_MARGIN = 16
_ALIKE = 0.4  # the score from which a look-alike is worth a mention


def _is_found(search: Search, catalogue: Catalogue, face: Face, long_side: float, angle: float) -> bool:
    size = long_side * (min(face.grey.shape) / max(face.grey.shape)) ** 0.5
    image, mask, warp = render(face, Viewpoint(size, 1 / np.cos(np.radians(angle)), 23 + angle))
    image, mask = (np.pad(part, _MARGIN) for part in (image, mask))
    frame = UndistortedFrame(disturb(image, mask, np.random.default_rng(1)))
    truth = outline(shift(_MARGIN, _MARGIN) @ warp)
    candidates = search.candidates(catalogue, frame, Settings(candidates=4), Stopwatch())
    errors = (np.abs(one.alignment.corners - truth).max() for one in candidates if one.is_accepted)
    return any(error < 3 + 0.03 * long_side for error in errors)


def _last_passed(values: Iterable[int], passed: Iterable[bool]) -> int:
    """The last value that passes before the first that fails after it; 0 if none does."""
    last = 0
    for value, success in zip(values, passed, strict=True):
        if last and not success:
            break
        last = value if success else last
    return last


def _look_alikes(search: Search, others: Catalogue, face: Face, name: str) -> set[str]:
    if others.index is None:
        return set()
    frame = gaussian_pyramid(render(face, Viewpoint(300))[0])
    hypotheses = search.hypotheses(others.index, frame, tiles_of(*frame.level(0).shape), Settings(), Stopwatch())
    hypotheses, names = hypotheses.take(np.flatnonzero(hypotheses.inliers >= 4)[:16]), {name}
    for number, warp in zip(hypotheses.templates.tolist(), hypotheses.warps, strict=True):
        if (patch := others.patches[number]).model.name not in names:
            aligned, _ = align(patch, frame, warp, AlignmentSchedule(56))
            if aligned and Verifier(_ALIKE).verify(aligned, SEARCHED).is_accepted:
                names.add(patch.model.name)
    return names - {name}


def self_test(name: str, result: TrainingResult, others: Catalogue) -> EnrollmentReport:
    """Search for the reference in disturbed renderings of itself. Refuses a target that even those do not show."""
    search, face = Search(), result.faces[0]
    own = Catalogue.of([result.learnt])
    smallest = _last_passed(_SIZES, (_is_found(search, own, face, size, 0) for size in _SIZES))
    if not smallest:
        raise too_little_detail(name)
    size = max(_TILTED_SIZE, smallest)
    steepest = _last_passed(_ANGLES, (_is_found(search, own, face, size, angle) for angle in _ANGLES))
    confusable = tuple(sorted({alike for side in result.faces for alike in _look_alikes(search, others, side, name)}))
    kept, total = sum(len(part.descriptors) for part in result.learnt.features), result.features_total
    uses, assumed = result.uses, result.assumed

    def graded(grade: Literal["good", "fair", "poor"], reason: str) -> EnrollmentReport:
        return EnrollmentReport(name, kept, total, uses, grade, reason, smallest, steepest, confusable, assumed)

    if smallest > 140 or steepest < 45:
        return graded("poor", "it has little distinct detail, so it is found only when near and seen from the front")
    if confusable:
        return graded("fair", "it looks like another target, so the part that differs must be in view")
    if smallest > 70 or steepest < 60:
        return graded("fair", "its detail is too fine or too faint to be found far away or at a steep angle")
    return graded("good", "it has distinct detail at every scale")
