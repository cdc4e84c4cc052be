"""Compiles or loads every kernel that a frame can need, so that no live frame waits for that."""

import os
from functools import cache

import cv2
import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.recognition.catalogue import Catalogue, CatalogueSource, LearntObject
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.instance import Instance
from mitd_ros.recognition.model import ObjectModel, Patch, Placement
from mitd_ros.recognition.reporting import report
from mitd_ros.recognition.search import Search
from mitd_ros.recognition.stopwatch import Stopwatch
from mitd_ros.settings import Settings
from mitd_ros.vision.alignment.relief import FLAT, Relief, lift
from mitd_ros.vision.alignment.template import make_template
from mitd_ros.vision.features.sift import Sift, in_template
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.geometry.homography import whole
from mitd_ros.vision.geometry.quadrilaterals import corners_around


@cache
def _find_a_pattern() -> None:
    noise = np.random.default_rng(0).integers(0, 256, (24, 24), np.uint8)
    pattern = cv2.resize(noise, (96, 96), interpolation=cv2.INTER_CUBIC)
    model = ObjectModel("pattern", [Patch(0, make_template(pattern), np.eye(3), Placement(np.eye(4), (1.0, 1.0)))])
    catalogue = Catalogue.of([LearntObject(model, [in_template(Sift().extract(pattern, 50), whole(pattern.shape))])])
    frame = UndistortedFrame(pattern, Camera(np.array([[100, 0, 48], [0, 100, 48], [0, 0, 1]])))
    relief = Relief.at(np.zeros(len(model.patches[0].template.pixels), np.int16), *FLAT[1:5])
    lift(relief, model.patches[0].template.levels, np.eye(3), np.zeros((1, 4), np.float32))
    corners_around(frame.k[:, :2])
    report(Instance(Search().candidates(catalogue, frame, Settings(), Stopwatch())[:1]), frame)


def warm_up(library: CatalogueSource) -> None:
    """Also has the library load its targets."""
    if isinstance(library, str | os.PathLike):
        raise MitdError(f"give a library rather than its folder: Library({str(library)!r})")
    _find_a_pattern()
    _ = library.catalogue
