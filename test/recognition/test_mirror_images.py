import numpy as np
from staging import PICTURES, scene

from mitd_ros import Library
from mitd_ros.recognition.alignment import FROM_NEARBY, align
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.mirror import mirror_gain

ASTRONAUT = PICTURES["astronaut"]
SYMMETRIC = ASTRONAUT.copy()
SYMMETRIC[:230, 256:] = ASTRONAUT[:230, 255::-1]


def gain(folder, enrolled, shown):
    library = Library(folder)
    library.enroll("print", [enrolled])
    (patch,) = library.catalogue.models["print"].patches
    image, (placement,) = scene((shown, {"size": 110}))
    frame = UndistortedFrame(image)
    start = placement.homography @ np.linalg.inv(patch.from_view)
    alignment = align(patch, frame.pyramid, start, FROM_NEARBY)[0]
    assert alignment.descent.agreement < 0.7
    assert alignment.similarity.significance < 9
    return mirror_gain(alignment, frame, library.catalogue)


def test_a_print_that_is_half_symmetric_fits_its_mirror_image_better_flipped(tmp_path):
    assert gain(tmp_path, SYMMETRIC, SYMMETRIC[:, ::-1].copy()) > 1.25


def test_half_of_a_print_without_symmetry_needs_no_search(tmp_path):
    covered = ASTRONAUT.copy()
    covered[230:] = 128
    assert gain(tmp_path, ASTRONAUT, covered) == 0
