"""Compiles or loads every kernel that a frame can need, so that no live frame waits for that."""

import os
from functools import cache

import cv2
import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.recognition.alignment import FROM_NEARBY, align
from mitd_ros.recognition.catalogue import Catalogue, CatalogueSource, LearntObject
from mitd_ros.recognition.comparison import Comparison
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.model import ObjectModel, Patch, Placement
from mitd_ros.recognition.search import Search
from mitd_ros.recognition.stopwatch import Stopwatch
from mitd_ros.recognition.tiles import tiles_of
from mitd_ros.settings import Settings
from mitd_ros.vision.alignment.relief import FLAT, Relief, lift
from mitd_ros.vision.alignment.template import make_template
from mitd_ros.vision.difference.chroma import compare_chroma
from mitd_ros.vision.features.sift import Sift, in_template
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.geometry.homography import outline, whole
from mitd_ros.vision.geometry.pose import planar_poses
from mitd_ros.vision.geometry.quadrilaterals import corners_around
from mitd_ros.vision.simd.rehearsal import rehearse


def noise_pattern(size: int = 96) -> np.ndarray:
    """A grey square that is full of features."""
    noise = np.random.default_rng(0).integers(0, 256, (size // 4, size // 4), np.uint8)
    return cv2.resize(noise, (size, size), interpolation=cv2.INTER_CUBIC)


def _scene() -> tuple[ObjectModel, UndistortedFrame]:
    pattern = noise_pattern()
    model = ObjectModel("pattern", [Patch(0, make_template(pattern), np.eye(3), Placement(np.eye(4), (1.0, 1.0)))])
    return model, UndistortedFrame(pattern, Camera(np.array([[100, 0, 48], [0, 100, 48], [0, 0, 1]])))


def _propose() -> None:
    model, frame = _scene()
    catalogue = Catalogue.of([LearntObject(model, [in_template(Sift().extract(frame.image, 50), whole(frame.shape))])])
    assert catalogue.index is not None
    Search().hypotheses(catalogue.index, frame.pyramid, tiles_of(*frame.shape), Settings(), Stopwatch())


def _align() -> None:
    model, frame = _scene()
    alignment = align(model.patches[0], frame.pyramid, whole(frame.shape), FROM_NEARBY)[0]
    assert alignment is not None
    weights = Comparison(alignment, frame).own_colours + 1
    colours = np.zeros((*weights.shape, 3), np.uint8)
    compare_chroma(colours, colours, weights)


def _locate() -> None:
    model, frame = _scene()
    template, corners = model.patches[0].template, outline(whole(frame.shape))
    planar_poses(corners, np.eye(8), (1.0, 1.0), frame.k)
    relief = Relief.at(np.zeros(len(template.pixels), np.int16), *FLAT[1:5])
    lift(relief, template.levels, np.eye(3), np.zeros((1, 4), np.float32))
    corners_around(frame.k[:, :2])


_REHEARSALS = (_propose, _locate, _align)  # a second core starts with the last, which takes as long as the others


@cache
def warm_up_kernels() -> None:
    rehearse(*_REHEARSALS)


def warm_up(library: CatalogueSource) -> None:
    """Also has the library load its targets."""
    if isinstance(library, str | os.PathLike):
        raise MitdError(f"give a library rather than its folder: Library({str(library)!r})")
    warm_up_kernels()
    _ = library.catalogue
