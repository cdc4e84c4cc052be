"""Where a stored target's model comes from: its enrolment, the cache, or learning it again."""

from collections.abc import Collection
from typing import NamedTuple

from mitd_ros.enrollment.routes import model_of
from mitd_ros.errors import LibraryError
from mitd_ros.library.cache import Cache
from mitd_ros.library.listing import may_pass
from mitd_ros.library.store import Store
from mitd_ros.library.target import TargetHeader
from mitd_ros.recognition.catalogue import LearntObject


class _Failure(NamedTuple):
    """Why a file that was listed gave no model."""

    message: str
    may_pass: bool


class Models:
    """For one thread at a time, but any may read `problems`."""

    def __init__(self, store: Store, cache: Cache) -> None:
        self._store, self._cache = store, cache
        self._fresh: dict[str, LearntObject] = {}  # by digest, on its way from enrolment into the catalogue
        self._failures: dict[str, _Failure] = {}  # by digest; replaced, never changed, as `problems` takes no lock

    @property
    def problems(self) -> list[str]:
        return [failure.message for failure in self._failures.values()]

    @property
    def is_worth_retrying(self) -> bool:
        return any(failure.may_pass for failure in self._failures.values())

    def get(self, header: TargetHeader) -> LearntObject | None:
        """None if there is none to be had. A file whose content is at fault is not learnt a second time."""
        model = self._fresh.pop(header.digest, None) or self._cache.model(header)
        failure = self._failures.get(header.digest)
        if model is None and (failure is None or failure.may_pass):
            model = self._learn_again(header)
        if model and failure:
            self._forget_failures([header.digest])
        return model

    def keep(self, header: TargetHeader, learnt: LearntObject) -> None:
        """The next `get` has it even if the cache cannot be written."""
        self._cache.keep_model(header, learnt)
        self._fresh = {header.digest: learnt}

    def forget(self, digests: Collection[str]) -> None:
        self._cache.forget(digests)
        self._forget_failures(digests)

    def _learn_again(self, header: TargetHeader) -> LearntObject | None:
        file = self._store.file_name(header.name)
        path = self._store.folder / file
        try:
            model = model_of(header.name, self._store.read(file).sources)
        except Exception as error:  # whatever one file leads to, the others still serve
            why = str(error) if isinstance(error, LibraryError) else f"cannot learn {path}: {error}"
            failure = _Failure(why, may_pass(error) or self._store.find(header.name) != header)
        else:
            self._cache.keep_model(header, model)
            if self._store.find(header.name) == header:
                return model
            self._cache.forget([header.digest])
            failure = _Failure(f"{path} changed while it was read", may_pass=True)
        self._failures = {**self._failures, header.digest: failure}
        return None

    def _forget_failures(self, digests: Collection[str]) -> None:
        self._failures = {digest: failure for digest, failure in self._failures.items() if digest not in digests}
