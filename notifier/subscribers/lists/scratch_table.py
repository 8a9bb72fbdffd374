"""The one temporary table of an import. A bad file thus changes nothing, and a large one needs no memory."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from notifier.core.links import Keys
from notifier.subscribers.lists.row_reading import Person, Refused
from notifier.subscribers.lists.row_verdicts import FIRMNESS

# A row that gives a person has a `key`. One that subscribes nobody has a `reason`, or gets one later.
_COLUMNS = ("file", "line", "reason", "key", "firmness", *Person._fields)
_NOBODY = (None,) * (len(Person._fields) - 1)


class Staged(NamedTuple):
    """A row that gives a person, with where it stood and its address's key."""

    id: int
    file: str
    line: int
    key: str
    person: Person


class Skipped(NamedTuple):
    """A row that subscribed nobody, and why."""

    file: str
    line: int
    reason: str
    # The row's address, or its text if it has none.
    held: str


class Scratch:
    """Every row of a list. The file behind it is private, and goes when this object does."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute(f"CREATE TABLE rows ({', '.join(_COLUMNS)})")
        weakref.finalize(self, self._db.close)
        self.rows = 0

    def add(self, file: str, results: Iterable[tuple[int, Person | Refused]], keys: Keys) -> None:
        """Takes in one table's rows, each with its line."""
        placeholders = ", ".join("?" for _ in _COLUMNS)
        insert = f"INSERT INTO rows VALUES ({placeholders})"
        values = (_values(file, line, result, keys) for line, result in results)
        self.rows += self._db.executemany(insert, values).rowcount

    def people(self) -> Iterator[Staged]:
        """Yields each address once, by its firmest row, and skips its other rows.

        They come in the order of the subscribers' index, which makes inserts cheap.
        """
        query = (
            f"SELECT rowid, file, line, key, {', '.join(Person._fields)} FROM rows "
            "WHERE key IS NOT NULL ORDER BY key, firmness DESC, rowid"
        )
        kept = None
        for values in self._db.execute(query):
            row = Staged._make((*values[:4], Person._make(values[4:])))
            if kept and kept.key == row.key:
                self.skip(row, _reason_for_repeat(row, kept))
            else:
                kept = row
                yield row

    def skip(self, row: Staged, reason: str) -> None:
        """Records why a row subscribed nobody."""
        self._db.execute("UPDATE rows SET reason = ? WHERE rowid = ?", (reason, row.id))

    def count_skipped(self) -> int:
        [(number,)] = self._db.execute("SELECT count(reason) FROM rows")
        return int(number)

    def skipped(self) -> Iterator[Skipped]:
        """Yields the rows that subscribed nobody, by file and line."""
        query = "SELECT file, line, reason, email FROM rows WHERE reason IS NOT NULL ORDER BY file, line"
        yield from map(Skipped._make, self._db.execute(query))


def _values(file: str, line: int, result: Person | Refused, keys: Keys) -> tuple[object, ...]:
    """Returns a value for each of _COLUMNS. What a refused row held takes the place of the address."""
    if isinstance(result, Refused):
        return file, line, result.reason, None, None, result.held, *_NOBODY
    return file, line, None, keys.address_key(result.email), FIRMNESS.index(result.status), *result


def _reason_for_repeat(row: Staged, kept: Staged) -> str:
    reason = f"the same address as line {kept.line}"
    if kept.file != row.file:
        reason += f" of {kept.file}"
    if kept.person.because and not row.person.because:
        reason += f", where {kept.person.because}"
    return reason
