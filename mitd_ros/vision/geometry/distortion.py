"""The lens models of `sensor_msgs/CameraInfo`, on points (..., 2) of the plane z = 1.

OpenCV has them too, but its polynomials fold back beyond the calibrated field, so that the picture repeats in a
mirror, and its inverse diverges at the rim of a wide lens. Here every model is one-to-one over the whole plane.
"""

import math
import re

import numpy as np

MODELS = {"plumb_bob": 14, "rational_polynomial": 14, "equidistant": 4}
"""The most coefficients that each model takes. Drivers send all of OpenCV's under either polynomial's name."""
_OTHER_NAMES = {
    "plumb_bob": ("none", "radtan", "radialtangential", "brownconrady"),
    "rational_polynomial": ("rational",),
    "equidistant": ("fisheye", "equi", "kannalabrandt", "kannalabrandt4", "kannalabrandt8"),
}

_RADII = np.tan(np.radians(np.linspace(0, 88, 4401)))
_LEAST_SLOPE = 0.05  # a polynomial that squeezes the picture more than this is about to fold


def model_named(name: str) -> str | None:
    """The one of `MODELS` that OpenCV, Kalibr or a driver calls so."""
    letters = re.sub(r"[\W_]", "", name.lower())
    return next((model for model in MODELS if letters in (model.replace("_", ""), *_OTHER_NAMES[model])), None)


class Distortion:
    """Beyond `reach`, the radius up to which the model makes sense, its magnification there is held."""

    def __init__(self, model: str, coefficients: tuple[float, ...]) -> None:
        self._fisheye = model == "equidistant"
        self._d = (*coefficients, *[0.0] * (MODELS[model] - len(coefficients)))
        self._is_decentred = not self._fisheye and any(self._d[2:4] + self._d[8:12])
        self._tilt = _sensor_tilt(*self._d[12:]) if any(self._d[12:]) else None
        with np.errstate(all="ignore"):
            bent = _RADII * self._gain(_RADII**2)
            slope = np.diff(bent) / np.diff(np.arctan(_RADII))
            # Fitted rational models often have a pole next to a zero. Such a blip is not the fold: the curve goes on.
            ahead = (bent[1:] > np.maximum.accumulate(bent)[:-1]) & (slope > _LEAST_SLOPE)
        stalled = np.convolve(~ahead, np.ones(150), "full")[149:] == 150  # for the next three degrees
        last = max(int(np.argmax(stalled)), 1) if stalled.any() else len(_RADII) - 1
        self.reach = float(_RADII[last])
        self._radii = np.append(_RADII[: last + 1], self.reach * 1e6)
        self._bent = np.maximum.accumulate(np.append(bent[: last + 1], bent[last] * 1e6))

    def apply(self, points: np.ndarray) -> np.ndarray:
        """Where the lens puts ideal points."""
        x, y = points[..., 0], points[..., 1]
        square = x * x + y * y
        gain = self._gain(np.minimum(square, self.reach**2))
        dx, dy = self._decentring(x, y, square)
        bent = np.stack([x * gain + dx, y * gain + dy], axis=-1)
        return bent if self._tilt is None else _projected(self._tilt, bent)

    def undo(self, points: np.ndarray) -> np.ndarray:
        """The ideal points that the lens puts here."""
        if self._tilt is not None:
            points = _projected(np.linalg.inv(self._tilt), points)
        x, y = ideal = self._unbend(points[..., 0], points[..., 1])
        for _ in range(30 if self._is_decentred else 0):
            dx, dy = self._decentring(x, y, x * x + y * y)
            before, ideal = ideal, self._unbend(points[..., 0] - dx, points[..., 1] - dy)
            x, y = ideal
            if np.abs(ideal - before).max(initial=0) < 1e-6:
                break
        return np.stack([x, y], axis=-1)

    def _unbend(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        bent = np.maximum(np.hypot(x, y), 1e-12)
        return np.array([x, y]) * (np.interp(bent, self._bent, self._radii) / bent)

    def _gain(self, square: np.ndarray) -> np.ndarray:
        """The radial magnification at a squared radius."""
        if self._fisheye:
            k1, k2, k3, k4 = self._d
            radius = np.maximum(np.sqrt(square), 1e-12)
            angle = np.arctan(radius)
            square = angle * angle
            return angle / radius * (1 + square * (k1 + square * (k2 + square * (k3 + square * k4))))
        k1, k2, _, _, k3, k4, k5, k6 = self._d[:8]
        above = 1 + square * (k1 + square * (k2 + square * k3))
        return above / (1 + square * (k4 + square * (k5 + square * k6))) if k4 or k5 or k6 else above

    def _decentring(self, x: np.ndarray, y: np.ndarray, square: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The tangential and thin prism terms. They grow with the radius, so they too are held beyond the reach."""
        if not self._is_decentred:
            return np.zeros(()), np.zeros(())
        (p1, p2), (s1, s2, s3, s4) = self._d[2:4], self._d[8:12]
        held = np.minimum(square, self.reach**2)
        shared = 2 * (p1 * y + p2 * x) * self.reach**2 / np.maximum(square, self.reach**2)
        return shared * x + held * (p2 + s1 + s2 * held), shared * y + held * (p1 + s3 + s4 * held)


def _sensor_tilt(about_x: float, about_y: float) -> np.ndarray:
    """The homography onto a tilted sensor, which leaves the principal point where it is."""
    (sin_x, cos_x), (sin_y, cos_y) = ((math.sin(angle), math.cos(angle)) for angle in (about_x, about_y))
    return np.array([[cos_x, 0, 0], [-sin_x * sin_y, cos_y, 0], [sin_y, -cos_y * sin_x, cos_y * cos_x]])


def _projected(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The magnification is held short of the horizon, beyond which the picture would come back."""
    depth = points @ homography[2, :2] + homography[2, 2]
    return points @ homography[:2, :2].T / np.maximum(depth, _LEAST_SLOPE)[..., None]
