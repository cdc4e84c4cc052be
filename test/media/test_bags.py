from dataclasses import replace

import cv2
import numpy as np
import pytest
from camera_bytes import encode
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Reader, StoragePlugin, Writer

from mitd_ros import Camera, Detection, MitdError
from mitd_ros.media import scenes
from mitd_ros.media.bag_writer import BagWriter, message, write_camera_bag
from mitd_ros.media.bags import CAMERA_INFO, IMAGE, Bag, typestore
from mitd_ros.media.frame import Frame, Header
from mitd_ros.media.sources import open_source
from mitd_ros.media.vision_messages import detections_2d

PICTURE = scenes.picture("coffee")[100:220, 200:360].copy()
K = np.array([[150.0, 0, 79.5], [0, 150, 59.5], [0, 0, 1]])
START = 1_700_000_000_123_456_789
FRAMES = [
    Frame(np.roll(PICTURE, i, 1), 0, "", header=Header("eye", START + i * 10**8, START + i * 10**8 + 5))
    for i in range(4)
]


def header(seconds=0):
    return message("std_msgs/Header", message("builtin_interfaces/Time", seconds, 0), "eye")


def image_message(image=PICTURE, encoding="bgr8", **options):
    data, width, height, step, _, big_endian = encode(image, encoding, **options)
    return message(IMAGE, header(), height, width, encoding, big_endian, step, np.frombuffer(data, np.uint8))


def info_message(k=K, width=160):
    p, roi = (
        np.column_stack((k * [0.9, 0.9, 1], np.zeros(3))),
        message("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False),
    )
    matrices = np.array([-0.1, 0, 0, 0, 0]), k.ravel(), np.eye(3).ravel(), p.ravel()
    return message(CAMERA_INFO, header(), 120, width, "plumb_bob", *matrices, 0, 0, roi)


def record(path, *messages):
    with BagWriter(path) as bag:
        for index, (topic, content) in enumerate(messages):
            bag.write(topic, (index + 1) * 10**9, content)
    return path


def read_all(path):
    with Reader(path) as reader:
        return [(c.topic, time, typestore().deserialize_cdr(data, c.msgtype)) for c, time, data in reader.messages()]


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_frames_come_back_with_stamps_and_one_camera(tmp_path, storage, compressed):
    path = tmp_path / "my 茶 100%"
    write_camera_bag(path, FRAMES, K, compressed=compressed, storage=storage)
    for name in (path, *path.iterdir()):
        source = open_source(name)
        frames = list(source)
        assert (source.count, source.is_sequence, source.problems) == (4, True, [])
        assert source.rate == pytest.approx(10)
        assert [frame.header for frame in frames] == [frame.header for frame in FRAMES]
        assert frames[1].stamp - frames[0].stamp == pytest.approx(0.1, abs=1e-6)
        assert np.abs(frames[3].image.astype(int) - FRAMES[3].image).mean() <= 3 * compressed
        assert all(frame.camera == frames[0].camera for frame in frames)
        assert np.allclose(frames[0].camera.lens((120, 160)).k, K)


@pytest.mark.parametrize(
    ("storage", "mode"), [("MCAP", "STORAGE"), ("MCAP", "FILE"), ("SQLITE3", "FILE"), ("SQLITE3", "MESSAGE")]
)
def test_zstd(tmp_path, storage, mode):
    writer = Writer(tmp_path / "bag", version=9, storage_plugin=StoragePlugin[storage])
    writer.set_compression(CompressionMode[mode], CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/image", IMAGE, typestore=typestore())
        writer.write(connection, 1, typestore().serialize_cdr(image_message(), IMAGE))
    (frame,) = open_source(tmp_path / "bag")
    assert np.array_equal(frame.image, PICTURE)


def test_the_topic_is_chosen_or_the_choices_are_listed(tmp_path):
    jpeg = message("sensor_msgs/CompressedImage", header(), "jpeg", cv2.imencode(".jpg", PICTURE)[1].ravel())
    path = record(tmp_path / "bag", ("/left/image", image_message()), ("/right/image/compressed", jpeg))
    for topic in (None, "/middle/image"):
        with pytest.raises(MitdError, match="/left/image, /right/image/compressed"):
            Bag(path, topic)
    assert Bag(path, "left/image").topic == "/left/image"
    assert Bag(path, "/right/image").topic == "/right/image/compressed"
    with pytest.raises(MitdError, match=r"no image topic.*/camera_info"):
        Bag(record(tmp_path / "blind", ("/camera_info", info_message())))


def test_a_malformed_frame_is_skipped_and_unstamped_ones_take_the_bags_time(tmp_path):
    good = image_message()
    bag = Bag(record(tmp_path / "bag", ("/image", good), ("/image", replace(good, height=999)), ("/image", good)))
    assert [(frame.label[-2:], frame.stamp) for frame in bag] == [("#0", 1), ("#2", 3)]
    assert len(bag.problems) == 1
    assert "#1 was skipped" in bag.problems[0]


def test_12_bit_frames_keep_one_brightness_and_their_colour(tmp_path):
    images = PICTURE, PICTURE // 8
    path = record(tmp_path / "bag", *[("/image", image_message(image, "rgb16", bits=12)) for image in images])
    for frame, image in zip(Bag(path, colour=False), images, strict=True):
        assert np.array_equal(frame.image, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
        assert np.array_equal(frame.in_colour(), image)


@pytest.mark.parametrize(("topic", "distorted"), [("/eye/image_raw", True), ("/eye/image_rect_color", False)])
def test_a_rectified_topic_has_no_distortion(tmp_path, topic, distorted):
    (frame,) = Bag(record(tmp_path / "bag", (topic, image_message()), ("/eye/camera_info", info_message())))
    assert frame.camera.lens((120, 160)).distorted == distorted


@pytest.mark.parametrize(("info", "cause"), [(info_message(k=0 * K), "calibrat"), (info_message(width=320), "320x120")])
def test_an_unusable_camera_info_costs_only_the_poses(tmp_path, info, cause):
    bag = Bag(record(tmp_path / "bag", *[("/camera_info", info), ("/image", image_message())] * 2))
    assert [frame.camera for frame in bag] == [None, None]
    assert len(bag.problems) == 1
    assert cause in bag.problems[0]


def test_sqlite_is_not_sent_to_another_file_by_a_mark_in_the_path(tmp_path):
    with pytest.raises(MitdError, match="'#'"):
        write_camera_bag(tmp_path / "run#1", FRAMES, storage="sqlite3")
    assert not any(tmp_path.iterdir())
    write_camera_bag(tmp_path / "run", FRAMES, storage="sqlite3")
    assert len(list(open_source((tmp_path / "run").rename(tmp_path / "run%201#?")))) == 4


def test_a_topics_type_is_not_taken_from_its_name(tmp_path):
    def compressed(format):
        return message("sensor_msgs/CompressedImage", header(), format, cv2.imencode(".png", PICTURE)[1].ravel())

    depth = "/eye/range", compressed("16UC1; compressedDepth png")
    cameras = {"/eye/image_png": compressed("png"), "/eye/compressed": image_message()}
    for index, camera in enumerate(cameras.items()):
        (frame,) = Bag(record(tmp_path / str(index), depth, camera))
        assert np.array_equal(frame.image, PICTURE)


@pytest.mark.parametrize(
    ("topic", "others", "expected"),
    [
        ("/cam/image_raw/rectified", {"/cam/camera_info": "eye"}, "/cam/camera_info"),
        ("/cam/image_raw/small", {"/cam/camera_info": "eye", "/cam/image_raw": None}, "/cam/camera_info"),
        ("/cam/image", {"/cam/info": ""}, "/cam/info"),
        ("/cam/image", {"/calibration": "/eye"}, "/calibration"),
        ("/cam/a/image", {"/cam/camera_info": "eye", "/camera_info": "eye"}, "/cam/camera_info"),
        ("/cam/image", {"/a/camera_info": "ear", "/b/camera_info": "eye"}, "/b/camera_info"),
        ("/pair/right/image", {"/pair/info_left": "eye", "/pair/info_right": "eye"}, "/pair/info_right"),
        ("/cam/image", {"/camera_info": "ear"}, None),
        ("/cam/image", {"/other/camera_info": ""}, None),
        ("/cam/image", {"/other/camera_info": "eye", "/other/image": None}, None),
        ("/cam/image", {"/a/camera_info": "eye", "/b/camera_info": "eye"}, None),
        ("/pair/right/image", {"/pair/left/camera_info": "eye"}, None),
        ("/cam/undistorted/image", {"/cam/camera_info": "eye"}, None),
        ("/cam1/image", {"/cam0/camera_info": "eye"}, None),
    ],
)
def test_camera_info_that_is_not_the_sibling_is_used_only_if_it_must_be_this_cameras(tmp_path, topic, others, expected):
    """`others` has each camera_info's frame, and None for another image topic."""
    messages, focals = [(topic, image_message())], {}
    for index, (name, frame_id) in enumerate(others.items()):
        info = info_message(k=K + np.diag([index, index, 0]))
        info.header.frame_id, focals[name] = frame_id, info.k[0] * (0.9 if "rectified" in topic else 1)
        messages.append((name, image_message() if frame_id is None else info))
    (frame,) = bag = Bag(record(tmp_path / "bag", *messages), topic)
    assert bag.info_topic == expected
    if expected is None:
        assert frame.camera is None
        assert f"name it as the info topic: {next(iter(others))}" in bag.problems[0]
        expected = next(iter(others))
        (frame,) = bag = open_source(bag.path, topic, info_topic=expected.lstrip("/"))
    if others[expected] == "ear":  # naming another camera's does not make it this one's
        assert frame.camera is None and "it is for the frame 'ear'" in bag.problems[0]
    else:
        assert (frame.camera.k[0, 0], bag.problems) == (pytest.approx(focals[expected]), [])


def test_a_named_camera_info_must_be_there(tmp_path):
    path = record(tmp_path / "bag", ("/image", image_message()), ("/camera_info", info_message()))
    with pytest.raises(MitdError, match="no camera_info on /image; its camera_info topics: /camera_info"):
        Bag(path, info_topic="/image")


@pytest.mark.parametrize("degrees", [-120, -30, 30, 120])
def test_theta_is_positive_clockwise_on_the_screen(degrees):
    turn = cv2.getRotationMatrix2D((0, 0), -degrees, 1)  # whose positive angles are anticlockwise on the screen
    corners = np.array([[-40, -30], [40, -30], [40, 30], [-40, 30]]) @ turn[:, :2].T + 100
    assert (corners[1, 1] > corners[0, 1]) == (degrees > 0)  # the top edge then runs downhill
    found = Detection("tea", 0.9, 0.1, 0, np.eye(3), corners, np.array([100, 100]))
    box = detections_2d(message, header(), [found]).detections[0].bbox
    assert (np.degrees(box.center.theta), box.size_x, box.size_y) == pytest.approx((degrees, 80, 60))


def test_rclpy_reads_the_serialized_messages(tmp_path):
    deserialize = pytest.importorskip("rclpy.serialization").deserialize_message
    types = pytest.importorskip("sensor_msgs.msg")
    write_camera_bag(tmp_path / "bag", FRAMES[:1], K)
    found = {
        m.topic.type_name: deserialize(m.data, getattr(types, m.topic.type_name.split("/")[-1]))
        for m in Bag(tmp_path / "bag").messages()
    }
    assert bytes(found[IMAGE].data) == PICTURE.tobytes()
    assert np.array_equal(found[CAMERA_INFO].k, K.ravel())


def test_our_vision_msgs_are_the_standard_types():
    hashes = [typestore().hash_rihs01(f"vision_msgs/msg/Detection{space}Array") for space in ("2D", "3D")]
    assert hashes == [
        "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968",
        "RIHS01_793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018",
    ]


def test_detections_are_written_as_vision_msgs(tmp_path):
    placement = scenes.place(PICTURE, size=80, centre=(70, 50), roll=30, shape=(120, 160), focal=150)
    flat = Detection("茶", 0.9, 0.1, 0, placement.homography, placement.corners, np.array([70, 50]))
    solid = replace(flat, track_id=7, size=(0.2, 0.15), pose=placement.pose(0.2), covariance=np.eye(6))
    with BagWriter(tmp_path / "out") as bag:
        bag.write_detections(replace(FRAMES[0], camera=Camera(K)), [flat, solid])
        bag.write_detections(FRAMES[1], [])
    messages = {(topic, time - START): content for topic, time, content in read_all(tmp_path / "out")}
    assert messages.pop(("/detections", 10**8 + 5)).detections == []
    first, second = messages.pop(("/detections", 5)).detections
    assert (first.header.stamp.nanosec, first.header.frame_id, first.id, second.id) == (123_456_789, "eye", "", "7")
    assert (first.results[0].hypothesis.class_id, first.results[0].hypothesis.score) == ("茶", 0.9)
    box, centre = first.bbox, first.bbox.center
    assert (centre.position.x, centre.position.y, centre.theta, box.size_x, box.size_y) == pytest.approx(
        (70, 50, np.pi / 6, 80, 60)
    )
    (located,) = messages.pop(("/detections_3d", 5)).detections
    pose, q = located.bbox.center, located.bbox.center.orientation
    assert (pose.position.z, located.bbox.size.x) == pytest.approx((0.375, 0.2))
    assert np.abs([q.x, q.y, q.z, q.w]) == pytest.approx([np.cos(np.pi / 12), np.sin(np.pi / 12), 0, 0], abs=1e-6)
    assert not messages
    with pytest.raises(MitdError, match="never overwritten"):
        BagWriter(tmp_path / "out")


def test_a_solid_s_box_is_round_its_middle_and_its_pose_is_its_frame(tmp_path):
    placement = scenes.place(PICTURE, size=80, shape=(120, 160), focal=150)
    found = Detection("tea", 0.9, 0.1, 0, placement.homography, placement.corners, np.array([80, 60]))
    found = replace(found, size=(0.2, 0.15), extent=(0.2, 0.15, 0.1), middle=np.array([0, 0, -0.05]))
    with BagWriter(tmp_path / "out") as bag:
        bag.write_detections(replace(FRAMES[0], camera=Camera(K)), [replace(found, pose=placement.pose(0.2))])
    ((located,),) = [content.detections for topic, _, content in read_all(tmp_path / "out") if "3d" in topic]
    depths = located.results[0].pose.pose.position.z, located.bbox.center.position.z, located.bbox.size.z
    assert depths == pytest.approx((0.375, 0.425, 0.1))
