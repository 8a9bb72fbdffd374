"""Holds a list on disk while it is checked: a bad file changes nothing, and a large one needs no memory."""

import sqlite3
from collections.abc import Callable, Iterator
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from notifier.common.errors import FileError
from notifier.common.text import one_line, shorten
from notifier.domain.links import Keys
from notifier.domain.states import Status
from notifier.files.dates import AmbiguousDate, DateOrder, evident_order, parse_time
from notifier.files.decoding import guess_warning
from notifier.subscribers.lists.findings import Finding
from notifier.subscribers.lists.plan import Plan
from notifier.subscribers.lists.report import Skipped
from notifier.subscribers.lists.rows import FIRMNESS, PASSED_OVER, Person, RowReader

_TIMES = ("consented_at", "left_at", "paused_until")


class Staged(NamedTuple):
    key: str
    file: str
    line: int
    person: Person


class Staging:
    def __init__(self, keys: Keys, zone: tzinfo, date_order: DateOrder | None) -> None:
        self._keys, self._zone, self._date_order = keys, zone, date_order
        # An empty name gives a private file that is gone when it is closed.
        self._db = sqlite3.connect("")
        self._db.execute(f"CREATE TABLE staged (key, firmness, file, line, {', '.join(Person._fields)})")
        self._db.execute(f"CREATE TABLE refused ({', '.join(Skipped._fields)})")
        self._orders: set[DateOrder] = set()
        # The first date that could be two days, among those that we need and among those that we do not.
        self._ambiguous: dict[bool, str] = {}
        self.rows = 0
        self.notes: list[Finding] = []

    def close(self) -> None:
        self._db.close()

    def load(self, plans: list[Plan], progress: Callable[[int], None]) -> None:
        """Judges every row. Raises FileError if the order of day and month stays open."""
        insert = f"INSERT INTO staged VALUES ({', '.join('?' * (4 + len(Person._fields)))})"
        for plan in plans:
            if plan.candidates:
                self._db.executemany(insert, self._read(plan, progress))
        if not self._date_order and len(self._orders) == 1:
            self._date_order = self._orders.pop()
        for needed, date in self._ambiguous.items() if not self._date_order else ():
            cause = f"{date} could be day/month or month/day."
            fix = "Choose the date order: dmy or mdy (--date-order)."
            if needed:
                raise FileError(cause, fix)
            self.notes.append(Finding(f"{cause} Such times of consent are not kept.", fix))

    def people(self, skip: Callable[[Skipped], None]) -> Iterator[Staged]:
        """Each address once, by its firmest row. Every other row goes to `skip`.

        The order is the index's, which makes inserts cheap.
        """
        for row in self._db.execute("SELECT * FROM refused"):
            skip(Skipped(*row))
        kept = None
        for key, _, file, line, *fields in self._db.execute(
            "SELECT * FROM staged ORDER BY key, firmness DESC, rowid"
        ):
            person = Person(*fields)
            if kept and kept.key == key:
                where = f"line {kept.line}" + ("" if kept.file == file else f" of {kept.file}")
                why = f", where {kept.person.because}" if kept.person.because and not person.because else ""
                skip(Skipped(file, line, f"the same address as {where}{why}", person.email))
            else:
                kept = Staged(key, file, line, person)
                yield kept

    def time(self, text: str) -> datetime | None:
        """One of a staged person's times."""
        try:
            return parse_time(text, self._date_order, self._zone) if text else None
        except ValueError:
            return None

    def _read(self, plan: Plan, progress: Callable[[int], None]) -> Iterator[tuple[object, ...]]:
        reader, name = RowReader(plan), plan.name
        for line, held, person in reader.read():
            self.rows += 1
            if self.rows % 1000 == 0:
                progress(1000)
            if isinstance(person, Person) and (person.consented_at or person.left_at or person.paused_until):
                person = (
                    self._with_times(person, f"{name}, line {line}")
                    if person.status != PASSED_OVER
                    else person
                )
            if isinstance(person, str) or person.status == PASSED_OVER:
                reason = person if isinstance(person, str) else person.because
                self._db.execute(
                    "INSERT INTO refused VALUES (?, ?, ?, ?)", (name, line, reason, one_line(held))
                )
            else:
                yield self._keys.address_key(person.email), FIRMNESS.index(person.status), name, line, *person
        if reader.guessed:
            self.notes.append(Finding(guess_warning(reader.guessed, name)))

    def _with_times(self, person: Person, where: str) -> Person | str:
        """The person with their times in ISO form, as far as they can be read yet, or why to skip them."""
        times: dict[str, Any] = {}
        for name in _TIMES:
            if not (text := getattr(person, name)):
                continue
            needed = not (name == "consented_at" and person.guessed_time)
            try:
                times[name] = parse_time(text, self._date_order, self._zone).isoformat()
            except AmbiguousDate:
                self._ambiguous.setdefault(needed, f'{where}: the date "{text}"')
            except ValueError:
                # Someone who left stays out, with or without a readable time.
                if person.status == Status.ACTIVE and needed:
                    return f"{shorten(one_line(text), 40)!r} is not a date. Write it like 2026-04-03"
            else:
                self._orders.update(filter(None, [evident_order(text)]))
        return person._replace(**times)
