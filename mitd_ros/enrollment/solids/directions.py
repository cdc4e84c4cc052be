"""The sides from which an object has been seen, in plain words."""

from collections.abc import Sequence

import numpy as np

_SIDES = {
    "front": (0, 0, 1),
    "right": (1, 0, 0),
    "back": (0, 0, -1),
    "left": (-1, 0, 0),
    "top": (0, 1, 0),
    "bottom": (0, -1, 0),
}
_STEEPEST = np.radians(55)  # a side seen at a greater angle is too foreshortened to be learnt well


def describe_directions(view_directions: Sequence[np.ndarray] | np.ndarray) -> tuple[list[str], list[str]]:
    """Which of front, right, back, left, top and bottom are covered, and which are missing.

    `view_directions` is (n, 3), from the object to each camera, with x right, y up and z out of the front.
    """
    directions = np.asarray(view_directions, float).reshape(-1, 3)
    least = np.cos(_STEEPEST) * np.linalg.norm(directions, axis=1)
    covered = [side for side, axis in _SIDES.items() if (directions @ axis > least).any()]
    return covered, [side for side in _SIDES if side not in covered]


def coverage(view_directions: np.ndarray) -> str:
    """The report's words."""
    covered, missing = describe_directions(view_directions)
    return f"covered: {', '.join(covered)}; missing: {', '.join(missing)}" if missing else "covered: all sides"
