"""Tells an idle process cheaply whether it is worth looking at the tables."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import SQLAlchemyError

from notifier.core.times import Clock

# Each gives another value once any other connection has committed a change.
_MARK = {"sqlite": "PRAGMA data_version", "postgresql": "SELECT txid_current_snapshot()::text"}


class CommitWatch:
    """Keeps a connection of its own until it is closed. Use it from one thread at a time."""

    def __init__(self, engine: Engine, clock: Clock, at_least_every: timedelta) -> None:
        self._engine = engine
        self._clock = clock
        self._every = at_least_every
        self._connection: Connection | None = None
        self._mark: object = None
        self._said_at: datetime | None = None

    def any(self) -> bool:
        """Returns whether anything was committed since it last returned True.

        It also returns True once that is `at_least_every` ago, and whenever the database does not answer.
        """
        mark = self._read_mark()
        now = self._clock()
        is_unchanged = mark is not None and mark == self._mark
        if is_unchanged and self._said_lately(now):
            return False
        self._mark = mark
        self._said_at = now
        return True

    def close(self) -> None:
        if self._connection:
            self._connection.invalidate()
            self._connection.close()
        self._connection = self._mark = None

    def _said_lately(self, now: datetime) -> bool:
        return self._said_at is not None and abs(now - self._said_at) < self._every

    def _read_mark(self) -> object:
        """Returns a value that changes with every commit, or None if the database does not answer."""
        try:
            if self._connection is None:
                self._connection = self._engine.connect()
            # On the driver's own connection, which costs a tenth.
            driver: Any = self._connection.connection.driver_connection
            mark = driver.execute(_MARK[self._engine.dialect.name]).fetchall()
            driver.rollback()
        except (SQLAlchemyError, self._engine.dialect.loaded_dbapi.Error):
            # The caller will meet it too, and say so.
            self.close()
            return None
        return mark
