"""Derived data on disk: each target's model. A file that is missing or damaged is made again."""

import os
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from mitd_ros.library import model_file
from mitd_ros.library.disk import write_atomically
from mitd_ros.library.model_arrays import MODEL_VERSION
from mitd_ros.library.target import TargetHeader
from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.model import ObjectModel

_SUFFIX = ".model"


class Cache:
    """Models are filed by their target's digest, so a changed target never meets an old model."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / f"version_{MODEL_VERSION}"
        self.index = self._folder / "index"

    def path(self, digest: str) -> Path:
        return self._folder / (digest + _SUFFIX)

    def learnt(self, header: TargetHeader) -> LearntObject | None:
        try:
            return model_file.decode(header.name, self.path(header.digest).read_bytes())
        except OSError:
            return None

    def model(self, header: TargetHeader) -> tuple[ObjectModel, int] | None:
        """Without its features, and with the bytes that it takes. A search may be waiting for it."""
        with suppress(OSError):
            descriptor = os.open(f"{self._folder}/{header.digest}{_SUFFIX}", os.O_RDONLY)
            try:
                return model_file.read_model(header.name, descriptor)
            finally:
                os.close(descriptor)
        return None

    def keep_model(self, header: TargetHeader, learnt: LearntObject) -> bool:
        """Says whether it could."""
        return self._write(header.digest, model_file.encode(learnt))

    def keep_file(self, header: TargetHeader, data: bytes) -> None:
        """Take over a model's file from another cache of this version, unless it is damaged."""
        with suppress(Exception):  # NumPy and the model's parts meet a foreign file with many unrelated types
            if model_file.decode(header.name, data):
                self._write(header.digest, data)

    def forget(self, digests: Collection[str]) -> None:
        """Delete the models of targets that are gone, since they hold pictures of them."""
        for digest in digests:
            with suppress(OSError):
                self.path(digest).unlink()

    def keep_only(self, digests: Collection[str]) -> None:
        """Also forget targets whose files were deleted while nothing ran. Another writer's new model is spared."""
        for folder in self._folder.parent.glob("version_*"):
            with suppress(OSError):
                for file in os.listdir(folder):
                    is_stray = file.endswith(_SUFFIX) and file.removesuffix(_SUFFIX) not in digests
                    if is_stray or (file == self.index.name and folder != self._folder):
                        _remove_if_old(folder / file)

    def _write(self, digest: str, data: bytes) -> bool:
        with suppress(OSError):  # a read-only or full disk costs memory and time at the next start, and nothing else
            write_atomically(self.path(digest), data, durable=False)
            return True
        return False


def _remove_if_old(path: Path) -> None:
    with suppress(OSError):
        if time.time() - path.stat().st_mtime > 60:
            path.unlink()
