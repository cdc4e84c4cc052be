"""A parsed calibration's cameras and their numbers, under the many names that tools give them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from mitd_ros.errors import MitdError

# Keys count without case and punctuation. The first of each is camera_calibration's.
MATRIX = ("camera_matrix", "k", "mtx", "m", "intrinsic_matrix", "intrinsics", "intrinsic", "cam_matrix", "camera_mat")
DISTORTION = (
    *("distortion_coefficients", "d", "distortion", "distortion_coeffs", "dist", "dist_coeffs", "dist_coeff"),
    *("dist_coefs", "dist_coef", "dist_coefficients", "distortion_coefs", "distortion_parameters"),
)
PROJECTION = ("projection_matrix", "p", "projection")
RECTIFICATION = ("rectification_matrix", "r", "rectification")
_DEEPEST = 4  # a parameter file has the camera under a namespace, a node and ros__parameters
_MOST_NUMBERS = 64


def _letters(key: Any) -> str:
    return re.sub(r"[\W_]", "", str(key).lower())


# One of a stereo pair: M1 and D1, camera_matrix_left, LEFT.K.
_OF_A_PAIR = re.compile(r"(left|right)?({})(left|right|[lr012])?".format("|".join(map(_letters, MATRIX))))


class Fields:
    """One mapping. Keys that it lacks may be `inherited` from the mapping around it, as a size often is."""

    def __init__(self, mapping: Mapping[Any, Any], inherited: Fields | None = None) -> None:
        self._mapping, self.inherited = mapping, inherited
        self._keys: dict[str, list[Any]] = {}
        for key in mapping:
            self._keys.setdefault(
                _letters(key).removeprefix("camera") if "." in str(key) else _letters(key), []
            ).append(key)

    def key(self, *names: str) -> Any:
        """The file's own spelling of the first of `names` that it has, or None."""
        keys = next(filter(None, (self._keys.get(_letters(name)) for name in names)), [None])
        if len(keys) > 1:
            raise MitdError(f"the key {keys[0]} has a duplicate, {keys[1]}")
        return keys[0]

    def keys_with(self, *parts: str) -> list[str]:
        return [str(keys[0]) for letters, keys in self._keys.items() if any(part in letters for part in parts)]

    def text(self, *names: str) -> str:
        value = self._mapping.get(key := self.key(*names))
        if isinstance(value, list | dict):
            raise MitdError(f"{key} must be one word")
        return "" if value is None else str(value).strip()

    def flag(self, name: str) -> bool:
        if (word := self.text(name).lower()) not in ("", "0", "false", "no", "1", "true", "yes"):
            raise MitdError(f"{name} must be true or false, not {word!r}")
        return word in ("1", "true", "yes")

    def part(self, *names: str) -> Fields:
        value = self._mapping.get(self.key(*names))
        return Fields(value if isinstance(value, dict) else {})

    def numbers(self, *names: str, counts: tuple[int, ...] = ()) -> list[float]:
        """One, a list, rows, a line of text, or a matrix with `data`. Empty if none of the keys is there."""
        if (key := self.key(*names)) is None:
            return []
        value, matrix = self._mapping[key], self.part(*names)
        numbers = _flattened(matrix._mapping[matrix.key("data")] if matrix.key("data") else value, key)
        if not counts and (cells := matrix.whole("rows") * matrix.whole("cols")):
            counts = (8, 12, 14) if cells == 8 else (cells,)  # camera_calibration has written 14 under `cols: 8`
        if counts and len(numbers) not in counts:
            raise MitdError(f"{key} must hold {counts[0]} numbers, not {len(numbers)}")
        return numbers

    def whole(self, *names: str) -> int:
        (number,) = self.wholes(*names, count=1)
        return number

    def wholes(self, *names: str, count: int) -> list[int]:
        """Zeros if none of the keys is there."""
        numbers = self.numbers(*names, counts=(count,)) or [0.0] * count
        if wrong := [number for number in numbers if not 0 <= number < 2**32 or number % 1]:
            raise MitdError(f"{self.key(*names)} must be a whole number of pixels, not {wrong[0]:g}")
        return [int(number) for number in numbers]

    def cameras(self) -> dict[str, Fields]:
        """Those in this mapping or below it, by name."""
        found, level = {}, {"": self}
        seen: dict[int, Any] = {}  # YAML's aliases can repeat a mapping without end
        for _ in range(_DEEPEST + 1):
            below: dict[str, Fields] = {}
            for name, fields in level.items():
                if fields._is_camera():
                    found[name] = fields
                    continue
                for key, mapping in fields._groups():
                    if id(mapping) not in seen:
                        seen[id(mapping)] = mapping
                        below[f"{name}/{key}".lstrip("/")] = Fields(mapping, fields)
            level = below
        return found

    def _is_camera(self) -> bool:
        key = self.key(*MATRIX, "fx")
        is_group = isinstance(self._mapping.get(key), dict) and not self.part(*MATRIX, "fx").key("data", "rows")
        return key is not None and (not is_group or self.key(*DISTORTION) is not None)

    def _groups(self) -> Iterator[tuple[str, Mapping[Any, Any]]]:
        """The mappings in it, and those that the keys of a stereo pair's cameras would make."""
        for key, value in self._mapping.items():
            if isinstance(value, dict):
                yield str(key), value
        for before, _, after in {m.groups("") for key in self._keys if (m := _OF_A_PAIR.fullmatch(key))}:
            if before or after:
                own = {key: keys for key, keys in self._keys.items() if key.startswith(before) and key.endswith(after)}
                bare = {key.removeprefix(before).removesuffix(after): keys[0] for key, keys in own.items()}
                yield before + after, {key: self._mapping[given] for key, given in bare.items()}


def _flattened(value: Any, key: str) -> list[float]:
    """Bounded, since YAML's aliases let a few lines stand for billions of numbers."""
    values = [value]
    for _ in range(3):
        values = [item for value in values for item in (value if isinstance(value, list) else [value])[:_MOST_NUMBERS]]
        if len(values) >= _MOST_NUMBERS:
            raise MitdError(f"{key} holds far too many numbers")
    if any(isinstance(value, list | dict) for value in values):
        raise MitdError(f"{key} must hold numbers, as a list or under `data`")
    # Commas part numbers only beside a blank or a bracket; between digits they may be decimal commas.
    words = [word for value in values for word in re.split(r"[\s\[\];]+,?|,(?![0-9])", str(value)) if word]
    try:
        numbers = [float(word.replace("\u2212", "-")) for word in words]
    except ValueError as error:
        raise MitdError(f"{key} must hold numbers: {error}") from error
    if not all(map(math.isfinite, numbers)):
        raise MitdError(f"{key} must hold finite numbers")
    return numbers
