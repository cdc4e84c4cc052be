"""What the lock has learnt of its object, and one look for that in a frame."""

import math
from copy import copy
from functools import partial
from typing import NamedTuple

import numpy as np

from mitd_ros.recognition.cues import Evidence
from mitd_ros.tracking.lock.segmenter import Segment, Segmenter
from mitd_ros.vision.appearance.correlation import CorrelationFilter, described
from mitd_ros.vision.appearance.flow import NO_FLOW, Flow, flow_between
from mitd_ros.vision.appearance.layers import box_means
from mitd_ros.vision.appearance.window import Window
from mitd_ros.vision.geometry.box import Box
from mitd_ros.vision.image.colour import has_colour

_SMALLEST = 6.0  # pixels of a box's side

# Its place.
_JUMP = 0.1  # sides
_BETTER = 0.7  # of the mismatch after a jump, below which the flow overrules it

# Its size. The flow of its surface gives a change of it, and the segment where it should end up.
_RIGID = 0.3  # the mismatch up to which the flow is believed
_FLOW_GAIN = 0.7
_FLOW_SHAPE_GAIN = 0.15  # less, since a side that turns away narrows and the object does not
_MOST_FLOW = 0.1  # a log
_CENTRE_GAIN = 0.35
_IN_PLACE_GAIN = 0.5  # more, since the filter goes along with a surface that turns
_SIZE_GAIN = 0.45
_GROWTH = 0.8  # of that, for growing, which is how background gets in
_MOST_RESIZING = 0.3  # a log
_FIRST_GAIN = 0.7  # for all these, without a frame before

# Learning. Higher rates keep up with a turn, and take on cover sooner.
_FILTER_RATE = 0.3
_YOUNG = 6.0  # frames in which it learns at the full rate, to be rid of the background in the first box
_MEAN_RATE = 0.04  # of the mean look, which the filter rehearses
_USUAL_RATE = 0.05

# The cues.
_FIRST_PEAK = 0.6
_LEAST_PEAK = 0.3  # of a usual one; background reaches about half of this
_LEAST_CONTRAST, _MOST_CONTRAST = 0.05, 0.5  # less is noise, and more says nothing new
_GREY = 0.4  # what greys tell, beside colours
_ANY_COLOURS = 0.55  # the likeness of histograms that other things reach
_ANY_GREYS = 0.85


class Sighting(NamedTuple):
    """The best place for the object in a window. Whether that is good enough is for the verifier."""

    window: Window
    spectrum: np.ndarray
    flow: Flow
    segment: Segment
    box: Box
    peak: float
    """The filter's response there."""
    contrast: float
    """By how much the box has more of the object's colours than the band round it."""


class Appearance:
    def __init__(self, image: np.ndarray, box: Box) -> None:
        window = Window(image, box)
        self.segmenter, spectrum = Segmenter(window, box, has_colour(image)), described(window)
        self.filter = CorrelationFilter(spectrum, self.segmenter.first.mask, window.local(box))
        self._peak, self._contrast, self._frames = _FIRST_PEAK, self._first_contrast(window, box), 1
        self.usual = box
        """A box of its usual size, which a moment's cover does not shrink."""
        self.first = Sighting(window, spectrum, NO_FLOW, self.segmenter.first, box, self._peak, self._contrast)

    def look(
        self, image: np.ndarray, around: Box, last: Sighting | None = None, by: CorrelationFilter | None = None
    ) -> Sighting:
        """With the sighting of the frame before, motion helps to tell the object from its background.

        `by` is an earlier filter to use in place of the present one.
        """
        window = Window(image, around)
        (bins, chances), spectrum = self.segmenter.colours.look_up(window.colours), described(window)
        found, peak = (by or self.filter).locate(spectrum, chances, window.local(around))
        box, flow = window.in_frame(found), NO_FLOW
        if last:
            flow_to = partial(flow_between, last.window, last.segment.mask, last.box, last.flow.ground, window)
            flow = flow_to(box)
            if flow.mismatch > _RIGID and self.segmenter.freedom and box.distance(around) > _JUMP:
                steady = flow_to(around)  # the filter may have jumped to background that it has learnt
                if steady.mismatch < min(_RIGID, _BETTER * flow.mismatch):
                    box, flow = box.at(steady.box), steady
            box = box.scaled(*_growth(last.box, flow))
        segment = self.segmenter.segment(window, bins, chances, box, flow)
        box = _corrected(box, segment, is_first=last is None)
        return Sighting(window, spectrum, flow, segment, box, peak, _contrast(chances, window, box))

    def cues(self, seen: Sighting) -> Evidence:
        """Each measure against what is usual for this object. Colours count as far as they are its own."""
        flow = seen.flow
        carried = max(flow.change - flow.mismatch, 0) / (flow.mismatch + 0.1) if flow is not NO_FLOW else 0
        return {
            "response": min(seen.peak / max(self._peak, _LEAST_PEAK), 1.2),
            "own_colours": self._telling,
            "colours_seen": self._telling * min(seen.contrast / max(self._contrast, _LEAST_CONTRAST), 1.1),
            "moves_as_one": self.segmenter.freedom * min(carried, 1),
            "changed": min(flow.mismatch, 1.5),
            "aligned": 0.0,
        }

    def palette(self, seen: Sighting) -> float:
        """A cue for a sighting that does not go on from the last: whether it has all of the object's colours."""
        colours, window = self.segmenter.colours, seen.window
        likeness = colours.likeness(seen.segment.bins, seen.segment.mask, window.edges(seen.box), window.in_view)
        return self._telling * (likeness - (_ANY_COLOURS if colours.is_coloured else _ANY_GREYS))

    def learn(self, seen: Sighting, trust: float) -> None:
        """`trust`, from 0 to 1, scales the rates."""
        self._frames += 1
        window, youth = seen.window, 1 / self._frames
        self.segmenter.learn(window, seen.box, seen.segment, seen.flow, trust, youth)
        if not trust:
            return
        rate, mean_rate = max(_FILTER_RATE, min(_YOUNG * youth, 1)), max(_MEAN_RATE, youth / 2)
        self.filter.learn(seen.spectrum, seen.segment.mask, window.local(seen.box), trust * rate, trust * mean_rate)
        self.usual = self.usual.towards(seen.box, _USUAL_RATE * trust)
        self._peak += _USUAL_RATE * trust * (seen.peak - self._peak)
        self._contrast += _USUAL_RATE * trust * (seen.contrast - self._contrast)

    def forget_colours(self) -> None:
        """For frames in grey, start again from the greys of the first."""
        window, box = copy(self.first.window), self.first.box
        window.colours = np.dstack([window.grey.astype(np.uint8)] * 3)
        self.segmenter = Segmenter(window, box, is_coloured=False)
        self._contrast = self._first_contrast(window, box)

    @property
    def _telling(self) -> float:
        worth = 1 if self.segmenter.colours.is_coloured else _GREY
        return worth * min(max(self._contrast, _LEAST_CONTRAST), _MOST_CONTRAST)

    def _first_contrast(self, window: Window, box: Box) -> float:
        return _contrast(self.segmenter.colours.look_up(window.colours)[1], window, box)


def _contrast(chances: np.ndarray, window: Window, box: Box) -> float:
    inner, outer = box_means(chances, window.edges(box), window.in_view)
    return inner - outer


def _growth(before: Box, flow: Flow) -> list[float]:
    """The factors by which the flow changes a box's width and height."""
    logs = math.log(flow.box.width / before.width + 1e-6), math.log(flow.box.height / before.height + 1e-6)
    mean, belief = sum(logs) / 2, 1 / (1 + (flow.mismatch / _RIGID) ** 4)
    changes = (_FLOW_GAIN * mean + _FLOW_SHAPE_GAIN * (log - mean) for log in logs)
    return [math.exp(belief * min(max(change, -_MOST_FLOW), _MOST_FLOW)) for change in changes]


def _corrected(box: Box, segment: Segment, is_first: bool) -> Box:
    centring, sizing, most = (_FIRST_GAIN,) * 3 if is_first else (_CENTRE_GAIN, _SIZE_GAIN, _MOST_RESIZING)

    def resized(length: float, wanted: float) -> float:
        change = min(max(math.log(wanted / length), -most), most)
        return max(length * math.exp(segment.belief * sizing * min(change, _GROWTH * change)), _SMALLEST)

    x, y, _, _ = box.towards(segment.box, segment.belief * (centring + _IN_PLACE_GAIN * segment.permanence))
    return Box(x, y, resized(box.width, segment.box.width), resized(box.height, segment.box.height))
