"""What enrolment makes of several unlabelled views."""

import cv2
import numpy as np
import pytest
from shots import WALLS, cluttered, edges, misplacement, roles, shot

from mitd_ros import Camera, Detector, Library
from mitd_ros.media.scenes import backdrop, picture
from mitd_ros.vision.geometry.homography import area, overlap

TARGET = picture("astronaut")[60:440]


def assert_only_the_object_was_learnt(folder, shots, background):
    library = Library(folder)
    report = library.enroll("it", [image for image, _ in shots])
    assert roles(report) == ["reference"] + ["training"] * (len(shots) - 1)
    frame, truth = shot(TARGET, "text", size=260, tilt=25, roll=30)
    (found,) = Detector(library).detect(frame)
    assert misplacement(found, shots[0][1].corners, truth.corners) < 3
    assert overlap(found.corners, truth.corners) > 0.9
    assert 0.75 < area(found.corners) / area(truth.corners) < 1.5
    assert Detector(library).detect(background) == []


@pytest.mark.parametrize(("training", "share"), [(1, 0.08), (1, 0.5), (3, 0.2), (5, 0.08)])
def test_background_drops_out(tmp_path, training, share):
    assert_only_the_object_was_learnt(tmp_path, cluttered(TARGET, WALLS[: training + 1], share), backdrop(WALLS[0]))


@pytest.mark.parametrize("others", [(), ("brick", "grass")])
def test_background_that_one_view_shares_in_part_drops_out(tmp_path, others):
    half = np.hstack([backdrop("gravel")[:, :300], backdrop("rocket")[:, 300:]])
    assert_only_the_object_was_learnt(tmp_path, cluttered(TARGET, ("gravel", half, *others), 0.15), backdrop("gravel"))


@pytest.mark.parametrize("pan", [0, 70])
def test_background_drops_out_when_the_object_moves_before_it(tmp_path, pan):
    wall = backdrop("gravel", (560, 800))
    walls = [wall[pan * n // 2 :, pan * n :][:480, :640] for n in range(3)]
    assert_only_the_object_was_learnt(tmp_path, cluttered(TARGET, walls, 0.15), walls[0])


def test_an_object_turned_before_a_camera_at_rest_gives_sides_without_background(tmp_path):
    library, sides = Library(tmp_path), [cv2.resize(picture(name), (400, 300)) for name in ("astronaut", "coffee")]
    shots = [shot(side, "gravel", size=280) for side in sides]
    assert roles(library.enroll("it", [image for image, _ in shots])) == ["reference", "side"]
    for number, side in enumerate(sides):
        frame, truth = shot(side, "brick", roll=20)
        (found,) = Detector(library).detect(frame)
        assert found.view == number
        assert misplacement(found, shots[number][1].corners, truth.corners) < 2
    assert Detector(library).detect(backdrop("gravel")) == []


def covered(rows, columns):
    image = TARGET.copy()
    image[rows, columns] = backdrop("grass", TARGET.shape[:2])[rows, columns]
    return image


@pytest.mark.parametrize(
    ("shown", "size"),
    [
        (TARGET, 200),
        (TARGET, 1100),
        (covered(np.s_[:], np.s_[250:]), 350),
        (covered(np.s_[90:290], np.s_[120:390]), 350),
    ],
    ids=["cluttered", "close-up", "half covered", "covered in the middle"],
)
def test_a_clean_reference_keeps_its_outline_and_pose(tmp_path, shown, size):
    library = Library(tmp_path)
    report = library.enroll("it", [TARGET, shot(shown, "gravel", size=size, tilt=20, roll=10)[0]], width=0.2)
    assert roles(report) == ["reference", "training"]
    frame, truth = shot(TARGET, "brick", tilt=35)
    (found,) = Detector(library).detect(frame, Camera(truth.k))
    assert np.abs(found.corners - truth.corners).max() < 1
    assert np.abs(found.pose - truth.pose(0.2)).max() < 0.01


@pytest.mark.parametrize("mark", [np.s_[:0, :0], np.s_[15:115, 15:155], np.s_[:90]], ids=["none", "logo", "banner"])
def test_other_sides_become_templates_though_they_share_a_mark(tmp_path, mark):
    library = Library(tmp_path)
    sides = [cv2.resize(picture(name), (480, 360)) for name in ("coffee", "chelsea", "camera")]
    for side in sides if sides[0][mark].size else ():
        side[mark] = cv2.resize(TARGET, side[mark].shape[1::-1], interpolation=cv2.INTER_AREA)
    report = library.enroll("box", [*sides, np.full((200, 200), 90, np.uint8)], width=0.2)
    assert roles(report) == ["reference", "side", "side", "unused"]
    assert "no pose" in report.assumed
    for number, side in enumerate(sides):
        frame, truth = shot(side, "brick", size=300, tilt=20)
        (found,) = Detector(library).detect(frame, Camera(truth.k))
        assert (found.view, found.pose is None) == (number, number > 0)
        assert np.abs(found.corners - truth.corners).max() < 1.5
        assert misplacement(found, edges(side), truth.corners) < 1.5


def test_a_region_in_a_later_view_outlines_the_object_in_the_reference(tmp_path):
    library, ((first, where), (second, marked)) = Library(tmp_path), cluttered(TARGET, WALLS[:2], 0.2)
    report = library.enroll("it", [first, second], regions=[None, marked.corners], width=0.2)
    assert roles(report) == ["reference", "training"]
    assert np.abs(library.sides("it")[0].outline - where.corners).max() < 12
    assert Detector(library).detect(first, Camera(where.k))[0].pose is None
    assert "four corners" in report.assumed
