"""Which camera_info is a frame's."""

import cv2
import numpy as np
import pytest
from camera_infos import SHAPE, info

from mitd_ros import MitdError
from mitd_ros.media.calibration import CameraInfos


def heard(*messages, topic="/image", rectified=False, **options):
    infos = CameraInfos(topic, rectified=rectified, **options)
    for index, message in enumerate(messages):
        infos.add(message, index / 30)
    return infos


def focal(infos, frame_id="front", now=0.5, **options):
    return infos.camera_for(frame_id, SHAPE, now, **options).k[0, 0]


@pytest.mark.parametrize(
    ("stamped", "frame_id"), [("front", "front"), ("/front", "front"), ("", "front"), ("front", "")]
)
def test_a_frame_id_that_contradicts_nothing_is_accepted(stamped, frame_id):
    assert heard().camera_for(frame_id, SHAPE, 0) is None
    assert focal(heard(info(stamped)), frame_id) == 600


def test_another_cameras_is_refused_unless_it_is_vouched_for():
    with pytest.raises(MitdError, match=r"'rear'.*'front'.*set camera_info_frame"):
        focal(heard(info("rear"), info_frame=""))
    assert focal(heard(info("front_link"), info("rear", 300), info_frame="front_link")) == 600


def test_two_cameras_on_one_topic_each_get_their_own():
    infos = heard(*[info("front"), info("rear", 300)] * 2)
    assert [focal(infos, name) for name in ("front", "rear", "front")] == [600, 300, 600]
    assert infos.has_several_cameras(1) and not infos.has_several_cameras(9)
    with pytest.raises(MitdError, match="two cameras"):
        focal(infos, "")


def test_an_unnamed_calibration_cannot_serve_two_cameras():
    infos = heard(info(""))
    with pytest.raises(MitdError, match="two cameras"):
        for name in ("front", "rear", "front"):
            focal(infos, name)


@pytest.mark.parametrize("focals", [(600, 300, 600), (600, 600, 600, 630, 600, 600), (600, 300, 450, 600)])
def test_two_cameras_under_one_frame_id_give_none_until_one_has_gone(focals):
    infos = heard(*[info(focal=value) for value in focals])
    with pytest.raises(MitdError, match="two cameras"):
        focal(infos)
    assert focal(infos, now=4) == 600


def test_two_latched_calibrations_are_told_from_a_new_one_by_their_publishers():
    infos = heard(info(), info(focal=300))
    assert focal(infos) == 300
    with pytest.raises(MitdError, match="two cameras"):
        focal(infos, publishers=2)


@pytest.mark.parametrize("focals", [600 + np.random.default_rng(0).normal(0, 1, 50), np.linspace(400, 900, 20)])
def test_autofocus_and_zoom_are_one_camera(focals):
    assert focal(heard(*[info(focal=value) for value in focals])) == focals[-1]


@pytest.mark.parametrize(
    ("topic", "stamped", "frame_id", "baseline", "choice", "x"),
    [
        ("/stereo/right/image_rect", "left_optical", "left_optical", 0.1, "auto", 0.1),
        ("/image", "right_stereo_LeftCamera", "right_stereo_LeftCamera", 0.1, "auto", 0.1),
        ("/infra2/image_rect_raw", "d435_infra1_optical", "d435_infra1_optical", 0.05, "auto", 0.05),
        ("/infra2/image_rect_raw", "d435_infra1_optical", "d435_infra2_optical", 0.05, "auto", 0),
        ("/stereo/right/image_rect", "right_optical", "right_optical", 0.1, "auto", 0),
        ("/stereo/left/image_rect", "left_optical", "left_optical", -0.075, "auto", 0),
        ("/stereo/left/image_rect", "right_optical", "right_optical", -0.075, "auto", -0.075),
        ("/stereo/left/image_rect", "head", "head", 0, "auto", 0),
        ("/stereo/right/image_raw", "right_optical", "right_optical", 0, "auto", 0),
        ("/stereo/right/image_raw", "left_optical", "left_optical", 0, "own", 0),
        ("/zed/rgb/image_raw", "zed_left_camera_optical", "zed_left_camera_optical", 0, "auto", 0),
        ("/image", "head", "head", 0.1, "first", 0.1),
        ("/image", "head", "head", 0.1, "own", 0),
    ],
)
def test_where_a_stereo_camera_is_in_the_frame_of_its_images(topic, stamped, frame_id, baseline, choice, x):
    infos = heard(info(stamped, baseline=baseline), topic=topic, rectified=True, stereo_frame=choice)
    assert infos.camera_for(frame_id, SHAPE, 0).position == pytest.approx([x, 0, 0])


@pytest.mark.parametrize(
    ("topic", "message", "frame_id", "cause"),
    [
        ("/right/image", info("head", baseline=0.1), "head", "set stereo_frame"),
        ("/left/image", info("left", baseline=0.1), "left", "does not fit /left/image"),
        ("/left/image", info("right", baseline=0.1), "left", "for the frame 'right'"),
        ("/right/image", info("left"), "right", "for the frame 'left'"),
        ("/right/image", info("rear_left", baseline=0.1), "front_right", "for the frame 'rear_left'"),
        ("/stereo/right/image_raw", info("left_optical"), "left_optical", "no baseline"),
        ("/infra1/image_raw", info("infra2_optical"), "infra2_optical", "no baseline"),
        ("/right/image", info("left", baseline=100), "left", "in metres"),
        ("/right/image", info("left", baseline=0.1, r=cv2.Rodrigues((0, 0.02, 0))[0]), "left", "rectified images"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_stereo_camera_whose_place_is_in_doubt_is_refused(topic, message, frame_id, cause):
    with pytest.raises(MitdError, match=cause):
        heard(message, topic=topic).camera_for(frame_id, SHAPE, 0)
