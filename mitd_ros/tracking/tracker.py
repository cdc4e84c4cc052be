"""The public tracker: time, ids and locks. Its two parts follow the library's objects, or a box."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import count
from numbers import Real
from typing import Any, Literal

import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.names import check_name
from mitd_ros.recognition.catalogue import Catalogue, CatalogueSource
from mitd_ros.recognition.detection import Detection
from mitd_ros.recognition.frame import InColour, UndistortedFrame
from mitd_ros.recognition.reporting import report
from mitd_ros.recognition.stopwatch import Stopwatch
from mitd_ros.recognition.verifier import Verifier
from mitd_ros.recognition.warm_up import warm_up
from mitd_ros.settings import Settings
from mitd_ros.tracking.library_tracker import LibraryTracker
from mitd_ros.tracking.lock.box_tracker import BoxTracker
from mitd_ros.tracking.lock.warm_up import warm_up_lock
from mitd_ros.tracking.step import Step
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.geometry.homography import region_corners, resizing, transform

_NUMBERS = float, int, Real  # the first two are much quicker to test for
_USUAL_INTERVAL = 1 / 30  # stands in where the stamps do not advance


class _NoTargets:
    catalogue = Catalogue()


class Tracker:
    """For one camera and one thread at a time. The same frames and stamps always give the same detections.

    Without a library it can only lock onto a box.
    """

    def __init__(self, library: CatalogueSource | None = None, settings: Settings | None = None) -> None:
        self.library, self.settings = _NoTargets() if library is None else library, settings or Settings()
        self.timings = Stopwatch().milliseconds
        """Milliseconds of each stage of the last frame."""
        self.lost: list[tuple[int, str]] = []
        """Id and name of each track that the frame before the last confirmed, and the last did not."""
        self.searched = False
        """Whether the last frame was searched, wholly or in part."""
        self.locked: str | None = None
        """The name of the target or box that is locked onto."""
        self._ids = count(1)
        self._enrolled = LibraryTracker(self._ids)
        self._box: BoxTracker | None = None
        self._reported: list[tuple[int, str]] = []
        self._before: tuple[UndistortedFrame, float] | None = None
        warm_up(self.library)

    @staticmethod
    def prepare_lock() -> None:
        """Compile or load the box lock's code now. Otherwise the first `lock_box` does."""
        warm_up_lock()

    @property
    def ids(self) -> set[int]:
        """Of the tracks that are held, and of the lost ones that may come back."""
        return {self._box.id} if self._box else {track.id for track in self._enrolled.tracks}

    @property
    def has_box(self) -> bool:
        """Whether the lock is on a box, which reads every frame in colour."""
        return self._box is not None

    @property
    def is_lock_orphaned(self) -> bool:
        """Whether the target that is locked onto has been removed from the library."""
        return self.locked is not None and not self._box and self.locked not in self.library.catalogue.models

    @property
    def is_lock_lost(self) -> bool:
        """Whether there is a lock, and the last frame did not show its object."""
        return self.locked is not None and all(name != self.locked for _, name in self._reported)

    def update(
        self,
        image: np.ndarray,
        stamp: float,
        camera: Camera | None = None,
        *,
        colour: InColour | None = None,
        skipped: int = 0,
    ) -> list[Detection]:
        """The targets that this frame confirms, by track id. `stamp` is in seconds; `colour` as for `Detector`.

        `skipped` is how many frames the caller has dropped since the last, for want of time.
        """
        if not isinstance(stamp, _NUMBERS) or not math.isfinite(stamp):
            raise MitdError(f"the stamp must be a finite number of seconds, not {stamp!r}")
        if not isinstance(skipped, _NUMBERS) or not skipped >= 0:
            raise MitdError(f"skipped must be a number of frames, not {skipped!r}")
        step = self._advance(Stopwatch(), UndistortedFrame(image, camera, colour), float(stamp), skipped)
        detections = self._follow_box(self._box, step) if self._box else self._follow_enrolled(step)
        reported = [(found.track_id or 0, found.name) for found in detections]
        self.lost, self._reported = [one for one in self._reported if one not in reported], reported
        step.watch.lap("pose")
        self.searched, self.timings = step.searched, step.watch.milliseconds
        return detections

    def lock(self, name: str) -> None:
        """Report only this enrolled target. Its look-alikes are still told from it."""
        if (name := check_name(name)) not in self.library.catalogue.models:
            raise MitdError(f"no target named {name!r} is enrolled")
        self.locked, self._box = name, None

    def lock_box(self, image: np.ndarray, box: Any, name: str = "box", camera: Camera | None = None) -> None:
        """Follow only what a recent frame shows in a box (x, y, width, height) or within four corners."""
        frame, stamp = UndistortedFrame(image, camera), self._before[1] if self._before else math.inf
        corners = frame.undistort(region_corners(box, frame.image.shape, "the box"))
        warm_up_lock()
        self._box = BoxTracker(frame, corners, name, next(self._ids), stamp)
        self.locked, self._before = name, (frame, stamp)
        self._enrolled.reset()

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
        self._enrolled.reset()
        self._reported = []

    def _advance(self, watch: Stopwatch, frame: UndistortedFrame, stamp: float, skipped: int) -> Step:
        """Age the tracks, and take them across a jump in time or a change of the camera."""
        (before, then), self._before = self._before or (frame, stamp), (frame, stamp)
        elapsed = stamp - then if stamp > then else _USUAL_INTERVAL
        for track in self._enrolled.tracks:
            track.unseen += elapsed
        if stamp < then or not frame.continues(before):
            scaling = resizing(before.image.shape, frame.image.shape)
            if self._box:
                self._box.restart(before, frame, scaling, stamp)
            for track in self._enrolled.tracks:
                track.restart(frame.undistort(transform(scaling, before.distort(track.corners))), stamp)
        verifier = Verifier(self.settings.min_score)
        return Step(frame, stamp, elapsed, stamp < then, self.settings, verifier, watch, skipped)

    def _state(self, track_id: int, name: str) -> Literal["acquired", "held"]:
        return "held" if (track_id, name) in self._reported else "acquired"

    def _follow_box(self, box: BoxTracker, step: Step) -> list[Detection]:
        return [replace(found, state=self._state(box.id, box.name))] if (found := box.update(step)) else []

    def _follow_enrolled(self, step: Step) -> list[Detection]:
        catalogue, detections = self.library.catalogue, []
        only = None if self.locked is None else catalogue.models.get(self.locked)
        confirmed = self._enrolled.update(step, catalogue if only or self.locked is None else Catalogue(), only)
        for track, instance in sorted(confirmed.items(), key=lambda pair: pair[0].id):
            track.take(instance.lead.alignment, step.stamp)
            choose, state = partial(track.chooser.choose, stamp=step.stamp), self._state(track.id, track.model.name)
            detections.append(report(instance, step.frame, choose, track.id, state))
        for track in self._enrolled.tracks:
            track.held = track in confirmed
        return detections
