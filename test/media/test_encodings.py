import array
import contextlib
import struct
import zlib

import cv2
import numpy as np
import pytest
from camera_bytes import encode, mosaic
from hypothesis import given, settings
from hypothesis import strategies as st

from mitd_ros import MitdError
from mitd_ros.media.encodings import ENCODINGS, decode_compressed, decode_raw
from mitd_ros.media.scenes import picture
from mitd_ros.vision.image.bit_depth import BitDepth

COLOUR = cv2.GaussianBlur(picture("coffee")[100:220, 200:360], (0, 0), 1.5)
GREY = cv2.cvtColor(COLOUR, cv2.COLOR_BGR2GRAY)
WIDE = [encoding for encoding in ENCODINGS if "16" in encoding]


def grey(image):
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def gap(a, b):
    assert a.shape == b.shape
    assert a.dtype == b.dtype == np.uint8
    return np.abs(a.astype(int) - b).mean()


@pytest.mark.parametrize("padding", [0, 3, 16])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_picture(encoding, padding):
    fields = encode(COLOUR, encoding, padding=padding)
    assert np.corrcoef(grey(decode_raw(*fields)).ravel(), GREY.ravel())[0, 1] > 0.999
    is_grey = encoding.startswith("mono") or encoding.endswith("C1")
    assert gap(decode_raw(*fields, colour=True), GREY if is_grey else COLOUR) < 2


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("encoding", WIDE)
def test_wide_words_give_what_bytes_give(encoding, bits, big_endian):
    wide = encode(COLOUR, encoding, padding=2, bits=bits, big_endian=big_endian)
    narrow = encode(COLOUR, encoding.replace("16", "8"))
    assert np.array_equal(decode_raw(*wide, colour=True), decode_raw(*narrow, colour=True))
    assert np.abs(grey(decode_raw(*wide)).astype(int) - grey(decode_raw(*narrow))).max() <= 1


def test_a_stream_keeps_its_brightness_through_dark_frames():
    depth, dark = BitDepth(), COLOUR // 6
    frames = [decode_raw(*encode(image, "bgr16", bits=12), depth=depth) for image in (COLOUR, dark, COLOUR, dark)]
    assert all(np.array_equal(frame, image) for frame, image in zip(frames, [COLOUR, dark] * 2, strict=True))


def words(image):
    return image.astype("<u2").tobytes(), image.shape[1], image.shape[0], 2 * image.shape[1], "mono16", 0


@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize("stuck", [np.s_[5, 5], np.s_[5:9, 5:9], np.s_[::9, ::11], np.s_[0], np.s_[:, 77]], ids=str)
def test_hot_pixels_come_out_white_and_darken_nothing(stuck, bits):
    clean, depth = GREY.astype(np.uint16) << bits - 8, BitDepth()
    hot, expected = clean.copy(), GREY.copy()
    hot[stuck], expected[stuck] = 65535, 255
    for image, wanted in ((hot, expected), (clean, GREY), (hot, expected), (clean, GREY)):
        assert np.array_equal(decode_raw(*words(image), depth=depth), wanted)


def test_a_stream_recovers_from_a_frame_of_noise():
    depth = BitDepth()
    decode_raw(*words(np.random.default_rng(0).integers(0, 65536, GREY.shape)), depth=depth)
    assert np.array_equal(decode_raw(*words(GREY.astype(np.uint16) << 2), depth=depth), GREY)


def test_a_small_lit_sign_in_the_dark_is_not_taken_for_hot_pixels():
    night = np.ones((1080, 1920), np.uint8)
    night[500:530, 900:940] = GREY[::4, ::4]
    assert np.array_equal(decode_raw(*words(night.astype(np.uint16) << 8)), night)


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("format", ["bayer_rggb8; jpeg compressed mono8", "bayer_grbg16; png compressed mono16"])
def test_compressed_bayer_that_is_already_grey_is_left_as_it_is(format, colour):
    data = cv2.imencode(".jpg" if "jpeg" in format else ".png", GREY)[1]
    assert np.array_equal(decode_compressed(data, format, colour=colour), cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))


def test_a_lone_dark_frame_keeps_its_detail():
    dark = GREY // 6
    assert np.array_equal(decode_raw((dark.astype("<u2") << 4).tobytes(), 160, 120, 320, "mono16", 0), dark * 4)


# The conversions that both ROS's cv_bridge and PyPI's port of it make.
@pytest.mark.parametrize(
    "encoding", ["mono8", "rgb8", "bgr8", "rgba8", "bgra8", "bayer_rggb8", "bayer_bggr8", "bayer_gbrg8"]
)
def test_agrees_with_cv_bridge(encoding):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    image_type = pytest.importorskip("sensor_msgs.msg").Image
    fields = data, width, height, step, *_ = encode(COLOUR, encoding)
    message = image_type(data=array.array("B", data), width=width, height=height, step=step, encoding=encoding)
    ours = decode_raw(*fields, colour=True)
    assert gap(ours, bridge.imgmsg_to_cv2(message, "mono8" if ours.ndim == 2 else "bgr8")) < 1


@pytest.mark.parametrize("big_endian", [False, True])
def test_byte_order_agrees_with_cv_bridge(big_endian):
    bridge = pytest.importorskip("cv_bridge").CvBridge()
    words = (GREY.astype(np.uint16) << 8).astype(">u2" if big_endian else "<u2")
    sent = bridge.cv2_to_imgmsg(words, "mono16")
    assert np.array_equal(decode_raw(sent.data, sent.width, sent.height, sent.step, "mono16", sent.is_bigendian), GREY)


@pytest.mark.parametrize("encoding", ["mono8", "bgr8", "nv12"])
def test_common_encodings_are_not_copied(encoding):
    data, *fields = encode(COLOUR, encoding, padding=4)
    data = array.array("B", data)
    assert np.shares_memory(decode_raw(data, *fields), np.frombuffer(data, np.uint8))


@pytest.mark.parametrize("encoding", ["bgra8", "rgba8"])
def test_alpha_is_kept_only_where_it_marks_something(encoding):
    pixels = np.zeros((4, 6, 4), np.uint8)
    assert decode_raw(pixels.tobytes(), 6, 4, 24, encoding, 0, colour=True).shape == (4, 6, 3)
    pixels[1:3, 1:5, 3] = 255
    assert np.array_equal(decode_raw(pixels.tobytes(), 6, 4, 24, encoding, 0, colour=True), pixels)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ((bytes(64), 4, 4, 16, "32FC1"), "'32FC1' is not supported"),
        ((bytes(47), 4, 4, 12, "bgr8"), "needs 48 bytes"),
        ((bytes(48), 4, 4, 4, "bgr8"), "step of at least 12"),
        ((bytes(16), 4, 4, 4, "nv12"), "needs 24 bytes"),
        ((bytes(24), 3, 4, 6, "yuyv"), "even width"),
        ((bytes(24), 4, 3, 4, "nv21"), "even width and height"),
        ((b"", 0, 0, 0, "mono8"), "empty"),
        ((b"", 2**31, 2**31, 2**31, "mono8"), "limit"),
    ],
)
def test_a_malformed_frame_names_its_fault(fields, cause):
    with pytest.raises(MitdError, match=cause):
        decode_raw(*fields, 0)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.sampled_from(ENCODINGS), *[st.integers(0, 6)] * 2, st.integers(0, 50), st.integers(0, 400), *[st.booleans()] * 2
)
def test_any_fields_give_an_image_or_our_error(encoding, width, height, step, size, big_endian, colour):
    with contextlib.suppress(MitdError):
        image = decode_raw(np.arange(size).astype(np.uint8), width, height, step, encoding, big_endian, colour=colour)
        assert (image.dtype, image.shape[:2]) == (np.uint8, (height, width))


@pytest.mark.parametrize(
    ("pixels", "suffix", "format", "expected"),
    [
        (COLOUR, ".jpg", "jpeg", COLOUR),
        (COLOUR, ".jpg", "rgb8; jpeg compressed bgr8", COLOUR),
        (COLOUR, ".png", "", COLOUR),
        (cv2.cvtColor(COLOUR, cv2.COLOR_BGR2BGRA), ".png", "bgra8; png compressed bgra8", COLOUR),
        (COLOUR.astype(np.uint16) << 2, ".png", "bgr16; png compressed bgr16", COLOUR),
        (GREY.astype(np.uint16) << 4, ".png", "mono16; png compressed ", GREY),
        (mosaic(COLOUR, "grbg"), ".png", "bayer_grbg8; png compressed ", COLOUR),
        (mosaic(COLOUR, "rggb").astype(np.uint16) << 4, ".png", "bayer_rggb16; png compressed ", COLOUR),
        (mosaic(COLOUR, "bggr"), ".jpg", "bayer_bggr16; jpeg compressed ", COLOUR),
    ],
)
def test_compressed_frames(pixels, suffix, format, expected):
    data = array.array("B", cv2.imencode(suffix, pixels)[1].tobytes())
    assert gap(decode_compressed(data, format, colour=True), expected) < 2.5
    assert gap(decode_compressed(data, format), grey(expected)) < 2


def test_bad_compressed_frames_are_refused():
    png = cv2.imencode(".png", GREY)[1].tobytes()
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + png[24:29]
    huge = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    cases = [
        (b"", "png", "empty"),
        (png[:200], "png", "damaged"),
        (huge, "png", "limit"),
        (b"\0\0\0\1g", "h264", "h264"),
    ]
    for data, format, cause in [*cases, (png, "16UC1; compressedDepth png", "depth")]:
        with pytest.raises(MitdError, match=cause):
            decode_compressed(data, format)
