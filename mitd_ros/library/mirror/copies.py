"""A mirror's changes to its folder. Each first makes sure, under the lock, that the file is one that it brought."""

from mitd_ros.errors import LibraryError
from mitd_ros.library.cache import Cache
from mitd_ros.library.listing import Listing
from mitd_ros.library.mirror.ledger import Ledger, Receipt
from mitd_ros.library.mirror.protocol import Offered, checksum
from mitd_ros.library.packed import Packed
from mitd_ros.library.store import Store, read_bytes
from mitd_ros.library.target import TargetHeader

NOT_BROUGHT = "this library has its own target of that name, which stays; rename or remove one of the two"


class Copies:
    def __init__(self, store: Store) -> None:
        self._store, self._cache = store, Cache(store.cache)
        self.listing, self.ledger = Listing(store), Ledger(store.folder)

    def put(self, library: str, offered: Offered, packed: Packed, model: bytes) -> None:
        """The model comes first, or a detector would meet the file and start to learn it."""
        new = packed.header
        with self._store.writing():
            if (old := self._store.find(new.name)) and not self._was_brought(old):
                raise LibraryError(NOT_BROUGHT)
            self.ledger.add(Receipt(library, offered.digest, new.digest, checksum(packed.data)))
            self._cache.keep_file(new, model)
            self._store.put([packed])
            self._cache.forget([old.digest] if old and old.digest != new.digest else [])

    def remove(self, header: TargetHeader) -> bool:
        with self._store.writing():
            if self._store.find(header.name) != header or not self._was_brought(header):
                return False
            self._store.remove(header.name)
            self._cache.forget([header.digest])
            return True

    def tidy(self) -> None:
        """Drop the receipts of files that are gone; but one that cannot be read just now may be any of them."""
        if self.ledger.read().keys() - {header.digest for header in self.listing.read().headers}:
            with self._store.writing():
                contents = self.listing.read()
                if not contents.skipped:
                    self.ledger.keep_only({header.digest for header in contents.headers})

    def _was_brought(self, header: TargetHeader) -> bool:
        path = self._store.folder / self._store.file_name(header.name)
        checksums = {receipt.checksum for receipt in self.ledger.read().get(header.digest, ())}
        return bool(checksums) and not path.is_symlink() and checksum(read_bytes(path)) in checksums
