"""Typed fields of a manifest. A wrong one raises `ValueError`."""

from typing import Any

import numpy as np


def field(content: Any, key: str, *kinds: type) -> Any:
    if not isinstance(content, dict) or key not in content or type(content[key]) not in kinds:
        raise ValueError(f"{key!r} is missing or of the wrong type")
    return content[key]


def numbers(content: Any, key: str, shape: tuple[int, ...]) -> np.ndarray:
    values = np.array(field(content, key, list, int, float), float)
    if values.shape != shape or not np.isfinite(values).all():
        raise ValueError(f"{key!r} must be finite numbers of shape {shape}")
    return values
