"""A mesh's file and those that it names, from a folder or from memory, within the limits."""

import io
import os
import posixpath
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from PIL import Image

from mitd_ros import limits
from mitd_ros.errors import EnrollmentError, MitdError

SUFFIXES = (".obj", ".ply", ".glb")
BAKE = "apply that to its texture coordinates, and export it again"
# Not all that Pillow knows: for some formats it would start another program on a stranger's data.
_TEXTURE_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "TGA")
_OPTIONS = re.compile(r"^(?:-[a-z]+(?: +(?:[-+.\d]+|on|off|[rgbmlz]))+ +)+")  # of an MTL, before a texture's name
_MOVED = re.compile(
    r"(?:^|\s)-(?:s(?!(?: +1(?:\.0*)?){2}\s)|o(?!(?: +0(?:\.0*)?){2}\s))\s"
)  # MTL options that do something


class MeshFiles:
    """Serves as trimesh's resolver. Of a mesh in memory, it never opens a file or an address.

    trimesh carries on without whatever it cannot get, so the failures are kept in `problems`.
    """

    def __init__(self, source: str | Path | Mapping[str, bytes]) -> None:
        self.problems: dict[str, str] = {}
        self.declared: list[str] = []
        """The files of materials and buffers. Each is served once as such; all else must be a texture."""
        self._bytes = self._texels = 0
        self._served: dict[str, bytes] = {}
        self._folder: Path | None = None
        self._contents: Mapping[str, bytes] = {}
        if isinstance(source, Mapping):
            self._contents, self.name = source, _main_file(source)
            self._count(sum(map(len, source.values())))
            self.data = bytes(source[self.name])
        elif isinstance(source, str | os.PathLike):
            self._folder, self.name = Path(source).parent, str(source)
            if not self.name.lower().endswith(SUFFIXES):
                raise EnrollmentError(f"{source} is not an OBJ, PLY or GLB file; export the mesh as one of those")
            self.data = self._read(Path(source))
        else:
            raise EnrollmentError(f"a mesh is a path or a dict of file names to bytes, not {type(source).__name__}")
        self.kind = self.name.lower().rpartition(".")[2]

    def get(self, name: str) -> bytes:
        try:
            path = name.strip().replace("\\", "/")
            if name.strip() in self.declared:
                self.declared.remove(name.strip())
                return self._find(path)
            if _MOVED.search(name):
                raise EnrollmentError(f"{self.name} scales or shifts a texture ({name}); {BAKE}")
            if name not in self._served:
                self.check_texture(data := self._find(path), f"the texture {name}")
                self._served[name] = data
            return self._served[name]
        except MitdError as error:
            self.problems[name] = str(error)
            raise

    __getitem__ = get

    def check_texture(self, data: bytes, what: str) -> None:
        """From its header alone."""
        try:
            Image.init()
            with Image.open(io.BytesIO(data), formats=[one for one in _TEXTURE_FORMATS if one in Image.OPEN]) as image:
                width, height = image.size
        except Image.DecompressionBombError:
            raise EnrollmentError(f"{what} has too many pixels; shrink it") from None
        except Exception as error:  # decoders raise many kinds on damaged data
            raise EnrollmentError(f"{what} is damaged, or none of {', '.join(_TEXTURE_FORMATS)}") from error
        limits.check_pixels(width, height, what)
        self._texels += width * height
        if self._texels > limits.MAX_TEXELS:
            raise EnrollmentError(f"the textures pass the limit of {limits.MAX_TEXELS // 10**6} megapixels together")

    def _find(self, name: str) -> bytes:
        """Exporters write their own machine's paths, so the bare name counts too."""
        name = _OPTIONS.sub("", name)
        for candidate in (name.removeprefix("./"), PurePosixPath(name).name):
            if self._folder is not None and os.path.isfile(self._folder / candidate):
                return self._read(self._folder / candidate)
            beside = posixpath.normpath(PurePosixPath(self.name).parent / candidate)
            alike = [key for key in self._contents if f"/{key}".lower().endswith(f"/{candidate}".lower())]
            if len(keys := [key for key in self._contents if posixpath.normpath(key) == beside] or alike) > 1:
                raise EnrollmentError(f"{self.name} needs {name}, which may be {' or '.join(keys)}; send only one")
            if keys:
                return bytes(self._contents[keys[0]])
        cure = "send it along" if self._folder is None else "put it beside the mesh"
        raise EnrollmentError(f"{self.name} needs {name}, which is missing; {cure}")

    def _read(self, path: Path) -> bytes:
        try:
            self._count(path.stat().st_size)
            if not path.is_file():
                raise EnrollmentError(f"{path} is not a file")
            return path.read_bytes()
        except OSError as error:
            raise EnrollmentError(f"cannot read {path}: {error.strerror}") from error

    def _count(self, size: int) -> None:
        self._bytes += size
        if self._bytes > limits.MAX_MESH_BYTES:
            raise EnrollmentError(
                f"the files of {self.name} take {self._bytes} bytes; the limit is {limits.MAX_MESH_BYTES >> 20} MiB"
            )


def _main_file(contents: Mapping[str, bytes]) -> str:
    if not all(isinstance(k, str) and isinstance(v, bytes | bytearray | memoryview) for k, v in contents.items()):
        raise EnrollmentError("the files of a mesh must be a dict of their names to their bytes")
    meshes = [name for name in contents if name.lower().endswith(SUFFIXES)]
    if len(meshes) != 1:
        raise EnrollmentError(f"exactly one of a mesh's files must end in .obj, .ply or .glb, but {len(meshes)} do")
    return meshes[0]
