"""The members of a target file that hold a solid: a mesh's bare arrays and textures, or its views' depth maps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from mitd_ros.enrollment.solids.meshes.mesh import Mesh, check_mesh
from mitd_ros.enrollment.solids.photos.reconstruction import Reconstruction
from mitd_ros.library import png
from mitd_ros.library.solid_manifest import Entry, MeshEntry, PhotosEntry

# The type of one row of each array, and the count in the manifest that says how many rows there are.
_ARRAYS = {
    "points": (np.dtype(("<f4", 3)), "vertices"),
    "uv": (np.dtype(("<f4", 2)), "vertices"),
    "colours": (np.dtype(("u1", 3)), "vertices"),
    "triangles": (np.dtype(("<i4", 3)), "triangles"),
    "materials": (np.dtype("<i4"), "triangles"),
}


def names(entry: Entry | None) -> list[str]:
    if isinstance(entry, MeshEntry):
        return [*map(_array, _ARRAYS), *map(_texture, range(entry.textures))]
    return [_depth(view) for view, has_depth in enumerate(entry.has_depth) if has_depth] if entry else []


def check_sizes(entry: Entry | None, members: Mapping[str, bytes]) -> None:
    if isinstance(entry, MeshEntry):
        for key, (row, count) in _ARRAYS.items():
            if len(members[_array(key)]) != row.itemsize * getattr(entry, count):
                raise ValueError(f"{_array(key)} does not hold {getattr(entry, count)} {count}")


def encode(solid: Mesh | Reconstruction | None) -> dict[str, bytes]:
    if solid is None:
        return {}
    if isinstance(solid, Reconstruction):
        maps = {_depth(view): depth for view, depth in enumerate(solid.depths) if depth is not None}
        return {name: png.encode(depth, name) for name, depth in maps.items()}
    arrays = {_array(key): getattr(solid, key).astype(row.base).tobytes() for key, (row, _) in _ARRAYS.items()}
    return arrays | {_texture(n): png.encode(texture, _texture(n)) for n, texture in enumerate(solid.textures)}


def decode(
    entry: Entry | None, members: Mapping[str, bytes], images: Sequence[np.ndarray]
) -> Mesh | Reconstruction | None:
    """`images` are those of the target's views."""
    if isinstance(entry, PhotosEntry):
        shapes = [image.shape[:2] for image, has_depth in zip(images, entry.has_depth, strict=True) if has_depth]
        if np.greater(entry.reconstruction.working_shape, shapes).any():
            raise ValueError("its working copies are larger than its views")
        used = [_depth(view) if has_depth else None for view, has_depth in enumerate(entry.has_depth)]
        depths = tuple(None if name is None else png.decode(members[name], name) for name in used)
        return replace(entry.reconstruction, depths=depths)
    if entry is None:
        return None
    arrays = {key: np.frombuffer(members[_array(key)], row).copy() for key, (row, _) in _ARRAYS.items()}
    textures = tuple(png.decode(members[name], name) for name in map(_texture, range(entry.textures)))
    mesh = Mesh(**arrays, textures=textures, is_two_sided=entry.two_sided)
    check_mesh(mesh)
    return mesh


def _array(key: str) -> str:
    return f"mesh_{key}.bin"


def _texture(number: int) -> str:
    return f"texture_{number}.png"


def _depth(view: int) -> str:
    return f"{png.DEPTH_PREFIX}{view}.png"
