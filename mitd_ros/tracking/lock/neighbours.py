"""What could pass for the object, and was seen while the object was elsewhere."""

from dataclasses import dataclass

import numpy as np

from mitd_ros.tracking.lock.appearance import Appearance, Sighting
from mitd_ros.tracking.lock.finds import Find, examine
from mitd_ros.tracking.lock.key_views import KeyView
from mitd_ros.tracking.lock.survey import Survey
from mitd_ros.vision.appearance.flow import registered
from mitd_ros.vision.appearance.window import Window
from mitd_ros.vision.geometry.box import Box

_MOST = 4
_AT_FIRST, _LATER = 5, 2  # places by colour that are examined: at first all that a recovery would come to
_HARMLESS, _TWIN = -8.0, 1.0  # log odds below which a thing is no neighbour, and above which it is followed
_DISTINCT = 2.5  # log odds by which the object must beat a twin that is not accounted for
_SAME = 0.5  # sides between two boxes of one thing
_TOUCHING = 1.3  # sides, within which a twin cannot be told from the object by its looks
_UNCHANGED = 0.7  # the ZNCC with its own earlier picture at which a neighbour is still there
_SPEED_RATE = 0.4  # a frame's share in a twin's speed


@dataclass(eq=False)
class _Neighbour:
    first: Sighting
    odds: float
    box: Box
    velocity: complex = 0j
    """Over the background, in pixels a frame."""

    def recognised(self, image: np.ndarray) -> Box | None:
        """Near its place, by its own picture, since what is learnt of the object changes."""
        window, mask = Window(image, self.box), np.ones_like(self.first.segment.mask)
        box, zncc = registered(self.first.window, mask, self.first.box, window, self.box)
        return self.box.at(box) if zncc > _UNCHANGED else None


class Neighbours:
    def __init__(self, appearance: Appearance) -> None:
        self._appearance, self._watches = appearance, 0
        self._all: list[_Neighbour] = []

    @property
    def boxes(self) -> list[Box]:
        return [neighbour.box for neighbour in self._all]

    def rescale(self, scaling: np.ndarray) -> None:
        """For frames of another size."""
        for neighbour in self._all:
            neighbour.box = neighbour.box.through(scaling)

    def watch(self, image: np.ndarray, own: Box, view: KeyView) -> None:
        """Look for new ones, round the object and in one other part of a large frame."""
        near, boxes = Survey(image, own, 0), self.boxes
        for survey in [near] if near.is_whole else [near, Survey(image, own, 2 * self._watches + 1)]:
            boxes += filter(None, [survey.by_looks(view, 1, [own, *boxes])])
            boxes += survey.by_colour(
                self._appearance.segmenter.colours, [own, *boxes], _LATER if self._watches else _AT_FIRST
            )
        earlier, self._all, self._watches = self._all, [], self._watches + 1
        for find in sorted((examine(self._appearance, image, box) for box in boxes), key=lambda find: -find.odds):
            box = find.seen.box
            if find.odds > _HARMLESS and all(box.distance(other) > _SAME for other in (own, *self.boxes)):
                velocity = next((one.velocity for one in earlier if one.box.distance(box) < _SAME), 0j)
                self._all.append(_Neighbour(find.seen, find.odds, box, velocity))
        del self._all[_MOST:]

    def follow(self, image: np.ndarray, ground: tuple[float, float], own: Box | None) -> None:
        """Into this frame: all with the background, and twins by their looks unless they touch the object."""
        for one in self._all:
            one.box = one.box.moved(ground[0] + one.velocity.real, ground[1] + one.velocity.imag)
            if one.odds > _TWIN and not (own and own.distance(one.box) < _TOUCHING):
                find = examine(self._appearance, image, one.box)
                miss = complex(find.seen.box.x - one.box.x, find.seen.box.y - one.box.y)
                if find.odds > one.odds - _DISTINCT and one.box.distance(find.seen.box) < _SAME:
                    one.box, one.velocity = one.box.at(find.seen.box), one.velocity + _SPEED_RATE * miss
                else:
                    one.velocity = 0j
            elif own is None:  # the background's motion is not known
                one.box = one.recognised(image) or one.box

    def crowd(self, own: Box) -> bool:
        """Whether a twin touches the object, so that only its motion tells which is which."""
        return any(one.odds > _TWIN and own.distance(one.box) < _TOUCHING for one in self._all)

    def explain(self, box: Box, expected: Box) -> bool:
        """Whether a followed box has jumped to one of them."""
        return not self.crowd(expected) and any(
            box.distance(one) < min(_SAME, box.distance(expected)) for one in self.boxes
        )

    def may_be(self, image: np.ndarray, find: Find, is_in_place: bool) -> bool:
        """Whether a find after a loss is one of them or, away from the object's place, a twin that left its own."""
        for one in self._all:
            is_here, lead = one.box.distance(find.seen.box) < 2 * _SAME, find.odds - one.odds
            if is_here and (
                lead < 2 * _DISTINCT or (one.box.distance(find.seen.box) < _SAME and one.recognised(image))
            ):
                return True
            if lead < _DISTINCT and one.odds > _TWIN - _DISTINCT and not is_in_place and not one.recognised(image):
                again = examine(self._appearance, image, one.box)
                if again.odds < one.odds - _DISTINCT or again.seen.box.distance(find.seen.box) < _SAME:
                    return True
        return False
