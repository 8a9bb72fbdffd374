"""Reads someone else's database: one SELECT, on a read-only connection, with a timeout."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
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
        for _ in range(_TRIES - 1):
            with suppress(sqlite_file.ChangedWhileRead):
                return self._read(site)
        return self._read(site)

    def _read(self, site: Site) -> Reading:
        ledger = site.settings.ledger
        evidence: defaultdict[str, list[Record]] = defaultdict(list)
        deadline = time.monotonic() + ledger.timeout.total_seconds()
        with connect(ledger, site.settings.folder) as connection:
            columns, rows = _select(connection, ledger.query, "ledger.query", ("id", "title"), deadline)
            if query := ledger.evidence_query:
                names, found = _select(connection, query, "ledger.evidence_query", ("card_id",), deadline)
                for row in found:
                    evidence[as_text(row[names.index("card_id")])].append(dict(zip(names, row, strict=True)))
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
    """A read-only connection with `ledger.timeout` as its limit. Raises LedgerError if there is none."""
    url = parse_url(ledger.url, folder, "ledger.url")
    seconds = ledger.timeout.total_seconds()
    with ExitStack() as cleanup:
        target, arguments = _read_only(url, math.ceil(seconds), folder, cleanup)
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


def _read_only(url: URL, seconds: int, folder: Path, cleanup: ExitStack) -> tuple[URL, dict[str, Any]]:
    match url.get_backend_name():
        case "sqlite":
            options = {
                "mode": "ro",
                "uri": "true",
                **cleanup.enter_context(sqlite_file.guest_of(Path(str(url.database)))),
            }
            uri = url.set(database=f"file:{quote(str(url.database))}", query=options)
            return uri, {"timeout": seconds}
        case "postgresql":
            return url, {"connect_timeout": seconds, "keepalives_idle": seconds, "keepalives_interval": 2}
        case "mysql" | "mariadb":
            url, tls = mysql.with_tls(url, folder)
            return url, {"connect_timeout": seconds, "read_timeout": seconds + 1, **tls}
    return url, {}


def _restrict(connection: Connection, seconds: float) -> None:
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
        mariadb = getattr(dialect, "is_mariadb", False)
        limit = f"max_statement_time = {seconds}" if mariadb else f"max_execution_time = {seconds * 1000:.0f}"
        connection.exec_driver_sql("SET SESSION TRANSACTION READ ONLY")
        connection.exec_driver_sql(f"SET SESSION {limit}")


def _select(
    connection: Connection, query: str, key: str, needed: tuple[str, ...], deadline: float
) -> tuple[list[str], list[Row]]:
    if not _SELECT.match(query):
        raise ConfigError("The ledger is only ever read.", f"{key} must be one SELECT.")
    try:
        columns, rows = _fetch(connection.connection.driver_connection, query)
    except connection.dialect.loaded_dbapi.Error as error:
        if time.monotonic() >= deadline:
            raise LedgerError(f"{key} took too long.", "Make it quicker, or raise ledger.timeout.") from None
        raise _failure(connection, key, error) from None
    if missing := next((name for name in needed if name not in columns), None):
        raise ConfigError(
            f'{key} has no column "{missing}", only {listing(columns, 12)}.',
            f"Name one with `… as {missing}`.",
        )
    if twice := next((name for name in columns if columns.count(name) > 1), None):
        raise ConfigError(f'{key} gives the column "{twice}" twice.', "Rename one of them with `as`.")
    return columns, rows


def _failure(connection: Connection, key: str, error: Any) -> LedgerError:
    """Blames the query only for what a query can be at fault for."""
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY_")):
        return LedgerError(f"Cannot open the ledger: {cause(error)}.", sqlite_file.RIGHTS)
    if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or getattr(error, "sqlstate", "") in (
        "XX001",
        "XX002",
    ):
        fix = "Check that ledger.url names the right one, or restore it from the site's backup."
        return LedgerError(f"The ledger is damaged, or is no database: {cause(error)}.", fix)
    if code not in ("", "SQLITE_ERROR", "SQLITE_READONLY") or connection.dialect.is_disconnect(
        error, connection.connection, None
    ):
        return LedgerError(
            f"The ledger cannot be read just now: {cause(error)}.",
            "Check its server and disk. The next scan tries again.",
        )
    return LedgerError(
        f"{key} failed: {cause(error)}.", "Correct the query.", hint="`notifier ledger check` tries it."
    )


def _fetch(driver: Any, query: str) -> tuple[list[str], list[Row]]:
    """On the driver's own cursor, so that "%" and ":" in the query mean nothing special."""
    if hasattr(driver, "text_factory"):
        # Rows then share one copy of what they repeat, such as a status.
        driver.text_factory = lru_cache(maxsize=256)(lambda data: data.decode(errors="replace"))
    with closing(driver.cursor()) as cursor:
        # Only in a pipeline does psycopg refuse a second statement, which could lift READ ONLY.
        with driver.pipeline() if hasattr(driver, "pipeline") else nullcontext():
            cursor.execute(query)
        rows = list(cursor.fetchall())
        return [fold(column[0]) for column in cursor.description or ()], rows
