"""A carton and a can, and pictures of them with exact truth."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np
from artwork import artwork

from mitd_ros.enrollment.solids.meshes.mesh import Mesh
from mitd_ros.enrollment.solids.meshes.packages import can_mesh, carton_mesh
from mitd_ros.enrollment.solids.meshes.rendering import Renderer
from mitd_ros.media.solid_scenes import CARTON_SIZE, carton_faces

CARTON = dict(zip(("width", "height", "depth"), CARTON_SIZE, strict=True))
CAN = {"diameter": 0.09, "height": 0.14}
WALLS = ("brick", "grass", "gravel", "text")
"""The bundled pictures that are on neither."""
Box = tuple[int, int, int, int]


def can_label() -> np.ndarray:
    return artwork(500_000, (400, 808))


def can_lids() -> dict[str, np.ndarray]:
    return {"top": artwork(500_001, (256, 256)), "bottom": artwork(500_002, (256, 256))}


def meshes() -> dict[str, Mesh]:
    return {"carton": carton_mesh(carton_faces(), **CARTON), "can": can_mesh(can_label(), **CAN, **can_lids())}


def drawn(
    mesh: Mesh, poses: Iterable[np.ndarray], k: np.ndarray, walls: Iterable[np.ndarray]
) -> Iterator[tuple[np.ndarray, Box]]:
    """Under a lamp before each wall, with the box round what the frame shows of it, which may be empty."""
    renderer = Renderer(mesh)
    for pose, wall in zip(poses, walls, strict=False):
        image, depth = renderer.draw(pose, k, wall, shading=0.3)
        yield image, cv2.boundingRect(np.uint8(depth > 0))
