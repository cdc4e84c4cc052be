"""The views at working resolution, in a frame where the object lies in the unit sphere."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mitd_ros.enrollment.stereo.cameras import Box, Sphere, stereo_partners, transform

# Of a window's size, on each side. It shows the colours of the background, and the table.
MARGIN = 0.1
# Of the working size. It bounds the cost of a window that is much larger than the others.
MAX_SIDE = 2.0


@dataclass(frozen=True, eq=False)
class Photos:
    """What the caller gave, checked."""

    images: Sequence[np.ndarray]
    k: np.ndarray
    poses: np.ndarray
    boxes: Sequence[Box | None]

    @property
    def frame(self) -> Box:
        """The box of a whole photo."""
        return 0, 0, self.images[0].shape[1], self.images[0].shape[0]


@dataclass(frozen=True, eq=False)
class Crops:
    """Stacks with one entry a view; all pictures have one size."""

    sphere: Sphere
    colour: np.ndarray
    grey: np.ndarray
    k: np.ndarray
    poses: np.ndarray
    from_photo: np.ndarray
    """(n, 3, 3): the pixels of a photo to those of its crop."""
    in_photo: np.ndarray
    """The pixels that the photo has."""
    in_window: np.ndarray
    """The pixels that are worth matching."""
    in_box: np.ndarray
    """The pixels that may show the object."""
    partners: list[np.ndarray]
    is_tight: bool = False
    """Whether every view has a box that touches the object."""

    def __len__(self) -> int:
        return len(self.grey)

    @property
    def pixel(self) -> float:
        """The width of a pixel at the object."""
        return float(np.median(np.abs(self.poses[:, 2, 3]) / self.k[:, 0, 0]))


def crop_photos(photos: Photos, sphere: Sphere, windows: Sequence[Box], size: float) -> Crops:
    """Cut out the `windows`, shrunk until a typical one has about `size` squared pixels."""
    poses = photos.poses.copy()
    poses[:, :3, 3] = transform(photos.poses, sphere.centre[None])[:, 0] / sphere.radius
    corners, sides = np.hsplit(np.array(windows, float), 2)
    centres, sides = corners + (sides - 1) / 2, sides + 2 * MARGIN * sides.mean(axis=1, keepdims=True)
    nearness = np.clip(np.abs(poses[:, 2, 3:]) / np.median(np.abs(poses[:, 2, 3])), 1 / 3, 3)
    scales = nearness * size / np.sqrt(np.median((sides * nearness).prod(axis=1)))
    scales = np.minimum(np.minimum(scales, 1), MAX_SIDE * size / sides.max(axis=1, keepdims=True))
    shape = np.ceil((sides * scales).max(axis=0)).astype(int).clip(32)
    cuts = [_cut(*each, shape) for each in zip(photos.images, centres, scales[:, 0], strict=True)]
    colour, from_photo = (np.stack(part) for part in zip(*cuts, strict=True))

    def paint(boxes: Sequence) -> np.ndarray:
        return np.stack([_paint(box, warp, shape) for box, warp in zip(boxes, from_photo, strict=True)])

    grey = np.stack([cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in colour])
    in_photo = paint([photos.frame] * len(cuts))
    in_window = paint(list(np.hstack([centres - sides / 2, sides]))) & in_photo
    in_box = paint([_opened(box or photos.frame, photos.frame) for box in photos.boxes])
    k = from_photo @ photos.k
    return Crops(sphere, colour, grey, k, poses, from_photo, in_photo, in_window, in_box, stereo_partners(poses))


def depth_in_photo(crops: Crops, view: int, depth: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A crop's depth map at the size `shape` of its photo, and in the caller's unit."""
    layers = np.dstack([depth * crops.sphere.radius, depth > 0]).astype(np.float32)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    total, cover = cv2.split(cv2.warpAffine(layers, crops.from_photo[view, :2], (shape[1], shape[0]), flags=flags))
    return np.divide(total, cover, out=np.zeros_like(total), where=cover > 0.75)


def _cut(image: np.ndarray, centre: np.ndarray, scale: float, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The BGR crop round `centre`, and the warp to it."""
    full = np.array(image.shape[1::-1])
    size = np.maximum(np.rint(full * scale), 1).astype(int)
    small, zoom = cv2.resize(image, tuple(size.tolist()), interpolation=cv2.INTER_AREA), size / full
    shift = np.rint(shape / 2 - centre * zoom)
    crop = cv2.warpAffine(
        small, np.c_[np.eye(2), shift], tuple(shape.tolist()), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
    )
    warp = np.vstack([np.c_[np.diag(zoom), (zoom - 1) / 2 + shift], (0, 0, 1)])
    return crop if crop.ndim == 3 else cv2.cvtColor(crop, cv2.COLOR_GRAY2BGR), warp


def _opened(box: Box, frame: Box) -> Box:
    """The object may go on beyond a side of its box that lies on the photo's edge."""
    low, high, far = np.array(box[:2], float), np.add(box[:2], box[2:]), 10.0 * max(frame)
    low, high = np.where(low <= 1, -far, low), np.where(high >= np.subtract(frame[2:], 1), far, high)
    return low[0], low[1], high[0] - low[0], high[1] - low[1]


def _paint(box: Box, warp: np.ndarray, shape: np.ndarray) -> np.ndarray:
    x, y = ((np.arange(shape[axis]) - warp[axis, 2]) / warp[axis, axis] - box[axis] for axis in range(2))
    return ((y >= -1) & (y <= box[3]))[:, None] & (x >= -1) & (x <= box[2])
