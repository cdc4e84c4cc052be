"""Follows the instances of enrolled objects, and searches only as much as it must."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.identification import identify
from mitd_ros.recognition.instance import Instance
from mitd_ros.recognition.model import ObjectModel
from mitd_ros.recognition.search import Search
from mitd_ros.recognition.suppression import suppress
from mitd_ros.recognition.verifier import COASTING, TRACKED
from mitd_ros.tracking.association import associate
from mitd_ros.tracking.following import follow, refined
from mitd_ros.tracking.identity import Identity
from mitd_ros.tracking.lookout import Lookout
from mitd_ros.tracking.step import Step
from mitd_ros.tracking.track import Track

_LONG_GAP = 1.0  # seconds between frames after which a held track is not looked for elsewhere, whatever `memory` is


class LibraryTracker:
    def __init__(self, ids: Iterator[int]) -> None:
        self.tracks: list[Track] = []
        self._ids, self._search, self._lookout = ids, Search(), Lookout()

    def reset(self) -> None:
        self.tracks, self._lookout = [], Lookout()

    def update(self, step: Step, catalogue: Catalogue, only: ObjectModel | None = None) -> dict[Track, Instance]:
        """Follow the tracks, and search the tiles that are due."""
        self.tracks = [
            track
            for track in self.tracks
            if track.model in catalogue
            and only in (None, track.model)
            and (track.held or (not step.is_rewound and track.unseen <= step.settings.memory))
        ]
        followed = dict(self._follow(step))
        step.watch.lap("follow")
        before = [track for track in self.tracks if track.held]
        tiles = self._lookout.tiles(step, before, list(followed.values()), catalogue, only)
        found: list[Candidate] = []
        followed = dict(self._identify(followed, catalogue, step))
        step.watch.lap("verify")
        if tiles:
            step.searched, _ = True, step.frame.pyramid
            step.watch.lap("prepare")
            found = self._search.candidates(
                catalogue, step.frame, step.settings, step.watch, tiles=tiles, held=list(followed), only=only
            )
        elif len(followed) <= 1:
            return {
                track: Instance([candidate]) for candidate, track in followed.items() if only in (None, track.model)
            }
        held = [candidate for candidate, track in followed.items() if track.held]
        others = [one for one in found if one.is_accepted] + [one for one in followed if one not in held]
        instances = [instance for instance in suppress(others, held) if only in (None, instance.model)]
        identities = {candidate: track.identity for candidate, track in followed.items()}
        assigned = self._assign(instances, followed, step)
        copies = Counter(track.model for track in assigned)
        for track, instance in assigned.items():
            track.has_copies |= copies[track.model] > 1
            track.identity = identities.get(instance.lead) or Identity().renewed(instance.lead)
        return assigned

    def _follow(self, step: Step) -> Iterator[tuple[Candidate, Track]]:
        for track in self.tracks:
            track.identity.age += step.elapsed
            prior, judged = (TRACKED, track.identity.present) if track.held else (COASTING, None)
            starts = track.starts(step.stamp)
            if found := follow(track.patch, step.frame, *starts, track.usual, step.verifier, prior, judged):
                yield track.identity.lent_to(found), track

    def _identify(
        self, followed: dict[Candidate, Track], catalogue: Catalogue, step: Step
    ) -> Iterator[tuple[Candidate, Track]]:
        """Judge the tracks that are due in full. One that shows a look-alike goes on under its name, or is lost."""
        for candidate, track in followed.items():
            identity, prior = (track.identity, track.identity.prior) if track.held else (Identity(), COASTING)
            has_rivals = bool(catalogue.rivals(candidate.alignment.patch))
            if identity.chance >= step.settings.min_score and not identity.is_due(candidate.alignment, has_rivals):
                yield candidate, track
                continue
            sharp = replace(candidate, alignment=refined(candidate.alignment, step.frame))
            own, *rivals = identify(sharp, step.frame, catalogue, step.verifier, prior)
            if rivals and (rival := rivals[-1]).is_accepted:
                if track.held:
                    self.tracks.remove(track)
                    renamed = self._start(rival, step, track.id)
                    renamed.has_copies, renamed.drift = track.has_copies, track.drift
                    yield rival, renamed
            elif own.is_accepted:
                track.identity = identity.renewed(own, candidate.alignment)
                yield replace(own, repeats=track.identity.repeats), track
            elif (
                track.held and not own.verdict.is_present and identity.chance >= step.settings.min_score
            ):  # too blurred to tell
                identity.agreement = candidate.alignment.descent.agreement
                yield candidate, track

    def _start(self, candidate: Candidate, step: Step, track_id: int) -> Track:
        seen, identity = candidate.alignment, Identity().renewed(candidate)
        self.tracks.append(
            Track(track_id, seen.patch, seen.corners, step.stamp, seen.descent.agreement, identity=identity)
        )
        return self.tracks[-1]

    def _assign(self, instances: list[Instance], followed: dict[Candidate, Track], step: Step) -> dict[Track, Instance]:
        """Where two tracks ran into one copy, or a search found one, it goes to the track that expected it most."""
        kept = {followed[instance.lead]: instance for instance in instances if instance.lead in followed}
        strays = [track for track in self.tracks if track not in kept]
        unsettled = {track.model for track in strays}
        assigned = {track: instance for track, instance in kept.items() if track.model not in unsettled}
        ended = [track for track in strays if track.unseen > max(step.settings.memory, _LONG_GAP)]
        self.tracks = [track for track in self.tracks if track not in ended]
        free = [instance for instance in instances if instance not in assigned.values()]
        assigned |= associate(
            [track for track in self.tracks if track.model in unsettled], free, step.stamp, step.frame.shape
        )
        for instance in free:
            if instance not in assigned.values():
                assigned[self._start(instance.lead, step, next(self._ids))] = instance
        return assigned
