import cv2
import numpy as np
from staging import PICTURES, scene

from mitd_ros import Detector, Settings
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.second_look import Miss, nearest_miss, second_look
from mitd_ros.vision.geometry.homography import outline, whole


def test_a_rectified_place_gives_many_more_matches_of_its_own_object_and_none_of_another(shelf):
    image, (placement,) = scene(("astronaut", {"size": 330, "tilt": 60, "axis": 20, "roll": 30}))
    frame, (patch,) = UndistortedFrame(image), shelf.catalogue.models["astronaut"].patches
    near_miss = Miss(patch, placement.homography @ whole(PICTURES["astronaut"].shape), 4)
    (found, warp, inliers), *_ = second_look(near_miss, frame, shelf.catalogue)
    assert found is patch and inliers > 60
    assert np.abs(outline(warp) - placement.corners).max() < 5
    other = UndistortedFrame(scene(("chelsea", {"size": 330}))[0])
    assert all(inliers < 8 for *_, inliers in second_look(near_miss, other, shelf.catalogue))


def test_a_look_goes_to_a_large_miss_that_was_near_or_came_often(shelf):
    (one,), (other,) = (shelf.catalogue.models[name].patches for name in ("astronaut", "coffee"))
    large, small = whole((300, 300)), whole((60, 60))
    near, often = Miss(one, large, 4, 0.3), [Miss(other, large, inliers) for inliers in (4, 7, 5)]
    assert nearest_miss([Miss(one, small, 9, 0.4), Miss(one, large, 3, 0.4), *often[:2]], []) is None
    assert nearest_miss([near, *often[:2]], []) is near
    assert nearest_miss([near, *often], []) is often[1]


def test_threads_change_nothing_in_a_frame_with_several_finds_and_many_failures(shelf):
    places = (("coffee", 130, 120), ("coffee", 480, 360), ("chelsea", 500, 120), ("astronaut", 150, 370))
    image = scene(*((name, {"size": 110, "tilt": 50, "centre": (x, y)}) for name, x, y in places), wall="grass")[0]
    for frame in (image, cv2.resize(image, (1280, 960))):
        alone, *shared = (
            [(one.name, one.score, one.corners.tolist()) for one in Detector(shelf, Settings(threads=n)).detect(frame)]
            for n in (1, 2, 5)
        )
        assert len(alone) == 4 and shared == [alone, alone]
