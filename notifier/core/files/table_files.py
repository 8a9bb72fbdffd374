"""Tables from CSV, TSV, spreadsheets and ZIP archives, a row at a time."""

import csv
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import IO, NamedTuple

from notifier.core.errors import FileError, InvalidInput
from notifier.core.files.decoding import FENCE, open_text
from notifier.core.files.spreadsheets import Sheet, SheetsCopy, read_sheets
from notifier.core.text import one_line

MOST_UNPACKED = 1024**3
# A spreadsheet is read whole, unlike text.
MOST_UNPACKED_SHEET = 200 * 1024**2
MOST_CELL = 1024**2
MOST_LINE = 4 * MOST_CELL
HEADER_WITHIN = 50
_DELIMITERS = ",;\t|"
_END = "\ufffeend"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_READ_IN_ARCHIVES = (".csv", ".tsv", ".txt", ".xlsx")

Line = tuple[int, Sequence[str]]


class Header(NamedTuple):
    """Which of the first lines is the header. Without one, `headings` are blank and it is the first row."""

    at: int
    headings: Sequence[str]


# Given the first lines that are not blank.
FindHeader = Callable[[Sequence[Sequence[str]]], Header | None]


class Row(NamedTuple):
    """One line below the header, with its number in the file."""

    line: int
    # One for each heading.
    cells: list[str]
    # Set if the cells cannot be trusted to stand under their headings.
    flaw: InvalidInput | None
    # It had fewer cells than there are headings.
    short: bool = False
    # The cells beyond the last heading, if it had more.
    surplus: Sequence[str] = ()


@dataclass(frozen=True)
class Table:
    """A file or a sheet. If no header was found in it, it has no headings and no rows."""

    # For messages: the file, then any path inside it, then the sheet if there are several.
    name: str
    # Its path in its archive, if it is in one.
    member: str = ""
    sheet: str = ""
    headings: Sequence[str] = ()
    above_header: Sequence[Line] = ()
    rows: Iterable[Row] = ()
    empty: bool = False
    # False for a file in an archive that is of a kind which we do not read.
    opened: bool = True
    hidden: bool = False
    hidden_rows: set[int] = field(default_factory=set)
    guessed_encoding: bool = False


def column_name(heading: str) -> str:
    """Returns a heading as a key: "Email Address" and "email-address" are both email_address."""
    bare = heading.casefold().replace("\ufeff", "").strip(" \t\xa0\u200b:*\"'\n")
    return re.sub(r"[\s_-]+", "_", bare)


def read_tables(
    stream: IO[bytes],
    name: str,
    find_header: FindHeader,
    encoding: str | None = None,
    copy: SheetsCopy | None = None,
) -> Iterator[Table]:
    """Yields every sheet and file in the stream, read or not. Use up each table before asking for the next.

    To read one stream twice, give the same `copy` both times.
    """
    try:
        yield from _TableParser(find_header, encoding, copy).tables(stream, name)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise FileError(f"{name} is a damaged archive ({error}).", "Download it again.") from None


@dataclass(frozen=True)
class _TableParser:
    find_header: FindHeader
    encoding: str | None
    copy: SheetsCopy | None

    def tables(self, stream: IO[bytes], name: str, *, packed: bool = False) -> Iterator[Table]:
        magic = stream.read(4)
        stream.seek(0)
        if magic == _OLD_EXCEL:
            # In that format we could see neither hidden rows nor how much memory a sheet takes.
            raise FileError(
                f"{name} is an old .xls file, or has a password.", "Save it as .xlsx without one, or as CSV."
            )
        if magic not in _ZIP:
            yield from self._delimited(stream, name)
            return
        with zipfile.ZipFile(stream) as archive:
            if _is_a_spreadsheet(archive):
                _check_unpacked_size(archive, name, most=MOST_UNPACKED_SHEET)
                yield from self._sheets(self._read_sheets(stream, name, packed=packed), name)
                return
            _check_unpacked_size(archive, name, most=MOST_UNPACKED)
            if packed:
                yield Table(name, opened=False)
            else:
                yield from self._members(archive, name)

    def _members(self, archive: zipfile.ZipFile, name: str) -> Iterator[Table]:
        for member in archive.infolist():
            path = PurePosixPath(one_line(member.filename).replace("\\", "/"))
            if member.is_dir() or path.name.startswith((".", "~$")):  # what file managers and Excel leave
                continue
            if path.suffix.lower() not in _READ_IN_ARCHIVES:
                yield Table(f"{name}/{path}", str(path), empty=not member.file_size, opened=False)
                continue
            if member.flag_bits & 1:
                raise FileError(f"{name} has a password.", "Unpack it, and import the files in it.")
            with archive.open(member) as packed, tempfile.TemporaryFile() as unpacked:
                shutil.copyfileobj(packed, unpacked)
                unpacked.seek(0)
                for table in self.tables(unpacked, f"{name}/{path}", packed=True):
                    yield replace(table, member=str(path))

    def _read_sheets(self, stream: IO[bytes], name: str, *, packed: bool) -> Iterator[Sheet]:
        """A copy holds one spreadsheet, so it does not serve those in an archive."""
        if packed or self.copy is None:
            return read_sheets(stream, name)
        return self.copy.read(stream, name)

    def _sheets(self, sheets: Iterable[Sheet], name: str) -> Iterator[Table]:
        for sheet in sheets:
            table_name = name if sheet.alone else f"{name}/{sheet.title}"
            table = self._table(table_name, enumerate(sheet.rows, 1))
            yield replace(table, sheet=sheet.title, hidden=sheet.hidden, hidden_rows=sheet.hidden_rows)

    def _delimited(self, stream: IO[bytes], name: str) -> Iterator[Table]:
        csv.field_size_limit(MOST_CELL)
        text, guessed = open_text(stream, name, self.encoding)
        lines = _limited_lines(text, name)
        head = list(islice(lines, 4 * HEADER_WITHIN))
        delimiter = self._delimiter(head, name)
        table = self._table(name, _lines(chain(head, lines), delimiter, name))
        yield replace(table, guessed_encoding=guessed)
        # Otherwise the wrapper would close the stream, which its owner may want to read again.
        text.detach()

    def _delimiter(self, head: Sequence[str], name: str) -> str:
        """Returns the delimiter that shows a header in these lines, and splits it into the most columns."""

        def fit(delimiter: str) -> tuple[bool, int]:
            headings = self._table(name, _lines(head, delimiter, name, whole=False)).headings
            return any(headings), len(headings)

        present = [delimiter for delimiter in _DELIMITERS if any(delimiter in line for line in head)]
        return max(present or [","], key=fit)

    def _table(self, name: str, lines: Iterator[Line]) -> Table:
        filled = (line for line in lines if any(map(str.strip, line[1])))
        head = list(islice(filled, HEADER_WITHIN))
        header = self.find_header([cells for _, cells in head])
        if header is None:
            return Table(name, empty=not head)
        first_row = header.at
        if any(header.headings):
            first_row += 1
        below = chain(head[first_row:], filled)
        return Table(
            name, headings=header.headings, above_header=head[: header.at], rows=_rows(below, header.headings)
        )


def _is_a_spreadsheet(archive: zipfile.ZipFile) -> bool:
    names = archive.namelist()
    return "[Content_Types].xml" in names or "mimetype" in names


def _check_unpacked_size(archive: zipfile.ZipFile, name: str, *, most: int) -> None:
    if sum(member.file_size for member in archive.infolist()) > most:
        raise FileError(
            f"{name} unpacks to more than {most // 1024**2:,} MB.", "Save it as CSV, or split it."
        )


def _limited_lines(text: IO[str], name: str) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, MOST_LINE), ""), 1):
        if len(line) == MOST_LINE:
            raise FileError(
                f"{name}, line {number}, is over {MOST_LINE // 1024**2} MB long, so this is not a table.",
                "Save it as CSV, with a line for each row.",
            )
        yield line


def _lines(text: Iterable[str], delimiter: str, name: str, *, whole: bool = True) -> Iterator[Line]:
    """Yields each row's cells with the number of its first line.

    Raises FileError for a quote that is never closed, unless the text is not `whole`.
    """
    # Not strict, since people write `"Ann Lee" <ann@example.org>`. A quote left open swallows our last line.
    reader = csv.reader(chain(text, ["\n", _END]), delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                raise csv.Error
            if not _is_wrapping(cells, start):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        if whole:
            raise FileError(
                f"{name}, line {start}: a quote is never closed, or a cell is over 1 MB.",
                "Correct that line.",
            ) from None


def _is_wrapping(cells: Sequence[str], line: int) -> bool:
    """Returns whether a line is no part of the table: a code fence, or the "sep=" that tells Excel."""
    if len(cells) == 1 and FENCE.fullmatch(cells[0]):
        return True
    if line == 1 and cells:
        return cells[0].startswith("sep=")
    return False


def _rows(lines: Iterable[Line], headings: Sequence[str]) -> Iterator[Row]:
    width = len(headings)
    for number, cells in lines:
        if cells == headings:  # two exports pasted together
            continue
        values = list(map(str.strip, cells))
        flaw = None
        surplus = []
        if len(values) != width:
            if any(values[width:]):
                surplus = values[width:]
                cause = f"it has {len(values)} cells under {width} headings."
                flaw = InvalidInput(cause, "Quote text that holds the separator.")
            values = (values + [""] * width)[:width]
        yield Row(number, values, flaw, short=len(cells) < width, surplus=surplus)
