"""One target as one zip file: a manifest, a PNG picture for each view, and a solid's mesh or depth maps."""

import hashlib
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from mitd_ros import limits
from mitd_ros.enrollment.solids.meshes.mesh import Mesh
from mitd_ros.enrollment.sources import View
from mitd_ros.errors import LibraryError, MitdError, is_out_of_memory
from mitd_ros.library import manifest, png, solid_members
from mitd_ros.library.target import Target, TargetHeader

_MANIFEST = "manifest.json"


def encode(target: Target) -> bytes:
    """The same target always gives the same bytes. Read them back to check the manifest's fields."""
    manifest.check_view_count(len(target.views), is_mesh=isinstance(target.solid, Mesh))
    members = {_MANIFEST: manifest.dump(target)}
    members |= {
        name: png.encode(view.image, name)
        for name, view in zip(_view_members(len(target.views)), target.views, strict=True)
    }
    return zipped(members | solid_members.encode(target.solid))


def zipped(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            member = zipfile.ZipInfo(name)  # dated 1980
            member.external_attr = 0o644 << 16
            archive.writestr(member, data)
    return buffer.getvalue()


def read_header(stream: BinaryIO, file: str) -> TargetHeader:
    """Verify every member's checksum and limits, and decode no picture. `file` is the file's name."""
    with explaining_damage():
        content, _, digest = _unpack(stream, file)
    return TargetHeader.of(content.name, len(content.shapes), content.width, content.height, content.report, digest)


def read_target(stream: BinaryIO, file: str) -> Target:
    with explaining_damage():
        content, members, _ = _unpack(stream, file)
        images = [png.decode(members[name], name) for name in _view_members(len(content.shapes))]
        solid = solid_members.decode(content.solid, members, images)
    views = tuple(map(View, images, content.shapes, content.regions))
    return Target(content.name, views, content.width, content.height, content.report, solid)


@contextmanager
def explaining_damage() -> Iterator[None]:
    try:
        yield
    except (MitdError, MemoryError):
        raise
    except Exception as error:  # zipfile, json and OpenCV meet damage with a dozen unrelated types
        if is_out_of_memory(error):
            raise MemoryError("there is not enough memory to read it") from error
        raise LibraryError(f"it is damaged ({error})") from error


def _unpack(stream: BinaryIO, file: str) -> tuple[manifest.Manifest, dict[str, bytes], str]:
    _check_size(stream.seek(0, io.SEEK_END), limits.MAX_FILE_BYTES, "it")
    with zipfile.ZipFile(stream) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()), limits.MAX_FILE_BYTES, "its content")
        _check_size(archive.getinfo(_MANIFEST).file_size, manifest.MAX_BYTES, "its manifest")
        text = read_member(archive, _MANIFEST)
        content = manifest.load(text, file)
        names = _view_members(len(content.shapes)) + solid_members.names(content.solid)
        members = {name: read_member(archive, name) for name in names}
        checksums = [(member.CRC, member.file_size) for member in map(archive.getinfo, names)]
    decoded = sum(png.decoded_size(data, name) for name, data in members.items() if name.endswith(".png"))
    _check_size(decoded, limits.MAX_FILE_BYTES, "its content, once decoded,")
    solid_members.check_sizes(content.solid, members)
    return content, members, hashlib.sha256(text + f"{content.name}{checksums}".encode()).hexdigest()[:32]


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is neither stored nor deflated")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)  # inflates no more than was declared, and reaches the checksum


def _check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise LibraryError(f"{what} takes {size} bytes; the limit is {limit}")


def _view_members(count: int) -> list[str]:
    return [f"view_{index}.png" for index in range(count)]
