import shutil

import cv2
import numpy as np
import pytest
from solid_sources import CAMERA, EXTENT, SIZES, carton, detect, error, faces, first_only, orbit, photograph, pose_at

from mitd_ros import Camera, Detector, EnrollmentError, Library
from mitd_ros.enrollment.solids.meshes.packages import can_mesh, carton_mesh
from mitd_ros.enrollment.solids.meshes.rendering import render
from mitd_ros.enrollment.solids.photos.photo_set import Measure
from mitd_ros.enrollment.solids.photos.reference_face import reference_face
from mitd_ros.enrollment.solids.photos.scaling import metric_scale
from mitd_ros.enrollment.solids.photos.upright import vertical
from mitd_ros.media.scenes import backdrop, picture
from mitd_ros.vision.geometry.homography import box_corners

POSES = orbit(12)
PHOTOS, BOXES = photograph(POSES)
FRONT_CENTRE = (0, 0, SIZES["depth"] / 2)


@pytest.fixture
def library(tmp_path):
    return Library(tmp_path)


def seen_at(pose, mesh):
    return mesh.points @ pose[:3, :3].T + pose[:3, 3]


def test_a_can_is_located_in_its_own_frame_and_takes_no_views(library):
    label = np.hstack([cv2.resize(picture(name), (220, 240)) for name in ("coffee", "astronaut", "chelsea")])
    report = library.enroll_can("soup", label, diameter=0.12, height=0.14)
    assert report.is_solid and report.extent == pytest.approx((0.12, 0.14, 0.12), abs=0.002)
    assert report.directions.endswith("missing: top, bottom") and report.residual is None
    (found,) = detect(library, pose_at(70), can_mesh(label, diameter=0.12, height=0.14))
    assert np.less(error(found.pose, pose_at(70)), (1, 0.003)).all()
    with pytest.raises(EnrollmentError, match="cannot be added"):
        library.enroll("soup", PHOTOS[:1], add=True)
    with pytest.raises(EnrollmentError, match="enrolled already"):
        library.enroll_carton("soup", faces(), **SIZES)


def test_a_plain_carton_is_refused(library):
    with pytest.raises(EnrollmentError, match="too little detail"):
        library.enroll_carton("blank", {"front": np.full((160, 140), 200, np.uint8)}, **SIZES)
    assert library.names() == []


def test_photos_all_round_join_and_are_extended(library):
    shares, stranger = [], backdrop("rocket", (240, 360))
    report = library.enroll("tea", PHOTOS[:8], regions=first_only(BOXES[:8]), camera=CAMERA, progress=shares.append)
    assert report.is_solid and report.extent is None and "back" in report.directions.partition("missing")[2]
    assert shares == sorted(shares) and shares[-1] == pytest.approx(1)
    assert [found.pose for found in detect(library, pose_at(40))] == [None]

    more, regions = [*PHOTOS[8:], stranger], [BOXES[8], None, None, None, (0, 0, 360, 240)]
    with pytest.raises(EnrollmentError, match="another calibration"):
        library.enroll("tea", more, camera=Camera(CAMERA.k * (2, 1, 1)), add=True)
    with pytest.raises(EnrollmentError, match="without poses"):
        library.enroll("tea", PHOTOS[8:], poses=POSES[8:], add=True)
    span = SIZES["width"] * np.sin(np.radians(30)) + SIZES["depth"] * np.cos(np.radians(30))
    report = library.enroll("tea", more, regions=regions, width=span, add=True)
    assert report.extent == pytest.approx(EXTENT, rel=0.1) and "view 8" in report.assumed
    assert "back" in report.directions.partition("missing")[0] and "no pose" in report.views[12].detail
    assert "views 1 to 11: side" in str(report)
    (side,) = Detector(library).detect(cv2.copyMakeBorder(stranger, 30, 30, 20, 20, cv2.BORDER_CONSTANT), CAMERA)
    assert (side.name, side.view, side.pose) == ("tea", 12, None)


def test_one_length_gives_the_scale_and_the_front_the_frame(library, tmp_path):
    report = library.enroll("tea", PHOTOS, regions=first_only(BOXES), camera=CAMERA, height=SIZES["height"])
    assert report.extent == pytest.approx(EXTENT, abs=0.01) and report.residual < 0.5
    assert report.extent[:2] == pytest.approx(EXTENT[:2], rel=0.03)  # the back is seen only at the end, and is grey
    (found,) = detect(library, pose_at(130))
    assert np.less(error(found.pose, pose_at(130), FRONT_CENTRE), (1.5, 0.008)).all()
    shutil.rmtree(tmp_path / ".cache")
    reopened = Library(tmp_path)
    assert np.array_equal(detect(reopened, pose_at(130))[0].pose, found.pose)
    assert reopened.info("tea").report == report


def test_posed_views_through_a_lens_keep_their_frame_and_lose_a_misfit(library):
    lens = Camera(CAMERA.k, [-0.4, 0.1])
    pixels = np.mgrid[:400, :300].T.reshape(-1, 1, 2).astype(np.float32)
    sources = cv2.undistortPoints(pixels, lens.k, lens.distortion, P=lens.k).reshape(300, 400, 2)
    views = [cv2.remap(photo, sources, None, cv2.INTER_LINEAR) for photo in PHOTOS]
    poses = [*POSES[:5], pose_at(83, 26), *POSES[6:]]
    report = library.enroll("tea", views, regions=BOXES, camera=lens, poses=poses)
    assert [number for number, use in enumerate(report.views) if use.role == "unused"] == [5]
    assert np.less(error(detect(library, pose_at(50))[0].pose, pose_at(50)), (0.7, 0.003)).all()
    with pytest.raises(EnrollmentError, match="need poses too"):
        library.enroll("tea", views[:1], add=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"poses": POSES}, "calibration"),
        ({"poses": POSES[1:], "camera": CAMERA}, "as many poses"),
        ({"poses": [*POSES[:-1], POSES[0] * 2], "camera": CAMERA}, "pose of view 11"),
        ({"poses": ["front"] * 12, "camera": CAMERA}, "pose of view 0"),
        ({"poses": POSES, "camera": CAMERA, "solid": False}, "as flat"),
        ({"poses": POSES, "camera": CAMERA.k}, "mitd_ros.Camera"),
        ({"poses": POSES, "camera": Camera(CAMERA.k, size=(640, 480))}, "calibrated for 640x480"),
        ({"regions": BOXES[:3]}, "as many regions"),
        ({"solid": True}, "needs a region"),
    ],
)
def test_bad_arguments_are_refused(library, options, cause):
    with pytest.raises(EnrollmentError, match=cause):
        library.enroll("tea", PHOTOS, **options)


def test_views_that_do_not_join_are_flat_and_say_so_unless_a_solid_was_demanded(library):
    names = ("astronaut", "camera", "chelsea", "coffee", "rocket", "text", "grass", "brick")
    views, regions = [backdrop(name, (120, 160)) for name in names], first_only([(10, 10, 140, 100)] * 8)
    with pytest.raises(EnrollmentError, match="in order"):
        library.enroll("mixed", views, regions=regions, solid=True)
    report = library.enroll("mixed", views, regions=regions)
    assert not report.is_solid and "NOT A SOLID" in report.assumed and report.views[1].role == "side"


def test_a_size_given_with_add_leaves_the_reference_its_own(library):
    library.enroll("tea", [faces()["front"]], width=SIZES["width"])
    report = library.enroll("tea", [faces()["right"]], width=SIZES["depth"], add=True)
    assert library.info("tea").width == SIZES["width"] and "not used" in report.assumed
    assert error(detect(library, pose_at(0))[0].pose, pose_at(0), FRONT_CENTRE)[1] < 0.005


def test_the_first_size_belongs_to_the_added_view(library):
    library.enroll("tea", [faces()["right"]])
    library.enroll("tea", [faces()["front"]], width=SIZES["width"], add=True)
    assert error(detect(library, pose_at(0))[0].pose, pose_at(0), FRONT_CENTRE)[1] < 0.005
    assert [found.pose for found in detect(library, pose_at(90))] == [None]


def test_four_corners_give_the_frame_of_a_face_at_an_angle():
    front, pose = carton_mesh(faces("front"), **SIZES), pose_at(35, 25)
    corners = CAMERA.project(front.points[[0, 3, 2, 1]] @ pose[:3, :3].T + pose[:3, 3])
    depth = render(front, pose, CAMERA.k, PHOTOS[0])[1]
    face = reference_face(depth, CAMERA.k, corners, seen_at(pose, front), is_box=False)
    assert face.size == pytest.approx(EXTENT[:2], rel=0.002)
    assert np.less(error(face.pose, pose, FRONT_CENTRE), (0.1, 0.0005)).all()


def test_a_box_from_above_still_measures_the_upright_height():
    poses = [pose_at(azimuth, 25) for azimuth in range(0, 180, 15)]
    depth = render(carton(), poses[0], CAMERA.k, PHOTOS[0])[1]
    corners = box_corners(*cv2.boundingRect(np.uint8(depth > 0)))
    face = reference_face(
        depth, CAMERA.k, corners, seen_at(poses[0], carton()), is_box=True, up=vertical(poses, poses[0])
    )
    assert face.size == pytest.approx(EXTENT[:2], rel=0.03)
    assert np.less(error(face.pose, poses[0], FRONT_CENTRE), (0.5, 0.002)).all()
    assert vertical(poses[:2], poses[0]) is None


@pytest.mark.parametrize(("spanned", "words"), [(0.8, "spans only"), (1.2, "taken for all of it")])
def test_a_shape_that_does_not_fit_its_box_asks_for_a_check_of_the_size(spanned, words):
    front, pose = carton_mesh(faces("front"), **SIZES), pose_at(0, 0)
    depth = render(front, pose, CAMERA.k, PHOTOS[0])[1]
    corners = box_corners(*cv2.boundingRect(np.uint8(depth > 0)))
    face = reference_face(depth, CAMERA.k, corners, seen_at(pose, front) * (1, spanned, 1), is_box=True)
    scale, assumed = metric_scale(face, Measure(view=0, width=None, height=SIZES["height"]))
    assert scale == pytest.approx(1 / max(spanned, 1), rel=0.02)
    assert "CHECK THE SIZE" in assumed and words in assumed
