"""Where the machine code of kernels is kept, and for how long."""

import hashlib
import os
import re
import shutil
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from mitd_ros\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_UNUSED = 30 * 24 * 3600  # seconds, after which the code of another install is deleted


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@cache
def _source(path: Path) -> tuple[bytes, list[Path]]:
    """A module's text, and the files of this package that it imports."""
    text, imported = path.read_bytes(), []
    for module, names in _IMPORT.findall(text):
        stem = _PACKAGE.joinpath(*module.decode().split("."))
        imported += [stem / f"{name}.py" for name in re.findall(r"\w+", names.decode())] if stem.is_dir() else []
        imported.append(stem.with_suffix(".py"))
    return text, [file for file in imported if file.is_file()]


def _version(path: Path) -> str:
    """Numba notices a change in a kernel's own file, but not in a step or a constant that it imports."""
    files = [path]
    for file in files:
        files += [other for other in dict.fromkeys(_source(file)[1]) if other not in files]
    return _digest(b"".join(_source(file)[0] for file in files))


@cache
def cache_home() -> str:
    """Absolute, so that it holds in any working directory."""
    home = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.abspath(home)


@cache
def _install_folder() -> Path:
    """Marks this install as in use, and deletes the code of those that have not been for long."""
    folder = Path(cache_home(), "mitd_ros", _digest(os.fsencode(_PACKAGE)))
    with suppress(OSError):
        os.utime(folder)
    for other in folder.parent.glob("[0-9a-f]" * len(folder.name)):
        with suppress(OSError):
            if other != folder and time.time() - other.stat().st_mtime > _UNUSED:
                shutil.rmtree(other)
    return folder


@cache
def folder_for(module: str, path: Path) -> Path:
    """Of the user's, so that the install may be read-only. The code of the module's other versions is deleted."""
    folder = _install_folder() / f"{module}-{_version(path)}"
    if not os.path.isdir(folder):
        for old in folder.parent.glob(f"{module}-*"):
            if old != folder:
                shutil.rmtree(old, ignore_errors=True)
    return folder
