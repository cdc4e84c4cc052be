"""Which sighting is which landmark, and which are outliers: the largest jointly compatible sets of pairings."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from mitd_ros.localization.estimate import Estimate
from mitd_ros.localization.fitting import Fit, Pairing, Sighting, fit

GATE = 27.9  # chance passes this chi-square, of six degrees of freedom, once in 10 000
MARGIN = 13.8  # a difference in chi-square that makes odds of 1000 to 1
_DOUBTED_VOTE = 0.5  # so that a landmark in doubt loses to a sound one, and two that agree do not


def interpretations(
    sightings: Sequence[Sighting], places: Mapping[str, Sequence[Estimate]], doubted: Collection[str] = ()
) -> list[Fit]:
    """The one that most sightings agree on; or several, if the sightings cannot tell them apart."""
    pairings = [Pairing(sighting, place) for sighting in sightings for place in places[sighting.name]]
    is_plain = len(pairings) == len({sighting.name for sighting in sightings})
    if is_plain and (together := fit(pairings)).worst < GATE:
        return [together]

    def votes(found: Fit) -> float:
        return sum(_DOUBTED_VOTE if sighting.name in doubted else 1 for sighting, _ in found.pairings)

    fits = _compatible_sets(pairings)
    most = max(map(votes, fits))
    leaders = sorted((found for found in fits if votes(found) == most), key=lambda found: found.cost)
    return [found for found in leaders if found.cost < leaders[0].cost + MARGIN]


def _compatible_sets(pairings: Sequence[Pairing]) -> list[Fit]:
    """Grow a set from each pairing that is in none yet, trying first those whose distance from it fits best."""
    seen, mapped = (np.array([pose.position for pose in poses]) for poses in zip(*map(_poses, pairings), strict=True))
    variances = np.array([sum(np.trace(pose.covariance[:3, :3]) for pose in _poses(one)) for one in pairings]) + 1e-10
    fits: list[Fit] = []
    covered: set[Pairing] = set()
    for index, seed in enumerate(pairings):
        if seed in covered:
            continue
        stretch = np.linalg.norm(seen - seen[index], axis=1) - np.linalg.norm(mapped - mapped[index], axis=1)
        misfits, grown = stretch**2 / (variances + variances[index]), fit([seed])
        for other in (pairings[i] for i in np.argsort(misfits, kind="stable")[: (misfits < GATE).sum()]):
            is_free = all(
                sighting is not other.sighting and place is not other.place for sighting, place in grown.pairings
            )
            if is_free and (trial := fit([*grown.pairings, other])).worst < GATE:
                grown = trial
        covered.update(grown.pairings)
        fits.append(grown)
    return fits


def _poses(pairing: Pairing) -> tuple[Estimate, Estimate]:
    return pairing.sighting.pose, pairing.place
