"""Typed fields of a JSON record, such as a manifest. A wrong one raises `ValueError`."""

from typing import Any

import numpy as np

_LARGEST = 1e12  # beyond any pixel, metre or second; products of such numbers do not overflow
_MOST = 2**32 - 1  # what a message's uint32 holds


def field(content: Any, key: str, *kinds: type) -> Any:
    if not isinstance(content, dict) or key not in content or type(content[key]) not in kinds:
        raise ValueError(f"{key!r} is missing or of the wrong type")
    return content[key]


def text(content: Any, key: str) -> str:
    return printable(field(content, key, str), key)


def printable(value: Any, key: str) -> str:
    """JSON can spell half of a character, which can then be neither shown nor sent."""
    if not isinstance(value, str) or value.encode(errors="replace").decode() != value:
        raise ValueError(f"{key!r} must be text")
    return value


def count(content: Any, key: str) -> int:
    if not 0 <= (value := field(content, key, int, float)) <= _MOST:
        raise ValueError(f"{key!r} must be from 0 to {_MOST}")
    return int(np.rint(value))


def numbers(content: Any, key: str, shape: tuple[int, ...]) -> np.ndarray:
    """NumPy alone would take `true` and "1" for numbers."""
    values = np.array(field(content, key, list, int, float), object)
    if values.shape != shape or not all(type(one) in (int, float) and abs(one) <= _LARGEST for one in values.flat):
        raise ValueError(f"{key!r} must be finite numbers of shape {shape}")
    return values.astype(float)
