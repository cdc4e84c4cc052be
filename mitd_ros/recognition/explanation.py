"""What became of one target in one frame."""

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import numpy as np

from mitd_ros.recognition.detection import Detection
from mitd_ros.recognition.exhibit import Exhibit
from mitd_ros.recognition.verifier import Reason


class Stage(Enum):
    """How far a target got, from the least to the farthest."""

    NO_FEATURES = "the frame has no features"
    NO_MATCHES = "no more feature matches agree on a place than chance gives"
    NOT_ALIGNED = "alignment gave up"
    REFUSED = "aligned, but refused"
    SUPPRESSED = "accepted, but suppressed by another detection"
    NOT_REACHED = "the search did not get to it, though a search for it alone finds it"
    FOUND = "found"


class Objection(NamedTuple):
    """A cue that weighed against a candidate."""

    cue: str
    words: str
    log_odds: float
    """What the failed test would gain if the cue were that of a clean match."""


@dataclass(frozen=True, eq=False)
class Attempt:
    """One place at which the target was tried."""

    stage: Stage
    view: int
    """Index of the enrolled image."""
    inliers: int
    """Feature matches that agree with the place."""
    corners: np.ndarray
    """(4, 2) in the image, as those of a `Detection`."""
    exhibit: Exhibit = field(repr=False)
    score: float | None = None
    """None if it was not aligned."""
    reason: Reason | None = None
    """Why it was refused."""
    objections: tuple[Objection, ...] = ()
    """The cues behind `reason`, weightiest first."""
    rival: str | None = None
    """The enrolled look-alike that came nearest to it."""
    suppressed_by: str | None = None
    """The name of the detection that has its pixels."""

    @property
    def outcome(self) -> str:
        if self.reason:
            return f"{self.stage.value}: {self.reason.value}"
        return f"accepted, but suppressed by {self.suppressed_by}" if self.suppressed_by else self.stage.value

    def __str__(self) -> str:
        x, y = self.corners.mean(0)
        score = "" if self.score is None else f", score {self.score:.2f}"
        matches = f"{self.inliers} {'match' if self.inliers == 1 else 'matches'}"
        lines = [f"View {self.view} at ({x:.0f}, {y:.0f}), {matches}{score}: {self.outcome}."]
        lines += [f"   - {objection.words}" for objection in self.objections]
        if self.rival:
            lines.append(f"   Its nearest enrolled look-alike is {self.rival}.")
        return "\n".join(lines)


@dataclass(frozen=True, eq=False)
class Explanation:
    """`str` gives it in words, and `mitd_ros.media.explanations.draw_explanation` as a picture."""

    name: str
    stage: Stage
    """That of the best attempt."""
    features: int
    """In the frame."""
    matches: int
    """Features of the frame that resemble one of the target's. Some do by chance."""
    attempts: tuple[Attempt, ...]
    """The best few, best first."""
    advice: tuple[str, ...]
    detections: tuple[Detection, ...]
    """What `Detector.detect` gives, of all targets."""
    min_score: float
    exhibit: Exhibit = field(repr=False)
    """That of the best attempt; without any, that of the view with the most matches."""

    @property
    def found(self) -> bool:
        return self.stage is Stage.FOUND

    @property
    def conclusion(self) -> str:
        if self.found:
            return f"{self.name} was found."
        return f"{self.name} was not found: {self.attempts[0].outcome if self.attempts else self.stage.value}."

    def __str__(self) -> str:
        lines = [self.conclusion, f"Features in the frame: {self.features}; like one of the target's: {self.matches}."]
        if others := [f"{one.name} ({one.score:.2f})" for one in self.detections if one.name != self.name]:
            lines.append(f"Other targets found: {', '.join(others)}.")
        if self.attempts:
            lines += ["", f"Best candidates (min_score is {self.min_score:g}):"]
            lines += [f"{number}. {attempt}" for number, attempt in enumerate(self.attempts, 1)]
        if self.advice:
            lines += ["", "What to try:", *(f"- {line}" for line in self.advice)]
        return "\n".join(lines)
