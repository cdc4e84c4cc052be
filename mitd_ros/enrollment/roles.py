"""Decides what each view is for, and where in it the object is."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mitd_ros.enrollment.foreground import (
    LARGEST,
    Sightings,
    changed_part,
    is_mark,
    runs_out,
    shared_outline,
    sightings_of_object,
)
from mitd_ros.enrollment.fusion import Stack, stack_views
from mitd_ros.enrollment.registration import PlaneMatch, PreparedView, filled, hull, match_planes
from mitd_ros.enrollment.report import ViewUse
from mitd_ros.vision.geometry.homography import SQUARE, area, transform


@dataclass(frozen=True, eq=False)
class Role:
    use: ViewUse
    object: np.ndarray | None = None
    """A convex outline in the picture's unit coordinates, where other views show that the rest is background."""
    sightings: Sightings = field(default_factory=dict)
    """Of a template, in the views that vote for its features."""
    stack: Stack | None = None
    """Of a flat face that was found among clutter: the photos to make its template of."""

    @property
    def is_template(self) -> bool:
        return self.use.role in ("reference", "side")

    @property
    def outline(self) -> np.ndarray:
        return SQUARE if self.object is None else self.object


def _carried(polygon: np.ndarray, warp: np.ndarray) -> np.ndarray | None:
    """Where an outline lies in another picture; None if it about fills that."""
    if ((polygon @ warp[2, :2] + warp[2, 2]) / warp[2, 2]).min() < 0.05:  # it reaches the horizon
        return None
    inside = filled(transform(warp, polygon).clip(-100, 100))
    return hull(inside) if 0 < inside.mean() < LARGEST else None


def _shows_more(side: Role, planes: Sequence[PlaneMatch], is_marked: bool, is_flat: bool) -> bool:
    """Whether a view that shows this side again has something that the side's own picture cannot stand for."""
    plane, inside = planes[0], filled(side.outline)
    if is_marked and _carried(side.outline, plane.warp) is not None:
        return True
    is_plane = is_flat or (len(planes) == 1 and plane.is_flat)  # so what differs is a cover
    return not is_plane and (plane.differs & inside).sum() > 0.15 * (plane.agrees & inside).sum()


def _find_object(found: Sightings, marked: Sequence[bool], number: int) -> tuple[np.ndarray | None, Sightings]:
    """The object's outline in one picture, if the others show that it does not fill it; and its sightings in them."""
    found = {other: planes for other, planes in found.items() if not all(map(is_mark, planes))}
    if marked[number]:
        return None, found
    sightings = sightings_of_object({other: planes for other, planes in found.items() if not marked[other]})
    outline = shared_outline([plane for planes in sightings.values() for plane in planes]) if sightings else None
    if outline is None and (changed := changed_part([planes[0] for planes in found.values()])) is not None:
        outline = hull(changed)
    for other, planes in found.items():
        if marked[other]:
            sightings[other], theirs = planes, _carried(SQUARE, np.linalg.inv(planes[0].warp))
            outline = outline if theirs is None else theirs
    return outline, sightings


def _without_background(planes: Sequence[PlaneMatch], view: int, roles: Sequence[Role]) -> list[PlaneMatch]:
    """Where another view is known to show the object, a plane beside that which runs out of it is background."""
    stacks = [role.stack for role in roles if role.stack and view in role.stack.warps]
    if not stacks:
        return list(planes)
    known = np.any([filled(transform(stack.warps[view], stack.outline).clip(-100, 100)) for stack in stacks], axis=0)
    return [plane for plane in planes if 2 * (known & plane.there).sum() > plane.there.sum() or not runs_out(plane)]


def assign_roles(pictures: Sequence[PreparedView], extents: Sequence[str | None], is_flat: bool = False) -> list[Role]:
    """The first picture is the reference. A later one trains the sides that it shows, or is a side itself.

    `extents` says for each how the object was marked in it, if it was.
    With `is_flat` the reference is known to be a plane, so no view of it takes its place, and with that its pose.
    """
    roles: list[Role] = []
    marked = [extent is not None for extent in extents]
    unlike: set[tuple[int, int]] = set()  # pairs that need not be tried the other way round
    for number, picture in enumerate(pictures):
        shown = {side: role.sightings[number] for side, role in enumerate(roles) if number in role.sightings}
        same = [
            side
            for side, planes in shown.items()
            if not _shows_more(roles[side], planes, marked[number], is_flat and not side)
        ]
        same += [side for side, role in enumerate(roles) if role.stack and number in role.stack.warps]
        if same:
            roles.append(Role(ViewUse("training", f"it shows view {same[0]} again and votes for its features")))
        elif number and not picture.has_detail:
            roles.append(Role(ViewUse("unused", "it has too little detail")))
        else:
            others = [other for other in range(len(pictures)) if other != number and (other, number) not in unlike]
            found = {other: match_planes(picture, pictures[other]) for other in others}
            unlike |= {(number, other) for other, planes in found.items() if not planes}
            found = {other: _without_background(planes, other, roles) for other, planes in found.items()}
            outline, sightings = _find_object(found, marked, number)
            why = "not like any earlier view; " if number else ""
            if shown:
                side = min(shown)
                why = f"it shows view {side} from another angle; "
                if outline is None and not marked[number]:
                    outline = _carried(roles[side].outline, shown[side][0].warp)
            extent = extents[number] or "all of the picture"
            if outline is not None:
                extent = f"the {area(outline) / 4:.0%} of the picture that other views show to be the object"
            roles.append(Role(ViewUse("side" if number else "reference", why + extent), outline, sightings))
            if outline is not None and any(planes[0].is_flat for planes in sightings.values()):
                roles[-1] = replace(roles[-1], stack=stack_views(pictures, number, outline, sightings))
    return roles
