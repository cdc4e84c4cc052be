"""From the targets in a frame to the robot's pose on the map, or the reason why there is none."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from mitd_ros.localization.association import interpretations
from mitd_ros.localization.doubts import Doubts
from mitd_ros.localization.estimate import Estimate, widest
from mitd_ros.localization.fitting import Fit, Sighting, fit
from mitd_ros.localization.landmark import Landmark
from mitd_ros.localization.settings import LocalizerSettings
from mitd_ros.localization.witnesses import Witnesses
from mitd_ros.names import loosely, some_of


@dataclass(frozen=True, eq=False)
class Fix:
    pose: Estimate | None = None
    """Base to map."""
    used: tuple[str, ...] = ()
    """The landmarks that gave the pose."""
    reason: str = ""
    """Why targets that are in view gave none."""


class Localizer:
    """Each pose comes from its own frame alone. Earlier frames only decide which landmarks to believe."""

    def __init__(self, landmarks: Sequence[Landmark], settings: LocalizerSettings | None = None) -> None:
        self.settings = settings or LocalizerSettings()
        self.landmarks: Sequence[Landmark] = ()
        self._places: dict[str, list[Estimate]] = {}
        self.forget()
        self.set_landmarks(landmarks)

    @property
    def doubted(self) -> dict[str, list[str]]:
        """The landmarks that are not used, each with those that it has disagreed with."""
        return {name: sorted(self._doubts.accusers(name)) for name in sorted(self._doubts.names())}

    def forget(self) -> None:
        """Believe the map again, as after the robot has been carried."""
        self._doubts, self._witnesses = Doubts(), Witnesses()
        self._with_strays: set[str] = set()

    def set_landmarks(self, landmarks: Sequence[Landmark]) -> None:
        """What is known of those that have kept their places still holds."""
        before, after = ({(one.name, one.pose.tobytes()) for one in each} for each in (self.landmarks, landmarks))
        changed = {name for name, _ in before ^ after}
        self._doubts.drop(changed)
        self._witnesses.drop(changed)
        self._with_strays -= changed
        self.landmarks, self._places = landmarks, {}
        self._near_misses: dict[str, str | None] = {}
        for landmark in landmarks:
            self._places.setdefault(landmark.name, []).append(landmark.estimate(self.settings))

    def sightings(self, targets: Iterable[tuple[str, Estimate]], mount: np.ndarray) -> list[Sighting]:
        """From names and poses in the optical frame. `mount` (4, 4) is that frame's pose on the robot's base."""
        camera, sightings = Estimate(mount), []
        for name, pose in targets:
            seen, along = camera @ pose, np.append(mount[:3, :3] @ pose.position, (0, 0, 0))
            covariance = seen.covariance + self.settings.range_error**2 * np.outer(along, along)
            sightings.append(Sighting(name, Estimate(seen.matrix, covariance), seen.covariance))
        return sightings

    def update(self, sightings: Sequence[Sighting], stamp: float = 0, odometry: np.ndarray | None = None) -> Fix:
        """Take in a frame, also one without landmarks. `odometry` (4, 4) is the base's pose in the odom frame."""
        if odometry is not None:
            self._witnesses.advance(odometry, stamp)
        if not (live := [sighting for sighting in sightings if sighting.name in self._places]):
            return Fix(reason=self._off_the_map(sorted({sighting.name for sighting in sightings})))
        counts = Counter(sighting.name for sighting in live)
        self._with_strays |= {name for name, count in counts.items() if count > len(self._places[name])}
        voters, fits = live, interpretations(live, self._places, self._doubts.names())
        is_settled = len(fits) == 1 and len(fits[0].pairings) > 1
        if odometry is not None and not is_settled:
            voters = live + self._witnesses.beside(live, self._places, self.settings.odometry_drift)
            fits = interpretations(voters, self._places, self._doubts.names()) if voters != live else fits
        disputed = self._doubts.weigh(voters, fits, self._places)
        if odometry is not None:
            glitches = disputed - self._doubts.names()
            self._witnesses.keep([one for one in live if one.name not in glitches], self._places, only=is_settled)
        return self._fix(fits, set(counts), self._doubts.names())

    def without(self, name: str, sightings: Sequence[Sighting]) -> Fix:
        """What a frame gives if this target is no landmark and has never been one. Nothing is remembered."""
        if not (others := [one for one in sightings if one.name in self._places and one.name != name]):
            return Fix()
        doubted = self._doubts.names(despite=[name])
        return self._fix(interpretations(others, self._places, doubted), {one.name for one in others}, doubted)

    def _fix(self, fits: Sequence[Fit], in_view: set[str], doubted: Collection[str]) -> Fix:
        best, *rivals = fits
        if rivals:
            everywhere = set.intersection(*(found.names for found in fits))
            if disputed := set.union(*(found.names for found in fits)) - everywhere:
                return Fix(reason=f"{_listed(disputed)} disagree, and nothing tells which has been moved")
            copied = {name for name in everywhere if len(self._places[name]) > 1 or name in self._with_strays}
            return Fix(reason=f"nothing tells which copy of {_listed(copied or in_view)} is which")
        if len(best.pairings) == 1 and best.names <= self._with_strays:
            return Fix(reason=f"{_listed(best.names)} has a copy that is not on the map, so it gives no pose alone")
        sound = [one for one in best.pairings if one.sighting.is_live and one.sighting.name not in doubted]
        if not sound:
            return Fix(reason=f"{_listed(in_view)} may have been moved")
        found = best if len(sound) == len(best.pairings) else fit(sound)
        if (metres := widest(found.noise)[0]) > self.settings.max_uncertainty:
            cure = "it is too far, too small, or fits several poses; a second landmark in view would settle it"
            return Fix(reason=f"the view of {_listed(found.names)} leaves {metres:.2f} m open: {cure}")
        if posture := self._impossible_posture(found.pose.matrix):
            cure = "check its position (in metres) and angles on the map, and the camera's mounting in TF"
            limits = "for a drone, a ramp or another storey, raise max_height and max_tilt_deg"
            return Fix(reason=f"by {_listed(found.names)} the base would be {posture}: {cure}; {limits}")
        covariance = found.pose.covariance + (self.settings.view_error_scale**2 - 1) * found.noise
        return Fix(Estimate(found.pose.matrix, covariance), tuple(sorted(one.sighting.name for one in sound)))

    def _impossible_posture(self, base: np.ndarray) -> str:
        height, tilt, faults = base[2, 3], math.degrees(math.acos(np.clip(base[2, 2], -1, 1))), []
        if abs(height) > self.settings.max_height:
            faults.append(f"{abs(height):.1f} m {'above' if height > 0 else 'below'} the floor")
        if tilt > self.settings.max_tilt_deg:
            faults.append(f"tipped by {tilt:.0f} degrees")
        return " and ".join(faults)

    def _off_the_map(self, names: Sequence[str]) -> str:
        if not names or not self._places:
            return ""
        hints = [f"; is the map's {near!r} meant to be {name!r}?" for name in names if (near := self._near_miss(name))]
        return f"no target in view is on the map: {some_of(names)}{''.join(hints[:3])}"

    def _near_miss(self, name: str) -> str | None:
        """Remembered, since a search of a large map takes longer than a frame."""
        if name not in self._near_misses:
            on_map = {loosely(other): other for other in self._places}
            self._near_misses[name] = next(map(on_map.get, get_close_matches(loosely(name), on_map, 1, 0.75)), None)
        return self._near_misses[name]


def _listed(names: Collection[str]) -> str:
    return " and ".join(sorted(names))
