"""A learnt object as bytes. Its model comes first and can be read alone, in the time of a few array views."""

import json
import os
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np

from mitd_ros.library.model_arrays import features_from, model_from, to_arrays
from mitd_ros.recognition.catalogue import LearntObject
from mitd_ros.recognition.model import ObjectModel

_HEAD = struct.Struct("<QQQ")  # of a part: the sum of all its other words, its size, and that of its list of arrays
_WORD, _SALT = 8, 0x6D697464


def encode(learnt: LearntObject) -> bytes:
    return b"".join(map(_packed, to_arrays(learnt)))


def decode(name: str, data: bytes) -> LearntObject | None:
    """None for damage."""
    size = _size(data)
    model, features = _unpacked(bytearray(data[:size])), _unpacked(bytearray(data[size:]))
    return LearntObject(model_from(name, model), features_from(features)) if model and features else None


def read_model(name: str, descriptor: int) -> tuple[ObjectModel, int] | None:
    """From an open file, with the bytes that it takes."""
    part = np.empty(min(_size(os.pread(descriptor, _HEAD.size, 0)), os.fstat(descriptor).st_size), np.uint8)
    arrays = _unpacked(part[: os.preadv(descriptor, [part.data], 0)])
    return (model_from(name, arrays), len(part)) if arrays else None


def _size(part: Any) -> int:
    return _HEAD.unpack_from(part)[1] if len(part) >= _HEAD.size else 0


def _sum(part: Any) -> int:
    """A CRC would take longer than all the rest of reading."""
    return int(np.add.reduce(np.frombuffer(part, np.uint64, offset=_WORD))) ^ _SALT


def _packed(arrays: Sequence[np.ndarray]) -> bytes:
    body, places = bytearray(), []
    for array in arrays:
        places.append((array.shape, array.dtype.char, len(body)))
        body += array.tobytes() + bytes(-array.nbytes % _WORD)
    text = json.dumps(places, separators=(",", ":")).encode()
    text += b" " * (-len(text) % _WORD)
    part = bytearray(_HEAD.pack(0, _HEAD.size + len(body) + len(text), len(text))) + body + text
    struct.pack_into("<Q", part, 0, _sum(part))
    return bytes(part)


def _unpacked(part: Any) -> list[np.ndarray]:
    """Views of it; none if it is damaged."""
    if not len(part) or len(part) != _size(part) or len(part) % _WORD or _sum(part) != _HEAD.unpack_from(part)[0]:
        return []
    places = json.loads(str(memoryview(part)[-_HEAD.unpack_from(part)[2] :], "ascii"))
    if any(kind == "O" for _, kind, _ in places):
        return []
    return [np.ndarray(shape, kind, part, _HEAD.size + start) for shape, kind, start in places]
