"""Creates, upgrades and checks the database's schema."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Engine, inspect, text

from notifier.common import resources
from notifier.common.errors import ConfigError, NotifierError
from notifier.store.engine import sqlite_file

if TYPE_CHECKING:
    from alembic.config import Config

# The newest migration. Stated here so that commands need not load Alembic; a test keeps it true.
HEAD = "0001"


def revision(engine: Engine) -> str | None:
    path = sqlite_file(engine)
    if path and not path.exists():
        return None
    with engine.connect() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return None
        found: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if found and found > HEAD:
        raise ConfigError(
            f"The database (schema {found}) is newer than this program ({HEAD}).",
            "Install the newer Pack Notifier again, or restore a backup from before the upgrade.",
        )
    return found


def require_current(engine: Engine) -> None:
    found = revision(engine)
    if found is None:
        raise ConfigError(f"There is no database at {engine.url} yet.", "Run `notifier init` to create it.")
    if found != HEAD:
        raise ConfigError("The database is from an earlier version.", "Run `notifier init` to upgrade it.")


def upgrade(engine: Engine) -> Path | None:
    """Bring the schema up to date. Returns the copy that was kept of an older SQLite database."""
    from alembic import command

    found, path, kept = revision(engine), sqlite_file(engine), None
    if found == HEAD:
        return None
    if path and found:
        kept = path.with_name(f"{path.name}.before-{HEAD}")
        copy_sqlite(path, kept)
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
                command.upgrade(alembic_config(connection), "head")
                if path and connection.execute(text("PRAGMA foreign_key_check")).first():
                    raise NotifierError(
                        "The upgrade would leave broken references, so it was undone.", "Report this."
                    )
        finally:
            connection.invalidate()
    return kept


def alembic_config(connection: Connection | None = None) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(resources.folder("migrations")).replace("%", "%%"))
    return config


def copy_sqlite(source: Path, target: Path) -> None:
    """A consistent copy, even while others write. It holds the secret, so only its owner may read it."""
    os.close(os.open(target, os.O_CREAT | os.O_WRONLY, 0o600))
    with closing(sqlite3.connect(source)) as origin, closing(sqlite3.connect(target)) as copy:
        origin.backup(copy)
