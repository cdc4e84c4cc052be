"""Where the pixels leave a pose open, the covariance says so."""

import numpy as np
import pytest
from staging import PICTURES, scene, sign

from mitd_ros import Camera, Detector, Library, Tracker
from mitd_ros.media.scenes import DEMO_K, backdrop

CAMERA = Camera(DEMO_K)


def board(rows, columns):
    return np.kron(np.indices((rows, columns)).sum(0) % 2 * 255, np.ones((50, 50))).astype(np.uint8)


@pytest.mark.parametrize(("size", "roll"), [(170, 0), (260, 100), (380, -25), (130, 200), (220, 0), (380, 200)])
def test_a_chessboard_is_placed_on_the_right_squares(tmp_path, size, roll):
    library = Library(tmp_path)
    assert "repeats" in library.enroll("board", [board(6, 9)], width=0.18).reason
    frame, (truth,) = scene((board(6, 9), {"size": size, "tilt": 25, "axis": 30, "roll": roll}))
    (found,) = Detector(library).detect(frame, CAMERA)
    assert np.abs(found.corners - truth.corners).max() < 1
    assert np.trace(found.covariance[:3, :3]) < 0.002**2


@pytest.mark.parametrize(("shape", "size"), [((7, 9), 300), ((6, 9), 1200)], ids=["symmetric", "edges out of view"])
def test_the_covariance_covers_a_place_that_fits_as_well(tmp_path, shape, size):
    library = Library(tmp_path)
    library.enroll("board", [board(*shape)], width=0.18)
    frame, (truth,) = scene((board(*shape), {"size": size, "tilt": 15, "roll": 185}))
    tracker = Tracker(library)
    found = [one for stamp in (0, 0.03, 0.06) for one in tracker.update(frame, stamp, CAMERA)]
    assert found or size > 640
    for one in found:
        assert np.trace(one.covariance) > 0.01**2
        assert np.linalg.norm(one.pose[:3, 3] - truth.pose(0.18)[:3, 3]) < 4 * np.trace(one.covariance[:3, :3]) ** 0.5


@pytest.mark.parametrize(("ground", "margin"), [("plain", 20), ("plain", 70), ("cluttered", 70)])
def test_the_covariance_covers_a_width_that_was_measured_without_the_margins(tmp_path, ground, margin):
    cat, library = PICTURES["chelsea"], Library(tmp_path)
    shape = (cat.shape[0] + 2 * margin, cat.shape[1] + 2 * margin)
    reference = np.full((*shape, 3), 240, np.uint8) if ground == "plain" else backdrop("brick", shape)
    reference[margin:-margin, margin:-margin] = cat
    library.enroll("cat", [reference], width=0.2)
    frame, (truth,) = scene((cat, {"size": 280, "tilt": 25}))
    (found,) = Detector(library).detect(frame, CAMERA)
    assert found.pose[2, 3] == pytest.approx(truth.pose(0.2 * cat.shape[1] / shape[1])[2, 3], rel=0.01)
    assert 0.5 < abs(found.pose[2, 3] - truth.pose(0.2)[2, 3]) / found.covariance[2, 2] ** 0.5 < 2


def test_margins_that_are_seen_on_the_object_leave_no_doubt(gates):
    frame, (truth,) = scene((sign("GATE 2"), {"size": 320, "tilt": 20}), wall="rocket")
    (found,) = Detector(gates).detect(frame, CAMERA)
    assert found.covariance[2, 2] ** 0.5 < 0.002 * truth.pose(0.3)[2, 3]
