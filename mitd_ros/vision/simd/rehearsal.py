"""Compiles kernels ahead of their use, on several cores. Numba itself compiles one at a time in a process."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

from mitd_ros.vision.simd.code_cache import cache_home
from mitd_ros.vision.simd.jit import event
from mitd_ros.vision.simd.workers import cores

Rehearsal = Callable[[], object]
"""A module's function that calls some kernels as real work would."""
_PROGRAM = """
import importlib, sys
for name in sys.argv[1:]:
    module, function = name.split(":")
    getattr(importlib.import_module(module), function)()
"""


def rehearse_elsewhere(*rehearsals: Rehearsal) -> "subprocess.Popen[bytes]":
    """In a new process, which leaves their code in the cache. Whatever it fails at is compiled when it is needed."""
    names = [f"{rehearsal.__module__}:{rehearsal.__name__}" for rehearsal in rehearsals]
    paths = os.pathsep.join(map(os.path.abspath, sys.path))
    environment = os.environ | {"PYTHONPATH": paths, "PYTHONSAFEPATH": "1", "NUMBA_CACHE_DIR": cache_home()}
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        [sys.executable, "-c", _PROGRAM, *names], env=environment, cwd="/", stdin=quiet, stdout=quiet, stderr=quiet
    )


class _Assistants(event.Listener):
    """They start when this process first has to compile, and work from the other end of the list."""

    def __init__(self, rehearsals: tuple[Rehearsal, ...]) -> None:
        self._backwards, self.processes = rehearsals[:0:-1], list["subprocess.Popen[bytes]"]()

    def on_start(self, _: object) -> None:
        backwards, self._backwards = self._backwards, ()
        with suppress(OSError):
            for first in range(min(len(backwards), cores() - 1)):
                self.processes.append(rehearse_elsewhere(*backwards[first:]))

    def on_end(self, _: object) -> None:
        """Numba requires it."""


def rehearse(*rehearsals: Rehearsal) -> None:
    """Run them in turn. If their code is not cached yet, other cores compile the later ones meanwhile."""
    assistants = _Assistants(rehearsals)
    try:
        with event.install_listener("numba:compile", assistants):
            for rehearsal in rehearsals:
                rehearsal()
    finally:
        for process in assistants.processes:
            process.kill()
            process.wait()
