"""The names that were detected in labelled frames, counted against the labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple


class Mistake(NamedTuple):
    kind: Literal["missed", "confused", "false"]
    file: Path
    label: str
    others: tuple[str, ...]
    """The wrong names that it was given."""


@dataclass
class Counts:
    """Of the frames under one label. Each frame of an enrolled target is found, missed or confused."""

    enrolled: bool
    frames: int = 0
    found: int = 0
    missed: int = 0
    confused: int = 0
    confused_with: Counter[str] = field(default_factory=Counter)
    false: int = 0
    """Detections of other targets, beside the right one or in a frame that shows none."""


class Tally:
    """At one `min_score`."""

    def __init__(self, enrolled: Sequence[str]) -> None:
        self._enrolled = set(enrolled)
        self.labels: dict[str, Counts] = {}
        self.mistakes: list[Mistake] = []

    def add(self, file: Path, label: str, detected: Sequence[str]) -> None:
        counts = self.labels.setdefault(label, Counts(label in self._enrolled))
        others = tuple(name for name in detected if name != label)
        counts.frames += 1
        if label in detected or not counts.enrolled:
            counts.found += counts.enrolled
            counts.false += len(others)
            if others:
                self.mistakes.append(Mistake("false", file, label, others))
        elif others:
            counts.confused += 1
            counts.confused_with.update(sorted(set(others)))
            self.mistakes.append(Mistake("confused", file, label, others))
        else:
            counts.missed += 1
            self.mistakes.append(Mistake("missed", file, label, ()))

    def total(self, column: str) -> int:
        return sum(getattr(counts, column) for counts in self.labels.values())

    @property
    def findable(self) -> int:
        """Frames that show an enrolled target."""
        return sum(counts.frames for counts in self.labels.values() if counts.enrolled)

    @property
    def wrong(self) -> int:
        """Frames that were given a wrong name."""
        return sum(bool(mistake.others) for mistake in self.mistakes)
