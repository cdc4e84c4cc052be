"""Decides what each view is for, and where in it the object is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

import cv2
import numpy as np

from mitd_ros.library.registration import Link, Picture, hull, links_between, share
from mitd_ros.library.report import ViewUse
from mitd_ros.vision.geometry import SQUARE, overlap, transform

_FEWEST_FEATURES = 10


@dataclass
class Role:
    use: ViewUse
    object: np.ndarray | None = None
    """A convex outline in the picture's unit coordinates, where other views show that the rest is background."""
    training: list[tuple[int, np.ndarray]] = field(default_factory=list)
    """The views that show this one too, each with a warp from this picture's unit coordinates to that one's."""


def _grown(points: np.ndarray, link: Link) -> np.ndarray:
    """The hull, taken from the centres of cells out to their edges."""
    return hull((points[:, None] + SQUARE * link.cell**0.5).reshape(-1, 2).clip(-1, 1))


def _changed_part(links: Sequence[Link]) -> np.ndarray | None:
    """Where a camera at rest saw something change before the same background: the object, turned between shots."""
    if not links or not links[0].is_still or links[0].cell * len(links[0].differing) < 0.04:
        return None
    changed = _grown(links[0].differing, links[0])
    return changed if np.abs(changed).max() < 0.97 else None


def _without_backdrop(links: list[Link]) -> list[Link]:
    """Drops the plane that a camera at rest saw behind an object that moved or turned."""
    if not any(link.is_still for link in links):
        return links
    moved = [link for link in links if not link.is_still]
    still = next(link for link in links if link.is_still)
    if still.cell * len(still.differing) < 0.04:
        return [still]
    return moved if moved or _changed_part(links) is not None else links


def _object_in(links: Sequence[Link]) -> np.ndarray | None:
    """The part of a picture that other views share, if they also show that much of the rest is not the same."""
    common = _grown(np.vstack([link.points for link in links]), links[0])
    refuted = max(
        link.cell * sum(cv2.pointPolygonTest(common, point, False) < 0 for point in link.differing.tolist())
        for link in links
    )
    return common if share(common) < 0.65 and refuted > min(0.15, 0.5 * share(common)) else None


def _adds_nothing(link: Link, marked: bool) -> bool:
    """Whether the side that this link starts from shows flatly what the other view shows of the object."""
    common = hull(link.points)
    inside = sum(cv2.pointPolygonTest(common, point, False) > 0 for point in link.differing.tolist())
    is_flat = inside * link.cell < 0.2 * share(common)
    return is_flat and (
        not marked
        or overlap(SQUARE, transform(link.warp, common)) * share(transform(link.warp, common).clip(-1, 1)) > 0.7
    )


def _side(number: int, marked: bool, found: np.ndarray | None, why: str) -> Role:
    extent = "as marked" if marked else "all of the picture"
    if found is not None:
        extent = f"the {share(found):.0%} of the picture that other views show to be the object"
    return Role(ViewUse("side" if number else "reference", why + extent), found)


def assign_roles(pictures: Sequence[Picture], marked: Sequence[bool]) -> list[Role]:
    """The first picture is the reference. A later one trains the sides that it shows, or is a side itself."""
    every_link: Callable[[int, int], list[Link]] = cache(lambda i, j: links_between(pictures[i], pictures[j]))

    def links(first: int, second: int) -> list[Link]:
        found = every_link(first, second)
        return found if marked[first] or marked[second] else _without_backdrop(found)

    def object_in(number: int, others: Sequence[int]) -> np.ndarray | None:
        if marked[number]:
            return None
        if shared := [link for other in others for link in links(number, other)]:
            return _object_in(shared)
        changes = (_changed_part(every_link(number, other)) for other in range(len(pictures)) if other != number)
        return next((changed for changed in changes if changed is not None), None)

    roles: list[Role] = []
    for number, picture in enumerate(pictures):
        sides = [index for index, role in enumerate(roles) if role.use.role in ("reference", "side")]
        shown = [side for side in sides if links(side, number)]
        for side in shown:
            roles[side].training.append((number, links(side, number)[0].warp))
        if number and len(picture.seen.codes) < _FEWEST_FEATURES:
            roles.append(Role(ViewUse("unused", "it has too little detail")))
        elif not shown:
            found = object_in(number, range(number + 1, len(pictures)))
            roles.append(_side(number, marked[number], found, "not like any earlier view; " if number else ""))
        elif any(_adds_nothing(links(side, number)[0], marked[number]) for side in shown) or not (
            marked[number] or any(links(number, side) for side in shown)
        ):
            roles.append(Role(ViewUse("training", f"it shows view {shown[0]} again and votes for its features")))
        else:
            why = f"it shows view {shown[0]} from another angle; "
            roles.append(_side(number, marked[number], object_in(number, shown), why))
    return roles
