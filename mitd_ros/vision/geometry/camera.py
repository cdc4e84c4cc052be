"""A calibrated camera."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np

from mitd_ros import limits
from mitd_ros.errors import MitdError
from mitd_ros.vision.geometry.distortion import MODELS, Distortion, model_named

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from mitd_ros.vision.geometry.lens import Lens

# How far the principal point may be from the middle, in shares of the width or the height. A matrix for another shape
# of frame moves it along one axis (0.12 from 640x480 to 848x480), and one for another size along both.
_MOST_OFF_CENTRE = {"either": 0.1, "sum": 0.18}
_SHORTEST_FOCAL = 0.08  # of the frame's side, which is wider than any fisheye
_LONGEST_FOCAL = 1e7  # pixels
_DRIFT = 0.01  # of the focal length; autofocus stays well within it from one frame to the next
_LARGEST = 1e12  # of any number, so that no product of them overflows


class Camera:
    """Immutable, and equal to any camera of the same numbers, with which it shares its cached lenses.

    `k` is the 3x3 matrix. `distortion` has OpenCV's order: up to 14 coefficients for `plumb_bob` or
    `rational_polynomial`, and k1 to k4 for `equidistant`. `size` is the width and height that frames should have.
    `off_centre` allows a principal point far from their middle, as after a crop. `position` is the camera's place in
    the frame in which poses are wanted, such as that of the other camera of a rectified pair; the axes are the same.
    """

    __slots__ = ("_distortion", "_k", "_model", "_off_centre", "_position", "_size")

    def __init__(
        self,
        k: ArrayLike,
        distortion: ArrayLike | None = None,
        model: str = "plumb_bob",
        *,
        size: tuple[int, int] | None = None,
        off_centre: bool = False,
        position: ArrayLike = (0.0, 0.0, 0.0),
    ) -> None:
        self._k = _matrix(k, "k", 3)
        self._distortion = _numbers(() if distortion is None else distortion, "distortion")
        while self._distortion and self._distortion[-1] == 0:
            self._distortion = self._distortion[:-1]
        # Drivers of cameras without distortion often leave the model's name empty.
        if not (known := model_named(str(model)) if model or self._distortion else "plumb_bob"):
            raise MitdError(f"the distortion model {model!r} is none of {', '.join(MODELS)}; use rectified images")
        self._model = known if self._distortion or known == "equidistant" else "plumb_bob"
        if len(self._distortion) > MODELS[self._model]:
            raise MitdError(f"{len(self._distortion)} distortion coefficients are too many for {model}")
        if any(abs(angle) > 1 for angle in self._distortion[12:]):
            raise MitdError(f"the camera's sensor cannot be tilted by {list(self._distortion[12:])} radians")
        self._size = None if size is None else (int(size[0]), int(size[1]))
        self._off_centre, self._position = bool(off_centre), _numbers(position, "position")
        if len(self._position) != 3:
            raise MitdError(f"the camera's position must be x, y and z, not {len(self._position)} numbers")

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
        off_centre: bool = False,
        position: ArrayLike = (0.0, 0.0, 0.0),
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
        if width and height:
            _check_matrix((fx, fy), None if off_centre else (cx, cy), width, height)
        off_centre = off_centre or (x, y, columns, rows) != (0, 0, width, height)
        # A binned pixel's centre is the mean of the centres that it covers.
        cx, cy = (cx - x + 0.5) / across - 0.5, (cy - y + 0.5) / down - 0.5
        size = (columns // across, rows // down) if columns > 0 and rows > 0 else None
        k = fx / across, skew / across, cx, 0, fy / down, cy, 0, 0, 1
        return cls(k, d, model, size=size, off_centre=off_centre, position=position)

    @property
    def k(self) -> np.ndarray:
        return np.array(self._k).reshape(3, 3)

    @property
    def distortion(self) -> np.ndarray:
        """Padded with zeros to the model's usual length, as OpenCV wants it."""
        usual = {"plumb_bob": (5, 8, 12, 14), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}[self._model]
        count = next(count for count in usual if count >= len(self._distortion))
        return np.array((*self._distortion, *[0.0] * count)[:count])

    @property
    def model(self) -> str:
        return self._model

    @property
    def is_distorted(self) -> bool:
        return _distortion(self._model, self._distortion) is not None

    @property
    def size(self) -> tuple[int, int] | None:
        return self._size

    @property
    def position(self) -> np.ndarray:
        return np.array(self._position)

    def check(self, shape: Sequence[int]) -> None:
        """Raise a `MitdError` if frames of this NumPy shape cannot be this camera's."""
        self.lens(shape)
        fx, _, cx, _, fy, cy = self._k[:6]
        _check_matrix((fx, fy), None if self._off_centre else (cx, cy), shape[1], shape[0])

    def is_near(self, other: Camera) -> bool:
        """Whether they differ by no more than one camera's calibration drifts between frames."""
        ours, theirs = ((*one._k[:6], *(one._k[0] * value for value in one._position)) for one in (self, other))
        bends = zip_longest(self._distortion, other._distortion, fillvalue=0.0)
        return (
            (self._model, self._size) == (other._model, other._size)
            and math.dist(ours, theirs) <= _DRIFT * math.hypot(self._k[0], self._k[4])
            and all(abs(one - another) <= _DRIFT for one, another in bends)
        )

    def lens(self, shape: Sequence[int]) -> Lens:
        """The undistortion of frames of this NumPy shape, which must agree with `size` if that is known."""
        return _lens(self, int(shape[0]), int(shape[1]))

    def project(self, points: ArrayLike) -> np.ndarray:
        """(N, 3) points in front of the camera, in the frame of its poses, to (N, 2) frame pixels."""
        spatial, k = np.asarray(points, float) - self._position, self.k
        flat = spatial[..., :2] / spatial[..., 2:]
        distortion = _distortion(self._model, self._distortion)
        return (flat if distortion is None else distortion.apply(flat)) @ k[:2, :2].T + k[:2, 2]

    def _values(self) -> tuple[object, ...]:
        return self._k, self._distortion, self._model, self._size, self._off_centre, self._position

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Camera) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def __repr__(self) -> str:
        more = ", off_centre=True" * self._off_centre + f", position={self._position}" * any(self._position)
        return f"Camera({self.k.tolist()}, {list(self._distortion)}, {self._model!r}, size={self._size}{more})"


@lru_cache(maxsize=8)
def _distortion(model: str, coefficients: tuple[float, ...]) -> Distortion | None:
    return Distortion(model, coefficients) if coefficients or model == "equidistant" else None


@lru_cache(maxsize=8)
def _lens(camera: Camera, rows: int, columns: int) -> Lens:
    limits.check_pixels(columns, rows, "the frame")
    if camera.size not in (None, (columns, rows)):
        expected = "x".join(map(str, camera.size or ()))
        cure = "calibrate at this size, or use this camera's calibration"
        raise MitdError(f"the frame has {columns}x{rows} pixels, but the camera is calibrated for {expected}; {cure}")
    from mitd_ros.vision.geometry.lens import Lens  # it loads OpenCV, which listing a library does not need

    return Lens(camera.k, _distortion(camera.model, camera._distortion), (rows, columns))


def _check_matrix(focal: tuple[float, float], centre: tuple[float, float] | None, width: int, height: int) -> None:
    """Sizes that agree prove little: simulators and drivers fill them in beside a matrix for other frames."""
    if min(focal[0] / width, focal[1] / height) < _SHORTEST_FOCAL or max(focal) > _LONGEST_FOCAL:
        raise MitdError(
            f"the calibration's focal lengths, {focal[0]:.4g} and {focal[1]:.4g}, cannot belong to {width}x{height} "
            "pixels; give them in pixels"
        )
    if centre is None:
        return
    x, y = (centre[0] + 0.5) / width - 0.5, (centre[1] + 0.5) / height - 0.5
    if max(abs(x), abs(y)) > _MOST_OFF_CENTRE["either"] or abs(x + y) > _MOST_OFF_CENTRE["sum"]:
        raise MitdError(
            f"the calibration's matrix cannot belong to {width}x{height} pixels: its principal point is "
            f"({centre[0]:.0f}, {centre[1]:.0f}), as for another resolution or a simulator's default; calibrate at "
            "this size or, if the frames are cropped, set off_centre"
        )


def _numbers(values: ArrayLike, what: str) -> tuple[float, ...]:
    try:
        numbers = tuple(np.asarray(values, float).ravel().tolist())
    except (TypeError, ValueError, OverflowError) as error:
        raise MitdError(f"the camera's {what} must be numbers: {error}") from error
    if not all(abs(number) < _LARGEST for number in numbers):
        raise MitdError(f"the camera's {what} must be finite and of a usual size, not {list(numbers)}")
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
