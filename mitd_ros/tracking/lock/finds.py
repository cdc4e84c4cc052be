"""A sighting with its evidence, and how a place is examined when there is no frame before to go by."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from mitd_ros.recognition.candidate import Candidate
from mitd_ros.recognition.cues import Evidence
from mitd_ros.recognition.verifier import Reason, Verifier, log_odds
from mitd_ros.tracking.lock.appearance import Appearance, Sighting
from mitd_ros.tracking.lock.key_views import KeyView
from mitd_ros.vision.geometry.box import Box

_HOPELESS = -2.0  # log odds below which a place gets no second look
_SETTLED = 0.7  # the overlap from which a second look would see the same
_RESIZED = 0.5  # the log of a change of size that is no surprise
_BY_BACKGROUND = 0.3  # the agreement that what else was in a box can give


class Find(NamedTuple):
    seen: Sighting
    evidence: Evidence
    face: Candidate | None = None
    """If it was found by its first view."""
    view: KeyView | None = None
    """If by a key view."""
    score: float = 0.0
    """Once it is accepted."""

    @property
    def odds(self) -> float:
        """Of an examined place, by its looks alone."""
        return log_odds(Reason.STRANGER, self.evidence | {"expected": 0.0, "aligned": 0.0})

    def accepted(self, verifier: Verifier) -> "Find | None":
        verdict = verifier.judge_likeness(self.evidence)
        return None if verdict.reason else self._replace(score=verdict.score)

    def within(self, box: Box) -> "Find":
        return self._replace(seen=self.seen._replace(box=box))


def examine(appearance: Appearance, image: np.ndarray, box: Box, view: KeyView | None = None) -> Find:
    look = partial(appearance.look, image, by=view.filter if view else None)
    seen = look(box)
    if log_odds(Reason.UNLIKE, appearance.cues(seen)) > _HOPELESS and seen.box.overlap(box) < _SETTLED:
        seen = look(seen.box)
    resized = max(abs(math.log(seen.box.side / appearance.usual.side)) - _RESIZED, 0)
    return Find(seen, appearance.cues(seen) | {"palette": appearance.palette(seen), "resized": resized}, view=view)


def aligned_cue(face: Candidate) -> Evidence:
    return {"aligned": max(face.alignment.descent.agreement - _BY_BACKGROUND, 0)}
