"""Finds targets in single images."""

from difflib import get_close_matches

import numpy as np

from mitd_ros.errors import LibraryError
from mitd_ros.names import check_name
from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.catalogue import Catalogue, CatalogueSource
from mitd_ros.recognition.detection import Detection
from mitd_ros.recognition.explanation import Explanation
from mitd_ros.recognition.frame import SMALLEST, InColour, UndistortedFrame
from mitd_ros.recognition.inquiry import Inquiry
from mitd_ros.recognition.instance import Instance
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
        watch = Stopwatch()
        frame = UndistortedFrame(image, camera, colour)
        detections = _detections(self._find(self.library.catalogue, frame, watch)[1], frame)
        watch.lap("pose")
        self.timings = watch.milliseconds
        return detections

    def explain(
        self, name: str, image: np.ndarray, camera: Camera | None = None, *, colour: InColour | None = None
    ) -> Explanation:
        """How far the target `name` gets when `detect` is given the same, why it stops there, and what to try."""
        name, catalogue = check_name(name), self.library.catalogue
        if (model := catalogue.models.get(name)) is None:
            similar = "".join(f"; did you mean {other!r}?" for other in get_close_matches(name, catalogue.models, 1))
            raise LibraryError(f"no target named {name!r} in the library{similar}")
        frame = UndistortedFrame(image, camera, colour)
        candidates, instances = self._find(catalogue, frame, Stopwatch())
        inquiry = Inquiry(model, catalogue, frame, self.settings)
        return inquiry.explain(candidates, instances, _detections(instances, frame))

    def _find(
        self, catalogue: Catalogue, frame: UndistortedFrame, watch: Stopwatch
    ) -> tuple[list[Candidate], list[Instance]]:
        if min(frame.shape) < SMALLEST:
            return [], []
        _ = frame.pyramid
        watch.lap("prepare")
        candidates = self._search.candidates(catalogue, frame, self.settings, watch)
        instances = suppress([one for one in candidates if one.is_accepted])
        watch.lap("verify")
        return candidates, instances


def _detections(instances: list[Instance], frame: UndistortedFrame) -> list[Detection]:
    return sorted((report(instance, frame) for instance in instances), key=lambda found: -found.score)
