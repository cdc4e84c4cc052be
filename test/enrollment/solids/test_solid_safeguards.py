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
