"""One target as one zip file: a manifest and a PNG picture for each view."""

import hashlib
import io
import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np

from mitd_ros import limits
from mitd_ros.enrollment.sources import View
from mitd_ros.errors import LibraryError, MitdError
from mitd_ros.library import manifest
from mitd_ros.library.target import Target, TargetHeader

_MANIFEST = "manifest.json"
_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_PNG_CHANNELS = {0: 1, 2: 3, 6: 4}  # by colour type


def encode(target: Target) -> bytes:
    """The same target always gives the same bytes. Read them back to check the manifest's fields."""
    manifest.check_view_count(len(target.views))
    members = {_MANIFEST: manifest.dump(target)}
    members.update({_picture_name(index): _encode_png(view.image, index) for index, view in enumerate(target.views)})
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            member = zipfile.ZipInfo(name)  # dated 1980
            member.external_attr = 0o644 << 16
            archive.writestr(member, data)
    return buffer.getvalue()


def read_header(stream: BinaryIO, file: str) -> TargetHeader:
    """Verify every member's checksum and limits, and decode no picture. `file` is the file's name."""
    with _explaining_damage():
        content, pictures, digest = _unpack(stream, file)
    return TargetHeader(content.name, len(pictures), content.width, content.height, content.report, digest)


def read_target(stream: BinaryIO, file: str) -> Target:
    with _explaining_damage():
        content, pictures, _ = _unpack(stream, file)
        images = [_decode_png(picture, index) for index, picture in enumerate(pictures)]
    views = tuple(map(View, images, content.shapes, content.regions))
    return Target(content.name, views, content.width, content.height, content.report)


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except (MitdError, MemoryError):
        raise
    except Exception as error:  # zipfile, json and OpenCV meet damage with a dozen unrelated types
        raise LibraryError(f"it is damaged ({error})") from error


def _unpack(stream: BinaryIO, file: str) -> tuple[manifest.Manifest, list[bytes], str]:
    _check_size(stream.seek(0, io.SEEK_END), limits.MAX_FILE_BYTES, "it")
    with zipfile.ZipFile(stream) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()), limits.MAX_FILE_BYTES, "its content")
        _check_size(archive.getinfo(_MANIFEST).file_size, manifest.MAX_BYTES, "its manifest")
        text = _read_member(archive, _MANIFEST)
        content = manifest.load(text, file)
        names = [_picture_name(index) for index in range(len(content.shapes))]
        pictures = [_read_member(archive, name) for name in names]
        checksums = [(member.CRC, member.file_size) for member in map(archive.getinfo, names)]
    decoded = sum(_decoded_size(picture, index) for index, picture in enumerate(pictures))
    _check_size(decoded, limits.MAX_FILE_BYTES, "its content, once decoded,")
    return content, pictures, hashlib.sha256(text + f"{content.name}{checksums}".encode()).hexdigest()[:32]


def _read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is neither stored nor deflated")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)  # inflates no more than was declared, and reaches the checksum


def _check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise LibraryError(f"{what} takes {size} bytes; the limit is {limit}")


def _picture_name(index: int) -> str:
    return f"view_{index}.png"


def _decoded_size(picture: bytes, index: int) -> int:
    start, width, height, depth, colour = struct.unpack_from(">16sIIBB", picture)
    if start != _PNG_START or depth != 8 or colour not in _PNG_CHANNELS:
        raise ValueError(f"view {index} is not an 8-bit grey, RGB or RGBA PNG")
    limits.check_pixels(width, height, f"view {index}")
    return width * height * _PNG_CHANNELS[colour]


def _encode_png(image: np.ndarray, index: int) -> bytes:
    import cv2  # here, since listing a library should not wait for OpenCV

    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)):
        raise LibraryError(f"view {index} must be uint8 grey, BGR or BGRA, not {image.dtype} {image.shape}")
    limits.check_pixels(image.shape[1], image.shape[0], f"view {index}")
    done, picture = cv2.imencode(".png", image)
    if not done:
        raise LibraryError(f"view {index}, of shape {image.shape}, does not fit in a PNG")
    return picture.tobytes()


def _decode_png(picture: bytes, index: int) -> np.ndarray:
    import cv2

    if (image := cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_UNCHANGED)) is None:
        raise ValueError(f"view {index} cannot be decoded")
    return image
