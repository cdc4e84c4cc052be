"""Scenes rendered from the bundled pictures, with exact truth, for the demo, the tests and the benchmarks."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.media.files import read_image
from mitd_ros.media.frame import DEFAULT_RATE, Frame
from mitd_ros.vision.geometry.camera import Camera

_FOLDER = Path(__file__).parent / "pictures"
PICTURES = tuple(sorted(path.stem for path in _FOLDER.glob("*.jpg")))
SHAPE = (480, 640)
FOCAL = 600.0
DEMO_K = np.array([[FOCAL, 0, 319.5], [0, FOCAL, 239.5], [0, 0, 1]])
DEMO_FRAMES = 120


def picture(name: str) -> np.ndarray:
    """One of `PICTURES`, as BGR."""
    if name not in PICTURES:
        raise MitdError(f"there is no bundled picture {name!r}; there are {', '.join(PICTURES)}")
    image = read_image(_FOLDER / f"{name}.jpg")
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def backdrop(name: str, shape: tuple[int, int] = SHAPE) -> np.ndarray:
    """A bundled picture stretched to `shape` (rows, columns)."""
    return cv2.resize(picture(name), shape[::-1], interpolation=cv2.INTER_CUBIC)


@dataclass(frozen=True, eq=False)
class Placement:
    """Where a flat picture stands before a pinhole camera."""

    homography: np.ndarray
    """(3, 3), from its pixels to the frame's."""
    corners: np.ndarray
    """(4, 2) in the frame, clockwise from its top left: its outer edges, half a pixel beyond the pixel centres."""
    k: np.ndarray
    unit_pose: np.ndarray
    """`pose` of a picture one metre wide."""

    def pose(self, width: float) -> np.ndarray:
        """(4, 4), target to camera, if the picture is `width` metres wide: x right, y up, z out of its face."""
        pose = self.unit_pose.copy()
        pose[:3, 3] *= width
        return pose


def place(
    reference: np.ndarray,
    *,
    size: float = 240,
    centre: tuple[float, float] | None = None,
    tilt: float = 0,
    axis: float = 0,
    roll: float = 0,
    shape: tuple[int, int] = SHAPE,
    focal: float = FOCAL,
) -> Placement:
    """Stand `reference` before a camera whose frames have `shape` (rows, columns).

    Untilted, its long side covers `size` pixels. Its middle falls on `centre` (x, y), by default the frame's. It is
    turned clockwise by `roll`, then by `tilt` about a line at `axis` clockwise from the frame's x axis, in degrees.
    """
    rows, cols = reference.shape[:2]
    k = np.array([[focal, 0, (shape[1] - 1) / 2], [0, focal, (shape[0] - 1) / 2], [0, 0, 1]], dtype=float)
    tilt, axis, roll = np.radians([tilt, axis, roll])
    tilted = cv2.Rodrigues(tilt * np.array([np.cos(axis), np.sin(axis), 0]))[0]
    pose = np.eye(4)
    pose[:3, :3] = tilted @ cv2.Rodrigues(np.array([0, 0, roll]))[0] @ np.diag([1, -1, -1])
    middle = k[:2, 2] if centre is None else centre
    pose[:3, 3] = np.linalg.solve(k, [*middle, 1]) * focal * max(rows, cols) / (cols * size)
    to_face = np.array([[1, 0, -(cols - 1) / 2], [0, -1, (rows - 1) / 2], [0, 0, cols]])
    homography = k @ pose[:3, [0, 1, 3]] @ to_face
    homography /= homography[2, 2]
    return Placement(homography, _corners(reference, homography), k, pose)


def paste(reference: np.ndarray, homography: np.ndarray, background: np.ndarray) -> np.ndarray:
    """A copy of `background` (grey or BGR) with `reference` (grey, BGR or BGRA) drawn on it, free of aliasing."""
    frame, corners = background.copy(), _corners(reference, homography)
    x0, y0 = np.clip(np.floor(corners.min(axis=0)) - 1, 0, frame.shape[1::-1]).astype(int)
    x1, y1 = np.clip(np.ceil(corners.max(axis=0)) + 2, 0, frame.shape[1::-1]).astype(int)
    if x0 == x1 or y0 == y1:
        return frame
    rows, cols = reference.shape[:2]
    channels = reference.shape[2] if reference.ndim == 3 else 1
    layer = (
        reference
        if channels == 4
        else cv2.cvtColor(reference, cv2.COLOR_BGR2BGRA if channels == 3 else cv2.COLOR_GRAY2BGRA)
    )
    # Each frame pixel averages 2x2 samples, of a copy shrunk along each side to no finer than those samples.
    top, right, bottom, left = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1)
    width, height = min(cols, int(2 * max(top, bottom)) + 1), min(rows, int(2 * max(left, right)) + 1)
    layer = cv2.resize(cv2.cvtColor(layer, cv2.COLOR_RGBA2mRGBA), (width, height), interpolation=cv2.INTER_AREA)
    warp = _zoom(2, 2, x0, y0) @ homography @ _zoom(cols / width, rows / height)
    samples = cv2.warpPerspective(layer, warp, (2 * (x1 - x0), 2 * (y1 - y0)))
    patch = cv2.resize(samples, (x1 - x0, y1 - y0), interpolation=cv2.INTER_AREA)
    colours = cv2.cvtColor(patch, cv2.COLOR_BGRA2BGR if frame.ndim == 3 else cv2.COLOR_BGRA2GRAY)
    clear = cv2.bitwise_not(cv2.extractChannel(patch, 3))
    clear = cv2.cvtColor(clear, cv2.COLOR_GRAY2BGR) if frame.ndim == 3 else clear
    frame[y0:y1, x0:x1] = cv2.add(colours, cv2.multiply(frame[y0:y1, x0:x1], clear, scale=1 / 255))
    return frame


def expose(
    image: np.ndarray, rng: np.random.Generator, *, blur: float = 0.6, noise: float = 2.0, light: float = 0.15
) -> np.ndarray:
    """What a camera makes of `image`: `blur` (sigma, pixels), a gain within `light` of 1, `noise` (sigma, levels)."""
    soft = cv2.GaussianBlur(image, (0, 0), blur) if blur else image
    grain = rng.standard_normal(image.shape[:2], dtype=np.float32)
    grain = grain if image.ndim == 2 else cv2.merge([grain] * image.shape[2])
    return cv2.addWeighted(soft, 1 + rng.uniform(-light, light), grain, noise, 0, dtype=cv2.CV_8U)


def demo_target() -> tuple[str, np.ndarray, float]:
    """The name, picture and width in metres of the target in `demo_clip`."""
    return "coffee", picture("coffee"), 0.15


def demo_placement(reference: np.ndarray, index: int) -> Placement:
    """The truth of one frame of `demo_clip`. The path closes, so the clip can loop."""
    phase = 2 * np.pi * index / DEMO_FRAMES
    centre = (320 + 120 * np.sin(phase), 240 + 50 * np.sin(2 * phase))
    size, tilt, roll = 250 - 60 * np.cos(phase), 33 + 9 * np.sin(2 * phase), 16 * np.sin(phase)
    return place(reference, size=size, centre=centre, tilt=tilt, axis=60 + 55 * np.sin(phase), roll=roll)


def demo_clip() -> Iterator[Frame]:
    """Four seconds of `demo_target` turning before a cluttered wall, seen by a camera with `DEMO_K`."""
    reference, camera, rng = demo_target()[1], Camera(DEMO_K), np.random.default_rng(0)
    wall = backdrop("brick")
    for name, centre, roll in (("rocket", (130, 110), -6), ("chelsea", (520, 380), 5), ("camera", (530, 100), 3)):
        poster = picture(name)
        wall = paste(poster, place(poster, size=180, centre=centre, roll=roll).homography, wall)
    for index in range(DEMO_FRAMES):
        image = paste(reference, demo_placement(reference, index).homography, wall)
        yield Frame(expose(image, rng, light=0.02), index / DEFAULT_RATE, f"demo#{index}", camera)


def _corners(reference: np.ndarray, homography: np.ndarray) -> np.ndarray:
    rows, cols = reference.shape[:2]
    edges = np.array([[(0, 0), (cols, 0), (cols, rows), (0, rows)]]) - 0.5
    return cv2.perspectiveTransform(edges, homography)[0]


def _zoom(x: float, y: float, left: float = 0, top: float = 0) -> np.ndarray:
    """Pixel coordinates after cropping at (left, top) and resizing by (x, y)."""
    return np.array([[x, 0, (0.5 - left) * x - 0.5], [0, y, (0.5 - top) * y - 0.5], [0, 0, 1]])
