"""The asking side: what to fetch, what to remove and what to leave alone."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mitd_ros.errors import LibraryError
from mitd_ros.library.file_names import file_name, hand_written_file_names
from mitd_ros.library.listing import Inventory
from mitd_ros.library.mirror.copies import NOT_BROUGHT, Copies
from mitd_ros.library.mirror.download import Download, RefusedError
from mitd_ros.library.mirror.ledger import Receipt
from mitd_ros.library.mirror.pace import Pace
from mitd_ros.library.mirror.protocol import LATEST, MODEL, OFFER, TARGET, Link, Offer, Offered, checksum
from mitd_ros.library.model_arrays import MODEL_VERSION
from mitd_ros.library.packed import checked
from mitd_ros.library.store import Store, failing_as
from mitd_ros.library.target import TargetHeader
from mitd_ros.names import some_of

_LONGEST_PAUSE = 60.0  # seconds between tries of a target that keeps failing
_Receipts = dict[str, list[Receipt]]


class _Setback(NamedTuple):
    why: str
    pause: float
    until: float


class Mirror:
    def __init__(
        self, folder: str | Path, link: Link, tell: Callable[[str], None] = lambda _: None, *, patience: float = 3.0
    ) -> None:
        """`tell` hears of each change. After `patience` seconds of silence the origin counts as away."""
        self._store, self._link, self._tell, self._patience = Store(folder), link, tell, patience
        self._copies, self._pace = Copies(self._store), Pace()
        self._offer: tuple[str, Offer] | None = None
        self._settled: tuple[Offer, Inventory] | None = None
        self._downloads: dict[str, Download] = {}  # of the target that is on its way
        self._setbacks: dict[str, _Setback] = {}  # by offered digest
        self._had: set[str] = set()  # offered digests that have been here since the start
        self.problems: list[str] = []
        """Where the folder differs from the origin's after the last update, and why. Any thread may read it."""

    def update(self) -> None:
        """Take up all changes. Raises `UnreachableError` or `LibraryError`, and every file is then whole.

        Small targets come first. Removals wait until every fetch has succeeded, so a renamed target is never missing.
        """
        offer, contents = self._latest(), self._copies.listing.read()
        if self._settled and self._settled[0] is offer and self._settled[1] is contents and not self._setbacks:
            return
        digests = {target.digest for target in offer.targets}
        self._setbacks = {digest: setback for digest, setback in self._setbacks.items() if digest in digests}
        self._had &= digests
        with failing_as(f"cannot keep a mirror in {self._store.folder}"):
            receipts, problems = self._copies.ledger.read(), []
            present = {header.name: header for header in contents.headers}
            for target in sorted(offer.targets, key=lambda target: target.size):
                if why := self._follow(offer, target, present.pop(target.name, None), receipts):
                    problems.append(f"{target.name!r} is not mirrored: {why}")
            problems += self._remove(offer, list(present.values()), receipts)
            self._copies.tidy()
        self.close()
        self.problems, self._settled = problems, (offer, contents)

    def close(self) -> None:
        """Give up what has come of an unfinished target."""
        while self._downloads:
            self._downloads.popitem()[1].close()

    def _latest(self) -> Offer:
        item = self._finish(Download(LATEST)).decode(errors="replace")
        if self._offer is None or self._offer[0] != item:
            data = self._finish(Download(item))
            if item != OFFER + checksum(data):
                raise LibraryError("its list of targets was damaged on the way")
            self._offer = item, Offer.decode(data)
        return self._offer[1]

    def _follow(self, offer: Offer, target: Offered, here: TargetHeader | None, receipts: _Receipts) -> str:
        """Why the folder does not have this target afterwards, if it does not."""
        brought = receipts.get(here.digest, []) if here else []
        is_ours = any(receipt.library == offer.library for receipt in brought)
        same = [receipt for receipt in brought if receipt.offered == target.digest]
        if same or (here and here.digest == target.digest):
            if same and not is_ours:  # the origin's files have moved to a new folder
                self._copies.ledger.add(same[0]._replace(library=offer.library))
        elif why := self._obstacle(target, here, is_brought=bool(brought), is_ours=is_ours):
            self._setbacks.pop(target.digest, None)
            return why
        elif why := self._try_to_bring(offer, target):
            return why
        self._had.add(target.digest)
        self._setbacks.pop(target.digest, None)
        return ""

    def _obstacle(self, target: Offered, here: TargetHeader | None, *, is_brought: bool, is_ours: bool) -> str:
        """What in this folder stands in its way. That holds up no removal, which may be what makes room for it."""
        if here and not is_brought:
            return NOT_BROUGHT
        if here and not is_ours and target.digest in self._had:
            return "a mirror of another library has replaced it; give each mirror a folder of its own"
        try:
            self._store.check_room([target.name])
        except LibraryError as error:
            return str(error)
        return ""

    def _try_to_bring(self, offer: Offer, target: Offered) -> str:
        setback = self._setbacks.get(target.digest, _Setback("", 0, 0))
        if time.monotonic() < setback.until:
            return setback.why
        try:
            with failing_as("it could not be copied"):
                self._bring(offer, target)
        except LibraryError as error:
            self.close()
            pause = min(2 * setback.pause + 1, _LONGEST_PAUSE)
            self._setbacks[target.digest] = _Setback(str(error), pause, time.monotonic() + setback.pause)
            return str(error)
        return ""

    def _bring(self, offer: Offer, target: Offered) -> None:
        if TARGET + target.digest not in self._downloads:
            self.close()
        packed, model = checked(self._fetch(TARGET + target.digest), target.file), b""
        if (packed.header.name, packed.header.digest) != (target.name, target.digest):
            raise LibraryError("it changed on the way")
        if offer.model_version == MODEL_VERSION:
            with suppress(RefusedError):  # without it, the detector learns the target from its views
                model = self._fetch(MODEL + target.digest)
        self._copies.put(offer.library, target, packed.named(target.name), model)
        self._tell(f"mirrored {target.name}")

    def _remove(self, offer: Offer, unoffered: list[TargetHeader], receipts: _Receipts) -> list[str]:
        """Only the library that a target came from can withdraw it: a new, empty folder there wipes nothing here."""
        orphans, held, unreadable = [], [], set(offer.skipped)
        for header in unoffered:
            libraries = {receipt.library for receipt in receipts.get(header.digest, ())}
            if not libraries or unreadable & {file_name(header.name), *hand_written_file_names(header.name)}:
                continue
            if offer.library not in libraries:
                orphans.append(header.name)
            elif self._setbacks:
                held.append(header.name)
            elif self._copies.remove(header):
                self._tell(f"removed {header.name}, as the mirrored library did")
        cure = "check the enroller's folder, or delete them with `mitd targets remove`"
        problems = [f"{some_of(orphans)} came from another library, and will stay; {cure}"] if orphans else []
        if held:
            problems.append(
                f"{some_of(held)} may only have been renamed, and will stay until the new targets have come"
            )
        return problems

    def _fetch(self, item: str) -> bytes:
        if item not in self._downloads:
            self._downloads[item] = Download(item, self._store.folder)
        return self._finish(self._downloads[item])

    def _finish(self, download: Download) -> bytes:
        return download.finish(self._link, self._patience, self._pace)
