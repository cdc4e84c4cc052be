"""OBJ, PLY and GLB files as one mesh in metres. trimesh parses them."""

import io
import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mitd_ros import limits
from mitd_ros.enrollment.solids.meshes.files import MeshFiles
from mitd_ros.enrollment.solids.meshes.mesh import Mesh, check_mesh, joined, part
from mitd_ros.enrollment.solids.meshes.orientation import facing_outward
from mitd_ros.enrollment.solids.meshes.preflight import check_declared
from mitd_ros.enrollment.solids.meshes.textures import as_texture
from mitd_ros.errors import EnrollmentError, MitdError

_PLAUSIBLE = (0.005, 5.0)  # metres along the longest side; beyond them the unit must be stated
_POSSIBLE = (0.0001, 100_000)
_UNPAINTED = (200, 200, 200)
_PLACEHOLDER = 2  # pixels a side of the picture that trimesh gives to a surface without one


def read_mesh(source: str | Path | Mapping[str, bytes], scale: float | None = None) -> Mesh:
    """`source` is a path, or the contents of a mesh's files by their names. `scale` is the metres in one unit."""
    if scale is not None and (isinstance(scale, bool) or not isinstance(scale, Real) or not 0 < scale < math.inf):
        raise EnrollmentError(f"scale must be a positive number, such as 0.001 for millimetres, not {scale!r}")
    files = MeshFiles(source)
    try:
        check_declared(files)
        with np.errstate(all="ignore"):
            mesh = _assembled(_surfaces(files), files)
        check_mesh(mesh)
    except (MitdError, MemoryError):
        raise
    except Exception as error:  # the parsers meet damage with many unrelated types
        cause = next(iter(files.problems.values()), error)
        raise EnrollmentError(f"cannot use {files.name} as a mesh: {cause}") from error
    _check_painted(mesh, files)
    return facing_outward(_in_metres(_without_strays(mesh), scale, files.name))


def _surfaces(files: MeshFiles) -> list[tuple[Any, np.ndarray]]:
    """trimesh's meshes, each with a 4x4 transform to the file's frame."""
    try:
        import trimesh  # slow to import, and needed by nothing else
    except ImportError as error:
        raise EnrollmentError("reading a mesh needs the trimesh package; run `pip install trimesh`") from error
    loader: Any = trimesh.load
    scene = loader(io.BytesIO(files.data), file_type=files.kind, resolver=files, force="scene", process=False)
    placed = [(scene.geometry[name], pose) for pose, name in map(scene.graph.get, sorted(scene.graph.nodes_geometry))]
    surfaces = [(surface, pose) for surface, pose in placed if len(getattr(surface, "faces", ()))]
    if not surfaces:
        raise EnrollmentError(f"{files.name} has no triangles; a point cloud must be meshed first")
    return surfaces


def _assembled(surfaces: list[tuple[Any, np.ndarray]], files: MeshFiles) -> Mesh:
    pictures = {id(picture): picture for surface, _ in surfaces if (picture := _picture(surface.visual)) is not None}
    vertices, triangles = (sum(len(getattr(one, key)) for one, _ in surfaces) for key in ("vertices", "faces"))
    limits.check_mesh_size(files.name, vertices=vertices, triangles=triangles, textures=len(pictures))
    textures = {
        key: as_texture(cv2.cvtColor(np.asarray(picture.convert("RGB")), cv2.COLOR_RGB2BGR), len(pictures))
        for key, picture in pictures.items()
    }
    return joined([_part(surface, pose, textures.get(id(_picture(surface.visual)))) for surface, pose in surfaces])


def _picture(visual: Any) -> Any:
    material = getattr(visual, "material", None)
    picture = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    is_usable = picture is not None and visual.uv is not None and max(picture.size) > _PLACEHOLDER
    return picture if is_usable else None


def _part(surface: Any, pose: np.ndarray, texture: np.ndarray | None) -> Mesh:
    points, visual = np.asarray(surface.vertices) @ pose[:3, :3].T + pose[:3, 3], surface.visual
    triangles = np.asarray(surface.faces)[:, :: -1 if np.linalg.det(pose) < 0 else 1]
    if not 0 <= triangles.min() <= triangles.max() < len(points):
        raise ValueError("a triangle names a vertex that does not exist")
    if texture is not None:
        uv = np.reshape(visual.uv, (len(points), -1))[:, :2] * (1, -1) + (0, 1)
        return part(points, triangles, uv=uv, paint=texture)
    if visual.kind == "face":
        colours = np.repeat(np.asarray(visual.face_colors)[:, 2::-1], 3, axis=0)
        return part(points[triangles.ravel()], np.arange(triangles.size).reshape(-1, 3), paint=colours)
    return part(points, triangles, paint=_colours(visual))


def _colours(visual: Any) -> np.ndarray:
    """BGR, of each vertex or of all."""
    if visual.kind == "vertex":
        return np.asarray(visual.vertex_colors)[:, 2::-1]
    if visual.kind != "texture":
        return np.array(_UNPAINTED)
    colours = np.asarray(visual.vertex_attributes.get("color", visual.material.main_color))[..., 2::-1]
    return np.rint(colours / (np.iinfo(colours.dtype).max if colours.dtype.kind == "u" else 1) * 255).clip(0, 255)


def _check_painted(mesh: Mesh, files: MeshFiles) -> None:
    """An OBJ with vertex colours often names a material file that it does not need."""
    is_painted = bool(mesh.textures) or bool(np.ptp(mesh.colours, axis=0).any())
    for name, problem in files.problems.items():
        if not (is_painted and name.lower().endswith(".mtl")):
            raise EnrollmentError(problem)
    if not is_painted:
        raise EnrollmentError(
            f"{files.name} has no texture or vertex colours, and an object is found by its print; "
            "export it with its texture, or enrol the object from photos"
        )


def _without_strays(mesh: Mesh) -> Mesh:
    """A vertex of no triangle would count in the extent."""
    used, numbers = np.unique(mesh.triangles, return_inverse=True)
    triangles = numbers.reshape(-1, 3).astype(np.int32)
    return replace(mesh, points=mesh.points[used], uv=mesh.uv[used], colours=mesh.colours[used], triangles=triangles)


def _in_metres(mesh: Mesh, scale: float | None, name: str) -> Mesh:
    longest = float(np.ptp(mesh.bounds, axis=0).max())
    if scale is None and longest > _PLAUSIBLE[1]:
        raise EnrollmentError(
            f"{name} is {longest:.4g} units long, so it is probably not in metres; give scale=0.001 (--scale 0.001) "
            "for millimetres, 0.01 for centimetres, 0.0254 for inches, or 1 if it is that large"
        )
    if scale is None and longest < _PLAUSIBLE[0]:
        raise EnrollmentError(
            f"{name} is {longest:.4g} units long, so it is probably not in metres; give the metres in one unit as "
            "scale (--scale), or 1 if it is that small"
        )
    if longest * (scale or 1) < _PLAUSIBLE[0] <= longest <= _PLAUSIBLE[1]:
        raise EnrollmentError(f"{name} is {longest:.4g} units long, so it seems to be in metres; give no scale")
    if not _POSSIBLE[0] <= longest * (scale or 1) <= _POSSIBLE[1]:
        raise EnrollmentError(f"at a scale of {scale}, {name} would be {longest * (scale or 1):.4g} m long")
    return replace(mesh, points=(mesh.points * np.float64(scale or 1)).astype(np.float32))
