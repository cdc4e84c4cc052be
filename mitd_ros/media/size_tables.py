"""Targets' widths and heights from a table."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mitd_ros.errors import MitdError
from mitd_ros.media.lengths import LONGEST_BARE, Length, decimal_mark, names_other_unit, parse_length, unit_of
from mitd_ros.media.sources import PICTURE_SUFFIXES
from mitd_ros.media.tables import Row, read_table
from mitd_ros.names import loosely, some_of

_SIDES = {"width": "width", "w": "width", "height": "height", "h": "height"}
_NAME_HEADINGS, _UNIT_HEADINGS = (["name"], ["target"]), (["unit"], ["units"], ["uom"])
_UNKNOWN = {"", "-", "–", "—", "?", "n/a", "#n/a", "na", "nan", "null", "none"}  # noqa: RUF001
_PICTURE_SUFFIX = re.compile(f"({'|'.join(map(re.escape, PICTURE_SUFFIXES))})$")


class Size(NamedTuple):
    """In metres."""

    width: float | None = None
    height: float | None = None


class _Column(NamedTuple):
    side: str
    place: int
    unit: float | None
    is_plain: bool
    """Whether its heading has no other words, as `shelf width` has."""


class SizeTable:
    """What is wrong with the whole table is raised at once, and what is wrong with a row when its size is asked for."""

    def __init__(self, path: Path, names: Collection[str]) -> None:
        """`names` are those of the targets. They tell which column holds names."""
        self._path, self._names = path, _Names(names)
        table = read_table(path, _likeness_to_a_header)
        if table is None:
            raise MitdError(f"{path} has no header row such as name,width (cm),height (cm)")
        self._table, headings = table, list(map(_words, table.header.cells))
        self._sides = self._choose_sides()
        self._units = [index for index, words in enumerate(headings) if words in _UNIT_HEADINGS]
        column, self._rows = self._name_column(headings), dict[str | None, list[Row]]()
        for row in table.rows:
            self._rows.setdefault(self._names.find(row.cell(column)), []).append(row)
        self.unused = [row.cell(column) for row in self._rows.pop(None, []) if row.cell(column)]
        """The names in rows that belong to no target."""
        lengths = list(self._lengths())
        self._mark = decimal_mark(length for _, _, length in lengths) or ("." if table.delimiter == "," else None)
        self._check_bare_numbers(lengths)

    def size(self, name: str) -> Size | None:
        """None if it has no row."""
        sizes = {self._size(row): row.line for row in self._rows.get(name, ())}
        if len(sizes) > 1:
            first, second, *_ = sizes.values()
            raise MitdError(f"{self._path} gives it different sizes in lines {first} and {second}")
        return next(iter(sizes), None)

    def _check_bare_numbers(self, lengths: list[tuple[Row, _Column, Length]]) -> None:
        """They are metres, unless the table's words or one large number put that in doubt for all of them."""
        bare = [(row, side, length) for row, side, length in lengths if length.unit is None]
        remark = next(self._remarks_on_units({row.line for row, _, _ in lengths}), "") if bare else ""
        for row, side, length in bare:
            if remark or min(length.readings.values()) >= LONGEST_BARE:
                raise MitdError(
                    f"{self._path}, line {row.line}: {row.cell(side.place)} has no unit{remark}; "
                    f"give it in the header, as in {side.side} (cm), {side.side} (mm) or {side.side} (m)"
                )

    def _remarks_on_units(self, sized_lines: set[int]) -> Iterator[str]:
        """In titles, headings and notes. In a product's row only a cell that is a unit counts, not its description."""
        table = self._table
        products = sized_lines | {row.line for rows in self._rows.values() for row in rows}
        for row in (*table.titles, table.header, *table.rows):
            for index, cell in enumerate(row.cells):
                is_product = row.line in products
                is_read = is_product and (index in self._units or self._names.find(cell))
                if not is_read and names_other_unit(cell, alone=is_product):
                    yield f", and may not be metres, since line {row.line} says {cell[:60]!r}"

    def _choose_sides(self) -> list[_Column]:
        cells, chosen = self._table.header.cells, []
        columns = list(_size_columns(cells))
        columns = [column for column in columns if column.is_plain] or columns
        for side in Size._fields:
            found = [column for column in columns if column.side == side]
            if len(found) > 1:
                headings = some_of([cells[column.place] for column in found])
                raise MitdError(f"{self._path} has several columns for the {side}: {headings}; keep one")
            chosen += found
        below = self._table.rows[0] if self._table.rows else self._table.header  # which may be a row of units
        return [side._replace(unit=side.unit or unit_of(below.cell(side.place).strip("()[]"))) for side in chosen]

    def _name_column(self, headings: list[list[str]]) -> int:
        """Of the columns that name targets, the one headed so; or else the one that names most."""
        rows, taken = self._table.rows, {side.place for side in self._sides}
        found: dict[int, dict[int, str]] = {}  # the target of each line, by column
        for row in rows:
            for index, cell in enumerate(row.cells[: len(headings) + 1]):
                if index not in taken and (name := self._names.find(cell)):
                    found.setdefault(index, {})[row.line] = name
        if not found:
            raise MitdError(f"no row of {self._path} has the name of a target, such as {some_of(self._names.all[:3])}")
        headed = [index for index in found if headings[index : index + 1] in ([one] for one in _NAME_HEADINGS)]
        counts = {index: len(set(found[index].values())) for index in headed or found}
        best, *rivals = (index for index, count in counts.items() if count == max(counts.values()))
        if any(found[rival] != found[best] for rival in rivals):
            raise MitdError(f"several columns of {self._path} could hold the targets' names; head one of them `name`")
        return best

    def _lengths(self) -> Iterator[tuple[Row, _Column, Length]]:
        for row in self._table.rows:
            for side in self._sides:
                with suppress(MitdError):
                    if length := self._length(row, side):
                        yield row, side, length

    def _length(self, row: Row, side: _Column) -> Length | None:
        if (text := row.cell(side.place)).casefold() in _UNKNOWN:
            return None
        length, words = parse_length(text), [word for word in map(row.cell, self._units) if word]
        unknown = [word for word in words if not unit_of(word)]
        if unknown and not (length.unit or side.unit):  # or else it is the unit of something else, such as a price
            raise MitdError(f"{unknown[0]!r} is not a unit such as mm, cm, m or in")
        units = {side.unit, *map(unit_of, words)} - {None}
        if length.unit is None and len(units) > 1:
            raise MitdError(f"the header and the row give {text} different units")
        return length if length.unit or not units else length._replace(unit=units.pop())

    def _size(self, row: Row) -> Size:
        try:
            if self._table.delimiter == "," and len(row.cells) > len(self._table.header.cells):
                raise MitdError("it has more cells than the header; put numbers and names with a comma in quotes")
            return Size(**{side.side: self._metres(row, side) for side in self._sides})
        except MitdError as error:
            raise MitdError(f"{self._path}, line {row.line}: {error}") from error

    def _metres(self, row: Row, side: _Column) -> float | None:
        if (length := self._length(row, side)) is None:
            return None
        numbers, unit, text = set(length.readings.values()), length.unit or 1, row.cell(side.place)
        if len(numbers) > 1 and unit == 1:  # no target is a kilometre long
            numbers = {min(numbers)}
        elif len(numbers) > 1 and self._mark:
            numbers = {length.readings[self._mark]}
        if len(numbers) > 1:
            low, high = sorted(numbers)
            raise MitdError(f"{text} may be {low:g} or {high:g}; write it as {low:.4f} or as {high:.0f}")
        if not 0 < (metres := length.metres(numbers.pop())) < float("inf"):
            raise MitdError(f"the {side.side} is {text}; leave the cell empty if it is not known")
        return metres


class _Names:
    """Finds a target from what a person or a spreadsheet has made of its name, unless that could be either of two."""

    def __init__(self, names: Collection[str]) -> None:
        self.all, self._exact, self._loose = list(names), set(names), dict[str, str | None]()
        for name in self._exact:
            self._loose[_key(name)] = None if _key(name) in self._loose else name

    def find(self, cell: str) -> str | None:
        cell = unicodedata.normalize("NFC", cell)
        if cell in self._exact or (cell := cell.removeprefix("'")) in self._exact:
            return cell
        return self._loose.get(_key(cell)) if cell else None


def _key(name: str) -> str:
    """Also without a picture's suffix, and a number without its zeros in front."""
    name = _PICTURE_SUFFIX.sub("", loosely(name))
    return (number[1].lstrip("0") or "0") if (number := re.fullmatch(r"([0-9]+)([.,]0+)?", name)) else name


def _words(heading: str) -> list[str]:
    return re.findall(r'[^\W\d_]+|"', re.sub("(?<=[a-z])(?=[A-Z])", " ", heading).casefold())


def _likeness_to_a_header(cells: list[str]) -> int:
    return sum(1 + column.is_plain for column in _size_columns(cells)) if sum(map(bool, cells)) > 1 else 0


def _size_columns(cells: list[str]) -> Iterator[_Column]:
    """Those headed with a side, and after it a unit or nothing."""
    for index, words in enumerate(map(_words, cells)):
        unit = unit_of(words[-1]) if words else None
        words = words[:-1] if unit else words
        words = words[:-1] if unit and words[-1:] == ["in"] else words
        if words and (side := _SIDES.get(words[-1])) and (len(words) == 1 or words[-1] == side):
            yield _Column(side, index, unit, len(words) == 1)
