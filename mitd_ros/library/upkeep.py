"""Keeps a library's catalogue in step with its folder."""

import threading
from contextlib import suppress

from mitd_ros.library.cache import Cache
from mitd_ros.library.index_file import IndexFile
from mitd_ros.library.indexing import Indexer, features_of, is_large
from mitd_ros.library.listing import NOTHING, Inventory, Listing
from mitd_ros.library.models import Models
from mitd_ros.library.packed import Packed
from mitd_ros.library.store import Store
from mitd_ros.library.target import TargetHeader
from mitd_ros.recognition.catalogue import Catalogue, LearntObject

_MEMORY, _PER_FEATURE = 300_000_000, 50  # bytes for the index and the models together, and of the index


class Upkeep:
    """Any thread may use it. Its lock comes before the listing's."""

    def __init__(self, store: Store, cache: Cache, listing: Listing) -> None:
        self._store, self._cache, self._listing = store, cache, listing
        self._models = Models(store, cache)
        self._indexer = Indexer(self._models.features, self._models.model, cache.index)
        self._lock = threading.RLock()
        self._refreshed = NOTHING
        self.is_loaded = self._is_searched = False

    @property
    def catalogue(self) -> Catalogue:
        if not self._is_searched:
            with self._lock:
                self._load()
                self._indexer.settle()
                self._is_searched = True
        if not self._indexer.is_whole:
            self.refresh()
        return self._indexer.catalogue

    @property
    def problems(self) -> list[str]:
        return [*(self._listing.last or self._listing.read()).problems, *self._models.problems]

    def refresh(self) -> bool:
        with self._lock:
            before, now = self._refreshed, self._listing.read()
            if now is before and not self._models.is_worth_retrying and not self._indexer.is_stale:
                return False
            digests = self._forget_all_but(now)
            self._models.keep_failures_of(digests)
            indexed = self.is_loaded and self._update(now)
            self._refreshed = now
            return indexed or now is not before

    def catalogue_as_listed(self) -> Catalogue:
        """With all that the listing has seen so far."""
        if not self.is_loaded:
            self._load()
        elif self._listing.last is not self._refreshed or not self._indexer.is_whole:
            self.refresh()
        return self._indexer.catalogue

    def keep(self, packed: Packed, learnt: LearntObject, old: TargetHeader | None) -> None:
        """Store a target in place of `old`. Its model comes first, or a reader would meet the file and learn it."""
        self._models.keep(packed.header, learnt)
        gone = {header.digest for header in (old, packed.header) if header}
        try:
            self._store.put([packed])
        finally:
            stays = self._store.find(packed.header.name)
            self._models.forget(gone - {stays.digest} if stays else gone)

    def take_up(self) -> None:
        """After a change: show it to this process's detectors, and erase what a large library keeps of the past."""
        if self.is_loaded or self._listing.is_saved or self._cache.index.exists():
            self.refresh()

    def _load(self) -> None:
        with self._lock:
            if not self.is_loaded:
                now = self._listing.read()
                self._cache.keep_only(self._forget_all_but(now))
                self._update(now)
                self._refreshed, self.is_loaded = now, True

    def _update(self, now: Inventory) -> bool:
        self._models.shelf.room = _MEMORY - _PER_FEATURE * features_of(now.headers)
        return self._indexer.update(now.headers)

    def _forget_all_but(self, now: Inventory) -> set[str]:
        """Files may have been deleted by hand. Gives the digests that stay."""
        digests = {header.digest for header in now.headers}
        gone = [header.digest for header in self._refreshed.headers if header.digest not in digests]
        self._models.forget(gone)
        if not is_large(features_of(now.headers)):
            with suppress(OSError):
                self._cache.index.unlink()
        elif (gone or self._refreshed is NOTHING) and (file := IndexFile.at(self._cache.index)):
            file.keep_only(digests)
        return digests
