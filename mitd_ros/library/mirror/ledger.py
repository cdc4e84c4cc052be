"""Which of a library's files a mirror has brought. It touches no others."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mitd_ros.library.disk import remove_temporary_files, write_atomically
from mitd_ros.library.mirror.protocol import DIGEST

FOLDER = ".mirror"
_RECEIPT = re.compile(rf"({DIGEST})\.({DIGEST})\.({DIGEST})\.({DIGEST})")


class Receipt(NamedTuple):
    library: str
    """The origin's identity."""
    offered: str
    """The target's digest there."""
    stored: str
    """Its digest here, which differs if its file there was renamed by hand."""
    checksum: str
    """Of every byte that was written."""


class Ledger:
    """A receipt is the name of an empty file, so that it costs one small write however many there are.

    It is written before its target and dropped after it, so a kill leaves at worst a receipt too many.
    """

    def __init__(self, library: Path) -> None:
        self._folder = library / FOLDER

    def read(self) -> dict[str, list[Receipt]]:
        """By the digest of the stored target."""
        receipts: dict[str, list[Receipt]] = {}
        with suppress(FileNotFoundError):
            for match in filter(None, map(_RECEIPT.fullmatch, os.listdir(self._folder))):
                receipt = Receipt(*match.groups())
                receipts.setdefault(receipt.stored, []).append(receipt)
        return receipts

    def add(self, receipt: Receipt) -> None:
        write_atomically(self._folder / ".".join(receipt), b"")

    def keep_only(self, digests: set[str]) -> None:
        for digest, receipts in self.read().items():
            for receipt in receipts if digest not in digests else ():
                (self._folder / ".".join(receipt)).unlink(missing_ok=True)
        remove_temporary_files(self._folder, older_than=60)
