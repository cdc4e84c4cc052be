"""Finds targets in single images."""

import numpy as np

from mitd_ros.recognition.catalogue import CatalogueSource
from mitd_ros.recognition.detection import Detection
from mitd_ros.recognition.frame import SMALLEST, InColour, UndistortedFrame
from mitd_ros.recognition.reporting import report
from mitd_ros.recognition.search import Search
from mitd_ros.recognition.stopwatch import Stopwatch
from mitd_ros.recognition.suppression import suppress
from mitd_ros.recognition.warm_up import warm_up
from mitd_ros.settings import Settings
from mitd_ros.vision.geometry.camera import Camera


class Detector:
    """Has no memory of earlier images. It follows changes of its library. Give each thread its own."""

    def __init__(self, library: CatalogueSource, settings: Settings | None = None) -> None:
        self.library, self.settings = library, settings or Settings()
        self.timings = Stopwatch().milliseconds
        """Milliseconds of each stage of the last image."""
        self._search = Search()
        warm_up(library)

    def detect(
        self, image: np.ndarray, camera: Camera | None = None, *, colour: InColour | None = None
    ) -> list[Detection]:
        """The targets in a grey, BGR or BGRA image, by falling score.

        With a grey image, `colour` can give the same in BGR when a candidate needs it.
        """
        watch, frame, instances = Stopwatch(), UndistortedFrame(image, camera, colour), []
        if min(frame.shape) >= SMALLEST:
            _ = frame.pyramid
            watch.lap("prepare")
            candidates = self._search.candidates(self.library.catalogue, frame, self.settings, watch)
            instances = suppress([one for one in candidates if one.is_accepted])
            watch.lap("verify")
        detections = sorted((report(instance, frame) for instance in instances), key=lambda found: -found.score)
        watch.lap("pose")
        self.timings = watch.milliseconds
        return detections
