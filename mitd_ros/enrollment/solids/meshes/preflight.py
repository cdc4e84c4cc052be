"""The limits of a mesh file, checked from what it declares before it is parsed."""

import base64
import json
import re
import struct

from mitd_ros import limits
from mitd_ros.enrollment.solids.meshes.files import BAKE, MeshFiles
from mitd_ros.errors import EnrollmentError

_COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_texture_basisu"}
_PLAIN_MAPPING = {"texCoord": 0, "offset": [0, 0], "rotation": 0, "scale": [1, 1]}
_GLB_HEADER, _CHUNK_HEADER = 20, 8  # bytes before the JSON, and between that and the buffer
_MOST_VALUES = 8 * limits.MAX_VERTICES  # rows of all accessors; one without data is still allocated


def check_declared(files: MeshFiles) -> None:
    if not files.data.strip():
        raise EnrollmentError(f"{files.name} is empty")
    {"obj": _check_obj, "ply": _check_ply, "glb": _check_glb}[files.kind](files)


def _check_obj(files: MeshFiles) -> None:
    limits.check_mesh_size(files.name, vertices=files.data.count(b"\nv "), triangles=files.data.count(b"\nf "))
    if materials := re.search(rb"mtllib(.*)", files.data):
        files.declared.append(materials[1].decode(errors="replace").strip())


def _check_ply(files: MeshFiles) -> None:
    counts = dict(re.findall(rb"element\s+(\w+)\s+(\d+)", files.data[: files.data.find(b"end_header")]))
    limits.check_mesh_size(files.name, vertices=int(counts.get(b"vertex", 0)), triangles=int(counts.get(b"face", 0)))


def _check_glb(files: MeshFiles) -> None:
    magic, length = struct.unpack_from("<4s8xI", files.data)
    if magic != b"glTF":
        raise ValueError("it does not start as a GLB file does")
    tree = json.loads(files.data[_GLB_HEADER : _GLB_HEADER + length])
    if packed := _COMPRESSIONS.intersection(tree.get("extensionsRequired", ())):
        raise EnrollmentError(f"{files.name} is compressed with {min(packed)}; export it without compression")
    for material in tree.get("materials", ()):
        texture = material.get("pbrMetallicRoughness", {}).get("baseColorTexture", {})
        mapping = texture | texture.get("extensions", {}).get("KHR_texture_transform", {})
        if any(mapping.get(key, plain) != plain for key, plain in _PLAIN_MAPPING.items()):
            raise EnrollmentError(f"{files.name} transforms a texture, or maps it by other coordinates; {BAKE}")
    files.declared += [buffer["uri"] for buffer in tree.get("buffers", ()) if "uri" in buffer]
    counts = [abs(accessor["count"]) for accessor in tree.get("accessors", ())]
    if sum(counts) > _MOST_VALUES:
        raise EnrollmentError(
            f"{files.name} declares more data than the limit of {limits.MAX_TRIANGLES} triangles needs"
        )
    placed = [tree["meshes"][node["mesh"]] for node in tree.get("nodes", ()) if "mesh" in node]
    primitives = [primitive for mesh in placed for primitive in mesh["primitives"]]
    vertices = sum(counts[one["attributes"]["POSITION"]] for one in primitives)
    triangles = sum(counts[one.get("indices", one["attributes"]["POSITION"])] // 3 for one in primitives)
    limits.check_mesh_size(files.name, vertices=vertices, triangles=triangles)
    for number, image in enumerate(tree.get("images", ())):
        if (data := _embedded(files, tree, image, _GLB_HEADER + length + _CHUNK_HEADER)) is not None:
            files.check_texture(data, f"texture {number} of {files.name}")


def _embedded(files: MeshFiles, tree: dict, image: dict, buffer_start: int) -> bytes | None:
    """None for a picture in a file of its own, which is checked when it is asked for."""
    if "bufferView" not in image:
        return base64.b64decode(image["uri"].partition("base64,")[2]) if "base64," in image["uri"] else None
    view = tree["bufferViews"][image["bufferView"]]
    if view["buffer"] or "uri" in tree["buffers"][0]:
        raise EnrollmentError(f"{files.name} keeps a texture in a second buffer; export it as one self-contained GLB")
    start = buffer_start + view.get("byteOffset", 0)
    return files.data[start : start + view["byteLength"]]
