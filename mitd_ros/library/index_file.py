"""A large library's index as one file of its cache, which processes map rather than read, and so share.

It is written whole and renamed. After that it only changes when the entries of a removed target are erased. Both set
the file's date to one that it holds, so any other change shows without reading it, and it then counts as damaged.
"""

import fcntl
import json
import mmap
import os
import time
import weakref
import zlib
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from mitd_ros.library import disk
from mitd_ros.vision.retrieval.codes import Codes
from mitd_ros.vision.retrieval.inverted_file import InvertedFile, Layout, Table
from mitd_ros.vision.retrieval.vocabulary import Vocabulary

_ALIGNMENT = 1 << 16  # of arrays: a multiple of any machine's page
_ERASED_AT_ONCE = 1 << 20  # rows, which bounds the memory that erasing maps
_SMALL_ARRAYS = 5  # the first ones. Kernels trust them, so they are copied and checked.


def save(path: Path, recipe: str, index: InvertedFile, numbers: Mapping[str, range]) -> None:
    """An index without recent entries, and the template numbers of its targets by their digests. Raises `OSError`."""
    vocabulary, (codes, postings) = index.vocabulary, index.entries
    small = [vocabulary.branches, vocabulary.spans, vocabulary.words, index.spans, index.sizes]
    arrays = [*small, np.zeros(len(numbers), bool), codes.blocks, codes.biases, postings]
    date, places, end = int(time.time()) // 2 * 2 - 4, [], _ALIGNMENT  # some disks keep only even seconds
    with disk.staging() as stage, stage(path) as stream:
        for array in arrays:
            places.append((array.shape, array.dtype.char, end))
            stream.seek(end)
            stream.write(array.data)
            end += -(-array.nbytes // _ALIGNMENT) * _ALIGNMENT
        spans = [[own.start for own in numbers.values()], [own.stop for own in numbers.values()]]
        facts = {"recipe": recipe, "date": date, "used": index.used, "bits": codes.bits, "places": places}
        text = json.dumps(facts | {"digests": list(numbers), "numbers": spans}).encode()
        stream.seek(end)
        stream.write(text)
        stream.seek(0)
        stream.write(np.array([end, _checksum(text, small)], np.int64).data)
        stream.flush()
        os.utime(stream.fileno(), (date, date))


def _checksum(text: bytes, small: list[np.ndarray]) -> int:
    return zlib.crc32(text) + sum(zlib.crc32(array.data) for array in small)


class IndexFile:
    """One version of it, which stays readable when the next takes its name."""

    def __init__(self, path: Path) -> None:
        """Raises `OSError` or `ValueError` if it is missing or damaged."""
        self._path, self._descriptor = path, os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self._status = os.fstat(self._descriptor)
        end, checksum = np.frombuffer(os.pread(self._descriptor, 16, 0), np.int64).tolist()
        if not 0 < end < self._status.st_size < end + (1 << 28):
            raise ValueError("it is cut short")
        text = os.pread(self._descriptor, self._status.st_size - end, end)
        try:
            self._facts = json.loads(text)
            self._small = [self._read(number) for number in range(_SMALL_ARRAYS)]
        except (LookupError, TypeError, MemoryError) as error:
            raise ValueError("its contents are garbled") from error
        if checksum != _checksum(text, self._small) or not self.is_sound():
            raise ValueError("it was changed")
        self.recipe: str = self._facts["recipe"]
        self._numbers = list(zip(self._facts["digests"], map(range, *self._facts["numbers"]), strict=True))

    @staticmethod
    def at(path: Path) -> "IndexFile | None":
        with suppress(OSError, ValueError):
            return IndexFile(path)
        return None

    def is_whole(self) -> bool:
        """Reading a mapped page that has been cut off would end the process."""
        return os.fstat(self._descriptor).st_size == self._status.st_size

    def is_sound(self) -> bool:
        with _locked(self._descriptor, fcntl.LOCK_SH):
            return self._is_dated(self._descriptor)

    def is_replaced(self) -> bool:
        with suppress(OSError):
            return not os.path.samestat(os.stat(self._path), self._status)
        return False

    def erased(self) -> bytes:
        """Changes whenever any process erases a target."""
        return os.pread(self._descriptor, len(self._numbers), self._facts["places"][_SMALL_ARRAYS][2])

    def numbers(self, erased: bytes) -> dict[str, range]:
        """The template numbers of its other targets, by their digests."""
        return {digest: own for (digest, own), is_gone in zip(self._numbers, erased, strict=False) if not is_gone}

    def index(self, layout: Layout) -> InvertedFile:
        """It has to be `ranked`. What this process changes in it stays private."""
        *vocabulary, spans, sizes = self._small
        table = self._table(mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_COPY))
        sizes = sizes * ~self._marked(np.frombuffer(self.erased(), bool))
        return InvertedFile(Vocabulary(*vocabulary), layout, table, spans, self._facts["used"], sizes, sizes[:0])

    def keep_only(self, digests: Container[str]) -> None:
        """Erase the other targets from the disk, if it may be written."""
        is_gone = np.array([digest not in digests for digest, _ in self._numbers], bool)
        if not (is_gone & ~np.frombuffer(self.erased(), bool)).any():
            return
        with suppress(OSError), open(self._path, "r+b") as stream, _locked(stream.fileno(), fcntl.LOCK_EX):
            if os.path.samestat(os.fstat(stream.fileno()), self._status) and self._is_dated(stream.fileno()):
                os.utime(stream.fileno(), (self._facts["date"],) * 2)  # only its owner may, so try that first
                self._erase(mmap.mmap(stream.fileno(), 0), is_gone)
                os.utime(stream.fileno(), (self._facts["date"],) * 2)

    def _erase(self, pages: mmap.mmap, is_gone: np.ndarray) -> None:
        erased, table, used = self._mapped(pages, _SMALL_ARRAYS), self._table(pages), self._facts["used"]
        marked = self._marked(is_gone & ~erased)
        erased |= is_gone
        for first in range(0, used, _ERASED_AT_ONCE):
            table.erase(marked, range(first, min(first + _ERASED_AT_ONCE, used)))
            pages.madvise(mmap.MADV_DONTNEED)
        pages.flush()

    def _marked(self, targets: np.ndarray) -> np.ndarray:
        """By template number, from a flag for each target."""
        marked = np.zeros(len(self._small[-1]), bool)
        for target in np.flatnonzero(targets):
            marked[self._numbers[target][1]] = True
        return marked

    def _is_dated(self, descriptor: int) -> bool:
        status = os.fstat(descriptor)
        return (status.st_size, status.st_mtime) == (self._status.st_size, self._facts["date"])

    def _read(self, number: int) -> np.ndarray:
        shape, kind, start = self._facts["places"][number]
        array = np.zeros(shape, np.dtype(kind) if kind != "O" else bool)
        os.preadv(self._descriptor, [array.data], start)
        return array

    def _mapped(self, pages: Any, number: int) -> np.ndarray:
        shape, kind, start = self._facts["places"][number]
        return np.ndarray(shape, kind, pages, start)

    def _table(self, pages: mmap.mmap) -> Table:
        blocks, biases, postings = (self._mapped(pages, _SMALL_ARRAYS + number) for number in (1, 2, 3))
        return Table(Codes(blocks, biases, self._facts["bits"]), postings)


@contextmanager
def _locked(descriptor: int, kind: int) -> Iterator[None]:
    fcntl.flock(descriptor, kind)
    try:
        yield
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)
