"""One detector meets the calibrations of real robots: the right pose, or none and the reason in /diagnostics."""

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rig import CAMERA, WIDTH, Rig, scene
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from mitd_ros import Camera
from mitd_ros.media.scenes import SHAPE
from mitd_ros.nodes.images import camera_info_message, image_message

FRAME, PLACEMENT = scene()
TRUTH = PLACEMENT.pose(WIDTH)[:3, 3]
WIDE = Camera(CAMERA.k * [[0.5, 1, 1], [1, 0.5, 1], [1, 1, 1]])


@pytest.fixture(scope="module")
def rig(enrolled):
    with Rig() as rig:
        rig.start("detector", library=enrolled)
        rig.plug_in(info="camera_info")
        rig.connect(FRAME)
        yield rig


def info(camera, frame_id):
    return camera_info_message(camera, SHAPE, Header(frame_id=frame_id))


def place(rig, **options):
    """Zeros without a pose."""
    (found,) = rig.answer(rig.detections, rig.send(FRAME, **options)).detections
    point = found.results[0].pose.pose.position
    return np.array([point.x, point.y, point.z])


def alongside(rig, other, text, **options):
    """Stream with another camera's messages in between, until the diagnostics have `text`."""
    send = rig.send

    def both(*arguments, **choices):
        other()
        return send(*arguments, **choices)

    rig.send = both
    try:
        assert rig.status(text, frame=FRAME, **options).level == DiagnosticStatus.WARN
        return place(rig, **options)
    finally:
        del rig.send


@pytest.mark.parametrize(
    ("frame_id", "camera", "cause"),
    [
        ("front", info(WIDE, "rear"), "it is for the frame"),
        ("simulated", Camera([[277, 0, 160], [0, 277, 120], [0, 0, 1]]), "cannot belong to 640x480"),
        ("head", Camera(CAMERA.k, position=(0.1, 0, 0)), "set stereo_frame"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_no_pose_and_the_reason(rig, frame_id, camera, cause):
    assert rig.status(cause, frame=FRAME, camera=camera, frame_id=frame_id).level == DiagnosticStatus.WARN
    assert not place(rig, camera=camera, frame_id=frame_id).any()


def test_the_right_camera_in_the_left_ones_frame(rig):
    options = {"camera": Camera(CAMERA.k, position=(0.1, 0, 0)), "frame_id": "left_optical"}
    rig.wait(lambda: place(rig, **options).any(), "a pose")
    assert place(rig, **options) == pytest.approx(np.add(TRUTH, (0.1, 0, 0)), abs=0.002)


def test_another_cameras_info_on_the_topic_does_not_displace_ours(rig):
    rig.wait(lambda: place(rig, frame_id="ours").any(), "a pose")
    for _ in range(5):
        assert place(rig, frame_id="ours", camera=info(WIDE, "theirs")) == pytest.approx(TRUTH, abs=0.002)


def test_two_calibrations_under_one_frame_id(rig):
    assert not alongside(
        rig, lambda: rig.info.publish(info(WIDE, "twin")), "two cameras publish their", frame_id="twin"
    ).any()


def test_two_cameras_frames_on_one_topic(rig):
    second = rig.node.create_publisher(Image, "image", 10)

    def frames_of(frame_id):
        return lambda: (second.publish(image_message(FRAME, Header(frame_id=frame_id))), rig.idle(0.05))

    try:
        assert not alongside(rig, frames_of("camera"), "two publishers send frames", frame_id="camera").any()
        rig.info.publish(info(WIDE, "rear"))
        assert alongside(rig, frames_of("rear"), "mixes up", frame_id="camera") == pytest.approx(TRUTH, abs=0.002)
    finally:
        rig.node.destroy_publisher(second)
