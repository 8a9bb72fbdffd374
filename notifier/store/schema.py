"""Creates, upgrades and checks the database's schema."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Engine, inspect, text

from notifier.config.settings import Ledger
from notifier.core import package_data
from notifier.core.errors import ConfigError, NotifierError
from notifier.core.text import listing
from notifier.core.times import utc_now
from notifier.store import scratch_folders, sqlite
from notifier.store.engine import sqlite_file, writing_to
from notifier.store.models import Base
from notifier.store.state_keys import RESTORE_HOLD

if TYPE_CHECKING:
    from alembic.config import Config

# The newest migration. Stated here so that commands need not load Alembic; a test keeps it true.
HEAD = "0012"
# The schema of the release before this one, which `notifier database downgrade` goes back to.
PREVIOUS = "0006"
# Not Alembic's default, which another application in the same schema may be using.
VERSION_TABLE = "notifier_version"
_FIRST = "0001"
# The first schema did use Alembic's default. These tables tell it from another application's.
_TABLES_OF_FIRST = {"alembic_version", "builtin_cards", "card_reviews", "deliveries"}


def revision(engine: Engine) -> str | None:
    """Returns the number of the database's schema, or None if it holds no installation.

    Raises ConfigError if the schema is newer than this program.
    """
    path = sqlite_file(engine)
    if path and not path.exists():
        return None
    with engine.connect() as connection:
        found = _revision(connection)
    if found and found > HEAD:
        raise ConfigError(
            f"The database (schema {found}) is newer than this program ({HEAD}).",
            "Install the newer Pack Notifier again. To go back, run its `notifier database downgrade`.",
        )
    return found


def require_current(engine: Engine) -> None:
    """Raises ConfigError unless the database exists and has the newest schema."""
    found = revision(engine)
    if found is None:
        raise ConfigError(f"There is no database at {engine.url} yet.", "Run `notifier init` to create it.")
    if found != HEAD:
        raise ConfigError("The database is from an earlier version.", "Run `notifier init` to upgrade it.")


def upgrade(engine: Engine, ledger: Ledger | None = None) -> Path | None:
    """Creates the schema or brings it up to date, in one transaction. Some migrations go by `ledger`.

    Returns the copy that it first kept of an older SQLite database. It keeps none, and returns None, for a
    new or current database and on PostgreSQL.
    """
    found = revision(engine)
    if found == HEAD:
        return None
    ledger = ledger or Ledger()
    path = sqlite_file(engine)
    if path is None:
        _upgrade_postgresql(engine, ledger)
        return None
    kept = None
    if found:
        kept = path.with_name(f"{path.name}.before-{HEAD}")
        _keep_held_copy(path, kept, found)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    _upgrade_sqlite(engine, ledger)
    return kept


def rebuild_as_previous(connection: Connection) -> None:
    """Drops our tables with all their rows, and creates those of the previous release."""
    from alembic import command

    Base.metadata.drop_all(connection)
    connection.execute(text(f"DROP TABLE IF EXISTS {VERSION_TABLE}"))
    config = alembic_config(connection)
    config.attributes["found"] = None
    command.upgrade(config, PREVIOUS)


def alembic_config(connection: Connection | None = None) -> "Config":
    """Returns Alembic's settings for our migrations, which run on `connection`."""
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    folder = str(package_data.folder("migrations"))
    # Alembic would take a single % in an option for a placeholder.
    config.set_main_option("script_location", folder.replace("%", "%%"))
    return config


def copy_sqlite(source: Path, target: Path) -> None:
    """Makes a consistent copy, even while others write. Only its owner may read it, as it has the secret."""
    target.touch(mode=0o600)
    with sqlite.connect(source) as origin, sqlite.connect(target) as copy:
        origin.backup(copy)


def _upgrade_postgresql(engine: Engine, ledger: Ledger) -> None:
    with _connection_to_discard(engine) as connection, connection.begin():
        # Two processes that start at once take turns.
        connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('notifier schema'))"))
        _migrate(connection, ledger)


def _upgrade_sqlite(engine: Engine, ledger: Ledger) -> None:
    with _connection_to_discard(engine) as connection:
        # Rebuilding a table with foreign keys on would delete its children. The pragma has no effect within
        # a transaction, so it goes straight to the driver.
        connection.connection.cursor().execute("PRAGMA foreign_keys = OFF")
        with connection.begin():
            _migrate(connection, ledger)
            broken_reference = connection.execute(text("PRAGMA foreign_key_check")).first()
            if broken_reference:
                raise NotifierError(
                    "The upgrade would leave broken references, so it was undone.", "Report this."
                )


@contextmanager
def _connection_to_discard(engine: Engine) -> Iterator[Connection]:
    """Yields a writer's connection that never returns to the pool, so that nobody inherits its settings."""
    with engine.connect().execution_options(writes=True) as connection:
        try:
            yield connection
        finally:
            connection.invalidate()


def _keep_held_copy(source: Path, kept: Path, found: str) -> None:
    """Copies the database with sending on hold, since it will not know what is sent or who leaves later."""
    with writing_to(kept.parent), scratch_folders.folder(kept.parent) as folder:
        unfinished = folder / "copy.db"
        copy_sqlite(source, unfinished)
        with sqlite.connect(unfinished) as copy:
            if found == _FIRST:  # it stored the hold as a problem
                copy.execute("REPLACE INTO problems VALUES ('restored', 'A copy.', datetime('now'), NULL)")
            else:
                since = json.dumps(utc_now().isoformat())
                copy.execute("REPLACE INTO state (key, value) VALUES (?, ?)", (RESTORE_HOLD.name, since))
            copy.execute("PRAGMA journal_mode = DELETE")  # so that it is one file
        unfinished.replace(kept)


def _revision(connection: Connection) -> str | None:
    tables = set(inspect(connection).get_table_names())
    if VERSION_TABLE in tables:
        return str(connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")))
    if tables >= _TABLES_OF_FIRST:
        return _FIRST
    return None


def _migrate(connection: Connection, ledger: Ledger) -> None:
    """Runs the migrations that the database lacks, within the connection's transaction."""
    from alembic import command

    config = alembic_config(connection)
    # Read again, since another process may have upgraded while we waited for the lock.
    found = _revision(connection)
    # Migrations read these two.
    config.attributes["found"] = found
    config.attributes["ledger"] = ledger.model_dump(include={"watch", "hidden"})
    if not found:
        _require_free_table_names(connection)
    elif found == _FIRST:
        command.stamp(config, _FIRST)  # into VERSION_TABLE, which it lacks
    command.upgrade(config, "head")


def _require_free_table_names(connection: Connection) -> None:
    """Raises ConfigError if a database without an installation has tables with the names of ours."""
    taken = sorted(Base.metadata.tables.keys() & inspect(connection).get_table_names())
    if taken:
        cause = f"Another application has the tables {listing(taken)} in that database."
        raise ConfigError(cause, "Give database.url a database or schema of its own.")
