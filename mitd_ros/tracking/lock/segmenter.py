"""Tells the object's pixels from the rest, and from them corrects its box."""

from typing import NamedTuple

import numpy as np

from mitd_ros.recognition.cues import ramp
from mitd_ros.vision.appearance import layers
from mitd_ros.vision.appearance.colours import ColourModel
from mitd_ros.vision.appearance.flow import NO_FLOW, Flow
from mitd_ros.vision.appearance.window import Window
from mitd_ros.vision.geometry.box import Box

_WEIGHTS = layers.Weights(
    colour=7.0,
    neutral=0.5,
    with_object=1.2,
    with_ground=3.0,
    stirring=1.0,
    turning=8.0,
    resting=2.5,
    before=1.0,
    permanence=0.0,
    inside=0.7,
    outside=3.0,
)
_FREE_MOTION = 1.2  # more for motion with a free object; a hand would move with it too
_CAMOUFLAGED = (0.7, 0.35)  # the purities over which only motion comes to tell a free object
_STIRRING = 10.0  # more for any change then; a shadow counts too
_RESTING = 8.0  # and against what stays at rest
_LASTING = 0.5  # more for what was the object's, if it stays in its place
_IN_PLACE = 0.7  # pixels of the window a frame, up to which it does
_NEUTRAL = 0.4  # how far the neutral chance falls below a half where the object has no colours of its own

_REACH = 0.5  # sides by which an edge may move in a frame
_THINNEST = 0.28  # of its breadth: what still counts as the object; less takes in shadows, more cuts off corners
_SPILL_COST = 2.0  # of the mask round a box, against that within it
_LEAST_FILL = 0.2  # from which a mask begins to be believed
_STILL = 0.2  # the change below which nothing new is to be learnt of the outline, and a box stays as it was drawn
_IMPURE = 0.28  # colours alone outline an object if less of them than this is shared with the surroundings
_FREE = 0.012  # what may move with the object clear of its box, over what does within it
_HELD_AT_FIRST = 0.006  # of that, before anything has moved
_SPILL = 0.3  # how far the mask of an object that is not free is believed beyond its box
_OWN_RATE = 0.06  # a frame's share in its colours; more keeps up with a turn, and takes on cover sooner
_SURROUNDINGS_RATE = 0.1
_MOVER_RATE = 0.012  # and in what moves with it


class Segment(NamedTuple):
    bins: np.ndarray
    """Of the colours of a window."""
    mask: np.ndarray
    """Likewise, from 0 to 1."""
    box: Box
    belief: float
    """From 0 to 1, that this box is the object's."""
    permanence: float = 0.0
    """1 for a free object that stays in its place, so that what it leaves may be its next side."""


class Segmenter:
    def __init__(self, window: Window, box: Box, is_coloured: bool) -> None:
        self.colours, self._inner, self._outer = ColourModel(is_coloured), 0.0, 0.0
        bins, _ = self.colours.look_up(window.colours)
        self.first = Segment(bins, np.ones(bins.shape, np.float32), box, 0.0)
        for _ in range(2):
            self.colours.learn(bins, self.first.mask, window.edges(box), window.in_view, (1.0, 1.0), 0.0)
            self.first = self.segment(window, *self.colours.look_up(window.colours), box, NO_FLOW)

    @property
    def freedom(self) -> float:
        """1 for an object that moves alone; 0 for one that is held, or part of something larger."""
        return 1 - ramp((self._outer + _HELD_AT_FIRST) / (self._inner + 0.1), _FREE, 2.5 * _FREE)

    def segment(self, window: Window, bins: np.ndarray, chances: np.ndarray, box: Box, flow: Flow) -> Segment:
        edges, view, freedom, purity = window.edges(box), window.in_view, self.freedom, self.colours.purity
        permanence = freedom * (1 - ramp(flow.travel, _IN_PLACE, 2 * _IN_PLACE))
        camouflage = freedom * ramp(purity, *_CAMOUFLAGED)
        weights = _WEIGHTS._replace(
            neutral=_WEIGHTS.neutral - _NEUTRAL * (1 - purity),
            with_object=_WEIGHTS.with_object + _FREE_MOTION * freedom,
            stirring=_WEIGHTS.stirring + _STIRRING * camouflage,
            resting=_WEIGHTS.resting + _RESTING * camouflage,
            before=_WEIGHTS.before + _LASTING * permanence,
            permanence=permanence,
        )
        mask = layers.layer_mask(window.grey, chances, flow.layers, edges, view, weights)
        edges = layers.extent(mask, edges, _REACH, _THINNEST)
        fill, spill = layers.box_means(mask, edges, view)
        stands_alone = max(freedom, self.colours.is_coloured * ramp(purity, 1 - _IMPURE, 1.12 - _IMPURE))
        is_crisp = ramp(fill - _SPILL_COST * spill, _LEAST_FILL, _LEAST_FILL + 0.3)
        return Segment(
            bins,
            mask,
            window.within(edges),
            stands_alone * is_crisp * min(flow.change / (_STILL * (1 - 0.7 * permanence)), 1),
            permanence,
        )

    def learn(self, window: Window, box: Box, segment: Segment, flow: Flow, trust: float, youth: float) -> None:
        edges, view = window.edges(box), window.in_view
        inner, outer = layers.movers(flow.layers, edges, view)
        self._inner, self._outer = self._inner * (1 - _MOVER_RATE) + inner, self._outer * (1 - _MOVER_RATE) + outer
        if trust:
            rates = trust * max(_OWN_RATE, youth), max(_SURROUNDINGS_RATE, youth)
            self.colours.learn(segment.bins, segment.mask, edges, view, rates, max(_SPILL, segment.permanence))
