"""SQL that goes straight to the driver, for the few statements that run with every mail."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, TypeVar

from sqlalchemy import Connection, Dialect
from sqlalchemy.exc import DBAPIError
from sqlalchemy.types import TypeEngine

from notifier.core.times import Clock
from notifier.store.column_types import UtcDateTime
from notifier.store.state_keys import StateKey

T = TypeVar("T")

_TIME = UtcDateTime()


class PlainSql:
    """Statements within a transaction that has begun on this connection. `now` gives its time."""

    def __init__(self, connection: Connection, now: Clock) -> None:
        self._dialect = connection.dialect
        self._cursor = connection.connection.cursor()
        self.now = now

    def run(self, sql: str, values: Sequence[Any]) -> list[Any]:
        """Runs a statement with ? for each value, and returns its rows. Nothing is converted: see `time`."""
        dialect, cursor = self._dialect, self._cursor
        statement = sql if dialect.name == "sqlite" else sql.replace("?", "%s")
        try:
            cursor.execute(statement, values)
            if not cursor.description:
                return []
            return list(cursor.fetchall())
        except dialect.loaded_dbapi.Error as error:
            raise DBAPIError.instance(sql, None, error, dialect.loaded_dbapi.Error) from None

    def time(self, value: datetime) -> object:
        """Returns a time as the driver takes it."""
        convert = converter(_TIME, self._dialect)
        return convert(value) if convert else value

    def state(self, key: StateKey[T]) -> T:
        """Returns the value stored under `key`, or its default."""
        found = self.run("SELECT CAST(value AS TEXT) FROM state WHERE key = ?", (key.name,))
        if not found:
            return key.default
        stored = found[0][0]
        if stored in (None, "null"):
            return key.default
        return key.adapter.validate_json(stored)


def marks(count: int) -> str:
    """Returns the placeholders for so many values."""
    return ", ".join("?" * count)


@lru_cache(maxsize=256)
def converter(kind: TypeEngine[Any], dialect: Dialect) -> Callable[[Any], Any] | None:
    """Returns the function that converts a value of this type for the driver, or None if none is needed."""
    return kind.dialect_impl(dialect).bind_processor(dialect)
