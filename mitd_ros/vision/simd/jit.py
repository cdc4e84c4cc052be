"""How kernels are compiled, and where their machine code is kept."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.cpython.unsafe.numbers import trailing_zeros

from mitd_ros.errors import MitdError

__all__ = ["event", "kernel", "step", "trailing_zeros"]


def _cache_folder() -> Path:
    """A folder of the user's, named for the source of the vision layer.

    Numba notices a change in a kernel's own file, but not in a kernel or constant that it uses.
    """
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))))
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    return Path(os.environ.get("NUMBA_CACHE_DIR") or home / "mitd_ros") / digest.hexdigest()[:16]


_CACHE = str(_cache_folder())
# All of fastmath but the promises that no value is NaN or infinite, which guards against bad warps rely on.
_OPTIONS: dict[str, Any] = {"fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"}, "error_model": "numpy"}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL, and its code is cached."""
    others, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE  # type: ignore[attr-defined]
    try:
        return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    except RuntimeError as error:
        raise MitdError(f"cannot keep compiled code in {_CACHE}; set NUMBA_CACHE_DIR to a writable folder") from error
    finally:
        numba.config.CACHE_DIR = others  # type: ignore[attr-defined]


def step(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. It may not allocate, so its arrays need no reference counts."""
    return numba.njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)(
        function
    )
