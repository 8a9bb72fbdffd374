"""The sheets of a spreadsheet as rows of text, with what its owner has hidden."""

import marshal
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from typing import IO, Any, NamedTuple
from xml.parsers import expat

from notifier.core.errors import FileError
from notifier.core.files.sheet_outlines import Outline, read_outlines

# Each takes 32 bytes while its sheet is read.
MOST_EMPTY_CELLS = 5_000_000
_BATCH = 2000


class Sheet(NamedTuple):
    """One sheet of a spreadsheet, whose rows can be read once."""

    title: str
    # It is the only sheet of its file.
    alone: bool
    hidden: bool
    # Row numbers, from 1.
    hidden_rows: set[int]
    rows: Iterator[list[str]]


def read_sheets(stream: IO[bytes], name: str) -> Iterator[Sheet]:
    """Yields every sheet of an .xlsx or .ods file that holds anything. Raises FileError."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        outlines = _outlines(stream, name)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        for about in book.sheets_metadata:
            sheet = book.get_sheet_by_name(about.name)
            if not sheet.height:
                continue
            yield Sheet(
                title=about.name,
                alone=len(book.sheet_names) == 1,
                hidden=about.visible != SheetVisibleEnum.Visible,
                hidden_rows=outlines[about.name].hidden_rows,
                rows=([_text(value) for value in row] for row in sheet.iter_rows()),
            )
    except (CalamineError, expat.ExpatError, KeyError, ValueError) as error:
        raise FileError(
            f"{name} is not a readable spreadsheet ({error}).", "Save it as .xlsx or CSV."
        ) from None


class SheetsCopy:
    """Keeps one spreadsheet's text in a spare file, so that a second reading need not parse it again."""

    def __init__(self, spare: IO[bytes]) -> None:
        self._spare = spare
        # Each sheet, with the start and size of each batch of its rows.
        self._sheets: list[tuple[Sheet, list[tuple[int, int]]]] | None = None

    def read(self, stream: IO[bytes], name: str) -> Iterator[Sheet]:
        """Yields what `read_sheets` does. Only the first call reads the stream."""
        if self._sheets is None:
            self._sheets = [self._write(sheet) for sheet in read_sheets(stream, name)]
        for sheet, batches in self._sheets:
            yield sheet._replace(rows=self._rows(batches))

    def _write(self, sheet: Sheet) -> tuple[Sheet, list[tuple[int, int]]]:
        batches = []
        while rows := list(islice(sheet.rows, _BATCH)):
            start = self._spare.tell()
            size = self._spare.write(marshal.dumps(rows))
            batches.append((start, size))
        return sheet, batches

    def _rows(self, batches: list[tuple[int, int]]) -> Iterator[list[str]]:
        for start, size in batches:
            self._spare.seek(start)
            yield from marshal.loads(self._spare.read(size))


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def _outlines(stream: IO[bytes], name: str) -> dict[str, Outline]:
    """Returns each sheet's outline. Raises FileError if one would take too much memory to read."""
    with zipfile.ZipFile(stream) as archive:
        outlines = read_outlines(archive)
    for title, outline in outlines.items():
        if outline.empty_cells > MOST_EMPTY_CELLS:
            raise FileError(
                f'{name}: the sheet "{title}" reaches to the cell {outline.corner}, and is nearly all empty.',
                "Delete any stray cell that lies far from the table, or save the table alone as CSV.",
            )
    return outlines
