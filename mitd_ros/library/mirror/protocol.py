"""What a mirror and its origin say to each other.

The mirror asks for items piece by piece, and again for what is lost, so the origin keeps no state. But for `LATEST`,
an item is named after its content and never changes.
"""

import hashlib
import json
import re
from typing import NamedTuple, Protocol

from mitd_ros.errors import LibraryError
from mitd_ros.names import check_name

PACKET = 1100
"""Bytes of an item that fit in one network packet, with all headers and a tunnel's."""
BLOCK = 15 * PACKET
"""The most that one ask is for."""
LATEST = "latest"
"""The item that holds the name of the present offer's item."""
OFFER, TARGET, MODEL = "offer/", "target/", "model/"
"""What the other items' names start with. A digest follows."""
DIGEST = "[0-9a-f]{32}"


class Ask(NamedTuple):
    item: str
    offset: int
    length: int
    in_packets: bool
    """Whether to answer with a piece for each `PACKET`, and not with one for all."""
    time: int
    """In nanoseconds on the asker's clock."""


class Piece(NamedTuple):
    ask: Ask
    size: int
    """Of the whole item."""
    offset: int
    data: bytes
    refusal: str = ""


class Link(Protocol):
    def send(self, ask: Ask) -> None:
        """Never waits."""

    def receive(self, seconds: float) -> Piece | None:
        """None if nothing came in that time."""


class Offered(NamedTuple):
    name: str
    file: str
    """Its name there, which is needed to read it. It is never used as a path."""
    digest: str
    size: int


class Offer(NamedTuple):
    """All that a library holds."""

    library: str
    """Tells it from others, and from a new folder in its place."""
    model_version: int
    targets: list[Offered]
    skipped: list[str]
    """Files that it has but cannot read."""

    def encode(self) -> bytes:
        return json.dumps(self._asdict()).encode()

    @staticmethod
    def decode(data: bytes) -> "Offer":
        try:
            content = json.loads(data)
            targets = [
                Offered(check_name(name), str(file), _digest(digest), int(size))
                for name, file, digest, size, *_ in content["targets"]
            ]
            skipped = list(map(str, content["skipped"]))
            return Offer(_digest(content["library"]), int(content["model_version"]), targets, skipped)
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            raise LibraryError(f"its list of targets cannot be read ({error})") from error


def _digest(text: str) -> str:
    if not re.fullmatch(DIGEST, text):
        raise ValueError(f"{text!r} is not a digest")
    return text


def checksum(data: bytes) -> str:
    """In the form of a digest."""
    return hashlib.sha256(data).hexdigest()[:32]
