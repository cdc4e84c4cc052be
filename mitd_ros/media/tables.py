"""Tables as spreadsheets save them as text."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from mitd_ros.errors import MitdError

MAX_TABLE_BYTES = 64 << 20
_DELIMITERS = ",;\t|"
_LAST_HEADER = 100  # rows among which the header is sought
_END = "\uffff"  # no character; it makes a last row, unless an open quote takes it in
_WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Table(NamedTuple):
    header: Row
    rows: list[Row]
    """Without the empty ones, and without repeats of the header."""
    delimiter: str
    titles: list[Row]
    """The rows above the header."""


def read_table(path: Path, likeness: Callable[[list[str]], int]) -> Table | None:
    """From the row that is most like a header, which also tells the delimiter. None if `likeness` is 0 for all."""
    text = _text(path)
    headers = [
        (header, delimiter)
        for delimiter in _DELIMITERS
        for header in islice(_rows(text, delimiter, path, strict=False), _LAST_HEADER)
        if likeness(header.cells)
    ]
    if not headers:
        return None
    header, delimiter = max(headers, key=lambda found: (likeness(found[0].cells), -found[0].line, len(found[0].cells)))
    rows = [row for row in _rows(text, delimiter, path, strict=True) if row.cells != header.cells]
    below, above = [row for row in rows if row.line > header.line], [row for row in rows if row.line < header.line]
    return Table(header, below, delimiter, above)


def _text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_TABLE_BYTES + 1)
    except OSError as error:
        raise MitdError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MAX_TABLE_BYTES:
        raise MitdError(f"{path} is larger than the limit of {MAX_TABLE_BYTES >> 20} MiB")
    if data.startswith(_WORKBOOKS):
        raise MitdError(f"{path} is a workbook; save its sheet as CSV")
    text = (data and UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup) or ""
    if "\0" in text:
        raise MitdError(f"{path} is not text; save it as CSV in UTF-8")
    return text


def _rows(text: str, delimiter: str, path: Path, *, strict: bool) -> Iterator[Row]:
    """With `strict`, a quote that is never closed is refused, for it would swallow the rows after it."""
    lines = io.StringIO(f"{text}\n{delimiter}{_END}", newline="")
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if cells == ["", _END]:
                return
            if cells and cells[-1].endswith(f"\n{delimiter}{_END}"):
                raise csv.Error("a quote is never closed")
            cells = [_bare(cell) for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise MitdError(f"{path}, line {line}: {error}") from error


def _bare(cell: str) -> str:
    """Without blanks at its ends, and without the ="..." that keeps a spreadsheet from reading text as a number."""
    cell = cell.replace("\ufeff", "").replace("\u200b", "").strip()
    return found[1] if (found := re.fullmatch('="(.*)"', cell)) else cell
