"""The one form of a target's name."""

import re
import unicodedata
from collections.abc import Sequence

from mitd_ros.errors import LibraryError

MAX_NAME_LENGTH = 128
# Controls, line breaks, overrides of the writing direction, and bytes that were not text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def check_name(name: str) -> str:
    """The name as the library knows it: composed (NFC), without blanks at its ends. Case is kept and counts."""
    if not isinstance(name, str):
        raise LibraryError(f"a target's name must be text, not {type(name).__name__}")
    name = unicodedata.normalize("NFC", name.strip())
    if not name:
        raise LibraryError("a target's name must not be empty")
    if len(name) > MAX_NAME_LENGTH:
        raise LibraryError(f"the name {name[:20]!r}... has {len(name)} characters; the limit is {MAX_NAME_LENGTH}")
    if found := _UNPRINTABLE.search(name):
        raise LibraryError(f"the name {name!r} holds {found.group()!r}, which is not printable")
    return name


def some_of(names: Sequence[str]) -> str:
    """The first few, for a message."""
    return ", ".join(map(repr, names[:5])) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def loosely(name: str) -> str:
    """The same for names that differ only in case, blanks and the form of their letters and apostrophes."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("\u2019", "'").split())
