"""The lens models of `sensor_msgs/CameraInfo`, on points (..., 2) of the plane z = 1.

OpenCV has them too, but its polynomials fold back beyond the calibrated field, so that the picture repeats in a
mirror, and its inverse diverges at the rim of a wide lens. Here every model is one-to-one over the whole plane.
"""

import numpy as np

MODELS = {"plumb_bob": 8, "rational_polynomial": 8, "equidistant": 4}
"""The most coefficients that each model takes. Drivers send eight under either polynomial's name."""

_RADII = np.tan(np.radians(np.linspace(0, 88, 4401)))
_LEAST_SLOPE = 0.05  # a polynomial that squeezes the picture more than this is about to fold


class Distortion:
    """Beyond `reach`, the radius up to which the model makes sense, its magnification there is held."""

    def __init__(self, model: str, coefficients: tuple[float, ...]) -> None:
        self._fisheye = model == "equidistant"
        self._d = (*coefficients, *[0.0] * (MODELS[model] - len(coefficients)))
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
        return np.stack([x * gain + dx, y * gain + dy], axis=-1)

    def undo(self, points: np.ndarray) -> np.ndarray:
        """The ideal points that the lens puts here."""
        x, y = ideal = self._unbend(points[..., 0], points[..., 1])
        for _ in range(0 if self._fisheye else 30):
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
        k1, k2, _, _, k3, k4, k5, k6 = self._d
        above = 1 + square * (k1 + square * (k2 + square * k3))
        return above / (1 + square * (k4 + square * (k5 + square * k6))) if k4 or k5 or k6 else above

    def _decentring(self, x: np.ndarray, y: np.ndarray, square: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The tangential terms. They grow with the square of the radius, so they too are held beyond the reach."""
        p1, p2 = (0.0, 0.0) if self._fisheye else self._d[2:4]
        hold = self.reach**2 / np.maximum(square, self.reach**2)
        shared = 2 * (p1 * y + p2 * x)
        return hold * (shared * x + p2 * square), hold * (shared * y + p1 * square)
