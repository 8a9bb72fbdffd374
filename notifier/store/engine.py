"""Opens our database, set up so that a commit survives a power cut and writers take turns."""

import errno
import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from weakref import WeakSet

from pydantic_core import from_json
from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from notifier.core.errors import ConfigError, DatabaseFailed, NotifierError
from notifier.core.text import one_line
from notifier.store import sqlite

BUSY_SECONDS = 30
DATABASE_ERRORS = (DBAPIError, PoolTimeout, sqlite.driver.Error)
# For each SQLite file, the turn to keep trying for its write lock. Dozens of threads that all tried would
# leave the process no time for anything else.
_turns_to_try: dict[Path, threading.Lock] = {}
_engines: WeakSet[Engine] = WeakSet()
_EXTRAS = {"postgresql": "postgres", "mysql": "mysql", "mariadb": "mysql"}
_DRIVERS = {"postgres": "postgresql", "mysql": "mysql+pymysql", "mariadb": "mariadb+pymysql"}


def parse_url(text: str, folder: Path, key: str) -> URL:
    """A database URL with the driver that we ship for, and a SQLite path made absolute."""
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        example = '"sqlite:///site.db" or "postgresql://user@host/name"'
        raise ConfigError(f"{key} is not a database URL.", f"Write it like {example}.") from None
    url = url.set(drivername=_DRIVERS.get(url.drivername, url.drivername))
    if url.get_backend_name() != "sqlite":
        return url
    if not url.database or url.database == ":memory:":
        raise ConfigError(f"{key} names no file.", 'Write it like "sqlite:///site.db".')
    return url.set(database=str(folder / Path(url.database.removeprefix("file:")).expanduser()), query={})


def new_engine(url: URL, key: str, **options: Any) -> Engine:
    """An engine that keeps parameters out of errors. Raises ConfigError for the setting `key`."""
    if _is_our_own_file(url):
        options["module"] = sqlite.driver
    try:
        # Parameters hold addresses and tokens, which must stay out of logs.
        return create_engine(url, hide_parameters=True, **options)
    except ImportError as error:
        extra = _EXTRAS.get(url.get_backend_name())
        fix = f'`pip install ".[{extra}]"` in the checkout' if extra else f"`pip install {error.name}`"
        raise ConfigError(f"{key} needs a driver that is not installed.", f"Run {fix}.") from None
    except ArgumentError:
        raise ConfigError(f'{key} starts with the unknown "{url.drivername}".', "Correct it.") from None


def open_engine(url: URL) -> Engine:
    """The engine for our own database, which must be SQLite or PostgreSQL. It does not connect yet."""
    backend = url.get_backend_name()
    if backend == "postgresql":
        arguments = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 60_000}
        engine = new_engine(url, "database.url", pool_pre_ping=True, max_overflow=45, connect_args=arguments)
        event.listen(engine, "connect", _set_up_postgresql)
    elif backend == "sqlite":
        sqlite.own_files.add(Path(str(url.database)).resolve())
        engine = new_engine(
            url,
            "database.url",
            max_overflow=-1,
            connect_args={"timeout": BUSY_SECONDS},
            json_deserializer=_from_json,
        )
        event.listen(engine, "connect", lambda connection, _record: sqlite.set_up(connection))
        event.listen(engine, "begin", _begin_sqlite)
    else:
        raise ConfigError("database.url must be SQLite or PostgreSQL.", f"{backend} works only as a ledger.")
    _engines.add(engine)
    return engine


def _forget_connections() -> None:
    """Has a forked worker open connections of its own. On its parent's, it would get another's replies."""
    for engine in list(_engines):
        engine.dispose(close=False)


if hasattr(os, "register_at_fork"):  # Windows cannot fork
    os.register_at_fork(after_in_child=_forget_connections)


def open_as_it_is(path: Path) -> Engine:
    """Returns an engine for reading a backup, which sets nothing up in it and keeps no connection open."""
    return create_engine(URL.create("sqlite", database=str(path)), module=sqlite.driver, poolclass=NullPool)


def sqlite_file(engine: Engine) -> Path | None:
    """The database's file, or None on PostgreSQL."""
    return Path(str(engine.url.database)) if engine.dialect.name == "sqlite" else None


def empty_log(engine: Engine) -> None:
    """Empties SQLite's -wal file, which keeps what was deleted. It gives way to busy readers."""
    if path := sqlite_file(engine):
        sqlite.empty_log(path)


def cause(error: Exception) -> str:
    """The driver's own first line, without the statement."""
    original = error.orig if isinstance(error, DBAPIError) else error
    lines = str(original).strip().splitlines() or [type(original).__name__]
    return one_line(lines[0]).rstrip(".")


def database_failed(error: Exception) -> DatabaseFailed:
    """Returns our own error for one of DATABASE_ERRORS."""
    return DatabaseFailed(
        f"The database failed: {cause(error)}.", "Check database.url, its server and the free disk space."
    )


def is_locked(error: Exception) -> bool:
    """Whether it says that another writer has SQLite's lock."""
    original = error.orig if isinstance(error, DBAPIError) else error
    code: int = getattr(original, "sqlite_errorcode", 0)
    return code & 0xFF == sqlite3.SQLITE_BUSY


def is_disk_error(error: Exception) -> bool:
    """Returns whether the system or SQLite says that a disk is full or failing."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    # By SQLite's own words, since pysqlite3 gives no code when a backup fails. It is an I/O error if the
    # -shm file finds no room.
    return cause(error) in ("database or disk is full", "disk I/O error")


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turns a full disk within the block into a NotifierError that names this folder."""
    try:
        yield
    except (OSError, DBAPIError, sqlite.driver.Error) as error:
        if not is_disk_error(error):
            raise
        raise NotifierError(
            f"The disk of {folder} is full or failing ({cause(error)}).",
            "Make room there for a copy of the database, and try again.",
        ) from None


def _is_our_own_file(url: URL) -> bool:
    if url.get_backend_name() != "sqlite":
        return False
    name = str(url.database)
    if name.startswith("file:"):
        name = unquote(name.removeprefix("file:"))
    return Path(name).resolve() in sqlite.own_files


def _from_json(text: str) -> Any:
    """As `json.loads`, which is several times slower on the short values that every card has."""
    try:
        return from_json(text)
    except ValueError:  # such as half a surrogate pair, which Python's own parser accepts
        return json.loads(text)


def _set_up_postgresql(connection: Any, _record: object) -> None:
    # A frozen process must not keep its locks for ever.
    connection.execute("SET idle_in_transaction_session_timeout = '60s'")
    # With statistics that are out of date, it may spend half a second compiling a query that takes 3 ms.
    connection.execute("SET jit = off")
    connection.commit()


def _begin_sqlite(connection: Connection) -> None:
    driver: Any = connection.connection.driver_connection
    options = connection.get_execution_options()
    writes = options.get("writes", False)
    # SQLite's own wait backs off to 100 ms between tries, and would miss the short gaps that a busy sender
    # leaves. So a writer keeps trying by itself.
    if connection.info.get("writes", False) != writes:
        driver.execute(f"PRAGMA busy_timeout = {1 if writes else BUSY_SECONDS * 1000}")
        connection.info["writes"] = writes
    try:
        if writes:
            # A read cannot be upgraded to a write, so writers lock first.
            _lock_sqlite(driver, _path(connection.engine.url.database), options.get("patience", BUSY_SECONDS))
        else:
            driver.execute("BEGIN")
    except sqlite.driver.Error as error:
        raise DBAPIError.instance(None, None, error, sqlite.driver.Error) from None


@lru_cache(maxsize=16)  # a sender begins hundreds of transactions a second
def _path(database: str | None) -> Path:
    return Path(str(database))


def _lock_sqlite(driver: sqlite3.Connection, path: Path, patience: float) -> None:
    """Begins a transaction with the write lock. After `patience` seconds, the last try raises its error."""
    deadline = time.monotonic() + patience
    if sqlite.checkpoint_is_due(path):
        sqlite.checkpoint(path, driver)
    if _try_to_lock(driver):
        return
    turn = _turns_to_try.setdefault(path, threading.Lock())
    if turn.acquire(timeout=patience):
        try:
            while time.monotonic() < deadline:
                if _try_to_lock(driver):
                    return
        finally:
            turn.release()
    driver.execute("BEGIN IMMEDIATE")


def _try_to_lock(driver: sqlite3.Connection) -> bool:
    try:
        driver.execute("BEGIN IMMEDIATE")
    except sqlite.driver.Error as error:
        if is_locked(error):
            return False
        raise
    return True
