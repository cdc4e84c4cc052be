"""Finding a lost object again, without taking a neighbour for it."""

from collections.abc import Iterator
from copy import deepcopy

import numpy as np

from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.cues import ramp
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.verifier import SCANNED
from mitd_ros.tracking.following import align_near
from mitd_ros.tracking.lock.appearance import Appearance
from mitd_ros.tracking.lock.finds import Find, aligned_cue, examine
from mitd_ros.tracking.lock.first_view import FirstView, box_of, is_sure
from mitd_ros.tracking.lock.key_views import KeyView, KeyViews
from mitd_ros.tracking.lock.neighbours import Neighbours
from mitd_ros.tracking.lock.survey import Survey
from mitd_ros.tracking.step import Step
from mitd_ros.vision.geometry.box import Box

_RANKS = (1, 1, 2, 1, 3)  # which place by colour is examined, frame after frame
_NEAR = (0.3, 2.5)  # sides from its expected place, over which that ceases to speak for a sighting
_FORGETTING = 0.5  # seconds after which that place counts half
_IN_PLACE = 0.5  # of that, from which a missing twin does not matter
_UNCOVERED = 0.75  # of its usual size, that it is taken to have while it comes out from cover


class Recovery:
    def __init__(self, appearance: Appearance, first: FirstView, views: KeyViews, neighbours: Neighbours) -> None:
        self._appearance, self._first, self._views, self._neighbours = appearance, first, views, neighbours
        self._turn = 0

    def find(self, step: Step, image: np.ndarray, expected: Box, unseen: float, is_refused: bool) -> Find | None:
        """The first sighting that the verifier accepts, and that is not a neighbour.

        `is_refused` says that what lies at the expected place has just been judged, with its motion.
        """
        self._turn *= not is_refused
        for place in self._finds(step, image, expected, is_refused):
            nearness = 0 if is_refused else 1 - ramp(place.seen.box.distance(expected), *_NEAR)
            place.evidence["expected"] = nearness / (1 + unseen / _FORGETTING)
            if not (find := place.accepted(step.verifier)):
                continue
            if not self._neighbours.may_be(image, find, is_in_place=find.evidence["expected"] > _IN_PLACE):
                if find.view:
                    self._appearance.filter = deepcopy(find.view.filter)
                (x, y, width, height), least = find.seen.box, 0 if find.evidence["aligned"] else _UNCOVERED
                return find.within(Box(x, y, max(width, least * expected.width), max(height, least * expected.height)))
        return None

    def _finds(self, step: Step, image: np.ndarray, expected: Box, is_refused: bool) -> Iterator[Find]:
        """The cheapest first: where it is expected, by colour, by a key view, and by the first view's features."""
        if not is_refused:
            yield examine(self._appearance, image, expected)
        survey, self._turn = Survey(image, expected, self._turn), self._turn + 1
        avoided, views, rank = self._neighbours.boxes, self._views.by_promise, _RANKS[survey.visit % len(_RANKS)]
        for box in survey.by_colour(self._appearance.segmenter.colours, avoided, rank)[-1:]:
            yield examine(self._appearance, image, box)
        sweep, view = survey.visit // len(views), views[survey.visit % len(views)]
        place = survey.by_looks(view, expected.side / view.box.side if sweep % 2 else 1, avoided)
        if place and (face := align_near(view.patch, UndistortedFrame(image), place.corners, step.verifier, SCANNED)):
            yield self._at_face(image, face, Box.around(face.alignment.corners), view)
        step.watch.lap("follow")
        for face in self._first.search(step):
            find = self._at_face(image, face, box_of(face, step.frame))
            if self._first.is_the_object(face, is_sure(face), find.seen, step.frame):
                yield find._replace(face=face)

    def _at_face(self, image: np.ndarray, face: Candidate, box: Box, view: KeyView | None = None) -> Find:
        find = examine(self._appearance, image, box, view)
        return find._replace(evidence=find.evidence | aligned_cue(face) | {"resized": 0.0}).within(box)
