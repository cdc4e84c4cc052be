"""A calibrated camera."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from mitd_ros import limits
from mitd_ros.errors import MitdError
from mitd_ros.vision.geometry.distortion import MODELS, Distortion

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from mitd_ros.vision.geometry.lens import Lens


class Camera:
    """Immutable, and equal to any camera of the same numbers, with which it shares its cached lenses.

    `k` is the 3x3 matrix. `distortion` has OpenCV's order: k1, k2, p1, p2, k3 for `plumb_bob`, then k4, k5, k6 for
    `rational_polynomial`; k1 to k4 for `equidistant`. `size` is the width and height that frames should have.
    """

    __slots__ = ("_distortion", "_k", "_model", "_size")

    def __init__(
        self,
        k: ArrayLike,
        distortion: ArrayLike | None = None,
        model: str = "plumb_bob",
        *,
        size: tuple[int, int] | None = None,
    ) -> None:
        self._k = _matrix(k, "k", 3)
        self._distortion = _numbers(() if distortion is None else distortion, "distortion")
        while self._distortion and self._distortion[-1] == 0:
            self._distortion = self._distortion[:-1]
        # Drivers of cameras without distortion often leave the model's name empty.
        self._model = model if self._distortion or model == "equidistant" else "plumb_bob"
        if self._model not in MODELS or model not in (*MODELS, ""):
            raise MitdError(f"the distortion model {model!r} is none of {', '.join(MODELS)}; use rectified images")
        if len(self._distortion) > MODELS[self._model]:
            raise MitdError(f"{len(self._distortion)} distortion coefficients are too many for {model}")
        self._size = None if size is None else (int(size[0]), int(size[1]))

    @classmethod
    def from_info(
        cls,
        *,
        k: ArrayLike,
        d: ArrayLike | None = None,
        p: ArrayLike | None = None,
        model: str = "plumb_bob",
        width: int = 0,
        height: int = 0,
        binning: Sequence[int] = (0, 0),
        roi: Sequence[int] = (0, 0, 0, 0),
        rectified: bool = False,
    ) -> Camera:
        """From the fields of a `CameraInfo` (REP 104). Raw images use `k` and `d`, rectified ones `p`.

        `roi` is x, y, width and height in unbinned pixels of the image in use. Zeros mean no binning and no ROI.
        """
        if rectified:
            k, d, model = np.reshape(_matrix(() if p is None else p, "p", 4), (3, 4))[:, :3], None, "plumb_bob"
        fx, skew, cx, _, fy, cy = _matrix(k, "k", 3)[:6]
        if len(binning) != 2 or len(roi) != 4 or min(*binning, *roi, width, height) < 0:
            raise MitdError(f"the camera's size {width}x{height}, binning {binning} or ROI {roi} is malformed")
        across, down = (max(int(factor), 1) for factor in binning)
        x, y, columns, rows = (int(value) for value in roi)
        columns, rows = columns or width - x, rows or height - y
        if width and height and not (0 < columns <= width - x and 0 < rows <= height - y):
            raise MitdError(f"the camera's ROI {tuple(roi)} is outside its {width}x{height} pixels")
        # A binned pixel's centre is the mean of the centres that it covers.
        cx, cy = (cx - x + 0.5) / across - 0.5, (cy - y + 0.5) / down - 0.5
        size = (columns // across, rows // down) if columns > 0 and rows > 0 else None
        return cls((fx / across, skew / across, cx, 0, fy / down, cy, 0, 0, 1), d, model, size=size)

    @property
    def k(self) -> np.ndarray:
        return np.array(self._k).reshape(3, 3)

    @property
    def distortion(self) -> np.ndarray:
        """Padded with zeros to the model's usual length, as OpenCV wants it."""
        count = 5 if self._model == "plumb_bob" and len(self._distortion) <= 5 else MODELS[self._model]
        return np.array((*self._distortion, *[0.0] * count)[:count])

    @property
    def model(self) -> str:
        return self._model

    @property
    def size(self) -> tuple[int, int] | None:
        return self._size

    def lens(self, shape: Sequence[int]) -> Lens:
        """The undistortion of frames of this NumPy shape, which must agree with `size` if that is known."""
        return _lens(self, int(shape[0]), int(shape[1]))

    def project(self, points: ArrayLike) -> np.ndarray:
        """(N, 3) points in front of the camera, in its optical frame, to (N, 2) frame pixels."""
        spatial, k = np.asarray(points, float), self.k
        flat = spatial[..., :2] / spatial[..., 2:]
        distortion = _distortion(self._model, self._distortion)
        return (flat if distortion is None else distortion.apply(flat)) @ k[:2, :2].T + k[:2, 2]

    def _values(self) -> tuple[object, ...]:
        return self._k, self._distortion, self._model, self._size

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def __repr__(self) -> str:
        return f"Camera({self.k.tolist()}, {list(self._distortion)}, {self._model!r}, size={self._size})"


@lru_cache(maxsize=8)
def _distortion(model: str, coefficients: tuple[float, ...]) -> Distortion | None:
    return Distortion(model, coefficients) if coefficients or model == "equidistant" else None


@lru_cache(maxsize=8)
def _lens(camera: Camera, rows: int, columns: int) -> Lens:
    limits.check_pixels(columns, rows, "the frame")
    if camera.size not in (None, (columns, rows)):
        expected = "x".join(map(str, camera.size or ()))
        raise MitdError(f"the frame has {columns}x{rows} pixels, but the camera is calibrated for {expected}")
    from mitd_ros.vision.geometry.lens import Lens  # it loads OpenCV, which listing a library does not need

    return Lens(camera.k, _distortion(camera.model, camera._distortion), (rows, columns))


def _numbers(values: ArrayLike, what: str) -> tuple[float, ...]:
    try:
        numbers = tuple(np.asarray(values, float).ravel().tolist())
    except (TypeError, ValueError) as error:
        raise MitdError(f"the camera's {what} must be numbers: {error}") from error
    if not all(map(math.isfinite, numbers)):
        raise MitdError(f"the camera's {what} must be finite, not {list(numbers)}")
    return numbers


def _matrix(values: ArrayLike, what: str, columns: int) -> tuple[float, ...]:
    m = _numbers(values, what)
    if len(m) != 3 * columns:
        raise MitdError(f"the camera's {what} must be a 3x{columns} matrix, not {len(m)} numbers")
    if m[0] == 0:
        raise MitdError(f"the camera is not calibrated ({what}[0] is 0); calibrate it to get poses")
    if m[0] < 0 or m[columns + 1] <= 0 or m[columns] != 0 or m[2 * columns : 2 * columns + 3] != (0, 0, 1):
        raise MitdError(f"the camera's {what} must start [fx s cx], [0 fy cy], [0 0 1] with fx, fy > 0, not {list(m)}")
    return m
