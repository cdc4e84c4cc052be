"""Poses from pixels."""

import cv2
import numpy as np
import pytest
from staging import PICTURES, WIDTH, scene

from mitd_ros import Camera, Capture, Detector, Library, Tracker
from mitd_ros.media.scenes import DEMO_K
from mitd_ros.vision.geometry.pose import pose_difference


def misfit(pose, truth):
    """Percent of range, and degrees between the normals."""
    ranges = np.linalg.norm(pose[:3, 3]) / np.linalg.norm(truth[:3, 3])
    return 100 * abs(ranges - 1), np.degrees(np.arccos(min(1, pose[:3, 2] @ truth[:3, 2])))


@pytest.mark.parametrize("tracked", [False, True])
def test_poses_are_accurate_and_their_covariance_is_honest(shelf, tracked):
    rng, camera, misfits, squares = np.random.default_rng(0), Camera(DEMO_K), [], []
    for number in range(45):
        where = {
            "size": rng.uniform(150, 330),
            "tilt": rng.uniform(15, 55),
            "centre": rng.uniform((220, 200), (420, 280)),
        }
        where |= {"axis": rng.uniform(0, 360), "roll": rng.uniform(0, 360)}
        frame, (truth,) = scene((list(PICTURES)[number % 3], where), seed=number, blur=rng.uniform(0.4, 1.3), noise=3)
        tracker = Tracker(shelf)
        (found,) = (
            [tracker.update(frame, stamp, camera) for stamp in (0, 0.03)][1]
            if tracked
            else Detector(shelf).detect(frame, camera)
        )
        misfits.append(misfit(found.pose, truth.pose(WIDTH)))
        difference = pose_difference(found.pose, truth.pose(WIDTH))
        squares.append(difference @ np.linalg.solve(found.covariance, difference))
    assert (np.array(misfits) < 0.5).all(1).mean() >= 0.9
    assert np.mean(np.array(squares) < 16.8) >= 0.95  # the 99 % bound of chi-square with six degrees of freedom
    assert 1.3 < np.median(squares) < 8  # 5.3 if errors were normal; real ones have longer tails
    assert 2 < np.mean(squares) < 9  # 6 for any distribution


@pytest.mark.parametrize(
    ("model", "distortion"),
    [
        ("plumb_bob", [-0.3, 0.08, 0.001, -0.001, 0]),
        ("rational_polynomial", [0.5, 0.05, 0, 0, 0, 0.85, 0.15, 0]),
        ("equidistant", [-0.02, 0.005, 0, 0]),
    ],
)
def test_a_wide_lens_does_not_spoil_the_alignment(shelf, model, distortion):
    k, coefficients = np.array([[380, 0, 319.5], [0, 380, 239.5], [0, 0, 1]]), np.array(distortion, float)
    where = {"size": 330, "centre": (760, 560), "tilt": 25, "axis": 80, "focal": 380}
    ideal, (truth,) = scene(("coffee", where), shape=(900, 1100), blur=0)
    pixels = np.stack(np.meshgrid(np.arange(1.5, 640, 4), np.arange(1.5, 480, 4)), -1).reshape(-1, 1, 2)

    def undistort(points):
        if model == "equidistant":
            return cv2.fisheye.undistortPoints(points, k, coefficients, P=truth.k)
        rays = guess = (points - k[:2, 2]) / k[0, 0]
        for _ in range(25):  # OpenCV's own inverse stops too early for such a lens
            seen = cv2.projectPoints(
                cv2.convertPointsToHomogeneous(guess), (0, 0, 0), (0, 0, 0), np.eye(3), coefficients
            )[0]
            guess = guess + rays - seen
        return guess * k[0, 0] + truth.k[:2, 2]

    sources = cv2.resize(undistort(pixels).reshape(120, 160, 2).astype(np.float32), (640, 480))
    frame, tracker = cv2.remap(ideal, sources, None, cv2.INTER_LINEAR), Tracker(shelf)
    for stamp in (0, 0.03):
        (found,) = tracker.update(frame, stamp, Camera(k, distortion, model))
        assert max(misfit(found.pose, truth.pose(WIDTH))) < 0.5
        assert undistort(found.corners[:, None])[:, 0] == pytest.approx(truth.corners, abs=2)


def test_the_pose_of_a_small_target_does_not_flip(shelf):
    tracker = Tracker(shelf)
    for index in range(40):
        frame, (truth,) = scene(("coffee", {"size": 80, "tilt": 25, "centre": (300 + index, 240)}), seed=index, noise=5)
        (found,) = tracker.update(frame, index / 30, Camera(DEMO_K))
        assert misfit(found.pose, truth.pose(WIDTH))[1] < 5


def test_a_capture_through_a_wide_lens_gives_the_true_range(tmp_path):
    camera = Camera(DEMO_K, [-0.3, 0.08, 0, 0, 0])
    lens, library = camera.lens((480, 640)), Library(tmp_path)
    ideal, (truth,) = scene(("coffee", {"size": 420}), shape=lens.shape, blur=0)
    pixels = np.stack(np.meshgrid(np.arange(640), np.arange(480)), -1).reshape(-1, 2)
    frame = cv2.remap(ideal, lens.undistort(pixels).reshape(480, 640, 2).astype(np.float32), None, cv2.INTER_LINEAR)
    middles = lens.distort((truth.corners + np.roll(truth.corners, 1, axis=0)) / 2)
    capture = Capture(frame, (*(middles.min(0) + 0.5), *np.ptp(middles, axis=0)), camera)
    library.enroll("coffee", capture.views, regions=capture.regions, width=WIDTH)
    (found,) = Detector(library).detect(frame, camera)
    assert misfit(found.pose, truth.pose(WIDTH))[0] < 0.5
