"""The first reading of a list: it finds each table's header, and counts the values in each column."""

import marshal
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import IO

from notifier.common.errors import FileError
from notifier.common.text import one_line, shorten
from notifier.files.tables import HEADER_WITHIN, Header, Table, column_name, read_tables
from notifier.subscribers.lists import vocabulary
from notifier.subscribers.lists.layouts import ADDRESS_NAMES
from notifier.subscribers.lists.options import ListOptions, column_key
from notifier.subscribers.lists.vocabulary import ADDRESS, NOTHING, normalise

_BATCH = 1000
_MOST_VALUES = 200
_MISTYPED_ADDRESS = re.compile(r"@|\Wat\W|\w\.[a-z]{2,}$")
_ADDRESS_THEN_TEXT = re.compile(r"([^\s<#]+@\S+\.\w+)\s+([\w\"(#][^@]*)")

# Its line, its cells, and why they cannot be trusted, if they cannot.
SpooledRow = tuple[int, list[str], str]


@dataclass
class Profile:
    """The values of one column."""

    # Only the first few hundred different ones are counted.
    values: Counter[str] = field(default_factory=Counter)
    rows: int = 0
    addresses: int = 0
    mentions_leaving: bool = False

    def add(self, cells: Sequence[str]) -> None:
        self.rows += len(cells)
        for value, number in Counter(cells).items():
            if len(self.values) < _MOST_VALUES or value in self.values or not value:
                self.values[value] += number
            if "@" in value and ADDRESS.search(value):
                self.addresses += number
        if not self.mentions_leaving and self.addresses * 2 < self.rows:
            self.mentions_leaving = bool(
                vocabulary.SAYS_LEFT.search(normalise.__wrapped__(" / ".join(set(cells))))
            )

    @property
    def complete(self) -> bool:
        return self.values.total() == self.rows

    @property
    def filled(self) -> list[str]:
        """The different values, less those that stand for nothing."""
        return [value for value in self.values if normalise(value) not in NOTHING]

    @property
    def words(self) -> set[str]:
        return set(map(normalise, self.filled))

    @property
    def blanks(self) -> int:
        return sum(number for value, number in self.values.items() if normalise(value) in NOTHING)

    @property
    def holds_addresses(self) -> bool:
        return self.addresses > 0 and self.addresses * 3 >= self.rows - self.blanks

    @property
    def holds_dates(self) -> bool:
        return sum(map(vocabulary.is_date, self.filled)) * 2 > len(self.filled)

    @property
    def holds_flags(self) -> bool:
        return bool(self.words) and all(map(vocabulary.is_flag, self.words))

    @property
    def sorts_rows(self) -> bool:
        """Whether it puts rows into a few groups, as a column about consent would in any language."""
        if self.holds_dates:
            return self.blanks > 0
        commonest = sum(number for _, number in self.values.most_common(6))
        return bool(self.words) and (
            commonest >= 0.9 * self.rows or len(self.words) <= min(12, self.rows / 2)
        )


@dataclass(frozen=True)
class Surveyed:
    """A table whose rows wait in a temporary file."""

    table: Table
    # A different one for each column, also where the file has none or repeats one.
    headings: list[str]
    profiles: list[Profile]
    spool: IO[bytes]
    batches: list[tuple[int, int]]

    @property
    def size(self) -> int:
        return self.profiles[0].rows if self.profiles else 0

    def rows(self) -> Iterator[SpooledRow]:
        for start, length in self.batches:
            self.spool.seek(start)
            yield from marshal.loads(self.spool.read(length))


def survey(
    stream: IO[bytes], name: str, options: ListOptions, spool: IO[bytes], progress: Callable[[int], None]
) -> list[Surveyed]:
    """Reads every table in the stream into `spool`. Raises FileError if none of them holds addresses."""
    find_header = partial(_find_header, options.email_column)
    found = [
        _survey(table, spool, progress) for table in read_tables(stream, name, find_header, options.encoding)
    ]
    if not any(one.headings for one in found):
        raise FileError(
            f'{name} has no header with an "email" column, and no address in its first {HEADER_WITHIN} rows.',
            "Check that it is the list, or name its column with --email-column.",
        )
    return found


def _survey(table: Table, spool: IO[bytes], progress: Callable[[int], None]) -> Surveyed:
    headings, batches = _distinct(table.headings), []
    rows = ((row.line, row.cells, str(row.flaw or "").rstrip(".")) for row in table.rows)
    if headings and not any(table.headings):
        headings.append("after the address")
        rows = ((line, _split_first(cells), flaw) for line, cells, flaw in rows)
    profiles = [Profile() for _ in headings]
    while batch := list(islice(rows, _BATCH)):
        for profile, cells in zip(profiles, zip(*(row[1] for row in batch), strict=True), strict=True):
            profile.add(cells)
        batches.append((spool.tell(), spool.write(marshal.dumps(batch))))
        progress(len(batch))
    return Surveyed(replace(table, rows=()), headings, profiles, spool, batches)


def _split_first(cells: list[str]) -> list[str]:
    """List servers write "ann@example.org Ann Lee"."""
    match = _ADDRESS_THEN_TEXT.fullmatch(cells[0])
    return [match[1], *cells[1:], match[2]] if match else [*cells, ""]


def _distinct(given: Sequence[str]) -> list[str]:
    headings, seen = [], Counter[str]()
    for number, text in enumerate(given, 1):
        heading = shorten(one_line(text), 200).lstrip("@") or f"column {number}"
        seen[key := column_key(heading)] += 1
        headings.append(heading if seen[key] == 1 else f"{heading} ({seen[key]})")
    return headings


def _find_header(email_column: str | None, lines: Sequence[Sequence[str]]) -> Header | None:
    def names_the_address(cell: str) -> bool:
        return column_name(cell) in ADDRESS_NAMES or bool(
            email_column and column_key(cell) == column_key(email_column)
        )

    def filled(cells: Sequence[str]) -> int:
        return sum(bool(cell.strip()) for cell in cells)

    with_address = [at for at, cells in enumerate(lines) if any(map(ADDRESS.search, cells))]
    for at, cells in enumerate(lines):
        if at not in with_address and any(map(names_the_address, cells)):
            return Header(at, cells)
    if not with_address:
        return None
    # A title may hold an address too, but not in the shape that most rows have.
    shapes = {
        at: next(column for column, cell in enumerate(lines[at]) if ADDRESS.search(cell))
        for at in with_address
    }
    column = Counter(shapes.values()).most_common(1)[0][0]
    width = max(map(len, lines))
    wide = [at for at in with_address if len(lines[at]) * 2 > len(lines[with_address[-1]])]
    first = next((at for at in wide if shapes[at] == column), wide[0])
    above = [
        at for at in range(first) if not any(map(_MISTYPED_ADDRESS.search, lines[at][column : column + 1]))
    ]
    top = max(above, key=lambda at: filled(lines[at]), default=None)
    if top is not None and filled(lines[top]) * 2 > filled(lines[first]):
        return Header(top, lines[top])
    return Header(0, [""] * width)
