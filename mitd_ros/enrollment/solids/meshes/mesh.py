"""A coloured surface of triangles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

NO_TEXTURE = -1


@dataclass(frozen=True, eq=False)
class Mesh:
    points: np.ndarray
    """(n, 3) float32, in metres."""
    uv: np.ndarray
    """(n, 2) float32, from (0, 0) at a texture's top left to (1, 1) at its bottom right. Beyond that it repeats."""
    colours: np.ndarray
    """(n, 3) uint8 BGR, for triangles without a texture."""
    triangles: np.ndarray
    """(m, 3) int32 indices of points, anticlockwise as seen from outside."""
    materials: np.ndarray
    """(m,) int32: the index of each triangle's texture, or `NO_TEXTURE`."""
    textures: tuple[np.ndarray, ...]
    """uint8 BGR."""
    is_two_sided: bool = False
    """Whether the triangles' order says nothing of which side is outside."""

    @property
    def bounds(self) -> np.ndarray:
        """(2, 3): the least and the greatest coordinates."""
        return np.array([self.points.min(0), self.points.max(0)], float)


def part(points: np.ndarray, triangles: np.ndarray, *, uv: np.ndarray | None = None, paint: np.ndarray) -> Mesh:
    """A mesh of one material. `paint` is a BGR texture if there is `uv`, else one colour or one for each point."""
    return Mesh(
        points=np.array(points, np.float32),
        uv=np.zeros((len(points), 2), np.float32) if uv is None else np.array(uv, np.float32),
        colours=np.full((len(points), 3), paint if uv is None else 0, np.uint8),
        triangles=np.array(triangles, np.int32),
        materials=np.full(len(triangles), NO_TEXTURE if uv is None else 0, np.int32),
        textures=() if uv is None else (paint,),
    )


def joined(parts: Sequence[Mesh]) -> Mesh:
    """One mesh of several. A texture that they share is kept once."""
    textures = {id(texture): texture for one in parts for texture in one.textures}
    numbers = {key: number for number, key in enumerate(textures)}
    starts = np.cumsum([0, *(len(one.points) for one in parts[:-1])])
    renumbered = [np.array([*(numbers[id(texture)] for texture in one.textures), NO_TEXTURE]) for one in parts]
    return Mesh(
        points=np.vstack([one.points for one in parts]),
        uv=np.vstack([one.uv for one in parts]),
        colours=np.vstack([one.colours for one in parts]),
        triangles=np.vstack([one.triangles + start for one, start in zip(parts, starts, strict=True)]).astype(np.int32),
        materials=np.hstack([new[one.materials] for one, new in zip(parts, renumbered, strict=True)]).astype(np.int32),
        textures=tuple(textures.values()),
    )


def check_mesh(mesh: Mesh) -> None:
    """Raise `ValueError` for what would take the rasteriser, which checks no bounds, outside its arrays."""
    if not len(mesh.triangles):
        raise ValueError("it has no triangles")
    if not (np.isfinite(mesh.points).all() and np.isfinite(mesh.uv).all()):
        raise ValueError("some of its coordinates are not finite numbers")
    if not 0 <= mesh.triangles.min() <= mesh.triangles.max() < len(mesh.points):
        raise ValueError("a triangle names a vertex that does not exist")
    if not NO_TEXTURE <= mesh.materials.min() <= mesh.materials.max() < len(mesh.textures):
        raise ValueError("a triangle names a texture that does not exist")
    if any(texture.shape[2:] != (3,) for texture in mesh.textures):
        raise ValueError("a texture does not have three colours")
    if not np.ptp(mesh.bounds, axis=0).any():
        raise ValueError("all its vertices are in one place")
