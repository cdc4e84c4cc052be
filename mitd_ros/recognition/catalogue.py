"""What a search looks for: the patches of objects, and the index of their features."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from mitd_ros.recognition.lookalikes import Lookalike, find_lookalikes
from mitd_ros.recognition.model import ObjectModel, Patch
from mitd_ros.vision.features.sift import Features
from mitd_ros.vision.retrieval.inverted_file import Entries, InvertedFile
from mitd_ros.vision.retrieval.vocabulary import Vocabulary


class LearntObject(NamedTuple):
    """A model with the features that an index needs. Once they are indexed, only the model is kept."""

    model: ObjectModel
    features: Sequence[Features]
    """Of each patch, in its unit coordinates."""


class Catalogue:
    """A snapshot, which any number of threads may search while the library changes.

    A library's reads a model from the disk when it is asked for, and lacks one that has been removed since. So use
    `get`, and do not go through all values of `patches` or `models`.
    """

    def __init__(self, patches: Mapping[int, Patch] | None = None, index: InvertedFile | None = None) -> None:
        self.patches = {} if patches is None else patches
        """By the numbers that the index knows them by."""
        self.index = index
        """None without features."""
        self._lookalikes: dict[int, list[tuple[int, np.ndarray, bool]]] = {}  # by number, so that models can be freed

    @staticmethod
    def of(objects: Sequence[LearntObject]) -> "Catalogue":
        """Of a few objects, with a vocabulary of their own."""
        entries = Entries.gather(enumerate(part for learnt in objects for part in learnt.features))
        index = InvertedFile.of(entries, *Vocabulary.train(entries.descriptors)) if len(entries.descriptors) else None
        return Catalogue(dict(enumerate(patch for learnt in objects for patch in learnt.model.patches)), index)

    @cached_property
    def models(self) -> Mapping[str, ObjectModel]:
        """By name."""
        return {patch.model.name: patch.model for patch in self.patches.values()}

    def numbers(self, model: ObjectModel) -> Sequence[int]:
        """Of its patches, in their order."""
        return [self._numbers[patch] for patch in model.patches]

    def lookalikes(self, patch: Patch) -> list[Lookalike]:
        """Found when first asked for, in about a millisecond."""
        if (number := self._number(patch)) not in self._lookalikes:
            found = find_lookalikes(patch, number, self.patches, self.index) if self.index else []
            self._lookalikes[number] = [(self._number(one.patch), one.warp, one.is_rival) for one in found]
        others = ((self.patches.get(other), warp, is_rival) for other, warp, is_rival in self._lookalikes[number])
        return [Lookalike(other, warp, is_rival) for other, warp, is_rival in others if other]

    def rivals(self, patch: Patch) -> list[Lookalike]:
        return [other for other in self.lookalikes(patch) if other.is_rival]

    def confusable(self, model: ObjectModel) -> tuple[str, ...]:
        """The names of the objects that look like this one, and that this one looks like."""

        def alike(one: ObjectModel) -> set[ObjectModel]:
            return {other.patch.model for patch in one.patches for other in self.lookalikes(patch)}

        return tuple(sorted(other.name for other in alike(model) if model in alike(other)))

    def _number(self, patch: Patch) -> int:
        return self.numbers(patch.model)[patch.model.patches.index(patch)]

    @cached_property
    def _numbers(self) -> dict[Patch, int]:
        return {patch: number for number, patch in self.patches.items()}

    def __contains__(self, model: ObjectModel) -> bool:
        return self.models.get(model.name) is model


class CatalogueSource(Protocol):
    """What the detector and the tracker need of a `Library`."""

    @property
    def catalogue(self) -> Catalogue: ...
