"""Bags with calibrations as robots have them: the right pose, or none and the reason."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from camera_infos import SHAPE, image, info
from shots import shot

from mitd_ros import Camera, Detector, Library
from mitd_ros.media import scenes
from mitd_ros.media.bag_writer import BagWriter
from mitd_ros.media.files import write_image

FRAME, PLACEMENT = shot("coffee", "gravel", size=240, tilt=25)
TRUTH = PLACEMENT.pose(0.15)[:3, 3]


def record(messages, topic="/cam/image_raw"):
    with BagWriter(Path("bag")) as bag:
        for index, message in enumerate(messages):
            name = topic if hasattr(message, "data") else topic.rpartition("/")[0] + "/camera_info"
            bag.write(name, 10**9 + index * 10**7, message)
    return "bag"


def places(outcome):
    poses = [found["pose"] for record in outcome.records for found in record["detections"]]
    return [pose and np.array(pose)[:3, 3] for pose in poses]


@pytest.mark.parametrize(
    ("infos", "cause"),
    [
        ([info(focal=277, centre=(160, 120))], "cannot belong to 640x480"),
        ([info("rear", 300)], "for the frame 'rear'"),
        ([info(), info(focal=300)], "two cameras"),
        ([info(baseline=0.1)], "stereo_frame"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubtful_camera_info_costs_every_pose_and_no_detection(mitd, enrolled, infos, cause):
    outcome = mitd("replay", record([*infos, image(FRAME)] * 3), "--json")
    assert places(outcome) == [None] * 3
    assert outcome.err.count(cause) == 1


def test_a_file_takes_the_place_of_a_refused_camera_info(mitd, enrolled, workplace):
    bag = record([info("rear", 300), image(FRAME)])
    said = mitd("detect", bag).err
    assert "A calibration file can take its place" in said and "camera_info_frame" not in said
    (workplace / "front.json").write_text(json.dumps({"K": info().k.tolist(), "D": []}))
    outcome = mitd("detect", bag, "--json", "--camera", "front.json")
    np.testing.assert_allclose(places(outcome), [TRUTH], atol=0.002)
    assert "warning" not in outcome.err


def test_a_refused_camera_info_enrols_no_target_with_a_size(mitd, enrolled):
    bag, region = record([info("rear", 300), image(FRAME)] * 2), "--region=200,160,240,160"
    for more in (["--frame", 0], [region], [region, "--no-solid"], []):
        assert mitd("enroll", "bent", bag, "--width", 0.15, *more).refused("wrong poses from these views")
    assert mitd("enroll", "coffee", bag, "--add").refused("it is for the frame 'rear'")
    assert mitd("enroll", "unsized", bag, region, "--frame", 0).code == 0
    assert [(target.name, target.views) for target in Library().targets()] == [("coffee", 1), ("unsized", 1)]


def test_a_camera_that_was_never_calibrated_enrols_with_a_size(mitd, workplace):
    bag = record([info(focal=0), image(FRAME)])
    assert mitd("enroll", "cup", bag, "--region=200,160,240,160", "--frame", 0, "--width", 0.15).code == 0


def test_each_of_two_cameras_on_a_topic_gives_the_right_pose(mitd, enrolled):
    wide, placement = shot("coffee", "gravel", size=200, focal=300)
    outcome = mitd("replay", record([info("rear", 300), image(FRAME), info(), image(wide, "rear")] * 2), "--json")
    np.testing.assert_allclose(places(outcome), [TRUTH, placement.pose(0.15)[:3, 3]] * 2, atol=0.002)


def test_the_right_camera_gives_poses_in_the_left_ones_frame(mitd, enrolled, workplace):
    right = info("left_optical", baseline=0.12)
    bag = record([right, image(FRAME, "left_optical")], "/right/image_rect")
    (workplace / "right.json").write_text(json.dumps({"K": right.k.tolist(), "P": right.p.tolist()}))
    expected = np.add(TRUTH, (0.12, 0, 0))
    for outcome in (mitd("replay", bag, "--json"), mitd("replay", bag, "--json", "--camera", "right.json")):
        np.testing.assert_allclose(places(outcome), [expected], atol=0.002)
        bearing = outcome.records[0]["detections"][0]["bearing"]
        assert bearing == pytest.approx(expected / np.linalg.norm(expected), abs=0.003)


def test_a_file_for_other_frames_is_refused(mitd, enrolled, workplace):
    (workplace / "small.json").write_text(json.dumps({"K": [277, 0, 160, 0, 277, 120, 0, 0, 1], "D": []}))
    assert mitd("detect", "scene.jpg", "--camera", "small.json").refused("cannot belong to 640x480")


D = [-0.3, 0.09, 0, 0, 0]
WIDE = Camera(info(focal=400).k, D)


def through_the_lens(**where):
    """A frame, its placement, and the target's corners in it."""
    placement = scenes.place(scenes.picture("coffee"), shape=(960, 1280), focal=400, **where)
    ideal = scenes.paste(scenes.picture("coffee"), placement.homography, scenes.backdrop("gravel", (960, 1280)))
    lens, pixels = WIDE.lens(SHAPE), np.mgrid[:640, :480].T
    sources = lens.undistort(pixels) - lens.k[:2, 2] + placement.k[:2, 2]
    corners = WIDE.project(np.column_stack([(placement.corners - placement.k[:2, 2]) / 400, np.ones(4)]))
    return cv2.remap(ideal, sources.astype(np.float32), None, cv2.INTER_LINEAR), placement, corners


@pytest.mark.parametrize(
    ("views", "is_whole"),
    [
        (("bag", "--frame", 0), False),
        (("bag", "front.jpg", "--frame", 0), False),
        (("near.png", "--camera", "wide.json"), False),
        (("bag", "--frame", 0), True),
        (("--each", "shop", "--camera", "wide.json"), True),
    ],
    ids=["a bag's frame", "beside a photo", "a picture", "no region", "each"],
)
def test_enrolment_takes_the_lens_out_of_flat_views(mitd, workplace, views, is_whole):
    near, placement, corners = through_the_lens(size=440)
    region = ["--region=" + ",".join(f"{value:.2f}" for value in corners.ravel()), "--width", 0.15, "--height", 0.1]
    if is_whole:  # it overfills the frame, so the width is that of what the middle row shows
        near, placement, _ = through_the_lens(size=1000)
        (left, _), (right, _) = WIDE.lens(SHAPE).undistort([[-0.5, 239.5], [639.5, 239.5]])
        region = ["--width", 0.15 * (right - left) / 1000]
    record([info(focal=400, d=D), image(near)])
    write_image("near.png", near)
    Path("shop").mkdir()
    write_image("shop/coffee.png", near)
    (workplace / "wide.json").write_text(json.dumps({"K": WIDE.k.tolist(), "D": D}))
    outcome = mitd("enroll", *["coffee"] * ("--each" not in views), *views, *region, "--library", "wide")
    assert outcome.code == 0, outcome.err
    frame, placement, _ = through_the_lens(size=240, tilt=30, axis=30)
    (found,) = Detector(Library("wide")).detect(frame, WIDE)
    assert found.pose[:3, 3] == pytest.approx(placement.pose(0.15)[:3, 3], abs=0.001)
