"""How well a newly learnt target will be found, and what it could be confused with."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from mitd_ros.library.learning import Lesson, too_little_detail
from mitd_ros.library.report import EnrollmentReport
from mitd_ros.library.simulation import Face, Viewpoint, disturb, render
from mitd_ros.pipeline.catalogue import Catalogue
from mitd_ros.pipeline.confirmation import Effort, confirm
from mitd_ros.pipeline.search import Search
from mitd_ros.pipeline.slices import slices_of
from mitd_ros.pipeline.stopwatch import Stopwatch
from mitd_ros.settings import Settings
from mitd_ros.vision.consensus import SUPPORT, TEMPLATE, WARP
from mitd_ros.vision.geometry import outline, shift
from mitd_ros.vision.pyramid import gaussian_pyramid

_SIZES = (400, 280, 200, 140, 100, 70, 50, 35)
_ANGLES = (30, 45, 60, 70, 75)
_TILTED_SIZE = 200
_MARGIN = 16
_ALIKE = 0.4  # the score from which a look-alike is worth a mention


def _is_found(search: Search, catalogue: Catalogue, face: Face, long_side: float, angle: float) -> bool:
    size = long_side * (min(face.grey.shape) / max(face.grey.shape)) ** 0.5
    image, mask, warp = render(face, Viewpoint(size, 1 / np.cos(np.radians(angle)), 23 + angle))
    image, mask = (np.pad(part, _MARGIN) for part in (image, mask))
    frame = gaussian_pyramid(disturb(image, mask, np.random.default_rng(1)))
    truth = outline(shift(_MARGIN, _MARGIN) @ warp)
    fits = search.fits(catalogue, frame, Settings(candidates=4), Stopwatch())
    return any(np.abs(fit.corners - truth).max() < 3 + 0.03 * long_side for fit in fits)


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
    guesses = search.guesses(others.index, frame, slices_of(*frame.level(0).shape), Settings(), Stopwatch())
    names = {name}
    for guess in guesses[guesses[:, SUPPORT] >= 4][:16]:
        if (side := others.sides[int(guess[TEMPLATE])]).name not in names:
            fit, _ = confirm(side, frame, guess[WARP:].reshape(3, 3), Effort(56))
            names |= {side.name} if fit and fit.score > _ALIKE else set()
    return names - {name}


def appraise(name: str, lesson: Lesson, others: Catalogue) -> EnrollmentReport:
    """Search for the reference in disturbed renderings of itself. Refuses a target that even those do not show."""
    search, face = Search(), lesson.faces[0]
    own = Catalogue.of(lesson.model.sides[:1], lesson.model.features[:1])
    smallest = _last_passed(_SIZES, (_is_found(search, own, face, size, 0) for size in _SIZES))
    if not smallest:
        raise too_little_detail(name)
    size = max(_TILTED_SIZE, smallest)
    steepest = _last_passed(_ANGLES, (_is_found(search, own, face, size, angle) for angle in _ANGLES))
    confusable = tuple(sorted({alike for side in lesson.faces for alike in _look_alikes(search, others, side, name)}))
    kept, total = sum(len(part.codes) for part in lesson.model.features), lesson.features_total
    uses, assumed = lesson.uses, lesson.assumed

    def graded(grade: Literal["good", "fair", "poor"], reason: str) -> EnrollmentReport:
        return EnrollmentReport(name, kept, total, uses, grade, reason, smallest, steepest, confusable, assumed)

    if smallest > 140 or steepest < 45:
        return graded("poor", "it has little distinct detail, so it is found only when near and seen from the front")
    if confusable:
        return graded("fair", "it looks like another target, so the part that differs must be in view")
    if smallest > 70 or steepest < 60:
        return graded("fair", "its detail is too fine or too faint to be found far away or at a steep angle")
    return graded("good", "it has distinct detail at every scale")
