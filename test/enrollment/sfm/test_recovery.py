"""Poses from photos alone: right, left out with a reason, or refused."""

import cv2
import numpy as np
import pytest
from carton_views import HALF, SHAPE, K, compare, corners, photograph, pose_at, regions

from mitd_ros.enrollment.sfm import CalibrationMismatchError, recover_poses
from mitd_ros.enrollment.sfm.geometry import project
from mitd_ros.errors import EnrollmentError
from mitd_ros.media.scenes import backdrop

RING = [pose_at(azimuth) for azimuth in range(0, 360, 20)]
TWICE = ("astronaut", "coffee", "astronaut", "coffee", None)


@pytest.fixture(scope="module")
def turned():
    return photograph(RING)


def recover(azimuths, half=HALF, **carton):
    poses = [pose_at(azimuth) for azimuth in azimuths]
    return recover_poses(photograph(poses, half=half, **carton), regions(poses, half), K), poses


def assert_right(recovery, truths, half=HALF):
    degrees, points = compare(recovery, truths)
    assert degrees.max() < 0.6
    assert np.quantile(np.abs((np.abs(points) - half).max(1)), 0.99) < 0.06, "points are off the carton"
    for view, (pose, box) in enumerate(zip(recovery.poses, recovery.boxes, strict=True)):
        assert (pose is None) == (box is None) == (view in recovery.left_out)


@pytest.mark.parametrize("walking", [False, True])
def test_a_full_turn_gives_every_pose_and_a_box_round_the_object(walking):
    shares = []
    recovery = recover_poses(photograph(RING, walking=walking), regions(RING), K, shares.append)
    assert_right(recovery, RING)
    assert recovery.is_closed and not recovery.is_flat and not recovery.left_out
    assert 0.05 < recovery.residual < 0.4
    assert shares == sorted(shares) and shares[-1] == 1 and len(shares) > 10
    for (x, y, width, height), truth in zip(recovery.boxes, RING, strict=True):
        pixels = project(K, truth, corners())
        assert (pixels.min(0) > (x - 1, y - 1)).all() and (pixels.max(0) < (x + width, y + height)).all()
        assert width * height < 3.5 * np.ptp(pixels, axis=0).prod()


def test_half_a_turn_is_open_and_repeatable(turned):
    first, second = (recover_poses(turned[:9], regions(RING[:9]), K) for _ in range(2))
    assert_right(first, RING[:9])
    assert not first.is_closed and not first.left_out
    assert np.array_equal(first.poses, second.poses) and np.array_equal(first.points, second.points)


def test_the_focal_length_of_large_grey_photos_is_estimated(turned):
    images = [cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), None, fx=4, fy=4) for image in turned[:8]]
    recovery = recover_poses(images, [regions(RING)[0] * 4 + 1.5, *[None] * 7], None)
    assert recovery.k[0, 0] == pytest.approx(4 * K[0, 0], rel=0.03)
    assert recovery.k[:2, 2] == pytest.approx([799.5, 599.5])
    assert compare(recovery, RING[:8])[0].max() < 1


def test_the_whole_picture_serves_as_a_region_before_a_camera_at_rest(turned):
    whole = np.array([[0, 0], [400, 0], [400, 300], [0, 300]])
    assert_right(recover_poses(turned[:8], [whole, *[None] * 7], K), RING[:8])


def test_a_long_carton_first_seen_end_on_is_found_whole():
    half = np.array([0.45, 1.6, 0.45])
    recovery, poses = recover(range(0, 360, 15), half)
    assert_right(recovery, poses, half)
    assert np.ptp(compare(recovery, poses)[1][:, 1]) > 1.9 * half[1]


def test_a_wrong_calibration_is_refused(turned):
    with pytest.raises(CalibrationMismatchError, match="focal length"):
        recover_poses(turned[:9], regions(RING[:9]), K @ np.diag([1.3, 1.3, 1]))


def test_bad_photos_are_named_and_the_rest_joined_from_both_ends(turned):
    images = [np.zeros_like(image) if 5 <= view <= 7 else image for view, image in enumerate(turned)]
    images[1], images[17] = cv2.GaussianBlur(images[1], (0, 0), 8), images[17][:200]
    recovery = recover_poses(images, regions(RING), K)
    assert_right(recovery, RING)
    assert set(recovery.left_out) == {1, 5, 6, 7, 17} and "size" in recovery.left_out[17]
    assert not recovery.is_closed


def test_pauses_and_a_turn_back_are_followed():
    recovery, poses = recover([0, 0, 0, 0, 0, 20, 40, 40, 40, 40, 60, 40, 20])
    assert_right(recovery, poses)
    assert not recovery.left_out


def test_the_same_print_on_every_side_is_not_folded_onto_one():
    half = np.array([0.8, 0.8, 1.1])
    recovery, poses = recover(range(0, 360, 20), half, prints=("astronaut",) * 4 + (None,))
    assert_right(recovery, poses, half)
    assert recovery.is_closed and not recovery.left_out


def test_a_back_that_looks_like_the_front_is_left_out():
    recovery, poses = recover([0, 20, 40, 60, 140, 160], prints=TWICE)
    assert_right(recovery, poses)
    assert set(recovery.left_out) == {4, 5} and "same print" in recovery.left_out[5]


@pytest.mark.parametrize("walking", [False, True])
def test_a_card_is_flat(walking):
    recovery, _ = recover(range(-30, 31, 12), np.array([1, 0.001, 1.1]), walking=walking)
    assert recovery.is_flat and not recovery.is_closed


@pytest.mark.parametrize(
    "images",
    [
        lambda: photograph([RING[0]] * 6),
        lambda: [backdrop(name, SHAPE) for name in ("astronaut", "coffee", "camera", "rocket")],
        lambda: [np.full(SHAPE, 128, np.uint8)] * 4,
        lambda: photograph(RING[:2]),
    ],
    ids=["at rest", "unrelated", "blank", "two"],
)
def test_photos_that_show_no_shape_are_refused_with_advice(images):
    images = images()
    with pytest.raises(EnrollmentError, match="in order round the object"):
        recover_poses(images, regions(RING[: len(images)]), K)


@pytest.mark.parametrize(
    "region", [None, np.zeros((4, 2)), np.full((4, 2), np.nan), np.array([0, 0, 90, 90]), regions(RING)[0] + 900]
)
def test_the_first_photo_needs_a_region(turned, region):
    with pytest.raises(EnrollmentError, match="region"):
        recover_poses(turned[:3], [region, None, None], K)
