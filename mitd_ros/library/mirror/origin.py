"""The answering side. It only reads, and only the targets that it has listed and their models."""

import os
import re
import socket
import time
from contextlib import suppress
from pathlib import Path

from mitd_ros.errors import LibraryError
from mitd_ros.library.cache import Cache
from mitd_ros.library.disk import write_atomically
from mitd_ros.library.listing import Inventory, Listing
from mitd_ros.library.mirror.ledger import FOLDER
from mitd_ros.library.mirror.protocol import (
    BLOCK,
    DIGEST,
    LATEST,
    MODEL,
    OFFER,
    PACKET,
    TARGET,
    Ask,
    Offer,
    Offered,
    Piece,
    checksum,
)
from mitd_ros.library.model_arrays import MODEL_VERSION
from mitd_ros.library.store import Store


class Origin:
    def __init__(self, folder: str | Path, fresh_for: float = 0.2) -> None:
        """However many mirrors ask, the folder is looked at once in `fresh_for` seconds."""
        self._store, self._fresh_for = Store(folder), fresh_for
        self._listing, self._cache = Listing(self._store), Cache(self._store.cache)
        self._stale_at = 0.0
        self._offered: tuple[str, Inventory] | None = None
        self._items: dict[str, bytes | Path] = {}

    def answer(self, ask: Ask) -> list[Piece]:
        try:
            size, data = self._read(ask.item, ask.offset, min(ask.length, BLOCK))
        except (LibraryError, OSError) as error:
            return [Piece(ask, 0, ask.offset, b"", getattr(error, "strerror", None) or str(error))]
        step = PACKET if ask.in_packets else BLOCK
        return [Piece(ask, size, ask.offset + at, data[at : at + step]) for at in range(0, len(data) or 1, step)]

    def _read(self, name: str, offset: int, length: int) -> tuple[int, bytes]:
        """An item's size, and that part of it."""
        if self._offered is None or (name == LATEST and time.monotonic() >= self._stale_at):
            self._look()
        if (item := self._items.get(name)) is None:
            raise LibraryError("it is no longer offered")
        if isinstance(item, bytes):
            return len(item), item[offset : offset + length]
        with open(item, "rb", buffering=0) as stream:
            size = os.fstat(stream.fileno()).st_size
            return size, os.pread(stream.fileno(), length, min(offset, size))

    def _look(self) -> None:
        contents, library = self._listing.read(), self._identity()
        if (library, contents) != self._offered:
            targets, items = [], dict[str, bytes | Path]()
            for header in contents.headers:
                file, size = contents.files[header.name]
                targets.append(Offered(header.name, file, header.digest, size))
                items[TARGET + header.digest] = self._store.folder / file
                items[MODEL + header.digest] = self._cache.path(header.digest)
            offer = Offer(library, MODEL_VERSION, targets, list(contents.skipped)).encode()
            latest = OFFER + checksum(offer)
            before = self._items.get(LATEST)
            if isinstance(before, bytes):  # a mirror may be half way through it
                items[before.decode()] = self._items[before.decode()]
            self._items, self._offered = items | {LATEST: latest.encode(), latest: offer}, (library, contents)
        self._stale_at = time.monotonic() + self._fresh_for

    def _identity(self) -> str:
        """Made when the first mirror asks. A folder that cannot be written is known by its place."""
        path = self._store.folder / FOLDER / "identity"
        with suppress(OSError):
            if not path.exists():
                write_atomically(path, os.urandom(16).hex().encode())
            if found := re.search(DIGEST.encode(), path.read_bytes()):
                return found[0].decode()
        return checksum(os.fsencode(f"{socket.gethostname()}:{self._store.folder}"))
