"""Non-maximum suppression: one place in a frame shows one object."""

from collections.abc import Sequence

import cv2
import numpy as np

from mitd_ros.recognition.alignment import Alignment
from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.instance import Instance, are_faces_of_one
from mitd_ros.vision.geometry.homography import overlap

_HOLD, _HOLD_SOLID = 0.03, 0.15  # of merit: more steadies a track, and delays its correction
_OUTDONE = 0.2  # grey values cannot tell look-alikes apart, so the one that the frame prefers goes first
_PLACED = 1e-3  # settles a tie between one picture that is enrolled with a size and without
_RELIEF_OVERLAP, _RELIEF_AGREEMENT = 0.2, 0.5  # of two planes of one building; more and less report it twice


def _explains(better: Alignment, other: Alignment) -> bool:
    points, matched = other.matched_points()
    return bool(matched[better.explains(points)].sum() > matched.sum() / 2)


def _is_part_of(better: Alignment, other: Alignment) -> bool:
    """Whether a second pose of a solid rests on what lies within the silhouette of the first."""
    if better.pose is None or other.pose is None or better.patch.model is not other.patch.model:
        return False
    outline = cv2.convexHull(better.silhouette.astype(np.float32))
    points, matched = other.matched_points()
    return bool(matched @ [cv2.pointPolygonTest(outline, point, False) > 0 for point in points] > matched.sum() / 2)


def _suppresses(better: Alignment, other: Alignment) -> bool:
    if better.is_at(other) or _is_part_of(better, other) or are_faces_of_one(better, other):
        return True
    shared = overlap(better.corners, other.corners)
    if shared == 0 or better.coincides(other):
        return shared > 0
    if better.patch is other.patch and shared > _RELIEF_OVERLAP and better.descent.agreement < _RELIEF_AGREEMENT:
        return True
    return _explains(better, other)


def refutation(alignment: Alignment, judged: Sequence[Candidate]) -> Candidate | None:
    """A refused look-alike that fits the same pixels better. Or each try at it would be another chance to err."""
    refused = (one for one in judged if one.verdict.is_present and not (one.is_accepted or one.is_outdone))
    better = (one for one in refused if one.alignment.similarity.significance >= alignment.similarity.significance)
    return next(
        (
            one
            for one in better
            if one.alignment.descent.agreement >= alignment.descent.agreement and _explains(one.alignment, alignment)
        ),
        None,
    )


def suppress(found: Sequence[Candidate], held: Sequence[Candidate] = ()) -> list[Instance]:
    """The objects that accepted candidates show. One that a track holds gives way only to a clearly better one."""

    def merit(candidate: Candidate) -> float:
        alignment = candidate.alignment
        hold = (_HOLD if alignment.pose is None else _HOLD_SOLID) * (candidate in held)
        return alignment.merit + hold + _PLACED * bool(alignment.patch.placement) - _OUTDONE * candidate.is_outdone

    instances: list[Instance] = []
    for candidate in sorted([*held, *found], key=merit, reverse=True):
        own = candidate.alignment
        claims = (one for one in instances if any(_suppresses(face.alignment, own) for face in one.candidates))
        if (winner := next(claims, None)) is None:
            instances.append(Instance([candidate]))
        elif are_faces_of_one(winner.candidates[0].alignment, own):
            winner.candidates.append(candidate)
    return instances
