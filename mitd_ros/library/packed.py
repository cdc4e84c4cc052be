"""A target file's bytes, checked and on their way to another name, an archive or another library."""

import io
import json
import zipfile
from typing import NamedTuple

from mitd_ros.library import target_file
from mitd_ros.library.file_names import file_name
from mitd_ros.library.target import Target, TargetHeader

MANIFEST = "manifest.json"


class Packed(NamedTuple):
    header: TargetHeader
    data: bytes

    @property
    def file(self) -> str:
        return file_name(self.header.name)

    def unpack(self) -> Target:
        return target_file.read_target(io.BytesIO(self.data), self.file)

    def named(self, name: str) -> "Packed":
        """With this name in its manifest, as the name's usual file requires. No picture is encoded again."""
        with target_file.explaining_damage(), zipfile.ZipFile(io.BytesIO(self.data)) as old:
            manifest = json.loads(target_file.read_member(old, MANIFEST))
            if manifest["name"] == name == self.header.name:
                return self
            manifest["name"] = manifest["report"]["name"] = name
            members = {MANIFEST: json.dumps(manifest, ensure_ascii=False, indent=1).encode()}
            members |= {member: target_file.read_member(old, member) for member in old.namelist() if member != MANIFEST}
        return checked(target_file.zipped(members), file_name(name))


def checked(data: bytes, file: str) -> Packed:
    """The content of a file of that name. Raises `MitdError` for damage."""
    return Packed(target_file.read_header(io.BytesIO(data), file), data)


def portable(data: bytes, file: str) -> Packed:
    """As `checked`, and fit for the target's usual file even if this one was renamed by hand."""
    packed = checked(data, file)
    return packed.named(packed.header.name)
