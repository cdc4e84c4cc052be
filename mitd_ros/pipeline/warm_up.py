"""Compiles or loads every kernel that a frame can need, so that no live frame waits for that."""

import os
from functools import cache

import cv2
import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.pipeline.canvas import Canvas
from mitd_ros.pipeline.catalogue import Catalogue, Side, Targets
from mitd_ros.pipeline.reporting import report
from mitd_ros.pipeline.search import Search
from mitd_ros.pipeline.stopwatch import Stopwatch
from mitd_ros.settings import Settings
from mitd_ros.vision.camera import Camera
from mitd_ros.vision.geometry import whole
from mitd_ros.vision.sift import Sift, in_template
from mitd_ros.vision.template import make_template


@cache
def _find_a_pattern() -> None:
    noise = np.random.default_rng(0).integers(0, 256, (24, 24), np.uint8)
    pattern = cv2.resize(noise, (96, 96), interpolation=cv2.INTER_CUBIC)
    side = Side("pattern", 0, make_template(pattern), np.eye(3), (1.0, 1.0))
    catalogue = Catalogue.of([side], [in_template(Sift().extract(pattern, 50), whole(pattern.shape))])
    canvas = Canvas(pattern, Camera(np.array([[100, 0, 48], [0, 100, 48], [0, 0, 1]])))
    report(Search().fits(catalogue, canvas.whole(), Settings(), Stopwatch())[0], canvas)


def warm_up(library: Targets) -> None:
    """Also has the library load its targets."""
    if isinstance(library, str | os.PathLike):
        raise MitdError(f"give a library rather than its folder: Library({str(library)!r})")
    _find_a_pattern()
    _ = library.catalogue
