"""Derived data on disk: each target's model. A file that is missing or damaged is made again."""

import io
import time
import zlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numpy as np

from mitd_ros.library.disk import write_atomically
from mitd_ros.library.model_arrays import MODEL_VERSION, from_arrays, to_arrays
from mitd_ros.library.target import TargetHeader
from mitd_ros.recognition.catalogue import LearntObject


class Cache:
    """Models are filed by their target's digest, so a changed target never meets an old model."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / f"version_{MODEL_VERSION}"

    def path(self, digest: str) -> Path:
        return self._folder / f"{digest}.model"

    def model(self, header: TargetHeader) -> LearntObject | None:
        try:
            return _decode(header.name, self.path(header.digest).read_bytes())
        except OSError:
            return None

    def keep_model(self, header: TargetHeader, learnt: LearntObject) -> None:
        self._write(header.digest, _encode(learnt))

    def keep_file(self, header: TargetHeader, data: bytes) -> None:
        """Take over a model's file from another cache of this version, unless it is damaged."""
        with suppress(Exception):  # NumPy and the model's parts meet a foreign file with many unrelated types
            if _decode(header.name, data):
                self._write(header.digest, data)

    def forget(self, digests: Collection[str]) -> None:
        """Delete the models of targets that are gone, since they hold pictures of them."""
        for digest in digests:
            with suppress(OSError):
                self.path(digest).unlink()

    def keep_only(self, digests: Collection[str]) -> None:
        """Also forget targets whose files were deleted while nothing ran. Another writer's new model is spared."""
        for path in self._folder.parent.glob("version_*/*.model"):
            with suppress(OSError):
                if path.stem not in digests and time.time() - path.stat().st_mtime > 60:
                    path.unlink()

    def _write(self, digest: str, data: bytes) -> None:
        with suppress(OSError):  # a read-only or full disk costs time at the next start, and nothing else
            write_atomically(self.path(digest), data, durable=False)


def _encode(learnt: LearntObject) -> bytes:
    stream = io.BytesIO()
    for array in to_arrays(learnt):
        np.save(stream, np.ascontiguousarray(array), allow_pickle=False)
    data = stream.getvalue()
    return data + zlib.crc32(data).to_bytes(4, "big")


def _decode(name: str, data: bytes) -> LearntObject | None:
    if zlib.crc32(memoryview(data)[:-4]).to_bytes(4, "big") != data[-4:]:
        return None
    stream, arrays = io.BytesIO(data), []
    while stream.tell() < len(data) - 4:
        arrays.append(np.load(stream, allow_pickle=False))
    return from_arrays(name, arrays) if arrays else None
