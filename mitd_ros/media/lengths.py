"""Lengths as people write them: with any unit, decimal mark and grouping of digits."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from mitd_ros.errors import MitdError

LONGEST_BARE = 5
"""From here up, a number without a unit is more likely centimetres or millimetres than metres."""
_UNITS = {
    0.001: "mm|millimet(er|re)s?",
    0.01: "cm|centimet(er|re)s?",
    1.0: "m|met(er|re)s?",
    0.0254: "in|inch(es)?|[\"”]|′′|''",  # noqa: RUF001
    0.3048: "ft|foot|feet",
}
_LENGTH = re.compile(r"'?\+?([0-9.,][0-9.,'’ ]*?)(e[-+]?[0-9]{1,3})? ?([^0-9.,'’ ][^0-9]*|'')?")  # noqa: RUF001
_LONGEST_TEXT = 60
# Also units that are not read. `in` and a quote are units only where they stand apart from the sentence.
_OTHER_UNIT = re.compile(
    r"(?<![^\W\d_])([mcd]ms?|(mil+[ií]|[cz]ent[ií]|d[eé][cz][ií])m[eè]t\w+|inch(es)?|ft|foot|feet|yds?|yards?"
    r"|zoll|pouces?|pulgadas?|pollici|polegadas?|px|pixels?|[мс]м|дюйм\w*)(?![^\W\d_])|[厘毫]米|英寸|センチ|ミリ|インチ"
    r"""|(^|[(\[:=]|\bin )\s*(in\.?|["”])\s*($|[)\]])"""
)


class Length(NamedTuple):
    readings: dict[str, float]
    """The number by each decimal mark with which it can be read."""
    unit: float | None
    """In metres."""

    def metres(self, reading: float) -> float:
        """Without the rounding error of the product."""
        return float(f"{reading * (self.unit or 1):.12g}")


def unit_of(word: str) -> float | None:
    """In metres; None for any other word."""
    word = word.casefold().strip(" .")
    return next((metres for metres, words in _UNITS.items() if re.fullmatch(words, word)), None)


def names_other_unit(text: str, *, alone: bool = False) -> bool:
    """Whether it speaks of a unit of length that is not the metre; with `alone`, and of nothing else."""
    plain = unicodedata.normalize("NFKC", re.sub("(?<=[a-z]{2})(?=[A-Z])", " ", text)).casefold()
    return bool(_OTHER_UNIT.fullmatch(plain.strip("()[]. ")) if alone else _OTHER_UNIT.search(plain))


def parse_length(text: str) -> Length:
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if len(plain) <= _LONGEST_TEXT and (match := _LENGTH.fullmatch(plain)):
        digits, exponent, word = match.groups("")
        numbers = {mark: _number(digits, mark) for mark in ".,"}
        readings = {mark: float(number + exponent) for mark, number in numbers.items() if number}
        if readings and (unit_of(word) or not word):
            return Length(readings, unit_of(word))
    raise MitdError(f"{text[:_LONGEST_TEXT]!r} is not a length such as 0.165, 16.5 cm or 165 mm")


def decimal_mark(lengths: Iterable[Length]) -> str | None:
    """The one that some of them need, if none needs the other."""
    marks = {mark for length in lengths if len(length.readings) == 1 for mark in length.readings}
    return marks.pop() if len(marks) == 1 else None


def _number(digits: str, mark: str) -> str:
    """As Python writes it; empty if `mark` cannot be its decimal mark."""
    whole, _, fraction = digits.partition(mark)
    is_whole = re.fullmatch(r"[0-9]*|[1-9][0-9]{0,2}([^0-9])[0-9]{3}(\1[0-9]{3})*", whole)
    if not is_whole or not re.fullmatch("[0-9]*", fraction) or not whole + fraction:
        return ""
    return f"{re.sub('[^0-9]', '', whole)}.{fraction}"
