"""One place in a frame shows one thing: choosing among fits that claim the same pixels."""

from collections.abc import Sequence

import cv2
import numpy as np

from mitd_ros.pipeline.confirmation import Fit
from mitd_ros.vision.evidence import PROOF
from mitd_ros.vision.geometry import area, overlap

_HOLD = 0.03  # of agreement
_SIZED = 0.4  # of agreement, for the side that gives a pose
_DECISIVE = 1.0  # cells' worth of proof that only one of two look-alikes has


def _grown(corners: np.ndarray) -> np.ndarray:
    return corners + 0.06 * (corners - corners.mean(0))


def coincide(first: Fit, second: Fit) -> bool:
    """Whether two fits have nearly the same outline."""
    return float(np.abs(first.corners - second.corners).mean()) < 0.06 * abs(area(first.corners)) ** 0.5


def _displaces(better: Fit, other: Fit) -> bool:
    same_target = better.side.name == other.side.name
    if same_target and better.side is not other.side:
        return overlap(_grown(better.corners), _grown(other.corners)) > 0  # sides of one object touch
    shared = overlap(better.corners, other.corners)
    if shared == 0 or coincide(better, other):
        return shared > 0
    if same_target and shared > 0.2 and better.agreement < 0.5:
        return True  # two planes of one building or toy, rather than one copy before another
    points, proof = other.witnesses()
    return bool(proof[better.explains(points)].sum() > 0.5 * proof.sum())


def are_look_alikes(first: Fit, second: Fit) -> bool:
    return first.side.name != second.side.name and coincide(first, second)


def _lead(first: Fit, second: Fit) -> float:
    """The proof that only the first of two look-alikes has, less that which only the second has."""
    lead = first.cells[PROOF] - cv2.resize(second.cells[PROOF], first.cells.shape[:0:-1])
    return float((lead - lead.clip(-0.3, 0.3)).sum())


def settle(fits: Sequence[Fit], held: Sequence[Fit] = ()) -> list[Fit]:
    """The fits that remain. One that a track holds gives way only to a clearly better one.

    Look-alikes that no proof separates are both dropped while a part that might differ is hidden.
    """
    kept: list[Fit] = []
    doubted = set()
    for fit in sorted(
        [*held, *fits], key=lambda fit: -fit.agreement - _HOLD * (fit in held) - _SIZED * bool(fit.side.size)
    ):
        winner = next((better for better in kept if _displaces(better, fit)), None)
        if winner is None:
            kept.append(fit)
        elif are_look_alikes(winner, fit) and (lead := _lead(winner, fit)) < _DECISIVE:
            if lead < -_DECISIVE or fit in held:
                kept[kept.index(winner)] = fit
            elif winner not in held and not winner.is_whole:
                doubted.add(winner)
    return [fit for fit in kept if fit not in doubted]
