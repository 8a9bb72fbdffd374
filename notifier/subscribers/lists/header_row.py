"""Finds the header among a list's first lines, which may also hold a title, or no header at all."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from notifier.core.files.table_files import Header, column_name
from notifier.subscribers.lists.known_exports import ADDRESS_NAMES
from notifier.subscribers.lists.list_options import ListOptions
from notifier.subscribers.lists.vocabulary import ADDRESS

# Such as "bob at example.org", which is a row and no heading.
MISTYPED_ADDRESS = re.compile(r"@|\Wat\W|\w\.[a-z]{2,}$")

Lines = Sequence[Sequence[str]]


class _Position(NamedTuple):
    line: int
    cell: int


def find_header(options: ListOptions, lines: Lines) -> Header | None:
    """Returns the header, with blank headings if there is none. Returns None if the lines are no list."""
    for at, cells in enumerate(lines):
        if address_position(cells) is None and _names_the_address(cells, options):
            return Header(at, cells)
    first_address = _first_address(lines)
    if first_address is None:
        return None
    return _header_above(lines, first_row=first_address.line, address_at=first_address.cell)


def _names_the_address(cells: Sequence[str], options: ListOptions) -> bool:
    return any(column_name(cell) in ADDRESS_NAMES or options.names_as_address(cell) for cell in cells)


def address_position(cells: Sequence[str]) -> int | None:
    """Returns which of the cells is the first to hold an address, if any does."""
    for position, cell in enumerate(cells):
        if ADDRESS.search(cell):
            return position
    return None


def _first_address(lines: Lines) -> _Position | None:
    """Returns which line is the first row and which of its cells the address, or None if no line has one.

    A title may hold an address too, but not in the shape that most rows have.
    """
    positions = {}
    for at, cells in enumerate(lines):
        position = address_position(cells)
        if position is not None:
            positions[at] = position
    if not positions:
        return None
    [(usual_position, _)] = Counter(positions.values()).most_common(1)
    usual_width = len(lines[max(positions)])
    wide_enough = [at for at in positions if len(lines[at]) * 2 > usual_width]
    rows = [at for at in wide_enough if positions[at] == usual_position]
    return _Position(line=min(rows or wide_enough), cell=usual_position)


def _header_above(lines: Lines, *, first_row: int, address_at: int) -> Header:
    """Returns the fullest line above the first row, or blank headings if none is full enough for a header."""
    candidates = []
    for at, cells in enumerate(lines[:first_row]):
        above_addresses = "".join(cells[address_at : address_at + 1])
        if MISTYPED_ADDRESS.search(above_addresses):
            continue
        if _filled(cells) * 2 > _filled(lines[first_row]):
            candidates.append(Header(at, cells))
    no_header = Header(0, [""] * max(map(len, lines)))
    return max(candidates, key=lambda header: _filled(header.headings), default=no_header)


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
