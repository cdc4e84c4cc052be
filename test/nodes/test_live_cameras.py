"""Whatever a camera sends, and however it sends it, the detector finds the same."""

import array
import os

import camera_bytes
import cv2
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from cv_bridge import CvBridge
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rig import NAME, Rig, corner_error, facts, names, scene
from sensor_msgs.msg import CompressedImage, Image

from mitd_ros.media.encodings import ENCODINGS
from mitd_ros.media.files import write_image
from mitd_ros.nodes.images import decode

FRAME, PLACEMENT = scene()
GREY = cv2.cvtColor(FRAME, cv2.COLOR_BGR2GRAY)


def encode(encoding, **options):
    data, width, height, step, _, big_endian = camera_bytes.encode(FRAME, encoding, **options)
    layout = {"width": width, "height": height, "step": step, "encoding": encoding, "is_bigendian": int(big_endian)}
    return Image(data=array.array("B", data), **layout)


@pytest.fixture(scope="module")
def running(enrolled):
    with Rig() as rig:
        rig.start("detector", library=enrolled, tracking=False)
        rig.plug_in()
        rig.connect()
        yield rig


def assert_as_mono8(rig, message):
    (expected,), (found,) = rig.show(GREY).observations, rig.show(message).observations
    assert found.name == NAME
    assert corner_error(expected, PLACEMENT) < 1
    np.testing.assert_allclose(found.corners, expected.corners, atol=0.5)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding(running, encoding):
    assert_as_mono8(running, encode(encoding))
    assert_as_mono8(running, encode(encoding, padding=6, big_endian=True))


def test_a_camera_that_restarts_with_fewer_bits(running):
    running.show(encode("mono16"))
    running.plug_in()
    running.connect()
    running.find(encode("mono16", bits=10))
    for bits in (10, 12):
        for encoding in ("mono16", "rgb16", "bayer_grbg16"):
            assert_as_mono8(running, encode(encoding, bits=bits))


@pytest.mark.parametrize("encoding", ["mono8", "bgr8", "rgb8", "bgra8", "rgba8"])
def test_colours_agree_with_cv_bridge(encoding):
    channels = {"mono8": GREY, "bgr8": FRAME, "rgb8": FRAME}.get(encoding, cv2.cvtColor(FRAME, cv2.COLOR_BGR2BGRA))
    message = CvBridge().cv2_to_imgmsg(channels, encoding)
    expected = CvBridge().imgmsg_to_cv2(message, "mono8" if encoding == "mono8" else "bgr8")
    np.testing.assert_array_equal(decode(message, colour=True), expected)


def test_malformed_frames_are_counted_and_skipped(running):
    short, unknown = encode("bgr8"), encode("mono8")
    short.data, unknown.encoding = short.data[:1000], "32FC9"
    huge = Image(width=2**31, height=2**31, step=2**31, encoding="mono8")
    for malformed in (short, Image(), huge, unknown):
        header = running.send(malformed)
        status = running.status(lambda s: int(facts(s)["frames malformed"]) > 0)
        assert len(running.show(GREY).observations) == 1
        assert header not in [answer.header for answer in running.detections]
    status = running.status(lambda s: facts(s)["frames malformed"] == "4")
    assert "32FC9" in status.message


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (17, 9)])
def test_tiny_frames_are_answered(running, shape):
    assert running.show(np.zeros(shape, np.uint8)).observations == []


def test_compressed_frames(stocked):
    stocked.start("detector", image_transport="compressed", tracking=False, remap={"image": "cam/raw"})
    stocked.plug_in("cam/raw/compressed", CompressedImage)
    for kind in ("jpeg", "png"):
        data = array.array("B", cv2.imencode(f".{kind}", FRAME)[1].tobytes())
        message = CompressedImage(format=f"bgr8; {kind} compressed bgr8", data=data)
        stocked.connect(message)
        (found,) = stocked.show(message).observations
        assert corner_error(found, PLACEMENT) < 1


@pytest.mark.parametrize(
    ("transport", "topic"), [("raw", "cam/image_jpeg"), ("compressed", "cam/jpeg"), ("raw", "cam/compressed")]
)
def test_a_topics_type_comes_from_the_graph(stocked, transport, topic):
    jpeg = CompressedImage(format="jpeg", data=array.array("B", cv2.imencode(".jpg", FRAME)[1].tobytes()))
    stocked.start("detector", image_transport=transport, tracking=False, remap={"image": topic})
    for kind, message in [(CompressedImage, jpeg), (Image, FRAME)][: 1 + topic.endswith("/compressed")]:
        stocked.plug_in(topic, kind)
        stocked.connect(message)
        assert corner_error(stocked.show(message).observations[0], PLACEMENT) < 1


def test_the_subscription_follows_a_late_and_restarting_camera(stocked):
    stocked.start("detector")
    stocked.status("no publisher")
    for qos, reliability in [(qos_profile_sensor_data, "best_effort"), (10, "reliable")] * 2:
        stocked.plug_in(qos=qos)
        stocked.status(lambda s: facts(s)["reliability"] == reliability)  # noqa: B023
        stocked.connect(FRAME)
        stocked.stream(FRAME, lambda: names(stocked.detections[-1]) == [NAME], "the target")


def test_a_latched_picture_is_processed(stocked):
    stocked.plug_in(qos=QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL))
    stocked.send(FRAME)
    stocked.start("detector")
    stocked.status(lambda s: facts(s).get("frames processed") == "1")


def test_frames_without_stamps_are_tracked(stocked):
    stocked.start("detector")
    stocked.plug_in()
    stocked.connect()
    stocked.stream(FRAME, lambda: names(stocked.detections[-1]) == [NAME], "the target", stamp=Time())
    assert stocked.detections[-1].header.stamp == Time()


def test_a_reliable_1080p_camera_loses_nothing_with_default_settings(stocked):
    (folder := stocked.folder / "frames").mkdir()
    write_image(folder / "0.jpg", cv2.resize(FRAME, (1920, 1080)))
    for index in range(1, 20):
        os.link(folder / "0.jpg", folder / f"{index}.jpg")
    stocked.start("detector", environment=dict(os.environ))
    stocked.status("no publisher")
    player = stocked.start("player", source=folder, rate=5, environment=dict(os.environ))
    stocked.wait(lambda: player.poll() == 0, "the player to end")
    counts = facts(stocked.status("no publisher"))
    assert (counts["frames received"], counts["frames lost"]) == ("20", "0")
    assert "played 20 frames" in stocked.log("player")
