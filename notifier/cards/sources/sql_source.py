"""Reads someone else's database: one SELECT, on a read-only connection, with a timeout."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from sqlalchemy import URL, Connection, Engine, NullPool, event
from sqlalchemy.exc import SQLAlchemyError

from notifier.cards.records.card_parts import Record, as_text
from notifier.cards.records.publish_dates import Calendar
from notifier.cards.sources import mysql, postgresql, sqlite_file
from notifier.cards.sources.ledger_reading import LedgerError, Reading, Row
from notifier.cards.sources.read_deadline import within
from notifier.config.settings import Ledger
from notifier.core.errors import ConfigError
from notifier.core.text import fold, listing
from notifier.site import Site
from notifier.store.engine import cause, new_engine, parse_url
from notifier.store.state_keys import LastScan

_TRIES = 5
# PostgreSQL's states for damaged data and a damaged index.
_DAMAGED_STATES = ("XX001", "XX002")
_SELECT = re.compile(
    r"(?:\s|--[^\n]*|/\*.*?\*/|\()*+(?:select|with|table|values)\b", re.IGNORECASE | re.DOTALL
)


class SqlSource:
    """The rows of `ledger.query`, with those of `ledger.evidence_query` as their evidence."""

    editable = False
    advice_when_empty = "See `notifier ledger check`."

    def read(self, site: Site, before: LastScan | None = None, *, accept: bool = False) -> Reading:
        return within(site.settings.ledger.timeout, lambda: self._read_whole(site))

    def _read_whole(self, site: Site) -> Reading:
        """Returns the reading, after a few tries if the site writes to its SQLite file meanwhile."""
        for _ in range(_TRIES - 1):
            with suppress(sqlite_file.ChangedWhileRead):
                return self._read(site)
        return self._read(site)

    def _read(self, site: Site) -> Reading:
        ledger = site.settings.ledger
        deadline = time.monotonic() + ledger.timeout.total_seconds()
        with connect(ledger, site.settings.folder) as connection:
            columns, rows = _select(
                connection, ledger.query, key="ledger.query", needed=("id", "title"), deadline=deadline
            )
            evidence = _evidence(connection, ledger.evidence_query, deadline)
        reading = Reading(
            ledger=ledger,
            calendar=Calendar(site.clock(), site.settings.newsletter.timezone, ledger.date_order),
            rows=rows,
            id_at=columns.index("id"),
            record=lambda row: dict(zip(columns, row, strict=True)),
            layout=columns,
            evidence=evidence,
        )
        reading.check_columns(columns, "Change the setting, or select it in ledger.query.")
        return reading


@contextmanager
def connect(ledger: Ledger, folder: Path) -> Iterator[Connection]:
    """Yields a read-only connection with `ledger.timeout` as its limit.

    Raises LedgerError if the ledger cannot be opened, and ConfigError if its URL is unusable.
    """
    url = parse_url(ledger.url, folder, "ledger.url")
    seconds = ledger.timeout.total_seconds()
    with ExitStack() as cleanup:
        target, arguments = _read_only(url, seconds=math.ceil(seconds), folder=folder, cleanup=cleanup)
        engine = new_engine(target, "ledger.url", poolclass=NullPool, connect_args=arguments)

        def limit(driver: Any, _record: object) -> None:
            postgresql.cut_off_after(driver, seconds + 1, cleanup)

        if engine.dialect.driver == "psycopg":
            event.listen(engine, "connect", limit, insert=True)
        try:
            with _open(engine) as connection:
                _restrict(connection, seconds)
                try:
                    yield connection
                finally:
                    connection.invalidate()  # a rollback would fail on one that was cut off
        except SQLAlchemyError as error:
            raise LedgerError(f"Cannot open the ledger {url}: {cause(error)}.", "Check ledger.url.") from None


def _open(engine: Engine) -> Connection:
    try:
        return engine.connect()
    except TypeError as error:  # the URL's options are passed to the driver as its arguments
        raise ConfigError(
            f"ledger.url has an option that its driver does not know: {error}.", "Remove it."
        ) from None


def _read_only(url: URL, *, seconds: int, folder: Path, cleanup: ExitStack) -> tuple[URL, dict[str, Any]]:
    """Returns the URL to connect to, and the driver's arguments with their time limits."""
    match url.get_backend_name():
        case "sqlite":
            as_a_guest = cleanup.enter_context(sqlite_file.guest_of(Path(str(url.database))))
            options = {"mode": "ro", "uri": "true", **as_a_guest}
            uri = url.set(database=f"file:{quote(str(url.database))}", query=options)
            return uri, {"timeout": seconds}
        case "postgresql":
            return url, {"connect_timeout": seconds, "keepalives_idle": seconds, "keepalives_interval": 2}
        case "mysql" | "mariadb":
            url, tls = mysql.with_tls(url, folder)
            return url, {"connect_timeout": seconds, "read_timeout": seconds + 1, **tls}
    return url, {}


def _restrict(connection: Connection, seconds: float) -> None:
    """Makes the database end a query after so many seconds, and a server refuse any write."""
    dialect = connection.dialect
    if dialect.name == "sqlite":
        deadline = time.monotonic() + seconds
        driver: Any = connection.connection.driver_connection
        driver.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
    elif dialect.name == "postgresql":
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        connection.exec_driver_sql(f"SET LOCAL statement_timeout = {math.ceil(seconds * 1000)}")
        if dialect.driver == "psycopg":
            postgresql.learn_types(connection.connection.driver_connection)
    elif dialect.name in ("mysql", "mariadb"):
        if getattr(dialect, "is_mariadb", False):
            limit = f"max_statement_time = {seconds}"
        else:
            limit = f"max_execution_time = {seconds * 1000:.0f}"
        connection.exec_driver_sql("SET SESSION TRANSACTION READ ONLY")
        connection.exec_driver_sql(f"SET SESSION {limit}")


def _evidence(connection: Connection, query: str, deadline: float) -> dict[str, list[Record]]:
    """Returns the rows of `ledger.evidence_query` by card id, or none if there is no such query."""
    evidence: defaultdict[str, list[Record]] = defaultdict(list)
    if not query:
        return evidence
    columns, rows = _select(
        connection, query, key="ledger.evidence_query", needed=("card_id",), deadline=deadline
    )
    id_at = columns.index("card_id")
    for row in rows:
        evidence[as_text(row[id_at])].append(dict(zip(columns, row, strict=True)))
    return evidence


def _select(
    connection: Connection, query: str, *, key: str, needed: tuple[str, ...], deadline: float
) -> tuple[list[str], list[Row]]:
    """Returns the columns and rows of the query that the setting `key` holds. Raises a NotifierError."""
    if not _SELECT.match(query):
        raise ConfigError("The ledger is only ever read.", f"{key} must be one SELECT.")
    try:
        columns, rows = _fetch(connection.connection.driver_connection, query)
    except connection.dialect.loaded_dbapi.Error as error:
        if time.monotonic() >= deadline:
            raise LedgerError(f"{key} took too long.", "Make it quicker, or raise ledger.timeout.") from None
        raise _failure(connection, key, error) from None
    for name in needed:
        if name not in columns:
            raise ConfigError(
                f'{key} has no column "{name}", only {listing(columns, 12)}.', f"Name one with `… as {name}`."
            )
    repeated = next((name for name in columns if columns.count(name) > 1), None)
    if repeated:
        raise ConfigError(f'{key} gives the column "{repeated}" twice.', "Rename one of them with `as`.")
    return columns, rows


def _failure(connection: Connection, key: str, error: Any) -> LedgerError:
    """Returns the driver's error in words. It blames the query only for what a query can be at fault for."""
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY_")):
        return LedgerError(f"Cannot open the ledger: {cause(error)}.", sqlite_file.RIGHTS)
    state = getattr(error, "sqlstate", "")
    if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or state in _DAMAGED_STATES:
        fix = "Check that ledger.url names the right one, or restore it from the site's backup."
        return LedgerError(f"The ledger is damaged, or is no database: {cause(error)}.", fix)
    is_sqlite_trouble = code not in ("", "SQLITE_ERROR", "SQLITE_READONLY")
    if is_sqlite_trouble or connection.dialect.is_disconnect(error, connection.connection, None):
        return LedgerError(
            f"The ledger cannot be read just now: {cause(error)}.",
            "Check its server and disk. The next scan tries again.",
        )
    return LedgerError(
        f"{key} failed: {cause(error)}.", "Correct the query.", hint="`notifier ledger check` tries it."
    )


def _fetch(driver: Any, query: str) -> tuple[list[str], list[Row]]:
    """Returns the columns and rows from the driver's own cursor, where "%" and ":" mean nothing special."""
    if hasattr(driver, "text_factory"):
        # Rows then share one copy of what they repeat, such as a status.
        driver.text_factory = lru_cache(maxsize=256)(lambda data: data.decode(errors="replace"))
    with closing(driver.cursor()) as cursor:
        # Only in a pipeline does psycopg refuse a second statement, which could lift READ ONLY.
        if hasattr(driver, "pipeline"):
            with driver.pipeline():
                cursor.execute(query)
        else:
            cursor.execute(query)
        rows = list(cursor.fetchall())
        return [fold(column[0]) for column in cursor.description or ()], rows
