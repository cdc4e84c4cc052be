import contextlib
import io

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from mitd_ros import MitdError
from mitd_ros.limits import MAX_FILE_BYTES
from mitd_ros.media.files import decode_image, read_image, write_image
from mitd_ros.media.scenes import picture

COLOUR = cv2.GaussianBlur(picture("coffee")[100:196, 200:328], (0, 0), 1)
GREY = cv2.cvtColor(COLOUR, cv2.COLOR_BGR2GRAY)
PHOTO = Image.fromarray(COLOUR[..., ::-1])


def saved(image, format, **options):
    stream = io.BytesIO()
    image.save(stream, format, **options)
    return stream.getvalue()


def assert_shows(image, expected, within=3):
    assert (image.shape, image.dtype) == (expected.shape, np.uint8)
    assert np.abs(image.astype(int) - expected).mean() < within


@pytest.mark.parametrize(
    ("mode", "format"),
    [("RGB", format) for format in ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "PPM")]
    + [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("RGBA", "PNG"), ("L", "JPEG"), ("L", "PNG")],
)
def test_modes_and_formats(mode, format):
    assert_shows(decode_image(saved(PHOTO.convert(mode), format), "photo"), GREY if mode == "L" else COLOUR, within=4)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "GIF"])
def test_palette(format):
    assert_shows(decode_image(saved(PHOTO.quantize(256), format), "photo"), COLOUR)


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize(("image", "shift"), [(GREY, 8), (GREY, 4), (GREY, 2), (COLOUR, 8), (COLOUR, 4)])
def test_16_bits(suffix, image, shift):
    data = cv2.imencode(suffix, image.astype(np.uint16) << shift)[1].tobytes()
    assert np.array_equal(decode_image(data, "photo"), image)


def test_floats_are_stretched():
    data = saved(Image.fromarray(GREY.astype(np.float32) / 255), "TIFF")
    assert_shows(decode_image(data, "photo"), cv2.normalize(GREY, None, 0, 255, cv2.NORM_MINMAX), within=0.5)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, 1), (8, -1)])
def test_exif_rotation_is_undone(format, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(np.rot90(COLOUR[..., ::-1], turns))
    assert_shows(decode_image(saved(stored, format, exif=exif.tobytes()), "photo"), COLOUR, within=4)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_alpha_is_kept(mode):
    alpha = np.pad(np.full((76, 108), 255, np.uint8), 10)
    cut_out = Image.fromarray(np.dstack((COLOUR[..., ::-1], alpha)))
    image = decode_image(saved(cut_out.quantize() if mode == "P" else cut_out.convert(mode), "PNG"), "photo")
    assert np.array_equal(image[..., 3] > 127, alpha > 127)


@pytest.mark.parametrize("name", ["IMG 0001.JPG", "чай 茶.jpeg", "-100%d [a].png", "no suffix", "latin\udce9.jpg"])
def test_any_file_name(tmp_path, name):
    (tmp_path / name).write_bytes(saved(PHOTO, "PNG"))
    assert np.array_equal(read_image(tmp_path / name), COLOUR)


def test_writing(tmp_path):
    write_image(tmp_path / "茶.PNG", COLOUR)
    assert np.array_equal(read_image(tmp_path / "茶.PNG"), COLOUR)
    for name in ("picture", "picture.txt", "picture.茶"):
        with pytest.raises(MitdError, match="picture format"):
            write_image(tmp_path / name, COLOUR)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC"),
        (b"%PDF-1.7", "PDF"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 10 10\n", "PostScript"),
        (b"shopping list", "none of the formats"),
        (saved(PHOTO, "JPEG")[:1500], "damaged"),
        (b"P5 20000 20000 255 ", "limit is 210 megapixels"),
        (b"P5 90000 90000 255 ", "limit is 210 megapixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_what_cannot_be_read_is_named(data, cause):
    with pytest.raises(MitdError, match=f"my photo .*{cause}"):
        decode_image(data, "my photo")


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    with pytest.raises(MitdError, match="No such file"):
        read_image(tmp_path / "photo.jpg")
    with open(tmp_path / "photo.jpg", "wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(MitdError, match="limit"):
        read_image(tmp_path / "photo.jpg")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from(["JPEG", "PNG", "TIFF", "WEBP"]), st.integers(0, 250), st.integers(0, 255))
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_gives_an_image_or_our_error(format, place, value):
    data = bytearray(saved(PHOTO, format))
    data[place] = value
    with contextlib.suppress(MitdError):
        assert decode_image(bytes(data), "photo").dtype == np.uint8


@pytest.mark.parametrize("channels", [(), (3,)])
def test_a_hot_pixel_does_not_darken_a_12_bit_picture(tmp_path, channels):
    expected = np.random.default_rng(0).integers(0, 256, (48, 64, *channels), np.uint8)
    words = expected.astype(np.uint16) << 4
    words[5, 5], expected[5, 5] = 65535, 255
    write_image(tmp_path / "hot.png", words)
    assert np.array_equal(read_image(tmp_path / "hot.png"), expected)
