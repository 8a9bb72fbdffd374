"""SQL that goes straight to the driver, for the few statements that run with every mail."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from typing import Any, TypeVar

from sqlalchemy import Connection, Dialect, Engine
from sqlalchemy.exc import DBAPIError, SQLAlchemyError
from sqlalchemy.types import TypeEngine

from notifier.common.times import Clock
from notifier.store.columns import UtcDateTime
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


class PlainWriter:
    """Writing transactions on a connection that it keeps until `close`. They cost a fifth of a session's."""

    def __init__(self, engine: Engine, clock: Clock) -> None:
        self._engine, self._clock = engine.execution_options(writes=True), clock
        self._connection: Connection | None = None

    @contextmanager
    def connected(self) -> Iterator[Connection]:
        """The connection, which is given up after an error."""
        try:
            self._connection = self._connection or self._engine.connect()
            yield self._connection
        except SQLAlchemyError:
            self.close()
            raise

    @contextmanager
    def write(self) -> Iterator[PlainSql]:
        """Commits if the block ends well."""
        with self.connected() as connection, connection.begin():
            yield PlainSql(connection, self._clock)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None


def marks(count: int) -> str:
    """The placeholders for so many values."""
    return ", ".join("?" * count)


@lru_cache(maxsize=256)
def converter(kind: TypeEngine[Any], dialect: Dialect) -> Callable[[Any], Any] | None:
    """What turns a value of this column type into what the driver takes, unless it takes it as it is."""
    return kind.dialect_impl(dialect).bind_processor(dialect)
