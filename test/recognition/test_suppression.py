"""One object gives one detection, and each of several copies its own."""

import cv2
import numpy as np
import pytest
from staging import PICTURES, names, scene, square

from mitd_ros import Detector, Library
from mitd_ros.media.scenes import DEMO_K, backdrop, expose, paste
from mitd_ros.recognition.alignment import align
from mitd_ros.recognition.candidate import check_presence
from mitd_ros.recognition.frame import UndistortedFrame
from mitd_ros.recognition.suppression import refutation, suppress
from mitd_ros.recognition.verifier import SEARCHED, Reason, Verdict, Verifier
from mitd_ros.vision.alignment.mitd import AlignmentSchedule
from mitd_ros.vision.geometry.homography import warp_onto, whole


def candidate_at(patch, frame, placement, cells=1000):
    pixels = UndistortedFrame(frame).pyramid
    alignment, _ = align(patch, pixels, warp_onto(placement.corners), AlignmentSchedule(56, cells))
    return check_presence(alignment, Verifier(0.5), SEARCHED)


def box_corner(left, right, turn):
    """Two faces of a cube that stands before the camera."""
    frame, rotation = backdrop("gravel"), cv2.Rodrigues(np.array([0.3, 0, 0]))[0]
    for face, angle in ((left, turn), (right, turn - 90)):
        axes = rotation @ cv2.Rodrigues(np.radians([0, angle, 0]))[0]
        onto = DEMO_K @ np.column_stack([axes[:, 0], axes[:, 1], (0, 0, 6.5) - axes[:, 2]])
        frame = paste(face, onto @ np.linalg.inv(whole(face.shape)), frame)
    return expose(frame, np.random.default_rng(0))


def test_of_two_claims_to_one_place_the_held_one_stays_and_other_places_stay_too(shelf):
    frame, places = scene(*(("coffee", {"size": 200, "centre": (x, 240)}) for x in (150, 470)))
    (patch,) = shelf.catalogue.models["coffee"].patches
    first, again, other = (candidate_at(patch, frame, places[n]) for n in (0, 0, 1))
    assert {instance.lead for instance in suppress([first, again, other])} == {first, other}
    assert {instance.lead for instance in suppress([first, other], held=[again])} == {again, other}


def test_a_refused_look_alike_refutes_worse_alignments_of_its_own_pixels_only(shelf):
    frame, places = scene(*(("coffee", {"size": 200, "centre": (x, 240)}) for x in (150, 470)))
    (patch,) = shelf.catalogue.models["coffee"].patches
    here, there = (candidate_at(patch, frame, place) for place in places)
    refused = type(here)(here.alignment, 1, here.evidence, Verdict(0.1, Reason.OTHER_LETTERING))
    assert refutation(here.alignment, [there, refused]) is refused
    assert refutation(there.alignment, [here, refused]) is None


@pytest.mark.parametrize("turn", [30, 45, 58])
@pytest.mark.parametrize("second", ["another side", "the same print", "the same logo"])
def test_two_faces_of_a_box_are_one_object(tmp_path, second, turn):
    library, front, other = Library(tmp_path), square("astronaut"), square("coffee")
    library.enroll("box", [front, other] if second == "another side" else [front])
    if second == "the same logo":
        other[:170] = front[:170]
    frame = box_corner(front, front if second == "the same print" else other, turn)
    assert names(Detector(library), frame) == ["box"]


@pytest.mark.parametrize("sides", [(0, 0, 0), (0, 1, 0)], ids=["the same side", "other sides"])
def test_touching_copies_in_a_row_are_several(tmp_path, sides):
    library, faces = Library(tmp_path), [square("astronaut"), square("coffee")]
    library.enroll("box", faces)
    frame, _ = scene((np.hstack([faces[side] for side in sides]), {"size": 520, "tilt": 25, "axis": 90}))
    assert names(Detector(library), frame) == ["box"] * 3


def test_one_picture_under_two_names_is_reported_once_and_with_its_size(tmp_path):
    library = Library(tmp_path)
    library.enroll("a", [PICTURES["coffee"]])
    library.enroll("b", [PICTURES["coffee"]], width=0.2)
    assert names(Detector(library), scene(("coffee", {}))[0]) == ["b"]
