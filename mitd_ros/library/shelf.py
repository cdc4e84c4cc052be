"""The models that are in memory."""

import sys
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

from mitd_ros.recognition.model import ObjectModel

_FEWEST = 128  # models that stay, whatever they take; a search asks for half as many

Read = Callable[[], tuple[ObjectModel, int] | None]
"""Gives a new model and the bytes that it takes."""


class _Kept:
    """A model with its size. It is read here, so that the references that it has then are known to be its own."""

    def __init__(self, read: Read) -> None:
        self.model: Any
        self.model, self.size = read() or (None, 0)
        self._own = self._references()

    @property
    def is_held_elsewhere(self) -> bool:
        return self._references() != self._own

    def _references(self) -> int:
        """To all that leads to the model. They are counted in one call, which holds the GIL, so that no thread can
        trade one for another meanwhile. Weak references are not counted, so only the shelf may follow one."""
        return sum(map(sys.getrefcount, (self.model, self.model.patches, *self.model.patches))) if self.model else 0


class Shelf:
    """By digest: those that were used last, and those that anyone else still holds. A target has one at a time."""

    def __init__(self) -> None:
        self.room = 0
        """In bytes."""
        self._lock, self._taken = threading.Lock(), 0
        self._recent: OrderedDict[str, _Kept] = OrderedDict()
        self._alive: WeakValueDictionary[str, ObjectModel] = WeakValueDictionary()

    @property
    def has_room(self) -> bool:
        return self._taken < self.room

    def get(self, digest: str) -> ObjectModel | None:
        with self._lock:
            if digest not in self._recent:
                return self._alive.get(digest)
            self._recent.move_to_end(digest)
            return self._recent[digest].model

    def adopt(self, digest: str, model: ObjectModel) -> ObjectModel:
        """One that its owner keeps. Gives an earlier model if that is still about."""
        with self._lock:
            return self._alive.setdefault(digest, model)

    def load(self, digest: str, read: Read) -> ObjectModel | None:
        """Read one and keep it here. Gives an earlier model if that is still about."""
        if (kept := _Kept(read)).model is None:
            return None
        with self._lock:
            model = self._alive.setdefault(digest, kept.model)
            if model is kept.model:
                self._recent[digest], self._taken = kept, self._taken + kept.size
            while len(self._recent) > _FEWEST and self._taken > self.room:
                self._release(next(iter(self._recent)))
            return model

    def forget(self, digest: str) -> None:
        with self._lock:
            if digest in self._recent:
                self._release(digest)

    def _release(self, digest: str) -> None:
        """A model and its patches refer to each other, and gigabytes of them could pile up before Python's next full
        collection. So one that nobody else holds is taken apart."""
        kept = self._recent.pop(digest)
        self._taken -= kept.size
        if not kept.is_held_elsewhere:
            del self._alive[digest]
            vars(kept.model).clear()
