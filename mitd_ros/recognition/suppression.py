"""Non-maximum suppression: one place in a frame shows one object."""

from collections.abc import Sequence

import cv2
import numpy as np

from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.instance import Instance, are_faces_of_one
from mitd_ros.recognition.verifier import Candidate, Verifier
from mitd_ros.vision.geometry.homography import area, overlap

_HOLD = 0.03  # of agreement: more steadies a track, and delays its correction
_PLACED = 0.4  # of agreement, for the patch that gives a pose
_DECISIVE = 1.0  # cells' worth of detail that only one of two look-alikes matches
_CELL_NOISE = 0.3  # of a cell's matched detail
_SAME_OUTLINE = 0.06  # of a patch's size
_RELIEF_OVERLAP, _RELIEF_AGREEMENT = 0.2, 0.5


def coincide(first: Alignment, second: Alignment) -> bool:
    """Whether two alignments have nearly the same outline."""
    return float(np.abs(first.corners - second.corners).mean()) < _SAME_OUTLINE * abs(area(first.corners)) ** 0.5


def _suppresses(better: Alignment, other: Alignment) -> bool:
    if are_faces_of_one(better, other):
        return True
    shared = overlap(better.corners, other.corners)
    if shared == 0 or coincide(better, other):
        return shared > 0
    if better.patch is other.patch and shared > _RELIEF_OVERLAP and better.descent.agreement < _RELIEF_AGREEMENT:
        return True  # two planes of one building or toy, rather than one copy before another
    points, matched = other.matched_points()
    return bool(matched[better.explains(points)].sum() > matched.sum() / 2)


def are_look_alikes(first: Alignment, second: Alignment) -> bool:
    return first.patch.model is not second.patch.model and coincide(first, second)


def _lead(first: Alignment, second: Alignment) -> float:
    """The detail that only the first of two look-alikes matches, less that which only the second does."""
    own = first.cells.matched_detail
    lead = own - cv2.resize(second.cells.matched_detail, own.shape[::-1])
    return float((lead - lead.clip(-_CELL_NOISE, _CELL_NOISE)).sum())


def suppress(found: Sequence[Candidate], verifier: Verifier, held: Sequence[Candidate] = ()) -> list[Instance]:
    """The objects that the candidates show. One that a track holds gives way only to a clearly better one."""

    def merit(candidate: Candidate) -> float:
        alignment = candidate.alignment
        return alignment.descent.agreement + _HOLD * (candidate in held) + _PLACED * bool(alignment.patch.placement)

    instances: list[Instance] = []
    refused = set()
    for candidate in sorted([*held, *found], key=merit, reverse=True):
        own = candidate.alignment
        winner = next((instance for instance in instances if _suppresses(instance.lead.alignment, own)), None)
        if winner is None:
            instances.append(Instance([candidate]))
        elif winner.model is own.patch.model:
            winner.candidates.append(candidate)
        elif are_look_alikes(winner.lead.alignment, own) and (lead := _lead(winner.lead.alignment, own)) < _DECISIVE:
            if lead < -_DECISIVE or candidate in held:
                instances[instances.index(winner)] = Instance([candidate])
            elif winner.lead not in held:
                evidence = winner.lead.evidence._replace(is_ambiguous=not winner.lead.alignment.is_whole)
                if verifier.judge(evidence).reason:
                    refused.add(winner)
    return [instance for instance in instances if instance not in refused]
