"""The report must hold in scenes that the self-test did not render."""

import shutil

import cv2
import pytest
from shots import shot
from staging import flavour

from mitd_ros import Detector, Library
from mitd_ros.media.scenes import backdrop, picture


@pytest.mark.parametrize("name", ["astronaut", "coffee", "chelsea", "rocket"])
def test_a_target_is_found_about_as_small_and_as_steep_as_reported(tmp_path, name):
    library = Library(tmp_path)
    report = library.enroll(name, [picture(name)])
    assert 50 <= report.features_kept < report.features_total
    assert report.smallest_size <= 100
    assert report.steepest_angle >= 45
    for placement in (
        {"size": 1.5 * report.smallest_size, "roll": 20},
        {"tilt": report.steepest_angle - 10, "axis": 70},
    ):
        assert len(Detector(library).detect(shot(name, "brick", **placement)[0])) == 1


def test_a_worse_picture_gets_a_worse_grade(tmp_path):
    library, sharp = Library(tmp_path), picture("astronaut")
    assert library.enroll("it", [sharp]).grade == "good"
    speck = sharp * 0 + 128
    speck[230:274, 230:274] = cv2.resize(sharp, (44, 44), interpolation=cv2.INTER_AREA)
    report = library.enroll("it", [speck], replace=True)
    assert report.grade == "poor"
    assert report.smallest_size > 100


def test_look_alikes_are_named_by_any_side_and_others_are_not(tmp_path):
    library, flavour = Library(tmp_path), picture("coffee")
    flavour[250:, 350:] = backdrop("grass", flavour.shape[:2])[250:, 350:]
    assert library.enroll("coffee", [picture("coffee")]).confusable == ()
    assert library.enroll("cat", [picture("chelsea")]).confusable == ()
    assert library.enroll("cat", [picture("chelsea")], replace=True).confusable == ()
    report = library.enroll("mocha", [flavour])
    assert (report.confusable, report.grade) == (("coffee",), "fair")
    assert library.enroll("box", [picture("astronaut"), picture("chelsea")]).confusable == ("cat",)


def test_look_alikes_are_mutual_and_current(tmp_path):
    library = Library(tmp_path / "one")
    library.enroll("lemon", [flavour("LEMON GINGER")])
    Library(tmp_path / "other").enroll("cherry", [flavour("Wild cherry")])
    shutil.copy(tmp_path / "other" / "cherry.mitd", library.folder)
    reports = {target.name: (target.report.confusable, target.report.grade) for target in library.targets()}
    assert reports == {"cherry": (("lemon",), "fair"), "lemon": (("cherry",), "fair")}
    Library(library.folder).enroll("cherry", [picture("coffee")], replace=True)
    assert (library.info("lemon").report.confusable, library.info("lemon").report.grade) == ((), "good")


def test_a_small_picture_is_not_graded_good(tmp_path):
    report = Library(tmp_path).enroll(
        "it", [cv2.resize(picture("astronaut"), (110, 110), interpolation=cv2.INTER_AREA)]
    )
    assert (report.grade, "small" in report.reason) == ("fair", True)
