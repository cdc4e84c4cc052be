"""Which landmarks have disagreed with others. Seen alone, a moved landmark looks as good as any."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from mitd_ros.localization.association import MARGIN
from mitd_ros.localization.estimate import chi_square
from mitd_ros.localization.fitting import Fit, Pairing, Places, Sighting, fit, innovation

_STRIKES = 3  # frames of disagreement; fewer may be a poor view of a landmark that is leaving the frame


@dataclass
class _Doubt:
    strikes: int = 0
    accusers: set[str] = field(default_factory=set)
    offset: np.ndarray = field(default_factory=lambda: np.zeros(6))
    """From where it was last seen to its place on the map."""


class Doubts:
    def __init__(self) -> None:
        self._by_name: dict[str, _Doubt] = {}

    def names(self, *, despite: Collection[str] = ()) -> set[str]:
        """Of the landmarks in doubt. With `despite`, not those that have disagreed only with these."""
        doubts = self._by_name.items()
        return {name for name, doubt in doubts if doubt.strikes >= _STRIKES and doubt.accusers.difference(despite)}

    def accusers(self, name: str) -> set[str]:
        return self._by_name[name].accusers

    def weigh(self, sightings: Sequence[Sighting], fits: Sequence[Fit], places: Places) -> set[str]:
        """Take in the interpretations of one frame, and return the names that any of them leaves out."""
        against = {one.name: (one, found) for found in fits for one in sightings if one.name not in found.names}
        for name, (sighting, found) in against.items():
            doubt = self._by_name.setdefault(name, _Doubt())
            offsets = (innovation(found.pose, Pairing(sighting, place))[0] for place in places[name])
            doubt.offset = min(offsets, key=np.linalg.norm)
            doubt.strikes += 1
            doubt.accusers |= found.names
        if len(fits) == 1 and len(fits[0].pairings) > 1:
            for pairing in fits[0].pairings:
                if pairing.sighting.name in self._by_name and self._is_cleared(pairing, fits[0]):
                    del self._by_name[pairing.sighting.name]
        return set(against)

    def drop(self, names: Collection[str]) -> None:
        """Forget what was held against these landmarks, and what they held against others."""
        for doubt in self._by_name.values():
            doubt.accusers.difference_update(names)
        self._by_name = {name: doubt for name, doubt in self._by_name.items() if doubt.accusers and name not in names}

    def _is_cleared(self, pairing: Pairing, found: Fit) -> bool:
        """To agree is not enough: from afar a moved landmark may, so the view must rule out where it seemed to be."""
        doubt = self._by_name[pairing.sighting.name]
        if doubt.strikes < _STRIKES:
            return True
        residual, covariance = innovation(fit([other for other in found.pairings if other != pairing]).pose, pairing)
        return chi_square(residual - doubt.offset, covariance) > chi_square(residual, covariance) + MARGIN
