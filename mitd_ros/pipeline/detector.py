"""Finds targets in single images."""

import numpy as np

from mitd_ros.pipeline.canvas import SMALLEST, Canvas
from mitd_ros.pipeline.catalogue import Targets
from mitd_ros.pipeline.detection import Detection
from mitd_ros.pipeline.reporting import report
from mitd_ros.pipeline.rivalry import settle
from mitd_ros.pipeline.search import Search
from mitd_ros.pipeline.stopwatch import Stopwatch
from mitd_ros.pipeline.warm_up import warm_up
from mitd_ros.settings import Settings
from mitd_ros.vision.camera import Camera


class Detector:
    """Has no memory of earlier images. It follows changes of its library. Give each thread its own."""

    def __init__(self, library: Targets, settings: Settings | None = None) -> None:
        self.library, self.settings = library, settings or Settings()
        self.timings = Stopwatch().milliseconds
        """Milliseconds of each stage of the last image."""
        self._search = Search()
        warm_up(library)

    def detect(self, image: np.ndarray, camera: Camera | None = None) -> list[Detection]:
        """The targets in a grey, BGR or BGRA image, by falling score."""
        watch, canvas, fits = Stopwatch(), Canvas(image, camera), []
        if min(canvas.shape) >= SMALLEST:
            frame = canvas.whole()
            watch.lap("prepare")
            fits = settle(self._search.fits(self.library.catalogue, frame, self.settings, watch))
            watch.lap("verify")
        detections = [report(fit, canvas) for fit in sorted(fits, key=lambda fit: -fit.score)]
        watch.lap("pose")
        self.timings = watch.milliseconds
        return detections
