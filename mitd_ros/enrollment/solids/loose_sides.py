"""Views that could not be joined to a solid, learnt as flat faces. They give its name and no pose."""

from collections.abc import Mapping

from mitd_ros.enrollment.sources import View
from mitd_ros.enrollment.training import learn
from mitd_ros.enrollment.views import is_marked
from mitd_ros.errors import EnrollmentError
from mitd_ros.recognition.catalogue import Catalogue, LearntObject
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.model import ObjectModel
from mitd_ros.recognition.search import Search
from mitd_ros.recognition.stopwatch import Stopwatch
from mitd_ros.settings import Settings


def with_loose_sides(
    learnt: LearntObject, unjoined: Mapping[int, View], shape: tuple[int, ...]
) -> tuple[LearntObject, list[int]]:
    """The extended model, and the views that it gained. One that shows a known side would only compete with that.

    A view is taken for a side if it is marked, or was cropped and so lacks the `shape` of the joined photos.
    """
    name, sides = learnt.model.name, []
    for number, view in unjoined.items():
        if not (is_marked(view) or view.shape != shape) or _is_found(learnt, view):
            continue
        try:
            flat = learn(name, [view], None, None).learnt
        except EnrollmentError:  # it has too little detail
            continue
        for patch in flat.model.patches:
            patch.view = number
        model = ObjectModel(name, [*learnt.model.patches, *flat.model.patches], learnt.model.body)
        learnt = LearntObject(model, [*learnt.features, *flat.features])
        sides.append(number)
    return learnt, sides


def _is_found(learnt: LearntObject, view: View) -> bool:
    candidates = Search().candidates(Catalogue.of([learnt]), UndistortedFrame(view.image), Settings(), Stopwatch())
    return any(candidate.is_accepted for candidate in candidates)
