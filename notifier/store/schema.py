"""Creates, upgrades and checks the database's schema."""

import json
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
# The first format did use the default. These tables tell it from another application's.
_FIRST, _TABLES_OF_FIRST = "0001", {"alembic_version", "builtin_cards", "card_reviews", "deliveries"}


def revision(engine: Engine) -> str | None:
    """The database's format, or None if it holds no installation. Raises ConfigError for a newer format."""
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
    """Raises ConfigError unless the database exists and has the newest format."""
    found = revision(engine)
    if found is None:
        raise ConfigError(f"There is no database at {engine.url} yet.", "Run `notifier init` to create it.")
    if found != HEAD:
        raise ConfigError("The database is from an earlier version.", "Run `notifier init` to upgrade it.")


def upgrade(engine: Engine, ledger: Ledger | None = None) -> Path | None:
    """Creates the schema or brings it up to date, in one transaction.

    Some migrations go by `ledger`. Returns the copy that it first kept of an older SQLite database.
    """
    found, path, kept = revision(engine), sqlite_file(engine), None
    if found == HEAD:
        return None
    if path and found:
        kept = path.with_name(f"{path.name}.before-{HEAD}")
        _keep_held_copy(path, kept, found)
    elif path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    with engine.connect().execution_options(writes=True) as connection:
        if path:
            # Rebuilding a table with foreign keys on would delete its children.
            connection.connection.cursor().execute("PRAGMA foreign_keys = OFF")
        try:
            with connection.begin():
                if not path:
                    connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('notifier schema'))"))
                _migrate(connection, ledger or Ledger())
                if path and connection.execute(text("PRAGMA foreign_key_check")).first():
                    raise NotifierError(
                        "The upgrade would leave broken references, so it was undone.", "Report this."
                    )
        finally:
            connection.invalidate()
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
    """Alembic's settings for our migrations, which run on `connection`."""
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(package_data.folder("migrations")).replace("%", "%%"))
    return config


def copy_sqlite(source: Path, target: Path) -> None:
    """A consistent copy, even while others write. It holds the secret, so only its owner may read it."""
    target.touch(mode=0o600)
    with sqlite.connect(source) as origin, sqlite.connect(target) as copy:
        origin.backup(copy)


def _keep_held_copy(source: Path, kept: Path, found: str) -> None:
    """Copies the database with sending on hold, since it will not know what is sent or who leaves later."""
    with writing_to(kept.parent), scratch_folders.folder(kept.parent) as folder:
        copy_sqlite(source, folder / "copy.db")
        with sqlite.connect(folder / "copy.db") as copy:
            if found == _FIRST:
                copy.execute("REPLACE INTO problems VALUES ('restored', 'A copy.', datetime('now'), NULL)")
            else:
                since = json.dumps(utc_now().isoformat())
                copy.execute("REPLACE INTO state (key, value) VALUES (?, ?)", (RESTORE_HOLD.name, since))
            copy.execute("PRAGMA journal_mode = DELETE")  # so that it is one file
        (folder / "copy.db").replace(kept)


def _revision(connection: Connection) -> str | None:
    tables = set(inspect(connection).get_table_names())
    if VERSION_TABLE in tables:
        return str(connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")))
    return _FIRST if tables >= _TABLES_OF_FIRST else None


def _migrate(connection: Connection, ledger: Ledger) -> None:
    from alembic import command

    config, found = alembic_config(connection), _revision(connection)
    config.attributes["found"] = found
    config.attributes["ledger"] = ledger.model_dump(include={"watch", "hidden"})
    if found == _FIRST:
        command.stamp(config, _FIRST)
    elif not found and (taken := sorted(Base.metadata.tables.keys() & inspect(connection).get_table_names())):
        cause = f"Another application has the tables {listing(taken)} in that database."
        raise ConfigError(cause, "Give database.url a database or schema of its own.")
    command.upgrade(config, "head")
