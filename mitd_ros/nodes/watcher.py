"""Taking up changes to the library beside the frames, not between them."""

import threading

from rclpy.node import Node

from mitd_ros.errors import MitdError
from mitd_ros.library.library import Library
from mitd_ros.nodes.outputs import HAS_INTERFACES
from mitd_ros.nodes.run import NO_INTERFACES

_PERIOD = 0.4


class LibraryWatcher:
    """Refreshes a library in a thread. Its attributes describe the library, and reading them never waits."""

    def __init__(self, library: Library, node: Node, mirror: str) -> None:
        """`mirror` is the namespace of an enroller whose library is copied into this one, or empty."""
        self._library, self._stopped = library, threading.Event()
        self._failure = ""
        self._describe()
        self._mirroring = None
        if mirror:
            if not HAS_INTERFACES:
                raise MitdError(f"cannot mirror a library: {NO_INTERFACES}")
            from mitd_ros.nodes.mirroring import Mirroring

            self._mirroring = Mirroring(node, mirror, library.folder)
        threading.Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        self._stopped.set()
        if self._mirroring:
            self._mirroring.close()

    def problems(self) -> dict[str, str]:
        problems = self._mirroring.problems() if self._mirroring else {}
        if self._failure:
            problems["unreadable"] = f"the library is not being updated: {self._failure}"
        if self._skipped:
            problems["skipped"] = f"{len(self._skipped)} target files were skipped: {'; '.join(self._skipped[:3])}"
        return problems

    def _describe(self) -> None:
        self._catalogue, targets = self._library.catalogue, self._library.targets()
        self.targets = len(targets)
        self.has_sizes = any(target.width or target.height or target.is_solid for target in targets)
        self._skipped = list(self._library.problems)

    def _watch(self) -> None:
        while True:
            try:
                self._library.refresh()
                if self._library.catalogue is not self._catalogue:  # whichever thread refreshed it
                    self._describe()
                self._failure, self._skipped = "", list(self._library.problems)
            except Exception as error:  # whatever it is, the thread must go on and say so
                self._failure = str(error) or repr(error)
            if self._stopped.wait(_PERIOD):
                return
