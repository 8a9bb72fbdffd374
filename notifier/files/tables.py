"""Tables from CSV, TSV, spreadsheets and ZIP archives, a row at a time."""

import csv
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import IO, Any

from notifier.common.errors import FileError, InvalidInput
from notifier.files.decoding import FENCE, open_text

MOST_UNPACKED = 1024**3
# A spreadsheet is read whole, unlike text.
MOST_UNPACKED_SHEET = 200 * 1024**2
MOST_CELL = 1024**2
_HEADER_WITHIN = 50
_DELIMITERS = ",;\t|"
_END = "\ufffeend"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"

Line = tuple[int, Sequence[str]]
# Given a line's cells: its column names if it is the header, and whether the line is data all the same.
FindHeader = Callable[[Sequence[str]], tuple[list[str], bool] | None]


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    # Set if the cells cannot be trusted to stand under their headings.
    flaw: InvalidInput | None = None


@dataclass(frozen=True)
class Table:
    name: str
    # Empty for a sheet or an archive's file that has no header we know.
    columns: list[str]
    rows: Iterator[Row]


def column_name(heading: str) -> str:
    """ "Email Address" and "email-address" are both email_address."""
    return re.sub(r"[\s_-]+", "_", heading.casefold().replace("\ufeff", "").strip(" \t\xa0\u200b:*\"'\n"))


def read_tables(stream: IO[bytes], name: str, find_header: FindHeader, needs: str) -> Iterator[Table]:
    """Use up each table before asking for the next. `needs` says what a header must have."""
    found = False
    for table in _tables(stream, name, find_header):
        found = found or bool(table.columns)
        yield table
    if not found:
        raise FileError(f"{name} has no header with {needs} in its first {_HEADER_WITHIN} rows.", "Add one.")


def _tables(stream: IO[bytes], name: str, find_header: FindHeader) -> Iterator[Table]:
    magic = stream.read(4)
    stream.seek(0)
    try:
        if magic == _OLD_EXCEL:
            yield from _sheets(stream, name, find_header)
        elif magic in (b"PK\x03\x04", b"PK\x05\x06"):
            yield from _archive(stream, name, find_header)
        elif table := _delimited(stream, name, find_header):
            yield table
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise FileError(f"{name} is a damaged archive ({error}).", "Download it again.") from None


def _archive(stream: IO[bytes], name: str, find_header: FindHeader) -> Iterator[Table]:
    with zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        spreadsheet = not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
        most = MOST_UNPACKED_SHEET if spreadsheet else MOST_UNPACKED
        if sum(member.file_size for member in members) > most:
            raise FileError(
                f"{name} unpacks to more than {most // 1024**2:,} MB.", "Save it as CSV, or split it."
            )
        if spreadsheet:
            yield from _sheets(stream, name, find_header)
            return
        for member in members:
            path = PurePosixPath(member.filename)
            if path.suffix.lower() not in (".csv", ".tsv") or path.name.startswith("."):
                continue
            if member.flag_bits & 1:
                raise FileError(f"{name} has a password.", "Unpack it, and import the files in it.")
            with archive.open(member) as packed, tempfile.TemporaryFile() as unpacked:
                shutil.copyfileobj(packed, unpacked)
                unpacked.seek(0)
                inside = f"{name}/{path.name}"
                yield _delimited(unpacked, inside, find_header) or Table(inside, [], iter(()))


def _sheets(stream: IO[bytes], name: str, find_header: FindHeader) -> Iterator[Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    stream.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(stream)
        for title in book.sheet_names:
            sheet = book.get_sheet_by_name(title)
            rows = sheet.iter_rows() if sheet.height else ()
            lines = ((number, [_cell(value) for value in row]) for number, row in enumerate(rows, 1))
            inside = f"{name}/{title}" if len(book.sheet_names) > 1 else name
            if sheet.height:
                yield _table(inside, lines, find_header) or Table(inside, [], iter(()))
    except CalamineError as error:
        raise FileError(f"{name} is not a readable spreadsheet ({error}).", "Save it as CSV.") from None


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _delimited(stream: IO[bytes], name: str, find_header: FindHeader) -> Table | None:
    csv.field_size_limit(MOST_CELL)
    text = open_text(stream, name)
    head = list(islice(text, 4 * _HEADER_WITHIN))
    # The right delimiter is the one that shows a header, and splits it into the most columns.
    widths = {}
    for delimiter in [one for one in _DELIMITERS if any(one in line for line in head)] or [","]:
        lines = _lines(head, delimiter, name, whole=False)
        if table := _table(name, lines, find_header):
            widths[delimiter] = len(table.columns)
    if not widths:
        return None
    return _table(name, _lines(chain(head, text), max(widths, key=widths.__getitem__), name), find_header)


def _lines(text: Iterable[str], delimiter: str, name: str, *, whole: bool = True) -> Iterator[Line]:
    # Not strict, since people write `"Ann Lee" <ann@example.org>`. A quote left open swallows our last line.
    reader = csv.reader(chain(text, ["\n", _END]), delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                raise csv.Error
            if len(cells) != 1 or not FENCE.fullmatch(cells[0]):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        if whole:
            raise FileError(
                f"{name}, line {start}: a quote is never closed, or a cell is over 1 MB.",
                "Correct that line.",
            ) from None


def _table(name: str, lines: Iterator[Line], find_header: FindHeader) -> Table | None:
    filled = (line for line in lines if any(map(str.strip, line[1])))
    wide = False
    for line in islice(filled, _HEADER_WITHIN):
        if header := find_header(line[1]):
            columns, is_data = header
            if is_data and wide:  # there was a header, with names that we do not know
                return None
            return Table(
                name, columns, _rows(chain([line] if is_data else [], filled), columns, line[1], is_data)
            )
        wide = wide or sum(bool(cell.strip()) for cell in line[1]) > 1
    return None


def _rows(lines: Iterable[Line], columns: list[str], first: Sequence[str], headless: bool) -> Iterator[Row]:
    repeated = len(set(columns)) < len(columns)
    for number, cells in lines:
        if not headless and cells == first:  # two exports pasted together
            continue
        values = [cell.strip() for cell in cells]
        flaw = None
        if any(values[len(columns) :]):
            cause = f"it has {len(values)} cells under {len(columns)} headings."
            flaw = InvalidInput(cause, "Quote text that holds the separator.")
        elif headless and sum(map(bool, values)) > 1:
            flaw = InvalidInput("it has several cells, and no header says what they mean.", "Add one.")
        named = dict(zip(columns, chain(values, [""] * len(columns)), strict=False))
        for column, value in zip(columns, values, strict=False) if repeated else ():
            if column and value and (named[column] or value) != value:
                flaw = InvalidInput(f'two columns are headed "{column}" and they differ.', "Rename one.")
            named[column] = named[column] or value
        yield Row(number, named, flaw)
