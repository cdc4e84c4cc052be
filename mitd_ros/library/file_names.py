"""The spellings of a target's name as a file and as a TF frame."""

import hashlib
import re
import unicodedata

from mitd_ros.errors import LibraryError
from mitd_ros.names import check_name

SUFFIX = ".mitd"

# Windows keeps the excluded names for devices, whatever their suffix.
_PLAIN_FILE = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]*")
_CODED_FILE = re.compile(r"[a-z0-9_]+--[0-9a-f]{12}")
_PLAIN_FRAME = re.compile(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*")


def file_name(name: str) -> str:
    """The file that a new target gets. Lower-case ASCII, so that no disk takes two names for one."""
    name = check_name(name)
    plain = _PLAIN_FILE.fullmatch(name) and not _CODED_FILE.fullmatch(name)
    return (name if plain else _coded(name, "--").lower()) + SUFFIX


def name_in_file(file: str, stored: str) -> str:
    """The name of the target in a file whose manifest says `stored`. Renaming a file renames its target."""
    stem = file.removesuffix(SUFFIX)
    if not _CODED_FILE.fullmatch(stem):
        if stem != stem.strip():
            raise LibraryError("its name starts or ends with a blank; rename it")
        return check_name(stem)
    if file != file_name(stored):
        raise LibraryError(f"it holds {stored!r}; rename it to {file_name(stored)}")
    return check_name(stored)


def hand_written_file_names(name: str) -> list[str]:
    """What a person may have renamed a file to, to give its target this name."""
    if "/" in name or _CODED_FILE.fullmatch(name):
        return []
    return [unicodedata.normalize(form, name) + SUFFIX for form in ("NFC", "NFD")]


def frame_name(name: str) -> str:
    """Letters, digits and underscores, starting with a letter, and distinct for distinct names."""
    name = check_name(name)
    return name if _PLAIN_FRAME.fullmatch(name) else _coded(name, "__")


def _coded(name: str, separator: str) -> str:
    """What ASCII can show of the name, then a hash of all of it."""
    bare = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    words = re.findall("[A-Za-z0-9]+", bare)
    if not words or words[0][0].isdigit():
        words.insert(0, "target")
    return "_".join(words)[:48].rstrip("_") + separator + hashlib.sha256(name.encode()).hexdigest()[:12]
