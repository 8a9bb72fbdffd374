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
        self._dialect, self._cursor, self.now = connection.dialect, connection.connection.cursor(), now

    def run(self, sql: str, values: Sequence[Any]) -> list[Any]:
        """The rows of a statement with ? for each value. Nothing is converted: see `time`."""
        dialect, cursor = self._dialect, self._cursor
        try:
            cursor.execute(sql if dialect.name == "sqlite" else sql.replace("?", "%s"), values)
            return list(cursor.fetchall()) if cursor.description else []
        except dialect.loaded_dbapi.Error as error:
            raise DBAPIError.instance(sql, None, error, dialect.loaded_dbapi.Error) from None

    def time(self, value: datetime) -> object:
        """A time as the driver takes it."""
        convert = converter(_TIME, self._dialect)
        return convert(value) if convert else value

    def state(self, key: StateKey[T]) -> T:
        """The value stored under `key`, or its default."""
        found = self.run("SELECT CAST(value AS TEXT) FROM state WHERE key = ?", (key.name,))
        value = found[0][0] if found else None
        return key.default if value in (None, "null") else key.adapter.validate_json(value)


def marks(count: int) -> str:
    """The placeholders for so many values."""
    return ", ".join("?" * count)


@lru_cache(maxsize=256)
def converter(kind: TypeEngine[Any], dialect: Dialect) -> Callable[[Any], Any] | None:
    """What turns a value of this column type into what the driver takes, unless it takes it as it is."""
    return kind.dialect_impl(dialect).bind_processor(dialect)
