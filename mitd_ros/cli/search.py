"""The loop that `detect` and `replay` share: frames in, detections out."""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

import numpy as np

import mitd_ros
from mitd_ros.cli import locking, options
from mitd_ros.cli.console import announce_compiling, counted, progress, tell
from mitd_ros.cli.opening import open_as_asked
from mitd_ros.errors import MitdError
from mitd_ros.media.drawing import annotate
from mitd_ros.media.frame import Frame, Source
from mitd_ros.recognition.detection import Detection


@dataclass(frozen=True)
class Result:
    frame: Frame
    index: int
    """Counts the frames that were read from its source."""
    detections: list[Detection]

    def annotated(self) -> np.ndarray:
        return annotate(self.frame.in_colour(), self.detections, self.frame.camera)


def open_detector(arguments: argparse.Namespace) -> "mitd_ros.Detector":
    """As the options of `options.add_detector` ask."""
    settings = options.settings(arguments)
    announce_compiling()
    library = options.existing_library(arguments)
    _ = library.catalogue  # loading it may add to the problems
    _check_library(library)
    return mitd_ros.Detector(library, settings)


def _check_library(library: "mitd_ros.Library") -> None:
    for problem in library.problems:
        tell(f"warning: {problem}")
    if not library.names():
        raise MitdError(f"the library {library.folder} has no targets; add one with `mitd enroll NAME IMAGE`")


class SearchLoop:
    """Looks for a library's targets as the options of `options.add_search` ask."""

    def __init__(self, arguments: argparse.Namespace, paths: list[Path]) -> None:
        """Checks the options and opens the sources, so that a mistake shows before any long work."""
        self._arguments, self._settings = arguments, options.settings(arguments)
        self._is_locked = locking.is_asked_for(arguments)
        self._box = locking.BoxOption(arguments) if arguments.lock_box else None
        self.sources = [open_as_asked(path, arguments, colour=False) for path in paths]
        announce_compiling()
        if self._box:
            self.names, self._tracker = [self._box.name], mitd_ros.Tracker(None, self._settings)
        else:
            self._load(options.existing_library(arguments))
        self._milliseconds: list[float] = []
        self._seen: Counter[str] = Counter()
        self._stills = 0

    def results(self, source: Source) -> Iterator[Result]:
        """Every frame of one of `sources`. Tracks carry over only from pictures to the pictures that follow them."""
        if self._tracks(source) and (source.is_sequence or not self._stills):
            self._tracker.reset()
            self._stills = 0
        for index, frame in enumerate(progress(source, source.path.name, "frame", source.count)):
            if self._tracks(source) and not source.is_sequence:
                frame = replace(frame, stamp=self._stills / source.rate)
                self._stills += 1
            try:
                if self._box:
                    self._box.apply(self._tracker, frame, index if source.is_sequence else self._stills - 1)
                detections = self._find(frame, self._tracks(source))
            except MitdError as error:
                raise MitdError(f"{frame.label}: {error}") from error
            yield Result(frame, index, detections)
        if self._box and not self._tracker.locked and (source.is_sequence or source is self.sources[-1]):
            raise MitdError(f"{source.path} ends before frame {self._box.frame}, which --lock-frame names")
        for problem in source.problems[:10]:
            tell(f"warning: {problem}")
        if len(source.problems) > 10:
            tell(f"warning: {len(source.problems) - 10} more like these in {source.path}")

    def summarise(self) -> None:
        if self._milliseconds:
            found = [f"{name} in {count}" for name, count in self._seen.most_common(8)]
            found += [f"{len(self._seen) - 8} more targets"] * (len(self._seen) > 8)
            frames = f"{counted(len(self._milliseconds), 'frame')}, median {median(self._milliseconds):.1f} ms"
            tell(f"{frames}; found {', '.join(found) or 'nothing'}")

    def _load(self, library: "mitd_ros.Library") -> None:
        self.names = library.names()
        if self.names and any(map(self._tracks, self.sources)):
            self._tracker = mitd_ros.Tracker(library, self._settings)
        if self.names and not all(map(self._tracks, self.sources)):
            self._detector = mitd_ros.Detector(library, self._settings)
        _check_library(library)
        if self._is_locked:
            self._tracker.lock(self._arguments.lock)

    def _tracks(self, source: Source) -> bool:
        return self._is_locked or (source.is_sequence if self._arguments.track is None else self._arguments.track)

    def _find(self, frame: Frame, tracks: bool) -> list[Detection]:
        start = time.perf_counter()
        if tracks:
            detections = self._tracker.update(frame.image, frame.stamp, frame.camera, colour=frame.redecode)
        else:
            detections = self._detector.detect(frame.image, frame.camera, colour=frame.redecode)
        self._milliseconds.append(1e3 * (time.perf_counter() - start))
        self._seen.update(sorted({detection.name for detection in detections}))
        return detections
