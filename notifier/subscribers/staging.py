"""Holds a list on disk while it is checked: a bad file changes nothing, and a large one needs no memory."""

import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, NamedTuple

from notifier.common.errors import FileError, InvalidInput
from notifier.common.text import one_line, shorten
from notifier.domain.links import Keys
from notifier.domain.states import Status
from notifier.files.dates import AmbiguousDate, DateOrder, evident_order, parse_time
from notifier.files.tables import Table, read_tables
from notifier.subscribers.layouts import FIRMNESS, Layout, Person, find_header


class Skipped(NamedTuple):
    file: str
    line: int
    reason: str


class Staged(NamedTuple):
    key: str
    file: str
    line: int
    person: Person


@dataclass
class Staging:
    keys: Keys
    date_order: DateOrder | None = None
    rows: int = 0
    layouts: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def __post_init__(self) -> None:
        # An empty name gives a private file that is gone when it is closed.
        self._db = sqlite3.connect("")
        self._db.execute(f"CREATE TABLE staged (key, firmness, file, line, {', '.join(Person._fields)})")
        self._orders: set[DateOrder] = set()
        self._ambiguous = ""

    def close(self) -> None:
        self._db.close()

    def load(self, stream: IO[bytes], name: str, progress: Callable[[int], None]) -> None:
        insert = f"INSERT INTO staged VALUES ({', '.join('?' * (4 + len(Person._fields)))})"
        for table in read_tables(stream, name, find_header, 'an "email" column'):
            self._db.executemany(insert, self._read(table, progress))
        if self._ambiguous and not self.date_order:
            if len(self._orders) != 1:
                raise FileError(
                    f"{self._ambiguous} could be day/month or month/day.",
                    "Choose the date order: dmy or mdy (--date-order).",
                )
            self.date_order = self._orders.pop()

    def people(self) -> Iterator[Staged]:
        """Each address once, by its firmest row. The order is the index's, which makes inserts cheap."""
        kept = None
        for key, _, file, line, *person in self._db.execute(
            "SELECT * FROM staged ORDER BY key, firmness DESC, rowid"
        ):
            if kept and kept.key == key:
                where = f"line {kept.line}" + ("" if kept.file == file else f" of {kept.file}")
                self.skipped.append(Skipped(file, line, f"the same address as {where}"))
            else:
                kept = Staged(key, file, line, Person(*person))
                yield kept

    def time(self, text: str) -> datetime | None:
        try:
            return parse_time(text, self.date_order) if text else None
        except ValueError:
            return None

    def _read(self, table: Table, progress: Callable[[int], None]) -> Iterator[tuple[object, ...]]:
        if not table.columns:
            self.skipped.append(Skipped(table.name, 1, 'it has no "email" column, so none of it was read'))
            return
        layout = Layout(table)
        if layout.name not in self.layouts:
            self.layouts.append(layout.name)
        for row in table.rows:
            self.rows += 1
            if self.rows % 1000 == 0:
                progress(1000)
            try:
                person = layout.read(row.cells)
                # A flaw is a reason not to mail someone, and none to forget that they left.
                if row.flaw and person.status == Status.ACTIVE:
                    raise row.flaw
                for text in filter(None, (person.consented_at, person.left_at, person.paused_until)):
                    self._check_time(text, f"{table.name}, line {row.line}", person)
            except InvalidInput as error:
                self.skipped.append(Skipped(table.name, row.line, str(error).rstrip(".")))
                continue
            yield (
                self.keys.address_key(person.email),
                FIRMNESS.index(person.status),
                table.name,
                row.line,
                *person,
            )

    def _check_time(self, text: str, where: str, person: Person) -> None:
        try:
            parse_time(text)
        except AmbiguousDate:
            self._ambiguous = self._ambiguous or f'{where}: the date "{text}"'
        except ValueError:
            # Someone who left stays out, with or without a readable time.
            if person.status == Status.ACTIVE:
                raise InvalidInput(
                    f"{shorten(one_line(text), 40)!r} is not a date.", "Write it like 2026-04-03."
                ) from None
        else:
            if order := evident_order(text):
                self._orders.add(order)
