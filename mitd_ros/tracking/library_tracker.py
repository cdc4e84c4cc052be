"""Follows the instances of enrolled objects, and searches only as much as it must."""

from collections.abc import Iterator

from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.frame import SMALLEST
from mitd_ros.recognition.instance import Instance
from mitd_ros.recognition.model import ObjectModel
from mitd_ros.recognition.search import Search
from mitd_ros.recognition.suppression import are_look_alikes, suppress
from mitd_ros.recognition.verifier import COASTING, TRACKED, Candidate
from mitd_ros.tracking.association import associate
from mitd_ros.tracking.following import follow, refined
from mitd_ros.tracking.step import Step
from mitd_ros.tracking.tile_scheduler import TileScheduler
from mitd_ros.tracking.track import Track

_LONG_GAP = 1.0  # seconds between frames after which a held track is not looked for elsewhere, whatever `memory` is


class LibraryTracker:
    def __init__(self, ids: Iterator[int]) -> None:
        self.tracks: list[Track] = []
        self._ids, self._search, self._scheduler = ids, Search(), TileScheduler()

    def reset(self) -> None:
        self.tracks, self._scheduler = [], TileScheduler()

    def update(self, step: Step, catalogue: Catalogue, only: ObjectModel | None = None) -> dict[Track, Instance]:
        """Search the whole frame if nothing is held or a track has gone or come back, else the tiles that are due."""
        self.tracks = [
            track
            for track in self.tracks
            if track.model in catalogue
            and only in (None, track.model)
            and (track.held or (not step.is_rewound and track.unseen <= step.settings.memory))
        ]
        followed = dict(self._follow(step))
        step.watch.lap("follow")
        is_steady = bool(followed) and set(followed.values()) == {track for track in self.tracks if track.held}
        tiles = self._scheduler.due(step.frame.shape, step.elapsed, step.settings.search_period if is_steady else 0)
        found: list[Candidate] = []
        if tiles and min(step.frame.shape) >= SMALLEST:
            step.searched, _ = True, step.frame.pyramid
            step.watch.lap("prepare")
            candidates = self._search.candidates(
                catalogue, step.frame, step.settings, step.watch, tiles=tiles, held=list(followed), only=only
            )
            found = [candidate for candidate in candidates if candidate.is_accepted]
            followed = dict(_identified(followed, found, step))
        elif len(followed) <= 1:
            return {track: Instance([candidate]) for candidate, track in followed.items()}
        held = [candidate for candidate, track in followed.items() if track.held]
        found += [candidate for candidate in followed if candidate not in held]
        return self._assign(suppress(found, step.verifier, held), followed, step)

    def _follow(self, step: Step) -> Iterator[tuple[Candidate, Track]]:
        for track in self.tracks:
            expected, prior = track.expected(step.stamp), TRACKED if track.held else COASTING
            if found := follow(track.patch, step.frame, expected, track.corners, track.usual, step.verifier, prior):
                yield found, track

    def _assign(self, instances: list[Instance], followed: dict[Candidate, Track], step: Step) -> dict[Track, Instance]:
        """Where two tracks ran into one copy, or a search found one, it goes to the track that expected it most."""
        kept = {followed[instance.lead]: instance for instance in instances if instance.lead in followed}
        strays = [track for track in self.tracks if track not in kept]
        unsettled = {track.model for track in strays}
        assigned = {track: instance for track, instance in kept.items() if track.model not in unsettled}
        ended = [track for track in strays if track.unseen > max(step.settings.memory, _LONG_GAP)]
        self.tracks = [track for track in self.tracks if track not in ended]
        free = [instance for instance in instances if instance not in assigned.values()]
        assigned |= associate([track for track in self.tracks if track.model in unsettled], free, step.stamp)
        for instance in free:
            if instance not in assigned.values():
                seen = instance.lead.alignment
                self.tracks.append(Track(next(self._ids), seen.patch, seen.corners, step.stamp, seen.descent.agreement))
                assigned[self.tracks[-1]] = instance
        return assigned


def _identified(
    followed: dict[Candidate, Track], found: list[Candidate], step: Step
) -> Iterator[tuple[Candidate, Track]]:
    """Following is too coarse to tell look-alikes apart, so tracks in doubt are verified as in a search."""
    for candidate, track in followed.items():
        is_vetted, seen = track.held and track.vetted, candidate.alignment
        if not is_vetted or any(are_look_alikes(seen, rival.alignment) for rival in found):
            candidate = step.verifier.verify(refined(seen, step.frame), TRACKED, None if is_vetted else step.frame)
        if candidate.is_accepted:
            yield candidate, track
