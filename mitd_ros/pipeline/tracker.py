"""Follows targets from frame to frame, and searches only as much as it must."""

import math
import unicodedata
from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.pipeline.boxes import side_in
from mitd_ros.pipeline.canvas import SMALLEST, Canvas
from mitd_ros.pipeline.catalogue import Catalogue, Targets
from mitd_ros.pipeline.confirmation import Fit
from mitd_ros.pipeline.detection import Detection
from mitd_ros.pipeline.following import find_again, follow, is_beyond_doubt, sharpened
from mitd_ros.pipeline.imitation import is_imitation
from mitd_ros.pipeline.reporting import report
from mitd_ros.pipeline.rivalry import are_look_alikes, settle
from mitd_ros.pipeline.search import Search
from mitd_ros.pipeline.slices import Rota
from mitd_ros.pipeline.stopwatch import Stopwatch
from mitd_ros.pipeline.track import Track, pair_up
from mitd_ros.pipeline.warm_up import warm_up
from mitd_ros.settings import Settings
from mitd_ros.vision.camera import Camera
from mitd_ros.vision.geometry import region_corners, resizing, transform, whole
from mitd_ros.vision.pyramid import Pyramid
from mitd_ros.vision.sift import Sift, in_template

_USUAL_INTERVAL = 1 / 30  # stands in where the stamps do not advance


class Tracker:
    """For one camera and one thread at a time. The same frames and stamps always give the same detections."""

    def __init__(self, library: Targets, settings: Settings | None = None) -> None:
        self.library, self.settings = library, settings or Settings()
        self.timings = Stopwatch().milliseconds
        """Milliseconds of each stage of the last frame."""
        self.lost: list[tuple[int, str]] = []
        """Id and name of each track that the frame before the last confirmed, and the last did not."""
        self.searched = False
        """Whether the last frame was searched, wholly or in part."""
        self.locked: str | None = None
        """The name of the target or box that is locked onto."""
        self._box: Catalogue | None = None
        self._search, self._rota = Search(), Rota()
        self._tracks: list[Track] = []
        self._reported: list[Track] = []
        self._ids, self._elapsed = 0, 0.0
        self._before: tuple[Canvas, float] | None = None
        warm_up(library)

    @property
    def ids(self) -> set[int]:
        """Of the tracks that are held, and of the lost ones that may come back."""
        return {track.id for track in self._tracks}

    @property
    def is_lock_orphaned(self) -> bool:
        """Whether the target that is locked onto has been removed from the library."""
        return self.locked is not None and not self._catalogue().sides

    def update(self, image: np.ndarray, stamp: float, camera: Camera | None = None) -> list[Detection]:
        """The targets that this frame confirms, by track id. `stamp` is in seconds."""
        if not isinstance(stamp, Real) or not math.isfinite(stamp):
            raise MitdError(f"the stamp must be a finite number of seconds, not {stamp!r}")
        watch, canvas, catalogue = Stopwatch(), Canvas(image, camera), self._catalogue()
        self._carry_over(canvas, stamp, catalogue)
        owners, self.searched = self._follow(canvas, stamp), False
        watch.lap("follow")
        if min(canvas.shape) >= SMALLEST:
            if not self._box:
                owners = self._look_around(canvas, stamp, catalogue, owners, watch)
            elif not owners:
                owners = self._look_for_box(canvas, stamp, self._box, watch)
        detections = []
        for fit, track in sorted(owners.items(), key=lambda pair: pair[1].id):
            track.take(fit, stamp)
            is_new = track not in self._reported
            detections.append(report(fit, canvas, track.chooser, stamp, track.id, "acquired" if is_new else "held"))
        confirmed = set(owners.values())
        for track in self._tracks:
            track.held = track in confirmed
        self.lost = [(track.id, track.side.name) for track in self._reported if track not in confirmed]
        self._reported = [track for track in self._tracks if track.held]
        watch.lap("pose")
        self.timings = watch.milliseconds
        return detections

    def lock(self, name: str) -> None:
        """Look for this enrolled target only."""
        name = unicodedata.normalize("NFC", name.strip())
        if not self.library.catalogue.only(name).sides:
            raise MitdError(f"no target named {name!r} is enrolled")
        self.locked, self._box = name, None

    def lock_box(self, image: np.ndarray, box: Any, name: str = "box", camera: Camera | None = None) -> None:
        """Follow only what a recent frame shows in a box (x, y, width, height) or within four corners."""
        canvas = Canvas(image, camera)
        corners = canvas.from_frame(region_corners(box, canvas.image.shape, "the box"))
        side, grey = side_in(canvas, corners, name)
        self.locked = name
        self._box = Catalogue.of([side], [in_template(Sift().extract(grey, 400), whole(grey.shape))])
        stamp = self._before[1] if self._before else math.inf
        self._before, self._ids = (canvas, stamp), self._ids + 1
        self._tracks.append(Track(self._ids, side, corners, stamp, usual=0.9))

    def catch_up(self, frames: Iterable[tuple[np.ndarray, float, Camera | None]]) -> None:
        """Go through frames that are past, as from a box's own to the present. The next `update` tells what changed."""
        reported = self._reported
        for frame in frames:
            self.update(*frame)
        self._reported = reported

    def unlock(self) -> None:
        """Look for every enrolled target again."""
        self.locked = self._box = None

    def reset(self) -> None:
        """Forget all enrolled targets' tracks, as for another video. A lock stays."""
        self._tracks = [track for track in self._tracks if self._box and track.side in self._box]
        self._rota, self._reported = Rota(), []

    def _catalogue(self) -> Catalogue:
        if self._box:
            return self._box
        return self.library.catalogue if self.locked is None else self.library.catalogue.only(self.locked)

    def _carry_over(self, canvas: Canvas, stamp: float, catalogue: Catalogue) -> None:
        """Drop the tracks that have ended, and take the rest across a jump in time or a change of the camera."""
        (before, then), self._before = self._before or (canvas, stamp), (canvas, stamp)
        self._elapsed = stamp - then if stamp > then else _USUAL_INTERVAL
        for track in self._tracks:
            track.unseen += self._elapsed
        self._tracks = [
            track
            for track in self._tracks
            if track.side in catalogue
            and (track.held or self._box or (stamp >= then and track.unseen <= self.settings.memory))
        ]
        if stamp < then or before.lens is not canvas.lens or before.image.shape[:2] != canvas.image.shape[:2]:
            scaling = resizing(before.image.shape, canvas.image.shape)
            for track in self._tracks:
                track.restart(canvas.from_frame(transform(scaling, before.to_frame(track.corners))), stamp)

    def _follow(self, canvas: Canvas, stamp: float) -> dict[Fit, Track]:
        owners, least = {}, self.settings.min_score
        for track in self._tracks:
            fit = follow(track.side, canvas, track.expected(stamp), track.corners, track.usual, least)
            if fit and (track.held or self._box or is_beyond_doubt(fit, least)):
                owners[fit] = track
        return owners

    def _look_for_box(self, canvas: Canvas, stamp: float, box: Catalogue, watch: Stopwatch) -> dict[Fit, Track]:
        """By its features, if it has any, else by its looks alone."""
        (track,), self.searched = self._tracks, True
        fits = self._search.fits(box, canvas.whole(), self.settings, watch)
        nearest = min(fits, key=lambda fit: track.surprise(fit, stamp), default=None)
        fit = nearest or find_again(track.side, canvas, track.corners, self.settings.min_score)
        watch.lap("follow")
        return {fit: track} if fit else {}

    def _look_around(
        self, canvas: Canvas, stamp: float, catalogue: Catalogue, owners: dict[Fit, Track], watch: Stopwatch
    ) -> dict[Fit, Track]:
        """Search the whole frame if nothing is held or a track has gone or come back, else the slices that are due."""
        steady = bool(owners) and set(owners.values()) == {track for track in self._tracks if track.held}
        slices, found = self._rota.due(canvas.shape, self._elapsed, self.settings.search_period if steady else 0), []
        if slices:
            frame, self.searched = canvas.whole(), True
            watch.lap("prepare")
            found = self._search.fits(catalogue, frame, self.settings, watch, slices, list(owners))
            owners = dict(_scrutinised(owners, found, frame))
        elif len(owners) == 1:
            return owners
        held = [fit for fit, track in owners.items() if track.held]
        return self._identify(settle(found + [fit for fit in owners if fit not in held], held), owners, stamp)

    def _identify(self, fits: list[Fit], owners: dict[Fit, Track], stamp: float) -> dict[Fit, Track]:
        """Where two tracks ran into one copy, or a search found one, it goes to the track that expected it most."""
        strays = [track for track in self._tracks if not any(owners.get(fit) is track for fit in fits)]
        names = {track.side.name for track in strays}
        settled = {fit: owners[fit] for fit in fits if fit in owners and fit.side.name not in names}
        open_fits = [fit for fit in fits if fit not in settled]
        stale = [track for track in strays if track.unseen > max(self.settings.memory, 1)]  # held before a long gap
        self._tracks = [track for track in self._tracks if track not in stale]
        settled |= pair_up([track for track in self._tracks if track.side.name in names], open_fits, stamp)
        for fit in open_fits:
            if fit not in settled:
                self._ids += 1
                settled[fit] = Track(self._ids, fit.side, fit.corners, stamp, fit.agreement)
                self._tracks.append(settled[fit])
        return settled


def _scrutinised(owners: dict[Fit, Track], found: list[Fit], frame: Pyramid) -> Iterator[tuple[Fit, Track]]:
    """Following is too coarse to tell look-alikes apart, so fits in doubt are sharpened, and imitations left out."""
    for fit, track in owners.items():
        vetted = track.held and track.vetted
        if not vetted or any(are_look_alikes(fit, rival) for rival in found):
            fit = sharpened(fit, frame)
        if vetted or not is_imitation(fit, frame):
            yield fit, track
