"""A library's catalogue, whose models are fetched when a search first needs them."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

from mitd_ros.library.target import TargetHeader
from mitd_ros.recognition.catalogue import Catalogue
from mitd_ros.recognition.model import ObjectModel, Patch
from mitd_ros.vision.retrieval.inverted_file import InvertedFile

Fetch = Callable[[TargetHeader], ObjectModel | None]
"""None for a target that has gone since."""


class _Models(Mapping[str, ObjectModel]):
    """Its names cost nothing."""

    def __init__(self, headers: Sequence[TargetHeader], fetch: Fetch) -> None:
        self.headers, self._fetch = {header.name: header for header in headers}, fetch

    def __getitem__(self, name: str) -> ObjectModel:
        if (model := self._fetch(self.headers[name])) is None:
            raise KeyError(name)
        return model

    def __contains__(self, name: object) -> bool:
        return name in self.headers

    def __iter__(self) -> Iterator[str]:
        return iter(self.headers)

    def __len__(self) -> int:
        return len(self.headers)


class _Patches(Mapping[int, Patch]):
    def __init__(self, headers: Sequence[TargetHeader], numbers: Mapping[str, range], fetch: Fetch) -> None:
        self._headers, self._fetch = sorted(headers, key=lambda header: numbers[header.digest].start), fetch
        self._numbers = [numbers[header.digest] for header in self._headers]
        self._starts, self._count = [own.start for own in self._numbers], sum(map(len, self._numbers))

    def __getitem__(self, number: int) -> Patch:
        place = bisect_right(self._starts, number) - 1
        model = self._fetch(self._headers[place]) if place >= 0 and number < self._numbers[place].stop else None
        if model is None or len(model.patches) != len(self._numbers[place]):  # another machine may learn it otherwise
            raise KeyError(number)
        return model.patches[number - self._starts[place]]

    def __iter__(self) -> Iterator[int]:
        return (number for own in self._numbers for number in own)

    def __len__(self) -> int:
        return self._count


class StoredCatalogue(Catalogue):
    def __init__(
        self, headers: Sequence[TargetHeader], numbers: Mapping[str, range], index: InvertedFile, fetch: Fetch
    ) -> None:
        """`numbers` are those of each target's templates, by its digest."""
        super().__init__(_Patches(headers, numbers, fetch), index if index.alive else None)
        self._models, self._by_digest = _Models(headers, fetch), numbers

    @cached_property
    def models(self) -> Mapping[str, ObjectModel]:
        return self._models

    def numbers(self, model: ObjectModel) -> Sequence[int]:
        return self._by_digest[self._models.headers[model.name].digest]
