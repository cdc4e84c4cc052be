"""A carton printed with the bundled pictures, rendered with exact truth, for the demo and the tests."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from mitd_ros.media.frame import DEFAULT_RATE, Frame
from mitd_ros.media.scenes import DEMO_K, backdrop, expose, paste, picture
from mitd_ros.vision.geometry.camera import Camera
from mitd_ros.vision.geometry.homography import SQUARE, area, warp_onto, whole

CARTON_NAME = "carton"
CARTON_SIZE = (0.12, 0.14, 0.09)
"""Width, height and depth in metres."""
CARTON_FRAMES = 150
_PRINT_DENSITY = 3000  # pixels a metre
_LEAST_AREA = 30  # pixels of a face that is drawn
# Each face's picture, and the directions of that picture's right and up in the carton's frame.
_FACES = {
    "front": ("astronaut", (1, 0, 0), (0, 1, 0)),
    "right": ("chelsea", (0, 0, -1), (0, 1, 0)),
    "back": ("coffee", (-1, 0, 0), (0, 1, 0)),
    "left": ("camera", (0, 0, 1), (0, 1, 0)),
    "top": ("rocket", (1, 0, 0), (0, 0, -1)),
    "bottom": ("hubble_deep_field", (1, 0, 0), (0, 0, 1)),
}


def carton_faces() -> dict[str, np.ndarray]:
    """The picture of each face, as `Library.enroll_carton` takes them."""
    faces = {}
    for face, (name, *axes) in _FACES.items():
        image, size = picture(name), np.rint(np.abs(axes) @ CARTON_SIZE * _PRINT_DENSITY).astype(int)
        width, height = (size * min(image.shape[1::-1] / size)).astype(int)
        left, top = (image.shape[1] - width) // 2, (image.shape[0] - height) // 2
        crop = image[top : top + height, left : left + width]
        faces[face] = cv2.resize(crop, tuple(size.tolist()), interpolation=cv2.INTER_AREA)
    return faces


def turned_pose(turn: float, *, tip: float = 20, position: tuple[float, float, float] = (0, 0, 0.42)) -> np.ndarray:
    """(4, 4), object to camera: turned by `turn` degrees to show its right, then tipped by `tip` to show its top."""
    tipped, turned = (cv2.Rodrigues(vector)[0] for vector in np.radians([(tip, 0, 0), (0, -turn, 0)]))
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = np.diag([1, -1, -1]) @ tipped @ turned, position
    return pose


def face_corners(face: str, pose: np.ndarray) -> np.ndarray:
    """(4, 2) in a frame of `DEMO_K`, from the face's top left. The carton's origin is its centre."""
    _, right, up = _FACES[face]
    points = (SQUARE * (1, -1) @ np.array([right, up]) + np.cross(right, up)) * CARTON_SIZE / 2
    return Camera(DEMO_K).project(points @ pose[:3, :3].T + pose[:3, 3])


def paste_carton(faces: Mapping[str, np.ndarray], pose: np.ndarray, background: np.ndarray) -> np.ndarray:
    for face, image in faces.items():
        if area(corners := face_corners(face, pose)) > _LEAST_AREA:
            background = paste(image, warp_onto(corners) @ np.linalg.inv(whole(image.shape)), background)
    return background


def carton_pose(index: int) -> np.ndarray:
    """The truth of one frame of `carton_clip`. The path closes, so the clip can loop."""
    phase = 2 * np.pi * index / CARTON_FRAMES
    position = (0.04 * np.sin(phase), 0.01 * np.sin(2 * phase), 0.38 + 0.02 * np.cos(phase))
    return turned_pose(np.degrees(phase), tip=24 - 6 * np.cos(phase), position=position)


def carton_clip() -> Iterator[Frame]:
    """Five seconds in which the carton makes a full turn before a wall, seen by a camera with `DEMO_K`."""
    faces, wall, camera, rng = carton_faces(), backdrop("brick"), Camera(DEMO_K), np.random.default_rng(0)
    for index in range(CARTON_FRAMES):
        image = expose(paste_carton(faces, carton_pose(index), wall), rng, light=0.02)
        yield Frame(image, index / DEFAULT_RATE, f"carton#{index}", camera)
