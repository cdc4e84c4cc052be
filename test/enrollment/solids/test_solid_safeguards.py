"""What would give a wrong box or lose a side is refused or said."""

import cv2
import numpy as np
import pytest
from solid_sources import CAMERA, EXTENT, SIZES, detect, faces, first_only, orbit, photograph, pose_at

from mitd_ros import EnrollmentError, Library

POSES = orbit(8, step=12)
PHOTOS, BOXES = photograph(POSES)


def test_a_carton_keeps_its_size_when_faces_are_left_out(tmp_path):
    library = Library(tmp_path)
    assert library.enroll_carton("tea", faces("front"), **SIZES).extent == pytest.approx(EXTENT)
    assert detect(library, pose_at(10))[0].middle == pytest.approx((0, 0, 0), abs=1e-6)


@pytest.mark.parametrize("height", [None, SIZES["height"]])
def test_poses_in_centimetres_are_refused(tmp_path, height):
    poses = [np.vstack([pose[:3] * (1, 1, 1, 70), pose[3]]) for pose in POSES]
    with pytest.raises(EnrollmentError, match="in metres"):
        Library(tmp_path).enroll("tea", PHOTOS, regions=BOXES, camera=CAMERA, poses=poses, height=height)


def test_a_flat_target_that_becomes_a_solid_keeps_its_cropped_side(tmp_path):
    library, back = Library(tmp_path), cv2.resize(faces()["back"], (280, 320))
    library.enroll("tea", [PHOTOS[0], back], regions=first_only(BOXES[:2]), height=SIZES["height"])
    report = library.enroll("tea", PHOTOS[1:], camera=CAMERA, add=True)
    assert report.is_solid and "CHECK THE EXTENT" in report.assumed
    assert [found.name for found in detect(library, pose_at(180, 0))] == ["tea"]


def test_poses_in_another_order_than_the_views_are_refused(tmp_path):
    poses = orbit(24)
    photos, boxes = photograph(poses)
    alphabetical = [poses[number] for number in sorted(range(24), key=str)]
    with pytest.raises(EnrollmentError, match=r"order of the views|fit one shape"):
        Library(tmp_path).enroll("tea", photos, regions=boxes, camera=CAMERA, poses=alphabetical)


def test_a_label_that_does_not_go_all_round_is_refused(tmp_path):
    with pytest.raises(EnrollmentError, match="pad it"):
        Library(tmp_path).enroll_can("soup", cv2.resize(faces()["front"], (560, 330)), diameter=0.07, height=0.11)


def test_views_all_round_without_a_box_say_what_is_missing(tmp_path):
    assert "give a box" in Library(tmp_path).enroll("tea", PHOTOS[:5], height=SIZES["height"]).assumed
