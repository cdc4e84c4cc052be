"""Where a stored target's model comes from: memory, its enrolment, the cache, or learning it again."""

import threading
from collections.abc import Collection, Container, Sequence
from typing import NamedTuple

from mitd_ros.enrollment.routes import model_of
from mitd_ros.errors import LibraryError
from mitd_ros.library.cache import Cache
from mitd_ros.library.listing import may_pass
from mitd_ros.library.shelf import Shelf
from mitd_ros.library.store import Store
from mitd_ros.library.target import TargetHeader
from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.model import ObjectModel
from mitd_ros.vision.features.sift import Features


class _Failure(NamedTuple):
    """Why a file that was listed gave no model."""

    message: str
    may_pass: bool


class Models:
    """Any thread may use it."""

    def __init__(self, store: Store, cache: Cache) -> None:
        self._store, self._cache, self.shelf = store, cache, Shelf()
        self._uncached: dict[str, LearntObject] = {}  # by digest: those that the cache could not take
        self._failures: dict[str, _Failure] = {}  # by digest; replaced, never changed, as `problems` takes no lock
        self._lock = threading.Lock()

    @property
    def problems(self) -> list[str]:
        return [failure.message for failure in self._failures.values()]

    @property
    def is_worth_retrying(self) -> bool:
        return any(failure.may_pass for failure in self._failures.values())

    def model(self, header: TargetHeader) -> ObjectModel | None:
        """The same object for as long as anyone holds it. None if there is none to be had."""
        if model := self.shelf.get(header.digest) or self._shelved(header):
            return model
        if header.digest not in self._uncached and self._store.find(header.name) != header:
            return None
        return self._shelved(header) if self._learnt(header) else None

    def features(self, header: TargetHeader) -> Sequence[Features] | None:
        """Of each patch. While there is room, the model is kept at hand too."""
        learnt = self._learnt(header)
        if learnt and self.shelf.has_room and not self.shelf.get(header.digest):
            self._shelved(header)
        return learnt.features if learnt else None

    def keep(self, header: TargetHeader, learnt: LearntObject) -> None:
        """It can be had even if the cache cannot be written."""
        if not self._cache.keep_model(header, learnt):
            self._uncached[header.digest] = learnt

    def forget(self, digests: Collection[str]) -> None:
        self._cache.forget(digests)
        for digest in digests:
            self._uncached.pop(digest, None)
            self.shelf.forget(digest)

    def keep_failures_of(self, digests: Container[str]) -> None:
        with self._lock:
            self._failures = {digest: failure for digest, failure in self._failures.items() if digest in digests}

    def _shelved(self, header: TargetHeader) -> ObjectModel | None:
        if learnt := self._uncached.get(header.digest):
            return self.shelf.adopt(header.digest, learnt.model)
        return self.shelf.load(header.digest, lambda: self._cache.model(header))

    def _learnt(self, header: TargetHeader) -> LearntObject | None:
        """A file whose content is at fault is not learnt a second time."""
        learnt = self._uncached.get(header.digest) or self._cache.learnt(header)
        failure = self._failures.get(header.digest)
        if learnt is None and (failure is None or failure.may_pass):
            learnt = self._learn_again(header)
        if learnt and failure:
            self.keep_failures_of(self._failures.keys() - {header.digest})
        return learnt

    def _learn_again(self, header: TargetHeader) -> LearntObject | None:
        file = self._store.file_name(header.name)
        path = self._store.folder / file
        try:
            learnt = model_of(header.name, self._store.read(file).sources)
        except Exception as error:  # whatever one file leads to, the others still serve
            why = str(error) if isinstance(error, LibraryError) else f"cannot learn {path}: {error}"
            failure = _Failure(why, may_pass(error) or self._store.find(header.name) != header)
        else:
            if self._store.find(header.name) == header:  # or this is another target's model
                self.keep(header, learnt)
                if self._store.find(header.name) == header:  # or its remover may have missed the model
                    return learnt
                self.forget([header.digest])
            failure = _Failure(f"{path} changed while it was read", may_pass=True)
        with self._lock:
            self._failures = {**self._failures, header.digest: failure}
        return None
