"""Keeps a library's catalogue in step with its folder."""

import threading

from mitd_ros.library.cache import Cache
from mitd_ros.library.indexing import Indexer
from mitd_ros.library.listing import NOTHING, Listing
from mitd_ros.library.models import Models
from mitd_ros.library.packed import Packed
from mitd_ros.library.store import Store
from mitd_ros.library.target import TargetHeader
from mitd_ros.recognition.catalogue import Catalogue, LearntObject


class Upkeep:
    """Any thread may use it. Its lock comes before the listing's."""

    def __init__(self, store: Store, cache: Cache, listing: Listing) -> None:
        self._store, self._cache, self._listing = store, cache, listing
        self._models = Models(store, cache)
        self._indexer: Indexer | None = None
        self._lock = threading.RLock()
        self._refreshed = NOTHING

    @property
    def catalogue(self) -> Catalogue:
        if self._indexer is None:
            with self._lock:
                if self._indexer is None:
                    indexer, self._refreshed = Indexer(self._models.get), self._listing.read()
                    indexer.update(self._refreshed.headers)
                    self._cache.keep_only({header.digest for header in self._refreshed.headers})
                    self._indexer = indexer
        return self._indexer.catalogue

    @property
    def problems(self) -> list[str]:
        return [*(self._listing.last or self._listing.read()).problems, *self._models.problems]

    @property
    def is_loaded(self) -> bool:
        return self._indexer is not None

    def refresh(self) -> bool:
        with self._lock:
            before, now = self._refreshed, self._listing.read()
            if now is before and not self._models.is_worth_retrying:
                return False
            gone = {header.digest for header in before.headers} - {header.digest for header in now.headers}
            self._models.forget(gone)  # their files may have been deleted by hand
            indexed = self._indexer is not None and self._indexer.update(now.headers)
            self._refreshed = now
            return indexed or now is not before

    def catalogue_as_listed(self) -> Catalogue:
        """With all that the listing has seen so far."""
        if self.is_loaded and self._listing.last is not self._refreshed:
            self.refresh()
        return self.catalogue

    def keep(self, packed: Packed, learnt: LearntObject, old: TargetHeader | None) -> None:
        """Store a target in place of `old`. Its model comes first, or a reader would meet the file and learn it."""
        self._models.keep(packed.header, learnt)
        gone = {header.digest for header in (old, packed.header) if header}
        try:
            self._store.put([packed])
        finally:
            stays = self._store.find(packed.header.name)
            self._cache.forget(gone - {stays.digest} if stays else gone)
