"""The undistorted frame, on which a plane's image is a homography of the plane."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from mitd_ros.errors import MitdError
from mitd_ros.vision.geometry.distortion import Distortion

_MOST_PIXELS = 3.0  # of the undistorted frame, in frames
_WIDEST_ANGLE = math.radians(80)  # beyond it a pinhole stretches a picture more than thirtyfold
_LONGEST_SIDE = 32_000  # OpenCV's fixed-point maps hold 16-bit positions
_REACHES = math.tan(_WIDEST_ANGLE) * 0.98 ** np.arange(600)
_BAND = 400_000  # pixels of the maps that are computed at once
_KEPT_AFTER = 2  # frames' worth of pixels
_SHARP = 0.1  # pixels by which a cell's centre may be out of line with its neighbours; the error is an eighth of it
_OUTSIDE = -512.0
_FOCAL_PER_CELL = 20  # pixels of focal length for each pixel of a cell, within which the maps are straight to 0.02 px

Maps = tuple[np.ndarray, np.ndarray]
"""For `cv2.remap`: whole pixels and their fractions."""


class Lens:
    """Frames of one shape from one camera. `Camera.lens` makes and keeps these.

    An undistorted frame keeps the focal lengths, and so the resolution at the centre. A lens is cheap to make, since
    an autofocus camera needs a new one for every frame.
    """

    def __init__(self, k: np.ndarray, distortion: Distortion | None, shape: tuple[int, int]) -> None:
        self._frame_k, self._distortion = k, distortion
        self._maps: Maps | None = None
        self._mapped = 0
        self.distorted = distortion is not None
        self.shape = shape
        """Rows and columns of the undistorted frame."""
        self.k = k.copy()
        """The undistorted camera matrix."""
        if distortion is not None:
            origin, self.shape = self._extent(distortion, shape)
            self.k[:2, 2] -= origin
        self.k.flags.writeable = False

    def crop(self, image: np.ndarray, x0: int, y0: int, x1: int, y1: int) -> np.ndarray:
        """`undistorted[y0:y1, x0:x1]` of a frame. Where that passes the frame's edge, the edge is repeated."""
        if not self.distorted:
            return image[y0:y1, x0:x1]
        rows, columns = range(self.shape[0])[y0:y1], range(self.shape[1])[x0:x1]
        crop = np.empty((len(rows), len(columns), *image.shape[2:]), image.dtype)
        for band, maps in self._bands(rows, columns) if crop.size else ():
            cv2.remap(image, *maps, cv2.INTER_LINEAR, crop[band], cv2.BORDER_REPLICATE)
        return crop

    def sources(self, points: np.ndarray) -> np.ndarray:
        """`distort` for many (rows, columns, 2) float32 points, to the pixel."""
        if not self.distorted:
            return points
        x, y = (np.nan_to_num(points[..., axis]).clip(0, self.shape[1 - axis] - 1).round() for axis in (0, 1))
        rows, columns = (range(int(values.min()), int(values.max()) + 1) for values in (y, x))
        wholes = [whole for _, (whole, _) in self._bands(rows, columns)]
        whole = np.concatenate(wholes) if wholes[1:] else wholes[0]
        return cv2.remap(whole, x - columns.start, y - rows.start, cv2.INTER_NEAREST).astype(np.float32)

    def distort(self, points: np.ndarray) -> np.ndarray:
        """(N, 2) undistorted pixels to frame pixels."""
        points = np.array(points, float)
        if self._distortion is None:
            return points
        return _pixels(self._distortion.apply(_normalised(points, self.k)), self._frame_k)

    def undistort(self, points: np.ndarray) -> np.ndarray:
        """(N, 2) frame pixels to undistorted pixels. The corners of a very wide frame lie outside what is kept."""
        points = np.array(points, float)
        if self._distortion is None:
            return points
        return _pixels(self._distortion.undo(_normalised(points, self._frame_k)), self.k)

    def ray(self, point: np.ndarray) -> np.ndarray:
        """The unit ray through an undistorted pixel, in the optical frame."""
        x, y = _normalised(np.asarray(point, float), self.k)
        return np.array([x, y, 1.0]) / math.hypot(x, y, 1.0)

    def _extent(self, distortion: Distortion, shape: tuple[int, int]) -> tuple[np.ndarray, tuple[int, int]]:
        """The box around the undistorted frame, narrowed to the widest view that fits the budget of pixels."""
        rows, columns = shape
        across, down = np.linspace(0, columns - 1, 33), np.linspace(0, rows - 1, 33)
        # A lens is one-to-one, so the frame's edge gives the box.
        edge = np.concatenate([_grid(across, down[::32]).reshape(-1, 2), _grid(across[::32], down).reshape(-1, 2)])
        rays = distortion.undo(_normalised(edge, self._frame_k))
        low, high = rays.min(axis=0), rays.max(axis=0)
        # A region of interest may lie to one side of the axis: shrink towards its ray that is nearest to the axis.
        anchor, reaches = np.clip(0, low, high), _REACHES[:, None]
        origins = np.floor(_pixels(np.maximum(low, anchor - reaches), self._frame_k) + 1e-3)
        sizes = np.maximum(np.ceil(_pixels(np.minimum(high, anchor + reaches), self._frame_k) - 1e-3) - origins + 1, 1)
        fits = (sizes[:, 0] * sizes[:, 1] <= _MOST_PIXELS * rows * columns) & (sizes <= _LONGEST_SIDE).all(axis=1)
        if not fits.any():
            raise MitdError("the camera's matrix and distortion describe no lens")
        width, height = sizes[fits.argmax()]
        return origins[fits.argmax()], (int(height), int(width))

    def _bands(self, rows: range, columns: range) -> Iterator[tuple[slice, Maps]]:
        """The maps of a window. Those of the whole are kept only once this lens has proved to last."""
        self._mapped += len(rows) * len(columns)
        if self._maps is None and self._mapped > _KEPT_AFTER * self.shape[0] * self.shape[1]:
            maps = np.empty((*self.shape, 2), np.int16), np.empty(self.shape, np.uint16)
            for band, computed in self._computed_bands(*map(range, self.shape)):
                maps[0][band], maps[1][band] = computed
            self._maps = maps
        if self._maps is None:
            return self._computed_bands(rows, columns)
        window = np.s_[rows.start : rows.stop, columns.start : columns.stop]
        return iter([(slice(None), (self._maps[0][window], self._maps[1][window]))])

    def _computed_bands(self, rows: range, columns: range) -> Iterator[tuple[slice, Maps]]:
        height = max(_BAND // len(columns), 64)
        for top in range(0, len(rows), height):
            yield slice(top, top + height), self._computed(rows[top : top + height], columns)

    def _computed(self, rows: range, columns: range) -> Maps:
        """Exact at the centres of square cells and linear between them, but for cells in which they bend sharply."""
        side = 2 ** int(min(max(math.log(min(self.k[0, 0], self.k[1, 1]) / _FOCAL_PER_CELL, 4), 0), 4))
        down, across = (np.arange(span.start // side - 1, span[-1] // side + 2) * side for span in (rows, columns))
        centres = self._exact(_grid(across, down) + (side - 1) / 2)
        sources = cv2.resize(centres, (len(across) * side, len(down) * side))
        bends = np.abs(cv2.Laplacian(centres, -1)[1:-1, 1:-1])
        if bends.max() > _SHARP:
            row, column = np.add(np.nonzero(bends.max(axis=2) > _SHARP), 1)
            points = np.column_stack([across[column], down[row]])[:, None, None] + _grid(*np.indices((2, side))[1])
            sources.reshape(len(down), side, len(across), side, 2)[row, :, column] = self._exact(points)
        sources = sources[rows.start - down[0] : rows.stop - down[0], columns.start - across[0] :][:, : len(columns)]
        return cv2.convertMaps(sources, None, cv2.CV_16SC2)  # type: ignore[call-overload]

    def _exact(self, points: np.ndarray) -> np.ndarray:
        return self.distort(points).clip(_OUTSIDE, _LONGEST_SIDE).astype(np.float32)


def _grid(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    points = np.empty((len(down), len(across), 2))
    points[..., 0], points[..., 1] = across, down[:, None]
    return points


def _normalised(pixels: np.ndarray, k: np.ndarray) -> np.ndarray:
    y = (pixels[..., 1] - k[1, 2]) / k[1, 1]
    return np.stack([(pixels[..., 0] - k[0, 2] - k[0, 1] * y) / k[0, 0], y], axis=-1)


def _pixels(points: np.ndarray, k: np.ndarray) -> np.ndarray:
    x, y = points[..., 0], points[..., 1]
    return np.stack([k[0, 0] * x + k[0, 1] * y + k[0, 2], k[1, 1] * y + k[1, 2]], axis=-1)
