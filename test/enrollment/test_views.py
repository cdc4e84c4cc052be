"""Regions, sizes and pictures of every kind."""

import cv2
import numpy as np
import pytest
from shots import edges, misplacement, roles, shot

from mitd_ros import Camera, Detector, EnrollmentError, Library
from mitd_ros.limits import MAX_VIEWS
from mitd_ros.media.scenes import backdrop, picture

COFFEE, CAT = picture("coffee"), picture("chelsea")


def marked(target, how):
    """The target on a wall, its region, and its true corners there."""
    view, (rows, columns) = backdrop("gravel", (700, 900)), target.shape[:2]
    view[100 : 100 + rows, 150 : 150 + columns] = target
    corners = edges(target) + np.array([150, 100])
    if how == "alpha":
        view = np.dstack([view, np.zeros(view.shape[:2], np.uint8)])
        view[100 : 100 + rows, 150 : 150 + columns, 3] = 255
    return view, {"box": (150, 100, columns, rows), "corners": corners, "alpha": None}[how], corners


@pytest.mark.parametrize("how", ["box", "corners", "alpha"])
def test_a_region_marks_the_object_in_any_view(tmp_path, how):
    library, (views, regions, corners) = Library(tmp_path), zip(marked(COFFEE, how), marked(CAT, how), strict=True)
    assert roles(library.enroll("it", views, regions=regions, width=0.3)) == ["reference", "side"]
    detector = Detector(library)
    for number, target in enumerate((COFFEE, CAT)):
        frame, truth = shot(target, "brick", tilt=30)
        (found,) = detector.detect(frame, Camera(truth.k))
        assert found.view == number
        assert np.abs(found.corners - truth.corners).max() < 1
        assert misplacement(found, corners[number], truth.corners) < 1
        assert found.pose is None if number else np.abs(found.pose - truth.pose(0.3)).max() < 0.01
    assert detector.detect(backdrop("gravel")) == []


def test_what_is_transparent_is_not_learnt(tmp_path):
    library, disc = Library(tmp_path), cv2.circle(np.zeros((400, 400), np.uint8), (200, 200), 190, 255, -1)
    coaster = np.dstack([np.where(disc[..., None], COFFEE[:400, 100:500], backdrop("gravel", (400, 400))), disc])
    library.enroll("it", [coaster])
    frame, truth = shot(coaster, "brick", tilt=30)
    assert misplacement(Detector(library).detect(frame)[0], edges(coaster), truth.corners) < 1.5
    assert np.linalg.norm(library.sides("it")[0].features[:, :2] - 200, axis=1).max() < 200


def test_a_reference_at_an_angle_gives_the_true_pose(tmp_path):
    library, (view, where) = Library(tmp_path), shot(COFFEE, "gravel", size=480, tilt=40, axis=60, roll=15)
    with pytest.raises(EnrollmentError, match="both width and height"):
        library.enroll("it", [view], regions=[where.corners], width=0.3)
    height = 0.3 * COFFEE.shape[0] / COFFEE.shape[1]
    assert "rectified" in library.enroll("it", [view], regions=[where.corners], width=0.3, height=height).assumed
    frame, truth = shot(COFFEE, "brick", size=280, tilt=30, axis=150)
    (found,) = Detector(library).detect(frame, Camera(truth.k))
    assert misplacement(found, where.corners, truth.corners) < 1
    assert np.abs(found.pose[:3, 3] - truth.pose(0.3)[:3, 3]).max() < 0.003
    assert np.abs(found.pose[:3, :3] - truth.pose(0.3)[:3, :3]).max() < 0.01


@pytest.mark.parametrize("region", [None, (2000, 1000, 4500, 3000)])
def test_the_homography_of_fifty_megapixels_refers_to_the_picture_as_given(tmp_path, region):
    x, y, width, height = region or (0, 0, 8700, 5800)
    library, view = Library(tmp_path), np.zeros((5800, 8700), np.uint8)
    view[y : y + height, x : x + width] = cv2.resize(COFFEE[..., 1], (width, height))
    library.enroll("it", [view], regions=[region])
    frame, truth = shot(COFFEE, "brick", tilt=20)
    corners = edges(view[:height, :width]) + np.array([x, y])
    assert misplacement(Detector(library).detect(frame)[0], corners, truth.corners) < 1
    assert (tmp_path / "it.mitd").stat().st_size < 3e6


def grain(sigma):
    return np.random.default_rng(0).normal(128, sigma, (480, 640)).clip(0, 255).astype(np.uint8)


NOTHING_TO_LEARN = {
    "one pixel": COFFEE[:1, :1],
    "tiny": cv2.resize(COFFEE, (9, 7)),
    "one row": COFFEE[200:201],
    "thin": cv2.resize(COFFEE, (3, 4000)),
    "black": np.zeros((300, 400, 3), np.uint8),
    "white": np.full((300, 400), 65535, np.uint16),
    "gradient": np.tile(np.linspace(0, 255, 640).astype(np.uint8), (480, 1)),
    "one edge": np.repeat(np.uint8([[30, 220]]), 200, axis=1).repeat(300, axis=0),
    "stripes": np.tile(np.repeat(np.uint8([30, 220]), 20), (300, 10)),
    "sensor noise": grain(3),
    "smoothed sensor noise": cv2.GaussianBlur(grain(6), (0, 0), 1),
    "strong noise": grain(60),
    "plain card": cv2.rectangle(grain(2), (120, 90), (520, 390), 230, -1),
    "plain ball": cv2.circle(grain(2), (320, 240), 150, 30, -1),
}


@pytest.mark.parametrize("kind", NOTHING_TO_LEARN)
@pytest.mark.parametrize("views", [1, 2])
def test_nothing_to_learn_is_refused_with_advice(tmp_path, kind, views):
    library = Library(tmp_path)
    with pytest.raises(EnrollmentError, match="Try"):
        library.enroll("it", [NOTHING_TO_LEARN[kind]] * views, width=0.1)
    assert library.names() == []


def test_later_views_with_nothing_to_learn_are_not_used(tmp_path):
    report = Library(tmp_path).enroll("it", [COFFEE, *NOTHING_TO_LEARN.values()])
    assert set(roles(report)[1:]) == {"unused"}


@pytest.mark.parametrize(
    ("views", "options", "cause"),
    [
        ([], {}, "from 1 to"),
        ([COFFEE] * (MAX_VIEWS + 1), {}, "from 1 to"),
        ("coffee.jpg", {}, "list of NumPy arrays"),
        ([COFFEE, None], {}, "view 1 must be a NumPy array"),
        ([COFFEE / 255], {}, "uint8"),
        ([COFFEE[:0]], {}, "empty"),
        ([COFFEE, np.zeros((50, 50, 4), np.uint8)], {}, "view 1 is wholly transparent"),
        ([COFFEE], {"regions": [None, None]}, "as many regions"),
        ([COFFEE], {"regions": 5}, "regions must be a list"),
        ([COFFEE], {"regions": [(900, 0, 100, 100)]}, "outside"),
        ([COFFEE], {"regions": [(0, 0, np.nan, 100)]}, "must be a box"),
        ([COFFEE], {"regions": [edges(COFFEE)[::-1]]}, "clockwise"),
        ([COFFEE], {"width": 0}, "positive"),
        ([COFFEE], {"height": "tall"}, "positive"),
        ([COFFEE], {"width": 0.1, "height": 0.3}, "proportions"),
        ([COFFEE], {"regions": [(0, 0, 300, 300)], "width": 1e9, "height": 1e-9}, "metres"),
        ([COFFEE], {"regions": [(0, 0, 300, 300)], "width": 165, "height": 0.1}, "proportions"),
        ([COFFEE], {"replace": True, "add": True}, "not both"),
    ],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, views, options, cause):
    with pytest.raises(EnrollmentError, match=cause):
        Library(tmp_path).enroll("it", views, **options)
