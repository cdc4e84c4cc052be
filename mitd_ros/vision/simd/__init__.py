"""What kernels are built from: the compiler and its cache, vector types, threads and small linear solvers.

Only this package imports Numba, so that the first import is always the one below.
"""

import os
import sys
from importlib import import_module


def _import_numba() -> None:
    """Numba hooks into any `coverage` that it finds, and fails on one as old as Ubuntu 24.04's. So it finds none."""
    loaded = sys.modules.get("coverage")
    sys.modules["coverage"] = None  # type: ignore[assignment]
    try:
        import_module("numba")
    finally:
        del sys.modules["coverage"]
        if loaded is not None:
            sys.modules["coverage"] = loaded


if not os.environ.get("NUMBA_JIT_COVERAGE"):  # which asks for the hook
    _import_numba()
