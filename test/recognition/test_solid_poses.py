"""A solid is one detection with one pose from any side, and the covariance says what the frame leaves open."""

from itertools import pairwise, product

import cv2
import numpy as np
import pytest
from solid_sources import CAMERA, EXTENT, SHAPE, SIZES, carton, detect, error, faces, photograph, pose_at
from staging import PICTURES

from mitd_ros import Camera, Detector, Library, Tracker
from mitd_ros.enrollment.solids.meshes.packages import carton_mesh
from mitd_ros.enrollment.solids.meshes.rendering import render
from mitd_ros.media.scenes import DEMO_K, backdrop, expose
from mitd_ros.media.solid_scenes import CARTON_SIZE, carton_faces, paste_carton, turned_pose
from mitd_ros.recognition.aligning import realign
from mitd_ros.recognition.alignment import FROM_NEARBY
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.solids import align_solid, reversal
from mitd_ros.vision.geometry.pose import pose_difference


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("solids"))
    library.enroll_carton("tea", faces(), **SIZES)
    return library


def moved(pose, turn=(0, 0, 0), shift=(0, 0, 0)):
    result = pose.copy()
    result[:3, :3], result[:3, 3] = cv2.Rodrigues(np.radians(turn))[0] @ pose[:3, :3], pose[:3, 3] + shift
    return result


def pixel(point):
    return (CAMERA.k @ point)[:2] / point[2]


def test_it_is_one_detection_from_any_side_within_its_covariance(library):
    rng, distances = np.random.default_rng(1), []
    for azimuth in range(0, 360, 24):
        upright = pose_at(azimuth, rng.uniform(0, 50), rng.uniform(0.45, 0.7))
        truth = moved(upright, (0, 0, rng.uniform(-180, 180)), (*rng.uniform(-0.04, 0.04, 2), 0))
        (found,) = detect(library, truth)
        assert np.less(error(found.pose, truth), (1, 0.004)).all()
        assert found.extent == pytest.approx(EXTENT, abs=0.002)
        assert found.bearing == pytest.approx(truth[:3, 3] / np.linalg.norm(truth[:3, 3]), abs=0.003)
        miss = pose_difference(found.pose, truth)
        distances.append(miss @ np.linalg.solve(found.covariance, miss))
    assert np.sum(np.array(distances) > 16.8) <= 1  # the 99 % ellipsoid
    assert np.trace(found.covariance[3:, 3:]) < np.radians(1) ** 2


def test_without_a_camera_it_is_found_in_the_picture(library):
    truth = moved(pose_at(50), shift=(0.05, 0, 0))
    (photo,), (box,) = photograph([truth])
    (found,) = Detector(library).detect(photo)
    assert found.pose is None and found.bearing is None
    assert found.centre == pytest.approx(pixel(truth[:3, 3]), abs=4)
    assert cv2.boundingRect(np.float32(found.corners)) == pytest.approx(box, abs=16)


def test_a_distorting_lens_gives_the_same_pose(library):
    truth, lens = moved(pose_at(130), shift=(0.07, 0.02, 0)), np.array([-0.3, 0.1, 0, 0, 0])
    grid = np.indices(SHAPE, np.float32)[::-1].reshape(2, -1).T[:, None]
    sources = cv2.undistortPoints(grid, CAMERA.k, lens, P=CAMERA.k).reshape(*SHAPE, 2)
    photo = cv2.remap(photograph([truth])[0][0], sources, None, cv2.INTER_CUBIC)
    (found,) = Detector(library).detect(photo, Camera(CAMERA.k, lens))
    assert np.less(error(found.pose, truth), (1, 0.004)).all()


def test_two_copies_are_two_even_if_one_is_behind(library):
    truths = [moved(pose_at(20, distance=0.75), shift=(0.09, 0, 0)), moved(pose_at(10), shift=(-0.07, 0, 0))]
    photo = backdrop("gravel", SHAPE)
    for truth in truths:
        photo = render(carton(), truth, CAMERA.k, photo)[0]
    found = sorted(Detector(library).detect(photo, CAMERA), key=lambda one: -one.pose[2, 3])
    assert np.less([error(one.pose, truth) for one, truth in zip(found, truths, strict=True)], (2, 0.01)).all()


def test_flat_and_solid_targets_share_a_library(tmp_path):
    library = Library(tmp_path)
    library.enroll_carton("tea", faces("front", "right"), **SIZES)
    library.enroll("poster", [PICTURES["chelsea"]], width=0.2)
    wall = backdrop("gravel", SHAPE)
    wall[20:120, 10:160] = cv2.resize(PICTURES["chelsea"], (150, 100), interpolation=cv2.INTER_AREA)
    photo = render(carton(), moved(pose_at(30, 5), shift=(0.09, 0.02, 0)), CAMERA.k, wall)[0]
    found = {one.name: one.extent[2] for one in Detector(library).detect(photo, CAMERA)}
    assert found == pytest.approx({"tea": SIZES["depth"], "poster": 0}, abs=0.002)


def test_a_print_on_two_sides_is_one_object_whose_pose_is_open_until_a_side_tells(tmp_path):
    prints = faces("front", "right", "left")
    prints["back"] = prints["front"]
    library, mesh = Library(tmp_path), carton_mesh(prints, **SIZES)
    library.enroll_carton("twice", prints, **SIZES)
    (facing,) = detect(library, pose_at(180, 0), mesh)
    assert np.trace(facing.covariance[3:, 3:]) > 1
    for azimuth in (40, 220):
        (oblique,) = detect(library, pose_at(azimuth, 0), mesh)
        assert error(oblique.pose, pose_at(azimuth, 0))[0] < 1
        assert np.trace(oblique.covariance[3:, 3:]) < np.radians(3) ** 2


def test_a_symmetric_carton_is_never_sure_of_its_turn_and_does_not_flip(tmp_path):
    prints = faces("front", "right")
    prints |= {"back": prints["front"], "left": prints["right"]}
    library, truths = Library(tmp_path), [pose_at(azimuth, 0) for azimuth in range(0, 200, 5)]
    library.enroll_carton("twice", prints | faces("top"), **SIZES)
    detector, tracker, photos = Detector(library), Tracker(library), photograph(truths, carton_mesh(prints, **SIZES))[0]
    followed = [tracker.update(photo, number / 30, CAMERA)[0] for number, photo in enumerate(photos)]
    searched = [found for photo in photos[::3] for found in detector.detect(photo, CAMERA)]
    assert len(searched) > 10 and min(np.trace(one.covariance[3:, 3:]) for one in searched + followed) > 1
    assert max(error(one.pose, last.pose)[0] for last, one in pairwise(followed)) < 10


def test_cartons_that_differ_in_the_colour_of_a_band_keep_their_names(tmp_path):
    library, meshes = Library(tmp_path), {}
    for name, colour in {"red": (40, 40, 200), "green": (40, 125, 40)}.items():
        prints = faces("front", "right")
        for image in prints.values():
            image[30:85] = colour
        library.enroll_carton(name, prints, **SIZES)
        meshes[name] = carton_mesh(prints, **SIZES)
    for (name, mesh), azimuth in product(meshes.items(), range(0, 100, 18)):
        assert [found.name for found in detect(library, pose_at(azimuth), mesh)] == [name]


@pytest.mark.parametrize("colour", [(40, 125, 40), (200, 60, 20), (30, 220, 240)])
def test_a_band_of_another_colour_is_refused_though_it_is_plain(tmp_path, colour):
    library, own, other = Library(tmp_path), faces("front"), faces("front")
    own["front"][30:100], other["front"][30:100] = (40, 40, 200), colour
    library.enroll_carton("red", own, **SIZES)
    assert [len(detect(library, pose_at(5), carton_mesh(prints, **SIZES))) for prints in (own, other)] == [1, 0]


def test_a_solid_that_shares_only_a_logo_is_refused(library):
    front = cv2.resize(backdrop("rocket"), (210, 240))
    front[10:90, 60:140] = faces()["front"][10:90, 60:140]
    for azimuth in (0, 25):
        assert detect(library, pose_at(azimuth), carton_mesh({"front": front}, **SIZES)) == []


def test_the_reversal_of_a_face_keeps_its_place_and_mirrors_its_tilt(library):
    truth, model = pose_at(20, 0, 0.9), library.catalogue.models["tea"]
    frame = UndistortedFrame(photograph([truth], carton_mesh(faces("front"), **SIZES))[0][0], CAMERA)
    aligned = align_solid(model, frame.pyramid, moved(truth, (2, -3, 1)), frame.k, FROM_NEARBY)[0]
    assert error(realign(aligned, frame, FROM_NEARBY).pose, truth)[0] < 2
    other, front = aligned.pose @ reversal(aligned), (0, 0, SIZES["depth"] / 2, 1)
    assert error(other, truth)[0] == pytest.approx(42, abs=8)
    assert pixel(other[:3] @ front) == pytest.approx(pixel(truth[:3] @ front), abs=2)


@pytest.mark.parametrize("camera", [CAMERA, None], ids=["calibrated", "uncalibrated"])
def test_the_id_and_the_pose_carry_on_through_a_full_turn(library, camera):
    truths, tracker = [pose_at(azimuth, 25) for azimuth in range(0, 372, 4)], Tracker(library)
    frames = [tracker.update(photo, number / 30, camera) for number, photo in enumerate(photograph(truths)[0])]
    assert [len(found) for found in frames] == [1] * len(truths)
    assert len({found.track_id for (found,) in frames}) == 1
    if camera:
        assert np.less([error(one.pose, truth) for (one,), truth in zip(frames, truths, strict=True)], (1, 0.004)).all()


def test_a_far_face_is_not_taken_for_its_opposite_tilt(tmp_path):
    library, (width, height, depth), rng = Library(tmp_path), CARTON_SIZE, np.random.default_rng(0)
    library.enroll_carton("carton", carton_faces(), width=width, height=height, depth=depth)
    for turn, tip in product((-20, 20, 160, 200), (8, 14, 20)):
        truth = turned_pose(turn, tip=tip, position=(0, -0.03, 1.1))
        frame = expose(paste_carton(carton_faces(), truth, backdrop("gravel")), rng)
        (found,) = Detector(library).detect(frame, Camera(DEMO_K))
        assert np.linalg.norm(pose_difference(found.pose, truth)[3:]) < 0.1
