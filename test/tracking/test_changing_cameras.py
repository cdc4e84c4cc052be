import numpy as np
import pytest
from staging import WIDTH, scene

from mitd_ros import Camera, Detector, MitdError, Tracker
from mitd_ros.recognition.frame import UndistortedFrame


def camera(focal, distortion=(), **options):
    return Camera([[focal, 0, 319.5], [0, focal, 239.5], [0, 0, 1]], distortion, **options)


def test_a_drifting_focal_length_keeps_the_track_and_each_pose_uses_its_own(shelf):
    tracker = Tracker(shelf)
    for index in range(12):
        focal = 600 + 3 * index
        frame, (truth,) = scene(
            ("coffee", {"size": 220, "tilt": 25, "centre": (220 + 15 * index, 240), "focal": focal})
        )
        (found,) = tracker.update(frame, index / 30, camera(focal, [1e-6]))
        assert found.track_id == 1
        assert found.pose[:3, 3] == pytest.approx(truth.pose(WIDTH)[:3, 3], abs=0.001)


def test_only_a_jump_of_the_camera_is_a_break():
    image = np.zeros((480, 640), np.uint8)
    first, drifted, zoomed = (UndistortedFrame(image, camera(focal, [-0.2])) for focal in (600, 601, 700))
    bare = UndistortedFrame(image)
    assert drifted.continues(first) and UndistortedFrame(image).continues(bare)
    assert not (zoomed.continues(first) or bare.continues(first) or UndistortedFrame(image[:99]).continues(bare))


def test_a_cropped_frame_gives_its_pose_once_the_camera_says_so(shelf):
    frame, (truth,) = scene(("coffee", {"size": 200, "tilt": 25, "centre": (200, 150)}))
    with pytest.raises(MitdError, match="off_centre"):
        Detector(shelf).detect(frame[:300, :400], camera(600))
    (found,) = Detector(shelf).detect(frame[:300, :400], camera(600, off_centre=True))
    assert found.pose[:3, 3] == pytest.approx(truth.pose(WIDTH)[:3, 3], abs=0.002)


def test_a_camera_beside_the_origin_projects_its_poses_onto_what_it_saw(shelf):
    frame, (truth,) = scene(("coffee", {"size": 200, "tilt": 25}))
    (found,) = Detector(shelf).detect(frame, aside := camera(600, position=(0.1, 0, 0)))
    assert found.pose[:3, 3] == pytest.approx(truth.pose(WIDTH)[:3, 3] + (0.1, 0, 0), abs=0.002)
    assert aside.project(found.pose[:3, 3]) == pytest.approx(found.centre, abs=0.2)
