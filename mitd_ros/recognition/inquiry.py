"""Retraces a search for one target, to tell how far it got."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace

import numpy as np

from mitd_ros.recognition import exhibit
from mitd_ros.recognition.advice import advise
from mitd_ros.recognition.aligning import align_at
from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.detection import Detection
from mitd_ros.recognition.explanation import Attempt, Explanation, Stage
from mitd_ros.recognition.frame import SMALLEST, UndistortedFrame
from mitd_ros.recognition.hypothesis_queue import schedule_for
from mitd_ros.recognition.instance import Instance
from mitd_ros.recognition.model import ObjectModel, Patch
from mitd_ros.recognition.objections import objections
from mitd_ros.recognition.search import budget_for
from mitd_ros.recognition.suppression import suppress
from mitd_ros.recognition.tiles import tiles_of
from mitd_ros.recognition.verification import Verification
from mitd_ros.recognition.verifier import Reason, Verifier
from mitd_ros.settings import Settings
from mitd_ros.vision.features.sift import NO_FEATURES, Features, Sift
from mitd_ros.vision.geometry.homography import outline, overlap
from mitd_ros.vision.retrieval.consensus import Hypotheses, hypothesise
from mitd_ros.vision.retrieval.matches import MODEL, SEEN, find_matches

_MOST_ATTEMPTS = 3
_FEW_INLIERS = 4  # nearly any frame has so many for any target
_SAME_PLACE = 0.5  # the overlap from which an attempt adds nothing to a better one
_MOST_CANDIDATES = next(one for one in fields(Settings) if one.name == "candidates").metadata["range"][1]


class Inquiry:
    """Into one target in one frame."""

    def __init__(self, model: ObjectModel, catalogue: Catalogue, frame: UndistortedFrame, settings: Settings) -> None:
        self._model, self._catalogue, self._frame, self._settings = model, catalogue, frame, settings
        self._pixels = exhibit.pixels_of(frame)
        self._features = self._extract()
        numbers = dict(zip(model.patches, catalogue.numbers(model), strict=True))
        self._matches = dict.fromkeys(model.patches, exhibit.Matches(np.empty((0, 2)), np.empty((0, 2))))
        self._all = self._own = Hypotheses(*(np.empty(0) for _ in Hypotheses._fields))
        if catalogue.index is None or not len(self._features.descriptors):
            return
        nearest, distances = catalogue.index.nearest(self._features.descriptors)
        neighbours = (self._features.affine_frames, nearest, distances, catalogue.index.entries.postings)
        table, templates = find_matches(*neighbours)
        for patch, number in numbers.items():
            own = table[:, np.flatnonzero(templates == number)].T
            self._matches[patch] = exhibit.Matches(own[:, MODEL : MODEL + 2], own[:, SEEN : SEEN + 2])
        self._all = hypothesise(*neighbours)
        self._own = self._all.take(np.isin(self._all.templates, list(numbers.values())))

    def explain(
        self, candidates: Sequence[Candidate], instances: Sequence[Instance], detections: Sequence[Detection]
    ) -> Explanation:
        """From what the search for all targets gave, which alone decides whether this one was found."""
        attempts = _best([*self._judged(candidates, instances), *self._abandoned()])
        best, features = attempts[0] if attempts else None, len(self._features.descriptors)
        stage = best.stage if best else Stage.NO_MATCHES if features else Stage.NO_FEATURES
        budget = self._sufficient_budget() if stage is Stage.NOT_REACHED else None
        richest = max(self._matches, key=lambda patch: len(self._matches[patch].seen))
        return Explanation(
            name=self._model.name,
            stage=stage,
            features=features,
            matches=len(np.unique(np.vstack([matches.seen for matches in self._matches.values()]), axis=0)),
            attempts=attempts,
            advice=advise(stage, best, self._settings.min_score, budget, {found.name for found in detections}),
            detections=tuple(detections),
            min_score=self._settings.min_score,
            exhibit=best.exhibit if best else exhibit.of_matches(richest, self._matches[richest], self._pixels),
        )

    def _extract(self) -> Features:
        if min(self._frame.shape) < SMALLEST:
            return NO_FEATURES
        sift, tiles = Sift(), tiles_of(*self._frame.shape)
        return Features.join(
            [tile.keypoints(self._frame.pyramid, sift, self._settings.features).describe() for tile in tiles]
        )

    def _search(self, hypotheses: Hypotheses, settings: Settings) -> list[Candidate]:
        if not len(hypotheses.votes):
            return []
        verification = Verification(self._catalogue, self._frame, Verifier(settings.min_score))
        return verification.finish(hypotheses, budget_for(settings, self._catalogue, tiles_of(*self._frame.shape)))

    def _judged(self, candidates: Sequence[Candidate], instances: Sequence[Instance]) -> Iterator[Attempt]:
        """The target's candidates in the search for all, and those that only a search for it alone gets to."""
        yield from (self._attempt(one.lead, Stage.FOUND) for one in instances if one.model is self._model)
        present = [one.alignment for one in candidates if one.verdict.is_present]
        alone = [
            one
            for one in self._search(self._own, self._settings)
            if not any(other.patch is one.alignment.patch and other.coincides(one.alignment) for other in present)
        ]
        for candidate in (one for one in (*candidates, *alone) if one.alignment.patch.model is self._model):
            if not candidate.is_accepted:
                yield self._attempt(candidate, Stage.REFUSED)
            elif (winner := _suppressor(candidate, instances)) is None:
                yield self._attempt(candidate, Stage.NOT_REACHED)
            elif winner is not self._model:
                yield replace(self._attempt(candidate, Stage.SUPPRESSED), suppressed_by=winner.name)

    def _abandoned(self) -> Iterator[Attempt]:
        """Those of the best supported hypotheses that cannot be aligned."""
        for row in np.argsort(-self._own.inliers, kind="stable")[:_MOST_ATTEMPTS].tolist():
            patch, warp = self._catalogue.patches[int(self._own.templates[row])], self._own.warps[row]
            inliers = int(self._own.inliers[row])
            if (
                inliers > _FEW_INLIERS
                and align_at(patch, self._frame, warp, schedule_for(inliers), self._own.pairs_of(row))[0] is None
            ):
                yield replace(self._placed(patch, warp, Stage.NOT_ALIGNED), inliers=inliers)

    def _placed(self, patch: Patch, warp: np.ndarray, stage: Stage) -> Attempt:
        shown = exhibit.of_matches(patch, self._matches[patch], self._pixels, warp)
        inliers = len(np.unique(shown.in_frame[shown.is_inlier], axis=0))
        return Attempt(stage, patch.view, inliers, self._frame.distort(outline(warp)), shown)

    def _attempt(self, candidate: Candidate, stage: Stage) -> Attempt:
        placed, reason = (
            self._placed(candidate.alignment.patch, candidate.alignment.warp, stage),
            candidate.verdict.reason,
        )
        return replace(
            placed,
            exhibit=exhibit.with_comparison(placed.exhibit, candidate, self._frame, self._catalogue),
            score=candidate.verdict.score,
            reason=reason,
            objections=objections(reason, candidate.evidence) if reason else (),
            rival=candidate.rival.model.name if candidate.rival else None,
        )

    def _sufficient_budget(self) -> int | None:
        """A value of the setting `candidates` with which the search for all targets finds this one."""
        settings = self._settings
        while settings.candidates < _MOST_CANDIDATES:
            settings = replace(settings, candidates=min(2 * settings.candidates, _MOST_CANDIDATES))
            accepted = [one for one in self._search(self._all, settings) if one.is_accepted]
            if any(instance.model is self._model for instance in suppress(accepted)):
                return settings.candidates
        return None


def _suppressor(candidate: Candidate, instances: Sequence[Instance]) -> ObjectModel | None:
    """The object that has a candidate's pixels. For one that was reported, that is its own."""
    if any(candidate in instance.candidates for instance in instances):
        return candidate.alignment.patch.model
    for instance in instances:
        if all(one.candidates[0] is not candidate for one in suppress([*instance.candidates, candidate])):
            return instance.model
    return None


def _merit(attempt: Attempt) -> tuple[int, float, float]:
    """By stage, then score. Where the print is absent, an alignment is often chance, and the matches say more."""
    if attempt.reason is Reason.ABSENT or attempt.score is None:
        return 0, attempt.inliers, attempt.score or 0
    return list(Stage).index(attempt.stage), attempt.score, attempt.inliers


def _best(attempts: list[Attempt]) -> tuple[Attempt, ...]:
    """One for each place. Those that chance explains are left out, unless there is no better."""

    def is_at(attempt: Attempt, others: list[Attempt]) -> bool:
        return any(overlap(attempt.corners, other.corners) > _SAME_PLACE for other in others)

    best: list[Attempt] = []
    for attempt in sorted(attempts, key=_merit, reverse=True):
        is_chance = attempt.reason is Reason.ABSENT and attempt.inliers <= _FEW_INLIERS
        if not best or attempt.stage is Stage.FOUND or not (is_chance or is_at(attempt, best)):
            best.append(attempt)
    return tuple(best[:_MOST_ATTEMPTS])
