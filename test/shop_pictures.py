"""Shop pictures of boxes and gable-top cartons, with the true corners of their faces."""

from dataclasses import dataclass

import cv2
import numpy as np

SAMPLES = 3  # per pixel and axis


@dataclass(frozen=True, eq=False)
class ShopPicture:
    image: np.ndarray
    """(size, size, 3), BGR."""
    mask: np.ndarray
    faces: dict[str, np.ndarray]
    """The (4, 2) corners, clockwise from the top left, of those of front, left, right and top that are in view."""


def shop_picture(
    front: np.ndarray,
    side: np.ndarray,
    top: np.ndarray,
    *,
    shape: tuple[float, float, float] = (1, 2, 0.8),
    yaw: float = 25,
    elevation: float = 10,
    distance: float = 5,
    gable: bool = False,
    size: int = 300,
    fill: float = 0.8,
    ground: tuple[int, int, int] = (255, 255, 255),
    shadow: float = 0,
    reflection: float = 0,
    quality: int | None = None,
) -> ShopPicture:
    """Render a box of `shape` (width, height, depth) printed with three BGR images.

    A positive `yaw` shows the right side; angles are in degrees and `distance` is in the box's longest edges. The box
    spans `fill` of the picture. `shadow` and `reflection` are opacities and `quality` is the JPEG quality.
    """
    panels, fine = _panels(front, side, top, shape, gable), size * SAMPLES
    rotation = cv2.Rodrigues(np.radians([elevation, 0.0, 0]))[0] @ cv2.Rodrigues(np.radians([0.0, yaw, 0]))[0]

    def view(points: np.ndarray) -> np.ndarray:
        seen = (np.add(points, (0, shape[1] / 2, 0))) @ rotation.T + (0, 0, distance * max(shape))
        return seen[:, :2] / seen[:, 2:]

    extent = view(np.vstack([corners for corners, _, _ in panels.values()]))
    centre, focal = (extent.min(0) + extent.max(0)) / 2, fill * fine / np.ptp(extent, axis=0).max()

    def project(points: np.ndarray) -> np.ndarray:
        return ((view(points) - centre) * focal + (fine - 1) / 2).astype(np.float32)

    canvas, mask = np.full((fine, fine, 3), ground, np.float32), np.zeros((fine, fine), np.float32)
    visible = {name: panel for name, panel in panels.items() if cv2.contourArea(project(panel[0]), True) > 1}
    if shadow:
        floor = np.array([(-1, 0, -1), (2, 0, -0.5), (2, 0, 1.5), (-1, 0, 1)]) * shape / 2
        cast = cv2.fillConvexPoly(np.zeros_like(mask), project(floor).astype(np.int32), shadow)
        canvas *= 1 - cv2.blur(cv2.blur(cast, (fine // 24,) * 2), (fine // 24,) * 2)[..., None]
    for name, (corners, texture, light) in visible.items():
        if reflection and name in ("front", "left", "right"):
            fade = reflection * np.clip(np.linspace(-4, 1, len(texture)), 0, 1)[:, None]
            _paint(canvas, texture * np.float32(light), project(corners * (1, -1, 1)), fade)
    for corners, texture, light in visible.values():
        mask += _paint(canvas, texture * np.float32(light), project(corners), 1.0)
    image = cv2.resize(canvas, (size, size), interpolation=cv2.INTER_AREA).round().clip(0, 255).astype(np.uint8)
    if quality is not None:
        image = cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR)
    names = visible.keys() & {"front", "left", "right", "top"}
    faces = {name: (project(visible[name][0]) + 0.5) / SAMPLES - 0.5 for name in sorted(names)}
    return ShopPicture(image, cv2.resize(mask, (size, size), interpolation=cv2.INTER_AREA) > 0.5, faces)


def _panels(
    front: np.ndarray, side: np.ndarray, top: np.ndarray, shape: tuple[float, float, float], gable: bool
) -> dict[str, tuple[np.ndarray, np.ndarray, float]]:
    """Corners (x right, y down, z away; the floor is y = 0), print and lighting of each panel, in painting order."""
    x, y, z = shape[0] / 2, -shape[1], shape[2] / 2
    board, ridge, seal = np.full((8, 8, 3), 240, np.uint8), y - 0.8 * z, y - 1.15 * z
    panels = {"top": ([(-x, y, z), (x, y, z), (x, y, -z), (-x, y, -z)], top, 0.9)}
    if gable:
        panels = {
            "left gable": ([(-x, ridge, 0.01), (-x, ridge, 0), (-x, y, -z), (-x, y, z)], board, 0.7),
            "right gable": ([(x, ridge, 0), (x, ridge, 0.01), (x, y, z), (x, y, -z)], board, 0.7),
            "roof": ([(-x, ridge, 0), (x, ridge, 0), (x, y, -z), (-x, y, -z)], top, 0.92),
            "seal": ([(-x, seal, 0), (x, seal, 0), (x, ridge, 0), (-x, ridge, 0)], board, 0.97),
        }
    panels["left"] = ([(-x, y, z), (-x, y, -z), (-x, 0, -z), (-x, 0, z)], side, 0.88)
    panels["right"] = ([(x, y, -z), (x, y, z), (x, 0, z), (x, 0, -z)], side, 0.8)
    panels["front"] = ([(-x, y, -z), (x, y, -z), (x, 0, -z), (-x, 0, -z)], front, 0.97)
    return {name: (np.array(corners), texture, light) for name, (corners, texture, light) in panels.items()}


def _paint(canvas: np.ndarray, texture: np.ndarray, corners: np.ndarray, opacity: np.ndarray | float) -> np.ndarray:
    """Blend `texture` into the quadrilateral `corners`, and return the opacity it has on the canvas."""
    rows, cols = texture.shape[:2]
    edges = np.array([(0, 0), (cols, 0), (cols, rows), (0, rows)], np.float32) - 0.5
    homography, size = cv2.getPerspectiveTransform(edges, corners), canvas.shape[1::-1]
    alpha = cv2.warpPerspective(np.full((rows, cols), opacity, np.float32), homography, size, flags=cv2.INTER_NEAREST)
    warped = cv2.warpPerspective(texture, homography, size, borderMode=cv2.BORDER_REPLICATE)
    canvas += alpha[..., None] * (warped - canvas)
    return alpha
