"""Triangulation, resection and bundle adjustment on known geometry."""

import cv2
import numpy as np
import pytest
from carton_views import K, pose_at

from mitd_ros.enrollment.sfm.bundle import Bundle, Observations, adjust, deviations, squared_errors
from mitd_ros.enrollment.sfm.geometry import degrees_turned, pose_of, project, resect, triangulate

POSES = np.array([pose_at(azimuth) for azimuth in range(0, 100, 20)])
POINTS = np.random.default_rng(0).uniform(-1, 1, (150, 3))
PIXELS = project(K, POSES[:, None], POINTS)
FREE = np.arange(len(POSES)) > 0


def test_triangulation_gives_the_points_and_their_parallax():
    points, parallax = triangulate(K, POSES[:2], PIXELS[:2], np.ones((2, len(POINTS)), bool))
    assert np.abs(points - POINTS).max() < 1e-5
    assert np.median(parallax) == pytest.approx(18.8, abs=1)


def test_resection_ignores_mismatches():
    pose, inliers = resect(K, POINTS, np.vstack([PIXELS[2, :90], PIXELS[2, :89:-1]]))
    assert degrees_turned(pose, POSES[2]) < 0.01
    assert inliers[:90].all() and not inliers[90:].any()


def test_adjustment_recovers_poses_and_focal_length_despite_outliers():
    rng = np.random.default_rng(1)
    pixels = PIXELS + rng.normal(0, 0.1, PIXELS.shape)
    pixels[3, :10] += 15
    seen = Observations.of(pixels, np.full(pixels.shape[:2], 100.0))
    shaken = [POSES[0], *(pose @ pose_of(cv2.Rodrigues(rng.normal(0, 0.02, 3))[0], np.zeros(3)) for pose in POSES[1:])]
    bundle = Bundle(K @ np.diag([1.2, 1.2, 1]), np.array(shaken), POINTS + rng.normal(0, 0.02, POINTS.shape))
    for sigmas in (50, 2):
        bundle, _ = adjust(bundle, seen, FREE, free_focal=True, iterations=20, sigmas=sigmas)
    assert bundle.k[0, 0] == pytest.approx(K[0, 0], rel=0.01)
    assert max(map(degrees_turned, bundle.poses, POSES)) < 0.15
    assert np.count_nonzero(squared_errors(bundle, seen) > 1) == 10


def test_a_view_of_few_points_is_less_certain():
    weights = np.full(PIXELS.shape[:2], 100.0)
    weights[2, 4:] = 0
    degrees, _ = deviations(Bundle(K, POSES, POINTS), Observations.of(PIXELS, weights), FREE, False)
    assert degrees[0] == 0 and degrees[2] > 2 * degrees[3] > 0
