"""Gives the tables of a list, with each row's place added to its cells.

Where a row stands can say who is out: in which file or sheet, under which title, or hidden. Each place is a
column whose heading starts with @, so the same rules, questions and options apply to it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import IO

from notifier.core.errors import FileError
from notifier.core.files.spreadsheets import SheetsCopy
from notifier.core.files.table_files import HEADER_WITHIN, Row, Table, read_tables
from notifier.core.text import one_line, shorten
from notifier.subscribers.lists.header_row import MISTYPED_ADDRESS, address_position, find_header
from notifier.subscribers.lists.list_options import ListOptions, column_key
from notifier.subscribers.lists.vocabulary import ADDRESS, NOTHING, hints_at_leaving, normalise

FILE, SHEET, TITLE, HIDDEN = "@file", "@sheet", "@title", "@hidden"
PLACES = (FILE, SHEET, TITLE, HIDDEN)
MOST_COLUMNS = 1000

_JSON = (".json", ".jsonl", ".ndjson")
_ADDRESS_THEN_TEXT = re.compile(r"([^\s<#]+@\S+\.\w+)\s+([\w\"(#][^@]*)")
_WORDS = re.compile(r"[^\W\d_]+(?: .*)?")
_SET_OFF = re.compile(r"^(?:[#\[]|[-=*]{2})|[:：]$")


@dataclass(frozen=True)
class ListTable:
    """A file or sheet of the list."""

    table: Table
    # The values of FILE and SHEET.
    file: str
    sheet: str
    # A different one for each column, also where the file has none or repeats one. PLACES come last.
    headings: list[str]
    rows: Iterator[Row]


def read_sources(stream: IO[bytes], name: str, options: ListOptions, copy: SheetsCopy) -> Iterator[ListTable]:
    """Yields each table from the stream's start. Use up its rows before the next. Raises FileError."""
    if name.lower().endswith(_JSON):
        raise FileError(f"{name} is JSON, which we do not read as a list.", "Export the list as CSV.")
    stream.seek(0)
    tables = read_tables(stream, name, partial(find_header, options), encoding=options.encoding, copy=copy)
    for table in tables:
        if len(table.headings) > MOST_COLUMNS:
            raise FileError(
                f"{table.name} has {len(table.headings):,} columns, and a list may have {MOST_COLUMNS:,}.",
                "Give each person a line, and delete the columns that are not needed.",
            )
        headings = _distinct(table.headings)
        rows = iter(table.rows)
        if headings and not any(table.headings):
            headings.append("after the address")
            rows = map(_with_text_after_the_address, rows)
        file = table.member or name
        yield ListTable(
            table=table,
            file=file,
            sheet=table.sheet,
            headings=[*headings, *PLACES],
            rows=_with_places(rows, table, file),
        )


def _distinct(given: Sequence[str]) -> list[str]:
    """Returns headings that options can tell apart: a blank or repeated one gets a number."""
    headings = []
    seen = Counter[str]()
    for number, text in enumerate(given, 1):
        # In an option, @ starts a place and = ends the heading.
        heading = one_line(text.replace("=", " ")).lstrip("@ ")
        heading = shorten(heading, 200) or f"column {number}"
        first_choice = heading
        while column_key(heading) in seen:
            seen[column_key(first_choice)] += 1
            heading = f"{first_choice} ({seen[column_key(first_choice)]})"
        seen[column_key(heading)] = 1
        headings.append(heading)
    return headings


def _with_text_after_the_address(row: Row) -> Row:
    """Splits "ann@example.org Ann Lee", as list servers write it."""
    match = _ADDRESS_THEN_TEXT.fullmatch(row.cells[0])
    if match:
        row.cells[0] = match[1]
        row.cells.append(match[2])
    else:
        row.cells.append("")
    return row


def _with_places(rows: Iterator[Row], table: Table, file: str) -> Iterator[Row]:
    """Yields each row with a cell added for each of PLACES."""
    first_rows = list(islice(rows, HEADER_WITHIN))
    address_at = _address_position(first_rows)
    first_title = _first_title(table, first_rows[:1])
    title = first_title
    previous = None
    for row in chain(first_rows, rows):
        if "@" in "".join(row.cells):
            row_title = title
        else:
            row_title = first_title
            if _is_title(row, previous, address_at):
                title = one_line(" ".join(row.cells))
        previous = row
        row.cells.extend((file, table.sheet, row_title, _hidden(table, row.line)))
        yield row


def _first_title(table: Table, first_rows: Iterable[Row]) -> str:
    """Returns the text above the header, with any heading such as "Unsubscribed emails" over addresses."""
    texts = [cell for _, cells in table.above_header for cell in cells]
    for row in first_rows:
        for heading, cell in zip(table.headings, row.cells, strict=False):
            if ADDRESS.search(cell) and hints_at_leaving(heading):
                texts.append(heading)
    return one_line(" ".join(texts))


def _is_title(row: Row, previous: Row | None, address_at: int | None) -> bool:
    """Returns whether a row without an address heads those below it, as "Former members:" does."""
    filled = [cell for cell in row.cells if cell]
    if not filled:
        return False
    if any(map(MISTYPED_ADDRESS.search, filled)):
        return False
    if previous is not None and _has_blank_line_between(previous, row):
        return True
    if len(filled) > 1:
        return False
    [text] = filled
    if _SET_OFF.search(text) or hints_at_leaving(text):
        return True
    if not _could_be_a_title(text):
        return False
    # A name beside an empty cell for the address is a person.
    return row.short or row.cells.index(text) == address_at


def _could_be_a_title(text: str) -> bool:
    if normalise(text) in NOTHING:
        return False
    return bool(_WORDS.fullmatch(text))


def _address_position(rows: Iterable[Row]) -> int | None:
    for row in rows:
        position = address_position(row.cells)
        if position is not None:
            return position
    return None


def _has_blank_line_between(above: Row, below: Row) -> bool:
    last_line_above = above.line + "".join(above.cells).count("\n")
    return below.line > last_line_above + 1


def _hidden(table: Table, line: int) -> str:
    if table.hidden or line in table.hidden_rows:
        return "yes"
    return "no"
