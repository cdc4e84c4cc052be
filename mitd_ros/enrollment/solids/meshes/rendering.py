"""Pictures of a mesh, with their depth."""

from collections.abc import Iterator

import cv2
import numpy as np

from mitd_ros.enrollment.solids.depth_view import DepthView
from mitd_ros.enrollment.solids.meshes.mesh import NO_TEXTURE, Mesh, check_mesh
from mitd_ros.enrollment.solids.meshes.rasteriser import SAMPLES, choose_levels, rasterise, shade

DIRECTIONS = 48  # about 30 degrees apart
_DIAGONAL = 340  # pixels that the diagonal of the mesh's box spans
_DISTANCE = 2.5  # diagonals
_SIDE = 384  # pixels of a rendered view
_GROUND = 128
_FEWEST_PIXELS = 400  # a view with fewer shows an open mesh from behind, or a thin one edge on
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)
_LAMP = np.array([0.3, 0.5, 0.81])  # the way its light travels, in the camera's frame
_NEAREST = 1e-6  # metres before the camera


class Renderer:
    """Draws one mesh any number of times. The inside of an open mesh is not drawn, but hides what is behind it."""

    def __init__(self, mesh: Mesh) -> None:
        check_mesh(mesh)
        self._mesh, self._points = mesh, mesh.points.astype(float)
        chains = [list(_mipmaps(texture)) for texture in mesh.textures]
        images = [image for chain in chains for image in chain]
        starts = np.cumsum([0, *(image.shape[0] * image.shape[1] for image in images)])
        self._texels = np.vstack([np.empty((0, 3), np.uint8), *(image.reshape(-1, 3) for image in images)])
        levels = [(start, *image.shape[:2]) for start, image in zip(starts, images, strict=False)]
        self._levels = np.array(levels, np.int64).reshape(-1, 3)
        firsts = np.cumsum([0, *map(len, chains)])
        self._firsts = np.where(mesh.materials == NO_TEXTURE, -1, firsts[mesh.materials])

    def draw(
        self, pose: np.ndarray, k: np.ndarray, background: np.ndarray, *, shading: float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """A BGR copy of `background` (grey or BGR) with the mesh on it, and its float32 depth, 0 off the mesh.

        `pose` is 4x4, mesh to camera. `shading` is the share of the light that comes from a lamp above the camera.
        """
        image = cv2.cvtColor(background, cv2.COLOR_GRAY2BGR) if background.ndim == 2 else background.copy()
        depth, mesh = np.zeros(image.shape[:2], np.float32), self._mesh
        x, y, z = k @ (pose[:3, :3] @ self._points.T + pose[:3, 3:])
        near = np.where(z > _NEAREST, 1 / np.maximum(z, _NEAREST), 0)
        (left, right), (top, bottom) = _span(x * near, image.shape[1]), _span(y * near, image.shape[0])
        samples = [(x * near - left + 0.5) * SAMPLES - 0.5, (y * near - top + 0.5) * SAMPLES - 0.5]
        seen, window = np.column_stack([*samples, near]), np.s_[top:bottom, left:right]
        buffers = rasterise(seen, mesh.triangles, (bottom - top) * SAMPLES, (right - left) * SAMPLES)
        chosen, is_outside = choose_levels(seen, mesh.triangles, mesh.uv, self._firsts, self._levels)
        light = np.where(is_outside | mesh.is_two_sided, self._light(pose, shading), -1.0)
        surface, painted = (mesh.triangles, mesh.uv, mesh.colours), image[window].copy()
        depth[window] = shade(buffers, surface, (self._texels, self._levels, chosen), light, painted)
        image[window] = painted
        return image, depth

    def _light(self, pose: np.ndarray, shading: float) -> np.ndarray | float:
        if not shading:
            return 1.0
        a, b, c = self._points[self._mesh.triangles.T]
        normals = np.cross(b - a, c - a)
        facing = np.abs(normals @ (_LAMP @ pose[:3, :3])) / np.maximum(np.linalg.norm(normals, axis=1), 1e-30)
        return 1 - shading + shading * facing


def render(
    mesh: Mesh, pose: np.ndarray, k: np.ndarray, background: np.ndarray, *, shading: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """`Renderer.draw`, for one picture."""
    return Renderer(mesh).draw(pose, k, background, shading=shading)


def looking_from(direction: np.ndarray, distance: float, centre: np.ndarray | float = 0.0) -> np.ndarray:
    """The pose, object to camera, of a camera that looks at `centre` from this direction, with the object's y up."""
    forward = -np.asarray(direction, float) / np.linalg.norm(direction)
    right = np.cross(forward, (0, 1, 0)) if abs(forward[1]) < 0.9999 else np.array([1.0, 0, 0])
    down = np.cross(forward, right) / np.linalg.norm(np.cross(forward, right))
    pose = np.eye(4)
    pose[:3, :3] = np.cross(down, forward), down, forward
    pose[:3, 3] = (0, 0, distance) - pose[:3, :3] @ np.broadcast_to(centre, 3)
    return pose


def views_all_round(mesh: Mesh) -> list[DepthView]:
    """Unlit, from directions spread evenly over the sphere. The first is nearest to the mesh's z."""
    renderer, bounds, views = Renderer(mesh), mesh.bounds, []
    distance, focal = _DISTANCE * float(np.linalg.norm(bounds[1] - bounds[0])), _DISTANCE * _DIAGONAL
    k = np.array([[focal, 0, (_SIDE - 1) / 2], [0, focal, (_SIDE - 1) / 2], [0, 0, 1]])
    ground = np.full((_SIDE, _SIDE, 3), _GROUND, np.uint8)
    for number, direction in enumerate(_fibonacci_sphere(DIRECTIONS)):
        pose = looking_from(direction, distance, bounds.mean(0))
        image, depth = renderer.draw(pose, k, ground)
        if cv2.countNonZero(depth) >= _FEWEST_PIXELS:
            views.append(DepthView(image, depth, k, pose, number, np.eye(3)))
    return views


def _fibonacci_sphere(count: int) -> np.ndarray:
    z, angle = 1 - (2 * np.arange(count) + 1) / count, _GOLDEN_ANGLE * np.arange(count)
    return np.column_stack([np.sqrt(1 - z**2) * np.cos(angle), np.sqrt(1 - z**2) * np.sin(angle), z])


def _mipmaps(texture: np.ndarray) -> Iterator[np.ndarray]:
    yield texture
    while max(texture.shape[:2]) > 1:
        size = (max(texture.shape[1] // 2, 1), max(texture.shape[0] // 2, 1))
        yield (texture := cv2.resize(texture, size, interpolation=cv2.INTER_AREA))


def _span(coordinates: np.ndarray, length: int) -> tuple[int, int]:
    low, high = np.clip([coordinates.min() - 1, coordinates.max() + 2], 0, length)
    return int(low), int(high)
