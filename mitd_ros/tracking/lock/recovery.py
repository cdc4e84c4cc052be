"""Finding a lost object again, without taking a neighbour for it."""

import math
from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np

from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.cues import Evidence
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.verifier import SCANNED, Reason, log_odds
from mitd_ros.tracking.following import align_near
from mitd_ros.tracking.lock.appearance import Appearance, Sighting
from mitd_ros.tracking.lock.first_view import FirstView, box_of
from mitd_ros.tracking.lock.key_views import KeyView, KeyViews
from mitd_ros.tracking.lock.segmenter import ramp
from mitd_ros.tracking.lock.survey import Survey
from mitd_ros.tracking.step import Step
from mitd_ros.vision.geometry.box import Box

_RANKS = (1, 1, 2, 1, 3)  # which place by colour is examined, frame after frame
_HOPELESS = -2.0  # log odds below which a place gets no second look
_HARMLESS = -6.0  # and below which it is no neighbour
_SETTLED = 0.7  # the overlap from which a second look would see the same
_MOST_NEIGHBOURS = 3
_DISTINCT = 2.5  # log odds by which the object must beat a neighbour that is not accounted for
_SAME = 0.5  # sides between two boxes of one thing
_NEAR = (0.3, 2.5)  # sides from its expected place, over which that ceases to speak for a sighting
_IN_PLACE = 0.5  # of that, from which a missing neighbour does not matter
_FORGETTING = 0.5  # seconds after which that place counts half
_UNCOVERED = 0.75  # of its usual size, that it is taken to have while it comes out from cover
_RESIZED = 0.5  # the log of a change of size that is no surprise


class Find(NamedTuple):
    seen: Sighting
    evidence: Evidence
    face: Candidate | None = None
    """If it was found by its first view."""
    view: KeyView | None = None
    """If by a key view."""

    @property
    def odds(self) -> float:
        """By its looks alone, wherever it is."""
        return log_odds(Reason.STRANGER, self.evidence | {"expected": 0.0, "aligned": 0.0})

    def within(self, box: Box) -> "Find":
        return self._replace(seen=self.seen._replace(box=box))


class _Neighbour(NamedTuple):
    """Something like the object that was seen while the object was elsewhere."""

    box: Box
    odds: float


class Recovery:
    def __init__(self, appearance: Appearance, first: FirstView) -> None:
        self._appearance, self._first, self.views = appearance, first, KeyViews(appearance.first, appearance.filter)
        self.usual = appearance.first.box
        """A box of the object's usual size, which a moment's cover does not shrink."""
        self._neighbours: list[_Neighbour] = []
        self._turn = self._watches = 0

    def move_neighbours(self, right: float, down: float) -> None:
        """With the background, in a frame that shows the object."""
        self._neighbours = [_Neighbour(box.moved(right, down), odds) for box, odds in self._neighbours]
        self._turn = 0

    def rescale(self, scaling: np.ndarray) -> None:
        """For frames of another size."""
        self.usual = self.usual.through(scaling)
        self._neighbours = [_Neighbour(box.through(scaling), odds) for box, odds in self._neighbours]

    def watch(self, image: np.ndarray, own: Box) -> None:
        """While the object is held: note what else could pass for it."""
        near, boxes = Survey(image, own, 0), [neighbour.box for neighbour in self._neighbours]
        for survey in [near] if near.is_whole else [near, Survey(image, own, 2 * self._watches + 1)]:
            by_looks = survey.by_looks(self.views.newest, 1, [own, *boxes])
            boxes += survey.by_colour(self._appearance.segmenter.colours, [own, *boxes], 1)
            boxes += filter(None, [by_looks])
        self._watches += 1
        self._neighbours = []
        for find in sorted((self._examine(image, box) for box in boxes), key=lambda find: -find.odds):
            is_known = any(find.seen.box.distance(other.box) < _SAME for other in self._neighbours)
            if find.odds > _HARMLESS and not is_known and find.seen.box.distance(own) > _SAME:
                self._neighbours.append(_Neighbour(find.seen.box, find.odds))
        del self._neighbours[_MOST_NEIGHBOURS:]

    def is_at_neighbour(self, box: Box, expected: Box) -> bool:
        return any(box.distance(other.box) < min(_SAME, box.distance(expected)) for other in self._neighbours)

    def find(self, step: Step, image: np.ndarray, expected: Box, unseen: float, is_refused: bool) -> Find | None:
        """The first sighting that the verifier accepts, and that is not a neighbour.

        `is_refused` says that what lies at the expected place has just been judged, with its motion.
        """
        for find in self._finds(step, image, expected, is_refused):
            nearness = 1 - ramp(find.seen.box.distance(expected), *_NEAR)
            find.evidence["expected"] = 0 if is_refused else nearness / (1 + unseen / _FORGETTING)
            if step.verifier.judge_likeness(find.evidence).reason is None and not self._is_neighbour(image, find):
                if find.view:
                    self._appearance.filter = deepcopy(find.view.filter)
                (x, y, width, height), least = find.seen.box, 0 if find.evidence["aligned"] else _UNCOVERED
                return find.within(
                    Box(x, y, max(width, least * self.usual.width), max(height, least * self.usual.height))
                )
        return None

    def _finds(self, step: Step, image: np.ndarray, expected: Box, is_refused: bool) -> Iterator[Find]:
        """The cheapest first: where it is expected, by colour, by a key view, and by the first view's features."""
        if not is_refused:
            yield self._examine(image, expected)
        survey, self._turn = Survey(image, expected, self._turn), self._turn + 1
        avoided, views = [neighbour.box for neighbour in self._neighbours], self.views.by_promise
        for box in survey.by_colour(self._appearance.segmenter.colours, avoided, _RANKS[survey.visit % len(_RANKS)])[
            -1:
        ]:
            yield self._examine(image, box)
        sweep, view = survey.visit // len(views), views[survey.visit % len(views)]
        place = survey.by_looks(view, expected.side / view.box.side if sweep % 2 else 1, avoided)
        if place and (face := align_near(view.patch, UndistortedFrame(image), place.corners, step.verifier, SCANNED)):
            yield self._at_face(image, face, Box.around(face.alignment.corners), view)
        step.watch.lap("follow")
        for face in self._first.search(step):
            find = self._at_face(image, face, box_of(face, step.frame))
            if self._first.is_the_object(face, find.seen, step.frame):
                yield find._replace(face=face)

    def _examine(self, image: np.ndarray, box: Box, view: KeyView | None = None) -> Find:
        look = partial(self._appearance.look, image, by=view.filter if view else None)
        seen = look(box)
        if log_odds(Reason.UNLIKE, self._appearance.cues(seen)) > _HOPELESS and seen.box.overlap(box) < _SETTLED:
            seen = look(seen.box)
        resized = max(abs(math.log(seen.box.side / self.usual.side)) - _RESIZED, 0)
        return Find(
            seen,
            self._appearance.cues(seen) | {"palette": self._appearance.palette(seen), "resized": resized},
            view=view,
        )

    def _at_face(self, image: np.ndarray, face: Candidate, box: Box, view: KeyView | None = None) -> Find:
        find = self._examine(image, box, view)
        return find._replace(evidence=find.evidence | aligned_cue(face) | {"resized": 0.0}).within(box)

    def _is_neighbour(self, image: np.ndarray, find: Find) -> bool:
        """Also if one that is as like the object is not at its place, and so may have come here."""
        for index, neighbour in enumerate(self._neighbours):
            is_there = neighbour.box.distance(find.seen.box) < 2 * _SAME
            if neighbour.odds + _DISTINCT * (1 + is_there) > find.odds:
                again = self._examine(image, neighbour.box)
                if again.odds < neighbour.odds - _DISTINCT:
                    if find.evidence["expected"] < _IN_PLACE:
                        return True
                    continue
                if again.odds < neighbour.odds + _DISTINCT:
                    self._neighbours[index] = neighbour._replace(box=again.seen.box)
                if again.seen.box.distance(find.seen.box) < _SAME:
                    return True
        return False


def aligned_cue(face: Candidate) -> Evidence:
    """What MITD adds, beyond the agreement that background within a box can give."""
    return {"aligned": max(face.alignment.descent.agreement - 0.3, 0)}
