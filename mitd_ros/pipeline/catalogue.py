"""What a search looks for: the sides of targets, and the index of their features."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from mitd_ros.vision.inverted_file import Entries, InvertedFile
from mitd_ros.vision.pyramid import Pyramid
from mitd_ros.vision.sift import Features
from mitd_ros.vision.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class Side:
    """One flat face of a target."""

    name: str
    view: int
    template: Pyramid
    from_view: np.ndarray
    """(3, 3), from the pixels of the view as it was given to the template's unit coordinates."""
    size: tuple[float, float] | None = None
    """Width and height in metres."""


@dataclass(frozen=True, eq=False)
class Catalogue:
    """A snapshot, which any number of threads may search while the library changes."""

    sides: dict[int, Side] = field(default_factory=dict)
    """By the numbers that the index knows them by."""
    index: InvertedFile | None = None
    """None without features."""

    @staticmethod
    def of(sides: Sequence[Side], features: Sequence[Features]) -> "Catalogue":
        """Of a few sides, with a vocabulary of their own."""
        entries = Entries.gather(enumerate(features))
        index = InvertedFile.of(entries, *Vocabulary.train(entries.codes)) if len(entries.codes) else None
        return Catalogue(dict(enumerate(sides)), index)

    def only(self, name: str) -> "Catalogue":
        """The same index, so that matches are as telling as before, but one target's sides."""
        return Catalogue(self._by_name.get(name, {}), self.index)

    def __contains__(self, side: Side) -> bool:
        return side in self._by_name.get(side.name, {}).values()

    @cached_property
    def _by_name(self) -> dict[str, dict[int, Side]]:
        named: dict[str, dict[int, Side]] = {}
        for number, side in self.sides.items():
            named.setdefault(side.name, {})[number] = side
        return named


class Targets(Protocol):
    """What the detector and the tracker need of a `Library`."""

    @property
    def catalogue(self) -> Catalogue: ...
