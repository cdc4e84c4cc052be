"""Follows what a box in one frame shows, with no enrolment, and learns it on the way."""

import numpy as np

from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.cues import ramp
from mitd_ros.recognition.detection import Detection
from mitd_ros.recognition.frame import SMALLEST, UndistortedFrame
from mitd_ros.recognition.instance import Instance
from mitd_ros.recognition.reporting import report
from mitd_ros.recognition.verifier import Reason, log_odds
from mitd_ros.tracking.lock.appearance import Appearance, Sighting
from mitd_ros.tracking.lock.core import Core
from mitd_ros.tracking.lock.finds import Find, aligned_cue
from mitd_ros.tracking.lock.first_view import FirstView, box_of, is_sure
from mitd_ros.tracking.lock.key_views import KeyViews
from mitd_ros.tracking.lock.neighbours import Neighbours
from mitd_ros.tracking.lock.recovery import Recovery
from mitd_ros.tracking.step import Step
from mitd_ros.vision.geometry.box import Box
from mitd_ros.vision.geometry.homography import transform, warp_onto

_MOMENTUM = 0.7  # of its speed, with which it is expected to go on; more overshoots where it turns back
_SPEED_RATE = 0.6  # a frame's share in that speed
_COASTING = 0.15  # seconds for which a lost object is expected to go on
_SHORTEST_STEP, _LONGEST_STEP = 0.008, 0.2  # seconds between two frames, beyond which a speed says nothing
_CUT = 2.0  # and after which it has to be found anew
_DOUBTFUL = 0.5  # log odds below which nothing is learnt from a sighting
_TRUSTED = 2.5  # and how many more it takes to learn at the full rate
_RECALL = 0.6  # how far a key view moves the box
_OUTVOTED = 0.7  # and how much of that is lost where the segment is believed
_CROWDED_GAIN = 0.15  # how far a box, and its speed, follow what is seen while a twin touches it
_STEADY = 0.02  # sides a frame, from which its motion is worth more than that
_KEY_FRAMES, _WATCH_FRAMES = 3, 30  # between two looks for a new side, and for neighbours


def _trust(find: Find) -> float:
    return ramp(log_odds(Reason.UNLIKE, find.evidence), _DOUBTFUL, _DOUBTFUL + _TRUSTED)


class BoxTracker:
    """Has one track, which never ends. `corners` are in the undistorted frame, and all boxes in the image."""

    def __init__(self, frame: UndistortedFrame, corners: np.ndarray, name: str, track_id: int, stamp: float) -> None:
        self.name, self.id = name, track_id
        self._begin(frame, corners, stamp)

    def _begin(self, frame: UndistortedFrame, corners: np.ndarray, stamp: float) -> None:
        self._first, self._core = FirstView(frame, corners, stamp, self.name), Core(frame, corners, stamp)
        image = frame.with_colour
        self._box = box = Box.around(frame.distort(corners))
        self._appearance = Appearance(image, box)
        self._views, self._neighbours = (
            KeyViews(self._appearance.first, self._appearance.filter),
            Neighbours(self._appearance),
        )
        self._recovery = Recovery(self._appearance, self._first, self._views, self._neighbours)
        self._neighbours.watch(image, box, self._views.newest)
        self._last: Sighting | None = self._appearance.first
        self._velocity, self._unseen, self._frames, self._is_held = 0j, 0.0, 0, True

    def restart(self, before: UndistortedFrame, frame: UndistortedFrame, scaling: np.ndarray, stamp: float) -> None:
        """Go on at rest, after a break in time or in the camera."""
        corners = transform(scaling, before.distort(self._first.corners))
        self._first.track.restart(frame.undistort(corners), stamp)
        self._neighbours.rescale(scaling)
        self._appearance.usual = self._appearance.usual.through(scaling)
        self._box = self._box.through(scaling)
        self._last, self._velocity = None, 0j

    def update(self, step: Step) -> Detection | None:
        image, find, is_recovered = np.ascontiguousarray(self._image(step.frame)), None, False
        self._unseen += step.elapsed
        is_cut = self._frames and (step.is_rewound or step.elapsed > _CUT)
        if min(image.shape[:2]) >= SMALLEST:
            is_followed = self._is_held and not is_cut
            find = self._follow(step, image) if is_followed else None
            if not find:
                self._neighbours.follow(image, (0, 0), None)
                expected = self._appearance.usual.at(self._expected(image, min(self._unseen, _COASTING)))
                find, is_recovered = self._recovery.find(step, image, expected, self._unseen, is_followed), True
        step.searched, face = is_recovered, self._face(step, find, is_recovered) if find else None
        self._first.settle(face, step.stamp, is_held=find is not None)
        if find:
            find = self._anchored(find, box_of(face, step.frame) if face else None)
            self._velocity = 0j if is_recovered else self._speed(find.seen.box, step.elapsed)
            self._learn(image, find)
        self._is_held = find is not None
        step.watch.lap("follow")
        return self._report(step, find, face) if find else None

    def _image(self, frame: UndistortedFrame) -> np.ndarray:
        """In colour only for as long as the box's frame and all since have been."""
        if self._appearance.segmenter.colours.is_coloured and frame.with_colour.ndim == 2:
            self._appearance.forget_colours()
        return frame.with_colour if self._appearance.segmenter.colours.is_coloured else frame.image

    def _expected(self, image: np.ndarray, seconds: float) -> Box:
        x, y, width, height = self._box.moved(self._velocity.real * seconds, self._velocity.imag * seconds)
        return Box(min(max(x, 0.0), float(image.shape[1])), min(max(y, 0.0), float(image.shape[0])), width, height)

    def _follow(self, step: Step, image: np.ndarray) -> Find | None:
        is_crowded = self._neighbours.crowd(self._box)
        expected = self._expected(image, (1 if is_crowded else _MOMENTUM) * min(step.elapsed, _LONGEST_STEP))
        face = self._first.follow(step)
        is_whole = face is not None and is_sure(face)
        if face and (middle := self._core.departed(step, face, is_whole)):
            self._begin(step.frame, middle.corners, step.stamp)
            self._first.track.patch.from_view = middle.track.patch.from_view
            return self._follow(step, image)
        around = box_of(face, step.frame) if face and is_whole else expected
        seen = self._appearance.look(image, around, self._last)
        if is_crowded and abs(self._velocity) * step.elapsed > _STEADY * expected.side:
            seen = seen._replace(box=expected.towards(expected.at(seen.box), _CROWDED_GAIN))
        evidence = self._appearance.cues(seen)
        if face and not self._first.is_the_object(face, is_whole, seen, step.frame):
            face = None
        if face:
            evidence |= aligned_cue(face)
        elif self._neighbours.explain(seen.box, expected):
            return None
        return Find(seen, evidence, face).accepted(step.verifier)

    def _face(self, step: Step, find: Find, is_recovered: bool) -> Candidate | None:
        if find.face:
            return find.face
        face = self._first.resume(step, find.seen.box, at_once=is_recovered)
        return face if face and self._first.is_the_object(face, is_sure(face), find.seen, step.frame) else None

    def _anchored(self, find: Find, exact: Box | None) -> Find:
        """With its box where the first view puts it, or nearer to where a key view does."""
        find = find.within(exact) if exact else find
        if self._frames % _KEY_FRAMES or self._neighbours.crowd(find.seen.box):
            return find
        if not (recalled := self._views.recall(find.seen, self._appearance.filter, _trust(find) == 1)):
            return find
        share = 0 if exact else _RECALL * (1 - _OUTVOTED * find.seen.segment.belief)
        return find.within(find.seen.box.towards(recalled, share))

    def _speed(self, box: Box, elapsed: float) -> complex:
        """In pixels a second."""
        measured = complex(box.x - self._box.x, box.y - self._box.y) / max(elapsed, _SHORTEST_STEP)
        rate = _CROWDED_GAIN if self._neighbours.crowd(box) else _SPEED_RATE
        return self._velocity + rate * min(elapsed / _SHORTEST_STEP, 1) * (measured - self._velocity)

    def _learn(self, image: np.ndarray, find: Find) -> None:
        seen = self._last = find.seen
        self._box, self._unseen, self._frames = seen.box, 0.0, self._frames + 1
        self._neighbours.follow(image, seen.flow.ground, seen.box)
        if not self._neighbours.crowd(seen.box):
            self._appearance.learn(seen, _trust(find))
            if self._frames % _WATCH_FRAMES == 0:
                self._neighbours.watch(image, seen.box, self._views.newest)

    def _report(self, step: Step, find: Find, face: Candidate | None) -> Detection:
        if face:
            return report(Instance([face]), step.frame, track_id=self.id)
        corners, centre, lens = find.seen.box.corners, np.array(find.seen.box[:2]), step.frame.lens
        homography = warp_onto(corners) @ self._first.track.patch.from_view
        return Detection(
            name=self.name,
            score=find.score,
            distance=min(max(1 - find.seen.peak, 0), 1),
            view=0,
            homography=homography / (homography[2, 2] or 1),
            corners=corners,
            centre=centre,
            track_id=self.id,
            bearing=lens.ray(lens.undistort(centre[None])[0]) if lens else None,
        )
