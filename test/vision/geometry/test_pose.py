import cv2
import numpy as np
import pytest

from mitd_ros.vision.geometry.pose import planar_poses, pose_difference

K = np.array([[600, 2, 320], [0, 610, 240], [0, 0, 1.0]])
SIZE = (0.2, 0.15)
RECTANGLE = np.array([[-0.1, 0.075, 0], [0.1, 0.075, 0], [0.1, -0.075, 0], [-0.1, -0.075, 0]])
NOISE = np.eye(8) * 0.01


def seen(turn, shift):
    """A pose that faces the camera but for `turn`, and its corners."""
    pose = np.eye(4)
    pose[:3] = np.c_[cv2.Rodrigues(np.array(turn, float))[0] * (1, -1, -1), shift]
    points = (RECTANGLE @ pose[:3, :3].T + shift) @ K.T
    return pose, points[:, :2] / points[:, 2:]


def test_an_upright_target_has_x_right_y_up_and_z_towards_the_camera():
    k = [[500, 0, 100], [0, 500, 100], [0, 0, 1]]
    (fit,) = planar_poses([[50, 75], [150, 75], [150, 125], [50, 125]], NOISE, (0.4, 0.2), k)
    np.testing.assert_allclose(fit.matrix, [[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 2], [0, 0, 0, 1]], atol=1e-6)


def test_exact_corners_give_the_exact_pose_first():
    rng = np.random.default_rng(0)
    for _ in range(200):
        pose, corners = seen(
            rng.uniform(-0.6, 0.6, 3), rng.uniform([-0.3, -0.3, 1], [0.3, 0.3, 1]) * rng.uniform(0.3, 5)
        )
        fits = planar_poses(corners, NOISE, SIZE, K)
        np.testing.assert_allclose(fits[0].matrix, pose, atol=1e-5)
        assert fits[0].cost < 1e-6 and fits[0].cost <= fits[-1].cost


def test_the_second_solution_mirrors_the_normal_in_the_line_of_sight():
    best, other = planar_poses(seen([0.5, 0.2, 1], [0, 0, 5])[1], NOISE, SIZE, K)
    np.testing.assert_allclose(other.matrix[:3, 2], best.matrix[:3, 2] * (-1, -1, 1), atol=0.01)


def test_a_corner_that_is_said_to_be_unsure_does_not_move_the_pose():
    pose, corners = seen([0.5, 0.2, 1], [0.1, 0, 0.6])
    corners[2] += 15
    unsure = np.diag([0.01] * 4 + [400] * 2 + [0.01] * 2)
    assert np.abs(pose_difference(planar_poses(corners, unsure, SIZE, K)[0].matrix, pose)).max() < 1e-3
    assert np.abs(pose_difference(planar_poses(corners, NOISE, SIZE, K)[0].matrix, pose)).max() > 1e-2


def test_corners_that_fit_no_such_rectangle_widen_the_covariance():
    corners = seen([0.5, 0.2, 1], [0.1, 0, 0.6])[1]
    right, wrong = (planar_poses(corners, NOISE, size, K)[0] for size in (SIZE, (0.2, 0.2)))
    assert (wrong.covariance.diagonal() > 100 * right.covariance.diagonal()).all()


def test_a_singular_covariance_still_gives_a_pose():
    pose, corners = seen([0.5, 0.2, 1], [0.1, 0, 0.6])
    shifts = np.tile(np.eye(2), (4, 1))
    np.testing.assert_allclose(planar_poses(corners, shifts @ shifts.T, SIZE, K)[0].matrix, pose, atol=1e-5)


def test_impossible_corners_have_no_pose():
    corners = seen([0, 0, 0], [0, 0, 1])[1]
    for bad in (corners[::-1], corners[[0, 2, 1, 3]], corners * (1, 0), corners * np.nan):
        assert planar_poses(bad, NOISE, SIZE, K) == []
    assert planar_poses(corners, NOISE * np.nan, SIZE, K) == []
    with pytest.raises(ValueError, match="8x8"):
        planar_poses(corners, np.eye(6), SIZE, K)
