"""The two kinds of compiled function."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.cpython.unsafe.numbers import trailing_zeros

from mitd_ros.errors import MitdError
from mitd_ros.vision.simd.code_cache import folder_for
from mitd_ros.vision.simd.dispatch import Dispatcher

__all__ = ["event", "kernel", "step", "trailing_zeros"]

_OPTIONS: dict[str, Any] = {
    "nopython": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    # All of fastmath but the promises that no value is NaN or infinite, which guards against bad warps rely on.
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It releases the GIL, and its code is cached."""
    compiled = Dispatcher(function, targetoptions=_OPTIONS | {"nogil": True})
    folder = str(folder_for(function.__module__, Path(function.__code__.co_filename)))
    others, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder  # type: ignore[attr-defined]
    try:
        compiled.enable_caching()
    except RuntimeError as error:
        raise MitdError(f"cannot keep compiled code in {folder}; set NUMBA_CACHE_DIR to a writable folder") from error
    finally:
        numba.config.CACHE_DIR = others  # type: ignore[attr-defined]
    return compiled


def step(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. It may not allocate, so its arrays need no reference counts."""
    return Dispatcher(
        function, targetoptions=_OPTIONS | {"_nrt": False, "no_cpython_wrapper": True, "forceinline": True}
    )
