"""One place in a frame shows one thing: choosing among fits that claim the same pixels."""

from collections.abc import Iterable

import cv2
import numpy as np

from mitd_ros.pipeline.confirmation import Fit
from mitd_ros.vision.evidence import CORRELATION, MODEL_CONTRAST, PROOF
from mitd_ros.vision.geometry import area, overlap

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


def _cannot_be_told_apart(better: Fit, other: Fit) -> bool:
    """Two targets fit equally well, and a part that might differ is hidden."""
    if better.side.name == other.side.name or not coincide(better, other):
        return False
    lead = better.cells[PROOF] - cv2.resize(other.cells[PROOF], better.cells.shape[:0:-1])
    if (lead - lead.clip(-0.3, 0.3)).sum() > _DECISIVE:
        return False
    textured = better.cells[MODEL_CONTRAST] > 8
    return bool((better.cells[CORRELATION][textured] < 0.3).sum() > 0.05 * textured.sum())


def settle(fits: Iterable[Fit], held: Iterable[Fit] = ()) -> list[Fit]:
    """The fits that remain, best first. One that a track holds gives way only to a clearly better one."""
    ranked = [(fit.agreement, fit) for fit in fits] + [(fit.agreement + 0.03, fit) for fit in held]
    kept: list[Fit] = []
    doubted = set()
    for _, fit in sorted(ranked, key=lambda pair: -pair[0]):
        winner = next((better for better in kept if _displaces(better, fit)), None)
        if winner is None:
            kept.append(fit)
        elif _cannot_be_told_apart(winner, fit):
            doubted.add(winner)
    return [fit for fit in kept if fit not in doubted or fit in held]
