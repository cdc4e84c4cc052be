"""The product as the comparisons run it: through its public API, with the default settings."""

from collections.abc import Callable
from itertools import count

import numpy as np
from suites import Targets

from mitd_ros import Camera, Detection, Library, Tracker
from mitd_ros.cli.console import progress
from mitd_ros.media.frame import DEFAULT_RATE


def enrol(library: Library, targets: Targets) -> None:
    for name, views in progress(targets.items(), "enrolling", "targets"):
        library.enroll(name, views)


def following(tracker: Tracker, camera: Camera | None = None) -> Callable[[np.ndarray], list[Detection]]:
    """Takes the frames of one clip in their order, at 30 Hz."""
    stamps = count(0, 1 / DEFAULT_RATE)
    return lambda image: tracker.update(image, next(stamps), camera)
