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
    """Sheets and rows that their owner has hidden are left out, with a warning."""

    def find_header(lines: Sequence[Sequence[str]]) -> Header | None:
        named = (
            Header(*line)
            for line in enumerate(lines)
            if any(column_name(cell) in options.naming for cell in line[1])
        )
        return next(named, None)

    if not file.data.strip():
        raise FileError(f"{file.name} is empty, as a failed export leaves a file.", "Fill it or remove it.")
    has_header = False
    for table in read_tables(io.BytesIO(file.data), file.name, find_header, options.encoding):
        if table.hidden:
            options.warn(f"Skipped {table.name}: the sheet is hidden.")
            continue
        has_header = has_header or bool(table.headings)
        columns, rows = list(map(column_name, table.headings)), list(table.rows)
        if table.guessed_encoding and not (text := " ".join(" ".join(row.cells) for row in rows)).isascii():
            if UNREADABLE in text:
                raise unreadable(text, table.name)
            options.warn(guess_warning(text, table.name))
        if (
            options.may_be_cut
            and rows
            and rows[-1].short
            and not file.data.rstrip(b"\0").endswith((b"\n", b"\r"))
        ):
            raise FileError(
                f"{table.name} ends in the middle of line {rows[-1].line}.", "Complete that line."
            )
        if hidden := [row.line for row in rows if row.line in (table.hidden_rows or ())]:
            options.warn(
                f"Skipped {count(len(hidden), 'hidden row')} of {table.name}: "
                f"{listing(list(map(str, hidden)))}."
            )
        yield from (_record(table, columns, row) for row in rows if row.line not in (table.hidden_rows or ()))
    if not has_header:
        raise NoCards(
            f'{file.name} has no header with an "id", "title" or "name" column in its first '
            f"{HEADER_WITHIN} rows.",
            'Add one, or name the column in [ledger.fields], as in title = "{{ tool }}".',
            hint='As an option, that is --field "title={{ tool }}".',
        )


def _record(table: Table, columns: Sequence[str], row: Row) -> Found:
    where = f"{table.name}, line {row.line}"
    try:
        if row.flaw:
            raise FileError(f"{where}: {row.flaw.cause}", row.flaw.fix)
        cells: dict[str, str] = {}
        for column, cell in zip(columns, row.cells, strict=True):
            if column and cell and (cells.get(column) or cell) != cell:
                raise FileError(f'{where}: two columns are headed "{column}" and they differ.', "Rename one.")
            cells[column] = cells.get(column) or cell
        return Found(
            where, unticked_is_unpublished({key: _cell(key, cell, where) for key, cell in cells.items()})
        )
    except FileError as error:
        return Found(where, {}, flaw=error, guesses=_guesses(columns, row))


def _guesses(columns: Sequence[str], row: Row) -> list[dict[str, Tree]]:
    """Returns the row as it would be if any one of its cells had been split by stray separators."""
    cells, split = [*row.cells, *row.surplus], len(row.surplus) + 1
    joined = (
        [*cells[:at], ", ".join(cells[at : at + split]), *cells[at + split :]] for at in range(len(columns))
    )
    return [dict(zip(columns, one, strict=True)) for one in joined]


def _cell(column: str, cell: str, where: str) -> Tree:
    """A list or table in a cell is JSON, as our export writes it."""
    if column not in (*NAMING, "summary") and re.match(r'\[\s*["{\[\]]|\{\s*["}]', cell):
        try:
            return documents.from_json(cell, f'{where}, column "{column}"')
        except FileError:
            if column in card_keys.LISTS:
                raise
    return restore(cell)
