"""Detections and enrolled features drawn for people."""

import zlib
from collections.abc import Iterable
from itertools import combinations

import cv2
import numpy as np

from mitd_ros.media.lettering import lettering
from mitd_ros.media.shapes import CUBE, bounding_box
from mitd_ros.recognition.detection import Detection
from mitd_ros.vision.geometry.camera import Camera

Colour = tuple[int, int, int]
_PALETTE = ((0, 225, 255), (255, 220, 60), (255, 130, 255), (60, 165, 255), (150, 255, 150), (255, 190, 170))
_AXES = ((40, 40, 255), (40, 220, 40), (255, 110, 30))  # x red, y green, z blue, as in RViz
_EDGE_POINTS = 9  # along an edge of a box, which a lens bends
_HIDDEN_OPACITY = 0.45  # of the edges behind a solid
_SHIFT = 4  # OpenCV draws at 1/16 pixel


def annotate(image: np.ndarray, detections: Iterable[Detection], camera: Camera | None = None) -> np.ndarray:
    """A BGR copy of `image` with each detection's outline, name, id and score, and with a camera its pose axes.

    A dot marks the target's top left corner. With a camera, a solid that has a pose gets its 3D box instead.
    """
    canvas, weight = _canvas(image)
    for detection in detections:
        colour = _PALETTE[(zlib.crc32(detection.name.encode()) + (detection.track_id or 0)) % len(_PALETTE)]
        corners = None if camera is None else _box(canvas, detection, camera, colour, weight)
        if corners is None:
            corners = detection.corners
            _outline(canvas, corners, colour, weight)
        words = [detection.name, *([] if detection.track_id is None else [f"#{detection.track_id}"])]
        words.append(f"{detection.score:.2f}")
        if detection.pose is not None:
            words.append(f"{np.linalg.norm(detection.pose[:3, 3]):.2f} m")
            if camera is not None and detection.size is not None:
                _axes(canvas, detection.pose, 0.45 * min(detection.size), camera, weight)
        _label(canvas, "  ".join(words), corners, colour, weight)
    return canvas


def draw_features(image: np.ndarray, outline: np.ndarray, features: np.ndarray) -> np.ndarray:
    """A BGR copy of an enrolled view with its (4, 2) outline and its (n, 3) features: x, y and radius."""
    canvas, weight = _canvas(image)
    rings, circles = canvas.copy(), _fixed(features).tolist()
    for x, y, radius in circles:
        cv2.circle(rings, (x, y), radius, _AXES[1], max(weight // 2, 1), cv2.LINE_AA, _SHIFT)
    canvas = cv2.addWeighted(canvas, 0.8, rings, 0.2, 0)  # faint, or hundreds of them would hide the picture
    for x, y, _ in circles:
        cv2.circle(canvas, (x, y), weight * 3 // 4 << _SHIFT, _AXES[1], cv2.FILLED, cv2.LINE_AA, _SHIFT)
    _outline(canvas, outline, _PALETTE[0], weight)
    return canvas


def side_by_side(images: list[np.ndarray], *, height: int = 600, columns: int = 3) -> np.ndarray:
    """BGR pictures on one sheet, each fitted into a cell of 4:3. A single one is returned as it is."""
    if len(images) == 1:
        return images[0]
    width, columns = height * 4 // 3, min(columns, len(images))
    sheet = np.full((-(-len(images) // columns) * height, columns * width, 3), 40, np.uint8)
    for index, image in enumerate(images):
        zoom = min(height / image.shape[0], width / image.shape[1])
        rows, cols = (max(int(side * zoom), 1) for side in image.shape[:2])
        top, left = index // columns * height + (height - rows) // 2, index % columns * width + (width - cols) // 2
        sheet[top : top + rows, left : left + cols] = cv2.resize(image, (cols, rows), interpolation=cv2.INTER_AREA)
    return sheet


def _canvas(image: np.ndarray) -> tuple[np.ndarray, int]:
    """A BGR copy to draw on, and a line weight that suits its size."""
    code = {(): cv2.COLOR_GRAY2BGR, (1,): cv2.COLOR_GRAY2BGR, (4,): cv2.COLOR_BGRA2BGR}.get(image.shape[2:])
    return image.copy() if code is None else cv2.cvtColor(image, code), max(2, round(max(image.shape) / 450))


def _fixed(values: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(np.nan_to_num(values), -1e5, 1e5) * (1 << _SHIFT)).astype(np.int32)


def _outline(canvas: np.ndarray, corners: np.ndarray, colour: Colour, weight: int) -> None:
    points = _fixed(corners)
    cv2.polylines(canvas, [points], True, colour, weight, cv2.LINE_AA, _SHIFT)
    cv2.circle(canvas, tuple(points[0].tolist()), 2 * weight << _SHIFT, colour, cv2.FILLED, cv2.LINE_AA, _SHIFT)


def _box(canvas: np.ndarray, found: Detection, camera: Camera, colour: Colour, weight: int) -> np.ndarray | None:
    """Draw a solid's box, and give its (8, 2) corners. None for a flat target, or a box partly behind the lens."""
    if (bounds := bounding_box(found)) is None:
        return None
    pose, extent = bounds
    corners = CUBE * extent @ pose[:3, :3].T + pose[:3, 3]
    if not extent[2] or corners[:, 2].min() <= 0:
        return None
    eye = -pose[:3, 3] @ pose[:3, :3]
    faces_camera = np.sign(CUBE) * eye > extent / 2  # of the three faces at each corner
    seen: list[np.ndarray] = []
    hidden: list[np.ndarray] = []
    for first, second in combinations(range(len(CUBE)), 2):
        if (shared := CUBE[first] == CUBE[second]).sum() == 2:
            edge = _fixed(camera.project(np.linspace(corners[first], corners[second], _EDGE_POINTS)))
            (seen if faces_camera[first, shared].any() else hidden).append(edge)
    behind = cv2.polylines(canvas.copy(), hidden, False, colour, weight // 2, cv2.LINE_AA, _SHIFT)
    cv2.addWeighted(behind, _HIDDEN_OPACITY, canvas, 1 - _HIDDEN_OPACITY, 0, canvas)
    cv2.polylines(canvas, seen, False, colour, weight, cv2.LINE_AA, _SHIFT)
    return camera.project(corners)


def _axes(canvas: np.ndarray, pose: np.ndarray, length: float, camera: Camera, weight: int) -> None:
    ends = pose[:3, 3] + length * np.vstack((np.zeros(3), pose[:3, :3].T))
    if ends[:, 2].min() <= 0:
        return
    origin, *tips = _fixed(camera.project(ends)).tolist()
    for tip, colour in zip(tips, _AXES, strict=True):
        cv2.line(canvas, tuple(origin), tuple(tip), (0, 0, 0), 2 * weight + 1, cv2.LINE_AA, _SHIFT)
        cv2.line(canvas, tuple(origin), tuple(tip), colour, weight + 1, cv2.LINE_AA, _SHIFT)


def _label(canvas: np.ndarray, text: str, corners: np.ndarray, colour: Colour, weight: int) -> None:
    """Black on `colour`, above the highest corner, moved as far as it takes to stay in the picture."""
    ink = lettering(text, 8 * weight)[: canvas.shape[0], : canvas.shape[1]]
    (rows, cols), (x, y) = ink.shape, _fixed(corners[corners[:, 1].argmin()]) >> _SHIFT
    left = np.clip(x - cols * (x > corners[:, 0].mean()), 0, canvas.shape[1] - cols)
    top = np.clip(y - rows - 3 * weight, 0, canvas.shape[0] - rows)
    canvas[top : top + rows, left : left + cols] = (1 - ink[..., None] / np.float32(255)) * np.array(colour, np.float32)
