"""Monte-Carlo tests of the pose and covariance that a detection gets from corners with known noise."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from mitd_ros.tracking.pose_filter import PoseChooser
from mitd_ros.vision.geometry.pose import planar_poses, pose_difference

K = np.array([[600, 0, 320], [0, 610, 240], [0, 0, 1.0]])
SIZE = (0.2, 0.15)
SQUARE = np.array([[-0.5, 0.5], [0.5, 0.5], [0.5, -0.5], [-0.5, -0.5]])


def pose_at(distance, tilt, axis=0.5, roll=0.3, aside=(0.0, 0.0)):
    pose = np.diag([1.0, -1, -1, 1])
    pose[2, 3] = distance
    pose[:3, :3] = turn(*np.radians(tilt) * np.array([np.cos(axis), np.sin(axis), 0])) @ turn(0, 0, roll) @ pose[:3, :3]
    pose[:3] = turn(*aside, 0) @ pose[:3]
    return pose


def turn(*vector):
    return cv2.Rodrigues(np.array(vector, float))[0]


def project(pose, points):
    """Pixels of points of the unit square, and their derivative by the homography's elements."""
    points = np.c_[points, np.ones(len(points))]
    spatial = points * (*SIZE, 1) @ (K @ pose[:3, [0, 1, 3]]).T
    pixels, scaled = spatial[:, :2] / spatial[:, 2:], points / spatial[:, 2:]
    derivative = np.zeros((len(points), 2, 8))
    derivative[:, 0, :3] = derivative[:, 1, 3:6] = scaled
    derivative[:, :, 6:] = -pixels[:, :, None] * scaled[:, None, :2]
    return pixels, derivative.reshape(-1, 8)


def fits_of(pose, rng, *, visible=1.0, sigma=0.2):
    """Corners as from a homography fitted to 25 noisy points in one corner of the target, `visible` of its width."""
    steps = np.linspace(-0.5, visible - 0.5, 5)
    corners, derivative = project(pose, SQUARE)
    spread = sigma * derivative @ np.linalg.pinv(project(pose, np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2))[1])
    return planar_poses(corners + (spread @ rng.normal(size=50)).reshape(4, 2), spread @ spread.T, SIZE, K)


def squared_distance(fit, pose):
    error = pose_difference(fit.matrix, pose)
    return error @ np.linalg.solve(fit.covariance, error)


def degrees_off(fit, pose):
    return np.degrees(np.linalg.norm(pose_difference(fit.matrix, pose)[3:]))


def single_frames(distance, tilt, **noise):
    rng = np.random.default_rng(0)
    for _ in range(400):
        pose = pose_at(distance, tilt, *rng.uniform(0, 2 * np.pi, 2), rng.uniform(-0.3, 0.3, 2))
        yield fits_of(pose, rng, **noise), pose


@pytest.mark.parametrize(
    ("distance", "tilt", "visible"), [(0.3, 0, 1), (1, 30, 1), (1, 70, 1), (0.5, 20, 0.5), (0.4, 40, 0.15)]
)
def test_errors_follow_the_covariance(distance, tilt, visible):
    frames = single_frames(distance, tilt, visible=visible, sigma=0.1)
    distances = np.array([squared_distance(PoseChooser().choose(fits, 0), pose) for fits, pose in frames])
    assert 5.3 < distances.mean() < 6.7  # chi-square with six degrees of freedom, 1 % of which passes 16.8
    assert (distances > 16.8).mean() < 0.025


@pytest.mark.parametrize("tilt", [0, 3, 10, 30])
@pytest.mark.parametrize(("distance", "visible", "sigma"), [(4, 1, 0.2), (6, 1, 1), (0.5, 0.25, 0.2), (1.5, 0.3, 0.2)])
def test_the_covariance_stays_fair_where_the_tilt_is_barely_seen(distance, tilt, visible, sigma):
    frames = single_frames(distance, tilt, visible=visible, sigma=sigma)
    distances = np.array([squared_distance(PoseChooser().choose(fits, 0), pose) for fits, pose in frames])
    assert 1.5 < np.median(distances) < 6.5
    assert (distances > 16.8).mean() < 0.07


def test_the_covariance_covers_a_solution_that_cannot_be_ruled_out():
    wrong = [(fits, pose) for fits, pose in single_frames(6, 35, sigma=0.7) if degrees_off(fits[0], pose) > 35]
    assert len(wrong) > 80
    assert np.median([squared_distance(fits[0], pose) for fits, pose in wrong]) > 500
    assert np.median([squared_distance(PoseChooser().choose(fits, 0), pose) for fits, pose in wrong]) < 10


@pytest.mark.parametrize("sigma", [0.3, 0.7, 1.5])
def test_the_choice_never_leaves_the_true_solution(sigma):
    rng, chooser, flips = np.random.default_rng(1), PoseChooser(), 0
    chooser.choose(fits_of(pose_at(5, 40), rng, sigma=0.01)[:1], 0)
    for frame in range(1, 900):
        pose = pose_at(5, 40, axis=0.5 + frame / 100)
        fits = fits_of(pose, rng, sigma=sigma)
        flips += degrees_off(fits[0], pose) > 40
        assert degrees_off(chooser.choose(fits, frame / 30), pose) < 40
    assert flips > 20


@pytest.mark.parametrize(("distance", "frames"), [(1, 1), (4, 30)])
def test_a_wrong_first_choice_is_corrected_for_good(distance, frames):
    rng, chooser, pose = np.random.default_rng(2), PoseChooser(), pose_at(distance, 35)
    assert degrees_off(chooser.choose(fits_of(pose, rng)[1:], 0), pose) > 60
    chosen = [chooser.choose(fits_of(pose, rng, sigma=0.5), frame / 30) for frame in range(1, 120)]
    right = [degrees_off(fit, pose) < 35 for fit in chosen]
    assert right == sorted(right) and right[frames - 1]


def test_a_target_that_swings_through_facing_the_camera_is_followed_without_lag():
    rng, chooser = np.random.default_rng(3), PoseChooser()
    for frame in range(300):
        pose = pose_at(1.5, tilt := 45 * np.cos(frame / 10))
        fits = fits_of(pose, rng)
        chosen = chooser.choose(fits, frame / 30)
        assert any(chosen.matrix is fit.matrix for fit in fits)
        assert degrees_off(chosen, pose) < (1.5 if abs(tilt) > 20 else 7)  # head-on, a tilt hardly shows


def test_turning_speed_tells_which_solution_leaves_the_crossing():
    rng, chooser = np.random.default_rng(5), PoseChooser()
    for frame, tilt in enumerate(range(43, -40, -8)):
        pose = pose_at(8, tilt)
        fits = [replace(fit, cost=0.0) for fit in fits_of(pose, rng, sigma=0.002)]
        assert degrees_off(chooser.choose(fits, frame / 30), pose) < 1


@pytest.mark.parametrize(("stamp", "remembers"), [(10.0, True), (10.5, True), (9.0, False), (60.0, False)])
def test_a_jump_in_time_starts_afresh(stamp, remembers):
    best, other = fits_of(pose_at(6, 35), np.random.default_rng(4), sigma=1)
    chooser = PoseChooser()
    chooser.choose([other], 10.0)
    assert chooser.choose([best, other], stamp).matrix is (other if remembers else best).matrix
