from itertools import chain

import cv2
import numpy as np
import pytest
from turned_objects import box_frame, can_frame, wall

from mitd_ros import Camera, Capture, Detector, Library
from mitd_ros.media.scenes import DEMO_K, expose
from mitd_ros.media.solid_scenes import carton_faces, face_corners, paste_carton, turned_pose

WALL, CAMERA, FACES = wall(), Camera(DEMO_K), carton_faces()
FRONT = face_corners("front", turned_pose(0))


def carton(turn):
    return expose(paste_carton(FACES, turned_pose(turn), WALL), np.random.default_rng(abs(turn)), light=0.03)


def can(turn):
    return expose(can_frame(turned_pose(-turn, position=(0, 0, 0.33)), WALL), np.random.default_rng(turn), light=0.03)


def thin_box(turn):
    return box_frame(turn, WALL, np.random.default_rng(turn), depth=0.3)


def record(render, turns, region=FRONT, camera=CAMERA):
    """The capture, its progress, and the turn of each view."""
    frames = [(turn, render(turn)) for turn in turns]
    capture = Capture(frames[0][1], region, camera)
    progress = [capture.update(frame, number / 30) for number, (_, frame) in enumerate(frames)]
    kept = [next(turn for turn, frame in frames if np.array_equal(frame[240], view[240])) for view in capture.views]
    return capture, progress, np.array(kept)


def test_a_can_is_captured_all_round_and_reconstructed(tmp_path):
    capture, progress, kept = record(can, range(0, 361, 4), (228, 128, 184, 224))
    assert all(state.following and not state.full for state in progress)
    assert 8 <= np.diff(kept).min() <= np.diff(kept).max() <= 20
    assert kept[-1] > 335
    assert progress[0].missing == ("right", "back", "left", "top", "bottom")
    assert progress[25].missing == ("right", "back", "top", "bottom")
    assert "not yet seen: top, bottom" in progress[-1].hint
    assert capture.update(can(360), 6).full
    report = Library(tmp_path).enroll("can", capture.views, regions=capture.regions, camera=capture.camera, width=0.1)
    assert report.is_solid
    assert "unused" not in {use.role for use in report.views}
    assert report.extent == pytest.approx((0.1, 0.1, 0.1), abs=0.003)
    assert "front, right, back, left" in report.directions


def test_a_can_first_seen_from_above_stands_upright_and_has_its_measured_height(tmp_path):
    views, library = [can(turn) for turn in range(0, 360, 15)], Library(tmp_path)
    report = library.enroll("can", views, regions=[(223, 133, 194, 236), *[None] * 23], camera=CAMERA, height=0.1)
    assert report.extent == pytest.approx((0.1, 0.1, 0.1), abs=0.003)
    (found,) = Detector(library).detect(views[0], CAMERA)
    np.testing.assert_allclose(found.pose[:3, :3], turned_pose(0)[:3, :3], atol=0.03)


def test_a_thin_box_is_followed_over_its_narrow_side_without_a_calibration():
    _, progress, kept = record(thin_box, range(0, 200, 3), (225, 145, 190, 190), None)
    assert 6 <= np.diff(kept).min() <= np.diff(kept).max() <= 24
    assert progress[-1].missing == ("left", "top", "bottom")


def test_turning_back_and_blur_leave_an_unbroken_chain_of_sharp_views():
    def shaken(turn):
        return carton(turn) if turn % 2 == 0 else cv2.blur(carton(turn), (5, 1))

    _, _, kept = record(shaken, chain(range(0, 60, 3), range(60, 15, -3), range(15, 130, 3)))
    assert 0 < np.diff(kept).min() <= np.diff(kept).max() <= 24
    assert not (kept % 2).any()


def test_a_solid_that_was_covered_is_taken_up_where_it_was():
    capture, _, kept = record(carton, range(0, 124, 4))
    assert capture.is_solid
    covered = capture.update(np.full_like(WALL, 90), 1.1)
    assert (covered.following, covered.corners, covered.views) == (False, None, len(kept))
    assert all(capture.update(carton(turn), turn / 100).following for turn in range(124, 160, 4))
    assert len(capture.views) > len(kept)
