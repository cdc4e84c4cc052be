"""Picture files as people save them."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from mitd_ros.errors import MitdError, is_out_of_memory
from mitd_ros.limits import MAX_FILE_BYTES, MAX_PIXELS, check_pixels
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.image.bit_depth import BitDepth, narrow_colours

# Pillow's own limit is below the largest phone photos.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
Image.init()
# Not all that Pillow knows: for some formats, such as EPS, it would start another program on a stranger's data.
_FORMATS = tuple(name for name in ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM", "AVIF") if name in Image.OPEN)
_FOREIGN = {b"ftyphei": "HEIC", b"ftypmif1": "HEIF", b"ftypavi": "AVIF", b"ftypcrx": "camera raw", b"%PDF": "PDF"}
_FOREIGN |= {b"<svg": "SVG", b"8BPS": "Photoshop", b"JXL ": "JPEG XL", b"%!PS": "PostScript", b"jP  ": "JPEG 2000"}
_EXIF, _ORIENTATION, _FOCAL_IN_35MM = 0x8769, 0x0112, 0xA405
_SIDEWAYS = (5, 6, 7, 8)  # orientations
_DECODER_BYTES = 8  # a pixel, as for the coefficients of a progressive JPEG
# By the kind of WebP: the byte at which the width starts, its bits, and the bits from there to the height.
_WEBP_SIDES = {b"WEBPVP8 ": (26, 14, 16), b"WEBPVP8L": (21, 14, 14), b"WEBPVP8X": (24, 24, 24)}
_STRIP = 1 << 19  # pixels
_FILM_DIAGONAL = 43.27  # millimetres


def read_image(path: str | Path) -> np.ndarray:
    """Read a picture as a person sees it: upright, uint8, and grey, BGR or BGRA. Raises `MitdError`."""
    try:
        _check_bytes(Path(path).stat().st_size, str(path))
        return decode_image(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise MitdError(f"cannot read {path}: {error.strerror}") from error
    except MemoryError as error:
        raise MitdError(f"there is not enough memory to read {path}") from error


def decode_image(data: bytes, what: str) -> np.ndarray:
    """As `read_image`, for a file's contents. `what` names them in errors."""
    with open_picture(data, what) as picture:
        has_wide_colours = picture.mode == "RGB" and ";16" in str(getattr(picture, "tile", ""))
        picture.load()  # which turns a TIFF upright
        is_upright = picture.format == "TIFF" or picture.getexif().get(_ORIENTATION, 1) == 1
        image = _pixels(picture if is_upright else ImageOps.exif_transpose(picture))
        if has_wide_colours and image.mean() < 64:  # Pillow keeps the high byte, which a 12-bit camera barely fills
            words = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
            return image if words is None else BitDepth().narrow(words)
        return image


def exif_camera(path: Path) -> Camera | None:
    """The camera of a photo as `read_image` gives it, from its 35 mm equivalent focal length. Good to a few percent."""
    try:
        with Image.open(path, formats=_FORMATS) as picture:
            exif = picture.getexif()
            width, height = picture.size[
                :: -1 if exif.get(_ORIENTATION) in _SIDEWAYS and picture.format != "TIFF" else 1
            ]
            focal = float(exif.get_ifd(_EXIF)[_FOCAL_IN_35MM]) * np.hypot(width, height) / _FILM_DIAGONAL
        return Camera(np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]))
    except Exception:  # the tag is missing or 0, or the data is damaged, for which decoders raise many kinds
        return None


def stated_pixels(path: Path) -> int:
    """By a picture's header alone; 0 if it has none."""
    try:
        with Image.open(path, formats=_FORMATS) as picture:
            return picture.width * picture.height
    except Exception:  # reading it will tell why
        return 0


def write_image(path: str | Path, image: np.ndarray) -> None:
    """Save a picture in the format that the suffix of `path` names."""
    path = Path(path)
    if not cv2.haveImageWriter(ascii(path.suffix)[1:-1]):
        raise MitdError(f"cannot tell a picture format from the name {path}; end it in .jpg or .png")
    is_encoded, data = cv2.imencode(path.suffix, image)
    if not is_encoded:
        raise MitdError(f"a picture of {image.shape[1]}x{image.shape[0]} pixels cannot be saved as {path}")
    path.write_bytes(data.tobytes())


@contextmanager
def open_picture(data: bytes, what: str) -> Iterator[Image.Image]:
    """Read only a picture's header and check the limits. Failures to decode it in the block become `MitdError`."""
    _check_bytes(len(data), what)
    pixels = 0
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as picture:
            check_pixels(*picture.size, what)
            pixels = picture.width * picture.height
            yield picture
    except MitdError:
        raise
    except UnidentifiedImageError:
        raise MitdError(f"{what} {_explain(data)}") from None
    except Image.DecompressionBombError:
        raise MitdError(f"{what} has too many pixels; the limit is {MAX_PIXELS // 10**6} megapixels") from None
    except Exception as error:  # decoders raise many kinds on damaged data
        if is_out_of_memory(error) or not _has_room(pixels or _webp_pixels(data)):
            raise MitdError(f"there is not enough memory to read {what}; free some, or shrink the picture") from error
        raise MitdError(f"{what} is damaged: {error}") from error


def _has_room(pixels: int) -> bool:
    """Whether a decoder can have had its working memory. Those for JPEG and WebP report a lack of it as broken data."""
    try:
        np.empty((pixels, _DECODER_BYTES), np.uint8)  # never touched, so it costs nothing
    except MemoryError:
        return False
    return True


def _webp_pixels(data: bytes) -> int:
    """0 for other data. Pillow allocates a WebP's canvas first, so without memory it tells no size."""
    start, bits, stride = _WEBP_SIDES.get(data[8:16], (0, 0, 0))
    sides = int.from_bytes(data[start : start + 6], "little")
    return min(sides % (1 << bits) * ((sides >> stride) % (1 << bits)), MAX_PIXELS)


def _check_bytes(size: int, what: str) -> None:
    if size > MAX_FILE_BYTES:
        raise MitdError(f"{what} has {size} bytes; the limit for a picture is {MAX_FILE_BYTES >> 20} MiB")


def _explain(data: bytes) -> str:
    if not data:
        return "is empty"
    for mark, name in _FOREIGN.items():
        if mark in data[:256]:
            return f"is in {name} format, which cannot be read; save it as JPEG or PNG"
    return f"is damaged, or in none of the formats that can be read ({', '.join(_FORMATS)})"


def _pixels(picture: Image.Image) -> np.ndarray:
    if picture.mode.startswith(("I", "F")):
        values = np.asarray(picture)
        if picture.mode == "F" or values.min() < 0 or values.max() > 0xFFFF:
            values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
            return cv2.normalize(values, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        return BitDepth().narrow(values.astype(np.uint16))
    if picture.mode.endswith(("A", "a", "P")) or "transparency" in picture.info:  # a palette may hold alpha itself
        return narrow_colours(cv2.cvtColor(np.asarray(picture.convert("RGBA")), cv2.COLOR_RGBA2BGRA), BitDepth())
    if picture.mode in ("1", "L"):
        return np.array(picture.convert("L"))
    return _bgr(picture if picture.mode == "RGB" else picture.convert("RGB"))


def _bgr(picture: Image.Image) -> np.ndarray:
    """Strip by strip, since on its way to an array Pillow copies a picture twice."""
    image, rows = np.empty((picture.height, picture.width, 3), np.uint8), _STRIP // picture.width + 1
    for top in range(0, picture.height, rows):
        strip = picture.crop((0, top, picture.width, min(top + rows, picture.height)))
        image[top : top + rows] = cv2.cvtColor(np.asarray(strip), cv2.COLOR_RGB2BGR)
    return image
