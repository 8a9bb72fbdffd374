"""A record for each row of CSV, TSV or a spreadsheet."""

import io
import re
from collections.abc import Iterator, Sequence

from notifier.cards.formats.format_types import (
    NAMING,
    File,
    FormatOptions,
    Found,
    NoCards,
    unticked_is_unpublished,
)
from notifier.cards.records import card_keys
from notifier.core.errors import FileError
from notifier.core.files import documents
from notifier.core.files.decoding import UNREADABLE, guess_warning, unreadable
from notifier.core.files.documents import Tree
from notifier.core.files.safe_cells import restore
from notifier.core.files.table_files import HEADER_WITHIN, Header, Row, Table, column_name, read_tables
from notifier.core.text import count, listing

SUFFIXES = (".csv", ".tsv", ".xlsx")


def read(file: File, options: FormatOptions) -> Iterator[Found]:
    """Yields each row's record. Sheets and rows that their owner has hidden are left out, with a warning.

    Raises NoCards if no sheet has a header, and another FileError if the file is empty, cut or unreadable.
    """

    def find_header(lines: Sequence[Sequence[str]]) -> Header | None:
        for at, cells in enumerate(lines):
            if any(column_name(cell) in options.naming for cell in cells):
                return Header(at, cells)
        return None

    if not file.data.strip():
        raise FileError(f"{file.name} is empty, as a failed export leaves a file.", "Fill it or remove it.")
    has_header = False
    for table in read_tables(io.BytesIO(file.data), file.name, find_header, options.encoding):
        if table.hidden:
            options.warn(f"Skipped {table.name}: the sheet is hidden.")
            continue
        if table.headings:
            has_header = True
        columns = [column_name(heading) for heading in table.headings]
        rows = list(table.rows)
        if table.guessed_encoding:
            _check_the_guess(table, rows, options)
        if options.may_be_cut and _ends_within_a_row(file, rows):
            raise FileError(
                f"{table.name} ends in the middle of line {rows[-1].line}.", "Complete that line."
            )
        for row in _without_hidden(table, rows, options):
            yield _record(table, columns, row)
    if not has_header:
        raise NoCards(
            f'{file.name} has no header with an "id", "title" or "name" column in its first '
            f"{HEADER_WITHIN} rows.",
            'Add one, or name the column in [ledger.fields], as in title = "{{ tool }}".',
            hint='As an option, that is --field "title={{ tool }}".',
        )


def _check_the_guess(table: Table, rows: Sequence[Row], options: FormatOptions) -> None:
    """Warns if the guessed encoding matters for these rows. Raises FileError if it cannot read them."""
    text = " ".join(" ".join(row.cells) for row in rows)
    if text.isascii():
        return
    if UNREADABLE in text:
        raise unreadable(text, table.name)
    options.warn(guess_warning(text, table.name))


def _ends_within_a_row(file: File, rows: Sequence[Row]) -> bool:
    if not rows or not rows[-1].short:
        return False
    return not file.data.rstrip(b"\0").endswith((b"\n", b"\r"))


def _without_hidden(table: Table, rows: list[Row], options: FormatOptions) -> list[Row]:
    """Returns the rows that the sheet shows, and warns of the others."""
    hidden_lines = table.hidden_rows or ()
    skipped = [str(row.line) for row in rows if row.line in hidden_lines]
    if not skipped:
        return rows
    options.warn(f"Skipped {count(len(skipped), 'hidden row')} of {table.name}: {listing(skipped)}.")
    return [row for row in rows if row.line not in hidden_lines]


def _record(table: Table, columns: Sequence[str], row: Row) -> Found:
    where = f"{table.name}, line {row.line}"
    try:
        return Found(where, unticked_is_unpublished(_values(columns, row, where)))
    except FileError as error:
        return Found(where, {}, flaw=error, guesses=_guesses(columns, row))


def _values(columns: Sequence[str], row: Row, where: str) -> dict[str, Tree]:
    """Returns the row's values by column. Raises FileError if they cannot be trusted."""
    if row.flaw:
        raise FileError(f"{where}: {row.flaw.cause}", row.flaw.fix)
    cells: dict[str, str] = {}
    for column, cell in zip(columns, row.cells, strict=True):
        if not cells.get(column):
            cells[column] = cell
        elif column and cell not in ("", cells[column]):
            raise FileError(f'{where}: two columns are headed "{column}" and they differ.', "Rename one.")
    return {column: _cell(column, cell, where) for column, cell in cells.items()}


def _guesses(columns: Sequence[str], row: Row) -> list[dict[str, Tree]]:
    """Returns the row as it would be if any one of its cells had been split by stray separators."""
    cells, split = [*row.cells, *row.surplus], len(row.surplus) + 1
    joined = (
        [*cells[:at], ", ".join(cells[at : at + split]), *cells[at + split :]] for at in range(len(columns))
    )
    return [dict(zip(columns, one, strict=True)) for one in joined]


def _cell(column: str, cell: str, where: str) -> Tree:
    """Returns a cell's value. A list or a table in a cell is JSON, as our export writes it."""
    if column not in (*NAMING, "summary") and re.match(r'\[\s*["{\[\]]|\{\s*["}]', cell):
        try:
            return documents.from_json(cell, f'{where}, column "{column}"')
        except FileError:
            if column in card_keys.LISTS:
                raise
    return restore(cell)
