"""The localizer on what the tracker makes of rendered frames."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hall import CAMERA, MOUNT, POSTERS, drive, in_camera, miss, photo, placed, robot, targets

from mitd_ros import Detector, Library, Tracker
from mitd_ros.localization.estimate import chi_square
from mitd_ros.localization.localizer import Localizer
from mitd_ros.localization.settings import LocalizerSettings
from mitd_ros.localization.survey import SurveyFrame, survey
from mitd_ros.media.solid_scenes import CARTON_SIZE, carton_faces, paste_carton
from mitd_ros.vision.geometry.pose import pose_difference

PATH = drive(90)
EXACT_MAP = LocalizerSettings(position_error=0, angle_error_deg=0, range_error=0)
SOFT = {"blur": 1.5, "noise": 3}
"""A cheap lens on a moving robot, indoors."""


def watch(library, path, hanging, **exposure):
    tracker, rng = Tracker(library), np.random.default_rng(0)
    photos = (photo(base, hanging, rng, **exposure) for base in path)
    return [targets(tracker.update(image, i / 15, CAMERA)) for i, image in enumerate(photos)]


def follow(localizer, frames, odometry=None):
    odometry = odometry or [None] * len(frames)
    steps = enumerate(zip(frames, odometry, strict=True))
    return [localizer.update(localizer.sightings(seen, MOUNT), i / 15, wheels) for i, (seen, wheels) in steps]


def nees(fix, truth):
    """The normalised estimation error squared, whose mean is 6 if the covariance is honest."""
    return chi_square(pose_difference(fix.pose.matrix, truth), fix.pose.covariance)


@pytest.fixture(scope="module")
def frames(posters):
    return watch(posters, PATH, POSTERS)


@pytest.fixture(scope="module")
def soft_frames(posters):
    return watch(posters, PATH, POSTERS, **SOFT)


@pytest.mark.parametrize("settings", [LocalizerSettings(), EXACT_MAP])
def test_every_pose_is_within_2_cm_at_2_m(frames, settings):
    fixes = follow(Localizer(POSTERS, settings), frames, PATH)
    assert {len(fix.used) for fix in fixes} == {1, 2, 3}
    metres, degrees = np.max([miss(fix.pose.matrix, base) for fix, base in zip(fixes, PATH, strict=True)], axis=0)
    assert metres < 0.02
    assert degrees < 0.5


def test_the_covariance_is_neither_too_small_nor_too_large(soft_frames):
    """Each frame gets a map and sizes of its own, as wrong as the defaults say, so the errors are independent."""
    rng, settings, errors = np.random.default_rng(1), LocalizerSettings(), []

    def mistyped(landmark):
        pose = landmark.pose.copy()
        pose[:3, :3] = cv2.Rodrigues(rng.normal(0, np.radians(settings.angle_error_deg), 3))[0] @ pose[:3, :3]
        pose[:3, 3] += rng.normal(0, settings.position_error, 3)
        return replace(landmark, pose=pose)

    def missized(pose):
        matrix = pose.matrix.copy()
        matrix[:3, 3] *= rng.normal(1, settings.range_error)
        return replace(pose, matrix=matrix)

    for seen, base in [*zip(soft_frames, PATH, strict=True)] * 5:
        (fix,) = follow(Localizer([*map(mistyped, POSTERS)]), [[(name, missized(pose)) for name, pose in seen]])
        errors.append(nees(fix, base))
    # 2.576 standard deviations make a two-sided test at 99 %; a chi-square of 6 degrees has a variance of 12.
    assert np.mean(errors) == pytest.approx(6, abs=2.576 * (12 / len(errors)) ** 0.5)
    assert 0.02 < np.mean(np.less(errors, 1.635)) < 0.08  # its 5th percentile
    assert 0.02 < np.mean(np.greater(errors, 12.59)) < 0.08  # and its 95th


def true_over_stated(frames, in_view=(1, 2, 3)):
    fixes = zip(follow(Localizer(POSTERS, EXACT_MAP), frames), PATH, strict=True)
    return (np.mean([nees(fix, base) for fix, base in fixes if len(fix.used) in in_view]) / 6) ** 0.5


@pytest.mark.parametrize(("in_view", "factor"), [({1, 2, 3}, 1.2), ({1}, 1.3), ({2}, 1.3), ({3}, 1.3)])
def test_with_an_exact_map_the_stated_error_is_near_the_true_one(soft_frames, in_view, factor):
    """All that is left is the camera's part, and that is not independent from frame to frame."""
    assert 1 / factor < true_over_stated(soft_frames, in_view) < factor


def test_sharp_frames_err_on_the_safe_side(frames):
    assert 1 / 3 < true_over_stated(frames) < 1


@pytest.mark.parametrize("odometry", [PATH, None])
def test_a_moved_poster_is_rejected_also_when_it_is_the_last_in_view(frames, odometry):
    localizer = Localizer([placed("astronaut", 5, 2.9, 0.7), *POSTERS[1:]])
    fixes = follow(localizer, frames, odometry)
    assert localizer.doubted == {"astronaut": ["chelsea", "coffee"]}
    assert all(miss(fix.pose.matrix, base)[0] < 0.05 for fix, base in zip(fixes, PATH, strict=True) if fix.pose)
    assert ("chelsea", "coffee") in {fix.used for fix in fixes}
    assert [name for name, _ in frames[-1]] == ["astronaut"]
    assert (fixes[-1].pose, fixes[-1].reason) == (None, "astronaut may have been moved")


@pytest.mark.parametrize(("exposure", "least", "low", "high"), [({}, 40, 1 / 3, 1), (SOFT, 20, 1 / 1.3, 1.3)])
def test_single_views_from_anywhere_are_honest_or_give_no_pose(posters, exposure, least, low, high):
    detector, rng, errors = Detector(posters), np.random.default_rng(0), []
    for name in ("camera", "coffee") * 30:
        landmark = placed(name, 5, 2, rng.uniform(0.3, 1), facing=rng.uniform(135, 225))
        base = robot(rng.uniform(0.5, 3.8), rng.uniform(1.8, 2.2), rng.uniform(-8, 8))
        seen = targets(detector.detect(photo(base, [landmark], rng, **exposure), CAMERA))
        (fix,) = follow(Localizer([landmark], EXACT_MAP), [seen])
        if fix.pose is not None:
            assert miss(fix.pose.matrix, base)[0] < 0.1
            errors.append(nees(fix, base))
    assert len(errors) > least
    assert low < (np.mean(errors) / 6) ** 0.5 < high


def test_a_small_far_sign_gives_no_pose_until_another_landmark_settles_it(posters):
    sign, base, rng = placed("camera", 5, 1.4, facing=170), robot(1.2, 1.7), np.random.default_rng(0)
    detector, localizer = Detector(posters), Localizer([sign, POSTERS[0]])
    alone, both = follow(
        localizer, [targets(detector.detect(photo(base, some, rng), CAMERA)) for some in ([sign], [sign, POSTERS[0]])]
    )
    assert alone.pose is None
    assert "the view of camera leaves" in alone.reason
    assert both.used == ("astronaut", "camera")
    assert miss(both.pose.matrix, base)[0] < 0.03


def test_a_poster_that_is_surveyed_serves_alone(frames):
    localizer, middle = Localizer(POSTERS[1:]), frames[45:55]
    landmark, sources = survey("astronaut", [SurveyFrame(localizer.sightings(one, MOUNT)) for one in middle], localizer)
    assert sources == ["chelsea", "coffee"]
    assert np.less(miss(landmark.pose, POSTERS[0].pose), (0.005, 0.3)).all()
    (fix,) = follow(Localizer([landmark]), frames[-1:])
    assert miss(fix.pose.matrix, PATH[-1])[0] < 0.02


def test_a_solid_is_a_landmark_from_any_side(tmp_path):
    library, faces, rng = Library(tmp_path), carton_faces(), np.random.default_rng(0)
    library.enroll_carton("carton", faces, **dict(zip(("width", "height", "depth"), CARTON_SIZE, strict=True)))
    carton, detector = placed("carton", 3, 1, 0.42, facing=30), Detector(library)
    localizer = Localizer([carton], EXACT_MAP)
    for heading in (0, 75, 170, 260):
        base = robot(3 - 0.55 * np.cos(np.radians(heading)), 1 - 0.55 * np.sin(np.radians(heading)), heading)
        frame = paste_carton(faces, in_camera(base, carton), photo(base, [], rng))
        (fix,) = follow(localizer, [targets(detector.detect(frame, CAMERA))])
        assert miss(fix.pose.matrix, base)[0] < 0.005
        assert nees(fix, base) < 22.5
