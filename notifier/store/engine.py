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

# How long a transaction waits for a lock of SQLite's, unless it asks for less.
BUSY_SECONDS = 30
DATABASE_ERRORS = (DBAPIError, PoolTimeout, sqlite.driver.Error)
# For each SQLite file, the turn to keep trying for its write lock. Dozens of threads that all tried would
# leave the process no time for anything else.
_turns_to_try: dict[Path, threading.Lock] = {}
# The engines on our own databases, whose connections a forked process must forget.
_engines: WeakSet[Engine] = WeakSet()
# The extra of our package that installs each backend's driver.
_EXTRAS = {"postgresql": "postgres", "mysql": "mysql", "mariadb": "mysql"}
# How SQLAlchemy must spell these schemes to use the drivers that we ship for.
_DRIVERS = {"postgres": "postgresql", "mysql": "mysql+pymysql", "mariadb": "mariadb+pymysql"}


def parse_url(text: str, folder: Path, key: str) -> URL:
    """Returns a database URL with the driver that we ship for. A relative SQLite path starts at `folder`.

    Raises ConfigError, which names the setting `key`.
    """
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
    file = Path(url.database.removeprefix("file:")).expanduser()
    return url.set(database=str(folder / file), query={})


def new_engine(url: URL, key: str, **options: Any) -> Engine:
    """Returns an engine for any database, ours or a ledger's. It keeps parameters out of errors.

    Raises ConfigError, which names the setting `key`, if the driver is unknown or not installed.
    """
    if _is_our_own_file(url):
        options["module"] = sqlite.driver
    try:
        # Parameters hold addresses and tokens, which must stay out of logs.
        return create_engine(url, hide_parameters=True, **options)
    except ImportError as error:
        fix = f"`pip install {error.name}`"
        if extra := _EXTRAS.get(url.get_backend_name()):
            fix = f'`pip install ".[{extra}]"` in the checkout'
        raise ConfigError(f"{key} needs a driver that is not installed.", f"Run {fix}.") from None
    except ArgumentError:
        raise ConfigError(f'{key} starts with the unknown "{url.drivername}".', "Correct it.") from None


def open_engine(url: URL) -> Engine:
    """Returns the engine for our own database, without connecting yet.

    Raises ConfigError unless that is SQLite or PostgreSQL.
    """
    backend = url.get_backend_name()
    if backend == "postgresql":
        engine = _postgresql_engine(url)
    elif backend == "sqlite":
        engine = _sqlite_engine(url)
    else:
        raise ConfigError("database.url must be SQLite or PostgreSQL.", f"{backend} works only as a ledger.")
    _engines.add(engine)
    return engine


def _postgresql_engine(url: URL) -> Engine:
    # A server that has gone silent must become an error. The last of these is in milliseconds.
    timeouts = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 60_000}
    engine = new_engine(url, "database.url", pool_pre_ping=True, max_overflow=45, connect_args=timeouts)
    event.listen(engine, "connect", _set_up_postgresql)
    return engine


def _sqlite_engine(url: URL) -> Engine:
    sqlite.own_files.add(Path(str(url.database)).resolve())
    engine = new_engine(
        url,
        "database.url",
        max_overflow=-1,  # no limit on connections
        connect_args={"timeout": BUSY_SECONDS},
        json_deserializer=_from_json,
    )
    event.listen(engine, "connect", lambda connection, _record: sqlite.set_up(connection))
    event.listen(engine, "begin", _begin_sqlite)
    return engine


def _forget_connections() -> None:
    """Makes a forked worker open its own connections. On its parent's, it would get another's replies."""
    for engine in list(_engines):
        engine.dispose(close=False)


if hasattr(os, "register_at_fork"):  # Windows cannot fork
    os.register_at_fork(after_in_child=_forget_connections)


def open_as_it_is(path: Path) -> Engine:
    """Returns an engine for reading a backup, which sets nothing up in it and keeps no connection open."""
    return create_engine(URL.create("sqlite", database=str(path)), module=sqlite.driver, poolclass=NullPool)


def sqlite_file(engine: Engine) -> Path | None:
    """Returns the database's file, or None on PostgreSQL."""
    if engine.dialect.name != "sqlite":
        return None
    return Path(str(engine.url.database))


def empty_log(engine: Engine) -> None:
    """Empties SQLite's -wal file, which keeps what was deleted. On PostgreSQL it does nothing."""
    if path := sqlite_file(engine):
        sqlite.empty_log(path)


def cause(error: Exception) -> str:
    """Returns the first line of the driver's own message, which leaves out the statement."""
    original = _unwrapped(error)
    lines = str(original).strip().splitlines()
    if not lines:
        return type(original).__name__
    return one_line(lines[0]).rstrip(".")


def database_failed(error: Exception) -> DatabaseFailed:
    """Returns our own error for one of DATABASE_ERRORS."""
    return DatabaseFailed(
        f"The database failed: {cause(error)}.", "Check database.url, its server and the free disk space."
    )


def is_locked(error: Exception) -> bool:
    """Returns whether the error says that another writer has SQLite's lock."""
    extended_code: int = getattr(_unwrapped(error), "sqlite_errorcode", 0)
    primary_code = extended_code & 0xFF
    return primary_code == sqlite3.SQLITE_BUSY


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


def _unwrapped(error: Exception) -> BaseException | None:
    """Returns the driver's error within one of SQLAlchemy's, and any other error as it is."""
    if isinstance(error, DBAPIError):
        return error.orig
    return error


def _is_our_own_file(url: URL) -> bool:
    """Returns whether the URL names a SQLite file that this process has opened as an installation."""
    if url.get_backend_name() != "sqlite":
        return False
    name = str(url.database)
    if name.startswith("file:"):
        name = unquote(name.removeprefix("file:"))
    return Path(name).resolve() in sqlite.own_files


def _from_json(text: str) -> Any:
    """Returns what `json.loads` would, but several times faster on the short values that every card has."""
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
    """Begins a transaction, with the write lock if the connection has the execution option `writes`.

    The option `patience` says how many seconds to wait for that lock.
    """
    driver: Any = connection.connection.driver_connection
    options = connection.get_execution_options()
    writes = options.get("writes", False)
    _set_busy_timeout(connection, driver, writes=writes)
    try:
        if writes:
            # A read cannot be upgraded to a write, so writers lock first.
            patience = options.get("patience", BUSY_SECONDS)
            _lock_sqlite(driver, _path(connection.engine.url.database), patience)
        else:
            driver.execute("BEGIN")
    except sqlite.driver.Error as error:
        # Callers expect SQLAlchemy's errors, and these statements have gone past it.
        raise DBAPIError.instance(None, None, error, sqlite.driver.Error) from None


def _set_busy_timeout(connection: Connection, driver: sqlite3.Connection, *, writes: bool) -> None:
    """Leaves a reader's waiting to SQLite, and lets a writer's try fail at once.

    SQLite's own wait backs off to 100 ms between tries, and would miss the short gaps that a busy sender
    leaves. So a writer keeps trying by itself.
    """
    last_set_for_writes = connection.info.get("writes", False)
    if writes == last_set_for_writes:
        return
    milliseconds = 1 if writes else BUSY_SECONDS * 1000
    driver.execute(f"PRAGMA busy_timeout = {milliseconds}")
    connection.info["writes"] = writes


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
    """Begins a transaction with the write lock and returns True, or returns False if another has the lock."""
    try:
        driver.execute("BEGIN IMMEDIATE")
    except sqlite.driver.Error as error:
        if is_locked(error):
            return False
        raise
    return True
