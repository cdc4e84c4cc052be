"""Whatever a camera sends, the detections are those of mono8."""

import cv2
import numpy as np
import pytest
from camera_bytes import encode

from mitd_ros import Detector, Library, Tracker
from mitd_ros.media import scenes
from mitd_ros.media.encodings import ENCODINGS, decode_compressed, decode_raw

SCENE = next(scenes.demo_clip()).image


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("library"))
    library.enroll("coffee", [scenes.picture("coffee")])
    return library


@pytest.fixture(scope="module")
def assert_finds_the_same(library):
    detector = Detector(library)
    (expected,) = detector.detect(decode_raw(*encode(SCENE, "mono8")))

    def check(image):
        (found,) = detector.detect(image)
        assert np.abs(found.corners - expected.corners).max() < 0.5

    return check


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_raw(assert_finds_the_same, encoding):
    assert_finds_the_same(decode_raw(*encode(SCENE, encoding, padding=6, bits=12, big_endian=True)))


@pytest.mark.parametrize("format", ["jpeg", "png"])
def test_compressed(assert_finds_the_same, format):
    assert_finds_the_same(decode_compressed(cv2.imencode(f".{format}", SCENE)[1].tobytes(), format))


def test_a_highlight_that_changes_the_guessed_bit_depth_breaks_no_track(library):
    tracker, states = Tracker(library), []
    for index in range(6):
        dim = SCENE // 5
        dim[0, 0] = 255 * (index % 2)
        (found,) = tracker.update(decode_raw(*encode(dim, "mono16", bits=12)), index / 30)
        states.append(found.state)
    assert states == ["acquired"] + ["held"] * 5
