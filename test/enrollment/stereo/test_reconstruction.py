"""Depth maps of a rendered cuboid, against its true ones."""

import cv2
import numpy as np
import pytest
from cuboid_photos import DIAGONAL, HALF, SHAPE, TABLE, K, draw, pose_at, shoot

from mitd_ros.enrollment.stereo import reconstruct_depths
from mitd_ros.errors import EnrollmentError


def assert_true_to(depths, truths, min_iou=0.93):
    pairs = [(depth, truth) for depth, truth in zip(depths, truths, strict=True) if depth is not None]
    found, true = (np.stack(part) for part in zip(*pairs, strict=True))
    near = np.stack([cv2.dilate(np.uint8(truth > 0), np.ones((3, 3), np.uint8)) for truth in true]) > 0
    both = (found > 0) & (true > 0)
    assert both.sum() / ((found > 0) | (true > 0)).sum() > min_iou
    assert (~near[found > 0]).mean() < 0.015
    assert np.median(np.abs(found - true)[both]) < 0.003 * DIAGONAL
    assert np.quantile(np.abs(found - true)[both], 0.8) < 0.02 * DIAGONAL


@pytest.mark.parametrize("walking", [True, False])
def test_depths_cover_the_object_and_not_its_surroundings(walking):
    views, done = shoot(walking), []
    shape = reconstruct_depths(views.images, K, views.poses, views.boxes, progress=done.append)
    assert_true_to(shape.depths, views.depths)
    assert shape.left_out == {}
    assert 0 < shape.residual < 0.4
    assert shape.depths[0].dtype == np.float32
    # The top and the bottom of this view are corners, each of which is rounded off by up to two pixels.
    assert np.ptp(np.nonzero(shape.depths[0])[0]) == pytest.approx(views.boxes[0][3] - 1, abs=4)
    assert done == sorted(done)
    assert done[-1] == 1


@pytest.mark.parametrize("given", [0, 1])
def test_the_object_is_found_without_boxes_in_any_frame_and_unit(given):
    views, moved = shoot(True), pose_at(70, 10)
    moved[:3, 3] = 3, -2, 5
    poses = [np.diag([1000, 1000, 1000, 1]) @ pose @ moved @ np.diag([1e-3, 1e-3, 1e-3, 1]) for pose in views.poses]
    shape = reconstruct_depths(views.images, K, poses, [*views.boxes[:given], *[None] * (len(poses) - given)])
    assert_true_to([depth / 1000 for depth in shape.depths], views.depths)


def test_generous_boxes_with_points_and_rough_poses_in_grey():
    views, rng = shoot(True), np.random.default_rng(0)
    points = rng.uniform(-1, 1, (200, 3))
    points *= HALF / np.abs(points).max(axis=1, keepdims=True)
    poses = [pose.copy() for pose in views.poses]
    for pose in poses:
        pose[:3, :3] = pose[:3, :3] @ cv2.Rodrigues(np.radians(rng.normal(0, 0.15, 3)))[0]
    boxes = [(x - 25, y - 25, width + 50, height + 50) for x, y, width, height in views.boxes]
    images = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in views.images]
    assert_true_to(reconstruct_depths(images, K, poses, boxes, points).depths, views.depths, min_iou=0.9)


def test_three_views_suffice_and_give_the_same_result_twice():
    views = shoot(False, 3, 12)
    first, second = (reconstruct_depths(views.images, K, views.poses, views.boxes) for _ in range(2))
    assert np.array_equal(first.depths, second.depths)
    assert_true_to(first.depths, views.depths, min_iou=0.85)


def test_views_with_wrong_poses_are_left_out_and_do_no_harm():
    views = shoot(False)
    poses = list(views.poses)
    poses[3], poses[11] = poses[8], pose_at(10 + 20 * 11 + 4, 25)
    shape = reconstruct_depths(views.images, K, poses, views.boxes)
    assert set(shape.left_out) == {view for view, depth in enumerate(shape.depths) if depth is None} == {3, 11}
    assert all("pose" in reason for reason in shape.left_out.values())
    assert_true_to(shape.depths, views.depths)


def test_a_hand_in_front_is_cut_out_of_its_views():
    views, hand = shoot(False), np.zeros(shoot(False).depths[0].shape, np.uint8)
    cv2.line(hand, (320, 170), (175, 130), 1, 30)
    images = [image.copy() for image in views.images]
    for view in (4, 5, 12):
        images[view][hand > 0] = 130, 160, 225
    shape = reconstruct_depths(images, K, views.poses, views.boxes)
    for view in (4, 5, 12):
        assert (shape.depths[view][(hand > 0) & (views.depths[view] > 0)] > 0).mean() < 0.25
    assert_true_to(shape.depths, views.depths, min_iou=0.9)


@pytest.mark.parametrize(
    ("spoil", "hint"),
    [
        (np.linalg.inv, "camera-to-object"),
        (lambda poses: np.random.default_rng(0).permutation(poses), "belong to these photos"),
        (lambda poses: poses[::-1], "belong to these photos"),
        (lambda poses: np.diag([1, -1, -1, 1]) @ poses, "z forward"),
        (lambda poses: [pose_at(0.1 * view, 25) for view in range(len(poses))], "nearly one direction"),
    ],
)
def test_poses_that_do_not_fit_the_photos_are_refused(spoil, hint):
    views = shoot(False)
    with pytest.raises(EnrollmentError, match=hint):
        reconstruct_depths(views.images, K, spoil(np.array(views.poses)), views.boxes)


def test_blank_photos_are_refused():
    views = shoot(False, 3, 12)
    with pytest.raises(EnrollmentError, match="texture"):
        reconstruct_depths([np.zeros_like(image) for image in views.images], K, views.poses, [None] * 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"images": [np.zeros((9, 9), np.uint8)] * 2}, "at least 3"),
        ({"images": [np.zeros((9, 9))] * 3}, "8-bit"),
        ({"images": [np.zeros((9, 9 + i), np.uint8) for i in range(3)]}, "another size"),
        ({"boxes": [None]}, "1 boxes"),
        ({"boxes": [None, (900, 0, 5, 5), None]}, "box of view 1"),
        ({"poses": [np.diag([2, 2, 2, 1])] * 3}, "pose of view 0"),
        ({"k": np.zeros((3, 3))}, "camera matrix"),
        ({"points": np.zeros((5, 2))}, "points"),
    ],
)
def test_bad_arguments_are_named(change, message):
    views = shoot(False, 3, 12)
    with pytest.raises(EnrollmentError, match=message):
        reconstruct_depths(**{"images": views.images, "k": K, "poses": views.poses, "boxes": views.boxes, **change})


def test_a_bare_table_is_not_taken_for_an_object():
    poses = [pose_at(20 * view, 50) for view in range(8)]
    images = [draw(TABLE, pose, np.zeros((*SHAPE, 3), np.uint8))[0] for pose in poses]
    with pytest.raises(EnrollmentError, match="surroundings"):
        reconstruct_depths(images, K, poses, [None] * len(poses))
    points = np.random.default_rng(0).uniform(-1, 1, (50, 3)) * (0.03, 0.03, 0) - (0, 0, HALF[2])
    with pytest.raises(EnrollmentError, match="surroundings"):
        reconstruct_depths(images, K, poses, [(100, 100, 120, 100)] * len(poses), points)
