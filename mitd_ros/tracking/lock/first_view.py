"""The box as it was drawn, which gives corners to a fraction of a pixel for as long as it is the object."""

from collections.abc import Sequence

import cv2
import numpy as np

from mitd_ros.recognition.alignment import BOLD, OUTLIER_ZNCC, TEXTURED
from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.catalogue import Catalogue, LearntObject
from mitd_ros.recognition.frame import SMALLEST, UndistortedFrame
from mitd_ros.recognition.reporting import corner_covariance
from mitd_ros.recognition.search import Search
from mitd_ros.recognition.tiles import Tile, tiles_of
from mitd_ros.tracking.following import align_near
from mitd_ros.tracking.lock.appearance import Sighting
from mitd_ros.tracking.lock.flat import FlatFollower, stretch
from mitd_ros.tracking.step import Step
from mitd_ros.tracking.tile_scheduler import TileScheduler
from mitd_ros.vision.appearance.window import SIDE
from mitd_ros.vision.features.sift import Sift, in_template
from mitd_ros.vision.geometry.box import Box
from mitd_ros.vision.geometry.homography import warp_onto, whole

_FEATURES, _FEWEST_FEATURES = 400, 20  # more finds a lost box smaller, and takes longer to lock
_TILE_TIME = 0.1  # seconds between the searches of two tiles, so that a large frame's rate is kept
_PROVEN = 2  # frames in which it must have matched to be searched for, once it has had the chance
_SURE = 0.8  # the agreement from which a whole template needs no second opinion
_CHANGED = 0.2  # of the cells in its middle
_RESUMED = 0.55  # that with which its corners are taken up again
_MATCHED = 0.6  # a cell's ZNCC
_EXPLAINED = 0.7  # the share of the object's cells that has to match; more gives up the corners under blur
_PRINT_ZNCC, _UNCOVERED = 0.93, 0.4  # where what matches is as exact as flat print, the rest may be cover
_ON_OBJECT = 0.5  # the share of the matching cells that has to be the object's rather than background
_VAGUE = (0.6, 0.012)  # pixels, and sides; the corners round a plain ball, which could turn any way, are less certain
_UNTURNED = 0.1  # the stretch up to which the object shows no more than it did
_GAUGING = 3  # frames of a believed mask that show how the box was drawn on the object
_MISFIT = (0.12, 0.15)  # by how much more than then it may lie beyond the corners, and differ from them
_SEARCHES = (1, 10, 30)  # frames after a loss in which its features are looked for in the box
_THERE = 0.5  # sides from that
_EAGER, _RETRY = 6, 10  # frames after a loss in which each is tried, and then one in so many


def box_of(face: Candidate, frame: UndistortedFrame) -> Box:
    return Box.around(frame.distort(face.alignment.corners))


def is_sure(face: Candidate) -> bool:
    """Whether all of the box is there, its middle too: a small object may have left a loose box of background."""
    cells = face.alignment.cells
    middle = tuple(slice(length // 3, length - length // 3) for length in cells.zncc.shape)
    bold = np.maximum(cells.template_contrast[middle], cells.frame_contrast[middle]) > BOLD
    is_changed = np.count_nonzero(cells.zncc[middle][bold] < OUTLIER_ZNCC) > _CHANGED * np.count_nonzero(bold)
    return face.alignment.descent.agreement > _SURE and face.alignment.is_whole and not is_changed


class FirstView(FlatFollower):
    def __init__(self, frame: UndistortedFrame, corners: np.ndarray, stamp: float, name: str) -> None:
        super().__init__(frame, corners, stamp, name)
        features = in_template(Sift().extract(self.picture, _FEATURES), whole(self.picture.shape))
        learnt = [LearntObject(self.model, [features])] * (len(features.descriptors) >= _FEWEST_FEATURES)
        self._catalogue, self._search, self._tiles = Catalogue.of(learnt), Search(), TileScheduler()
        self._missed, self._misfit, self._gauged = 0, np.zeros(2), 0.0
        self._matches = self._chances = 0

    def follow(self, step: Step) -> Candidate | None:
        """From the frame before, if that gave corners."""
        return self.expected(step.frame, step.stamp, step.verifier) if self.track.held else None

    def resume(self, step: Step, box: Box, *, at_once: bool) -> Candidate | None:
        """In the object's box, now and then: as it last was, as it was drawn, or if it is flat at any angle."""
        self._missed = 1 if at_once else self._missed + 1
        if self._missed > _EAGER and self._missed % _RETRY:
            return None
        shape = self.corners if self._missed % (2 * _RETRY) else self.first
        place = Box.around(step.frame.undistort(box.corners))
        face = align_near(self.track.patch, step.frame, self.placed(shape, place), step.verifier)
        if face and face.alignment.descent.agreement > _RESUMED:
            return face
        if self._missed not in _SEARCHES or 2 * self._matches < self._chances:
            return None
        around = place.scaled(1.2, 1.2).corners[::2]
        (left, top), (right, bottom) = around.clip(0, step.frame.shape[::-1]).astype(int).tolist()
        finds = self._found_in(
            step, [Tile(0, left, top, right, bottom)] * (min(right - left, bottom - top) >= SMALLEST)
        )
        return next((face for face in finds if box_of(face, step.frame).distance(box) < _THERE), None)

    def search(self, step: Step) -> list[Candidate]:
        """By its features, at any size and angle. A whole frame takes `search_period`, or longer if it is large."""
        period = max(step.settings.search_period, _TILE_TIME * (len(tiles_of(*step.frame.shape)) - 1))
        is_worth_it = self._matches >= min(self._chances, _PROVEN)
        return self._found_in(step, self._tiles.due(step.frame.shape, step.elapsed, period) if is_worth_it else [])

    def _found_in(self, step: Step, tiles: Sequence[Tile]) -> list[Candidate]:
        if not tiles:
            return []
        found = self._search.candidates(self._catalogue, step.frame, step.settings, step.watch, tiles=tiles)
        return [candidate for candidate in found if candidate.is_accepted]

    def is_the_object(self, face: Candidate, is_whole: bool, seen: Sighting, frame: UndistortedFrame) -> bool:
        """Rather than the background that was in the box, one face of a solid that turns, or a chance fit.

        `is_whole` is what `is_sure` says of the face.
        """
        alignment, segment, box = face.alignment, seen.segment, box_of(face, frame)
        if not is_whole and corner_covariance(alignment).diagonal().max() > max(_VAGUE[0], _VAGUE[1] * box.side) ** 2:
            return False
        is_exact, is_turned = (
            alignment.similarity.inlier_zncc > _PRINT_ZNCC,
            stretch(self.first, alignment.corners) > _UNTURNED,
        )
        beyond = 1 - segment.box.shared(box) / segment.box.side**2
        misfit = segment.belief * np.array([beyond, 0 if is_whole or is_exact else 1 - segment.box.overlap(box)])
        if self._gauged < _GAUGING and not is_turned:
            self._misfit, self._gauged = np.maximum(misfit, self._misfit), self._gauged + segment.belief
        if (is_turned or not is_exact) and (misfit > self._misfit + _MISFIT).any():
            return False
        if is_whole:
            return True
        cells, (x, y, width, height) = alignment.cells, seen.window.box
        corners = (frame.distort(alignment.corners) - (x, y)) * (SIDE / width, SIDE / height) + (SIDE - 1) / 2
        onto, flags = (
            warp_onto(corners) @ cv2.invert(whole(cells.zncc.shape))[1],
            cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        own = cv2.warpPerspective(segment.mask, onto, cells.zncc.shape[::-1], flags=flags)
        textured = (cells.template_contrast > TEXTURED) & (cells.frame_contrast > 0)
        explained = _UNCOVERED if is_exact else _EXPLAINED
        matched = textured & (cells.zncc > _MATCHED)
        return bool(own[matched].sum() > max(_ON_OBJECT * matched.sum(), explained * own[textured].sum()))

    def settle(self, face: Candidate | None, stamp: float, is_held: bool) -> None:
        """With the corners that this frame gives, if any, and whether it shows the object at all."""
        self._matches, self._chances = self._matches + (face is not None), self._chances + is_held
        self.take(face, stamp)
        self._missed *= face is None
