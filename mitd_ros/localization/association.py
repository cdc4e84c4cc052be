"""Which sighting is which landmark, and which are outliers: the largest jointly compatible sets of pairings."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from mitd_ros.localization.fitting import Fit, Pairing, Places, Sighting, fit

GATE = 27.9  # chance passes this chi-square, of six degrees of freedom, once in 10 000
MARGIN = 13.8  # a difference in chi-square that makes odds of 1000 to 1
_DOUBTED_VOTE = 0.5  # so that a landmark in doubt loses to a sound one, and two that agree do not


def interpretations(sightings: Sequence[Sighting], places: Places, doubted: Collection[str] = ()) -> list[Fit]:
    """The one that most sightings agree on; or two or more, if the sightings cannot tell them apart."""
    rarest_first = sorted(sightings, key=lambda sighting: len(places[sighting.name]))
    pairings = [Pairing(sighting, place) for sighting in rarest_first for place in places[sighting.name]]
    is_plain = len(pairings) == len({sighting.name for sighting in sightings})
    if is_plain and (together := fit(pairings)).worst < GATE:
        return [together]

    def votes(some: Iterable[Pairing]) -> float:
        return sum(_DOUBTED_VOTE if sighting.name in doubted else 1 for sighting in {one.sighting for one in some})

    leaders: list[Fit] = []
    most, covered = 0.0, set[Pairing]()
    for seed, partners in _partners(pairings):
        if seed in covered or votes([seed, *partners]) < most:
            continue
        found = _grown(seed, partners)
        covered.update(found.pairings)
        if (count := votes(found.pairings)) >= most:
            leaders, most = [*leaders, found] if count == most else [found], count
        if sum(len(one.pairings) == len(sightings) and one.cost < MARGIN for one in leaders) > 1:
            break  # nothing can beat either, as in an even row of copies
    leaders.sort(key=lambda found: found.cost)
    return [found for found in leaders if found.cost < leaders[0].cost + MARGIN]


def _partners(pairings: Sequence[Pairing]) -> Iterator[tuple[Pairing, list[Pairing]]]:
    """Each pairing with those that are seen as far from it as the map has them, best first."""
    poses = [(sighting.pose, place) for sighting, place in pairings]
    positions = np.array([[pose.position for pose in pair] for pair in poses])
    variances = np.array([[pose.covariance[:3, :3] for pose in pair] for pair in poses]).trace(0, 2, 3).sum(1) + 1e-10
    for index, seed in enumerate(pairings):
        seen, mapped = np.linalg.norm(positions - positions[index], axis=2).T
        misfits = (seen - mapped) ** 2 / (variances + variances[index])
        yield seed, [pairings[other] for other in np.argsort(misfits, kind="stable")[: (misfits < GATE).sum()]]


def _grown(seed: Pairing, partners: Iterable[Pairing]) -> Fit:
    grown = fit([seed])
    for other in partners:
        is_taken = any(sighting is other.sighting or place is other.place for sighting, place in grown.pairings)
        if not is_taken and (trial := fit([*grown.pairings, other])).worst < GATE:
            grown = trial
    return grown
