"""Tells an object from its background by what other views have in common with a picture."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from mitd_ros.enrollment.registration import PlaneMatch, hull
from mitd_ros.vision.geometry.homography import area, transform

Sightings = dict[int, list[PlaneMatch]]
"""The planes of one picture that other views show, by those views' numbers."""

LARGEST = 0.7
"""The share of a picture from which an object is taken to fill it."""
_SMALLEST = 0.025
_ON_RIM = 0.03  # of a plane; less takes an object that touches the edge for background


def _edges_reached(chosen: np.ndarray, length: float = 0.0) -> int:
    """How many of the picture's edges a map runs along, for more than this share of their length."""
    return sum(np.rot90(chosen, turn)[:3].any(axis=0).mean() > length for turn in range(4))


def is_mark(plane: PlaneMatch) -> bool:
    """Whether a plane is no more than a logo or a banner, which different sides of one object share too.

    Such print is upright on every side, keeps clear of the middle, and has the same height or distance from the left.
    """
    here = hull(plane.agrees)
    there = transform(plane.warp, here)
    fitted = np.linalg.lstsq(np.column_stack([here, np.ones(len(here))]), there, rcond=None)[0]
    is_upright = max(abs(fitted[0, 1]), abs(fitted[1, 0])) < 0.05 * min(fitted[0, 0], fitted[1, 1])
    is_aside = all(cv2.pointPolygonTest(part.astype(np.float32), (0, 0), False) < 0 for part in (here, there))
    is_in_line = np.abs(there - here).max(axis=0).min() < 0.08
    largest = (0.3 if is_aside and is_in_line else 0.05) if is_upright else _SMALLEST
    return max(area(here), area(there)) / 4 < largest


def changed_part(planes: Sequence[PlaneMatch]) -> np.ndarray | None:
    """The map of what changed before a camera at rest, in every view in which anything did: the object."""
    changes = []
    for plane in planes:
        solid = cv2.morphologyEx(plane.differs.astype(np.uint8), cv2.MORPH_OPEN, np.ones((4, 4), np.uint8)) > 0
        if plane.is_still and solid.mean() > _SMALLEST and _edges_reached(solid) < 2:
            changes.append(cv2.morphologyEx(solid.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((9, 9), np.uint8)) > 0)
    common = np.mean(changes, axis=0) > 0.6 if changes else None
    return common if common is not None and common.mean() > _SMALLEST else None


def _on_rim(plane: PlaneMatch) -> int:
    """How much of a plane lies at the edge of either picture."""
    rim = cv2.dilate((~plane.visible).astype(np.uint8), np.ones((7, 7), np.uint8), borderValue=(1,)) > 0
    return int((plane.agrees & rim).sum())


def runs_out(plane: PlaneMatch) -> bool:
    """Whether a plane reaches the edge of either picture, as backgrounds do."""
    return _on_rim(plane) > _ON_RIM * plane.agrees.sum()


def _is_behind(plane: PlaneMatch, other: PlaneMatch) -> bool:
    """Whether this plane stayed while the other moved, or runs out of the picture while the other moves within it."""
    if plane.is_still or other.is_still:
        return not other.is_still
    is_wider = _on_rim(plane) > 3 * _on_rim(other) and _edges_reached(other.extent, 0.25) < 2
    points = hull(other.agrees)
    has_moved = np.abs(transform(plane.warp, points) - transform(other.warp, points)).max() > 0.1
    return bool(is_wider and has_moved and other.is_flat and other.extent.mean() > _SMALLEST)


def _in_front(planes: Sequence[PlaneMatch]) -> list[PlaneMatch]:
    front = [plane for plane in planes if not any(_is_behind(plane, other) for other in planes)]
    return [] if changed_part(front) is not None else front


def sightings_of_object(sightings: Mapping[int, Sequence[PlaneMatch]]) -> Sightings:
    """Without the planes that lie behind another, and those that fewer views show than the most constant one."""
    fronts = {view: _in_front(planes) for view, planes in sightings.items()}
    moved = [plane for planes in fronts.values() for plane in planes if plane.is_flat and not plane.is_still]
    shown = [np.any([plane.agrees for plane in planes], axis=0) for planes in fronts.values() if planes]

    def votes(plane: PlaneMatch) -> int:
        return sum((plane.agrees & other).sum() > 0.3 * min(plane.agrees.sum(), other.sum()) for other in shown)

    least = 0.7 * max(map(votes, moved), default=0)
    kept = {view: [plane for plane in planes if votes(plane) >= least] for view, planes in fronts.items()}
    return {view: planes for view, planes in kept.items() if planes}


def shared_outline(planes: Sequence[PlaneMatch]) -> np.ndarray | None:
    """Around what the other views share, if they also show that what surrounds it is not the same.

    A close-up shows nothing of the surroundings, and a cover leaves the shared part at the picture's edges or is on
    one side of it only. Neither cuts the picture down.
    """
    planes = [plane for plane in planes if not plane.is_still] or planes
    common = 2 * np.sum([plane.extent for plane in planes], axis=0) > np.sum(
        [plane.differs for plane in planes], axis=0
    )
    if not _SMALLEST < common.mean() < LARGEST or _edges_reached(common, 0.4) > 1:
        return None
    top, right, bottom, left = sides = [max(_differing_beyond(common, plane, n) for plane in planes) for n in range(4)]
    is_surrounded = sorted(sides)[1] > 0.1 or max(min(top, bottom), min(left, right)) > 0.3
    return hull(common) if is_surrounded else None


def _differing_beyond(common: np.ndarray, plane: PlaneMatch, turn: int) -> float:
    """The share that differs of what the plane sees just beyond the top, right, bottom or left of the common part."""
    common, differs, visible = (np.rot90(part, turn) for part in (common, plane.differs, plane.visible))
    gap = common.argmax(axis=0) - np.arange(len(common))[:, None]
    beyond = (gap > 0) & (gap < 16)
    return float(differs[beyond].sum() / (visible[beyond].sum() + 30))
