"""The copy of SQLite that opens our own files, and checkpoints that are safe with it.

Older versions can damage a database when a checkpoint overlaps a commit that starts the -wal file anew. If
Python's own is one of them, we use pysqlite3's. If that is missing too, we keep the two from overlapping.

Never open one file through both copies in one process: closing it in one drops the other's locks.
"""

import importlib
import importlib.util
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from types import ModuleType

# The size of the -wal file from which SQLite itself would checkpoint.
LOG_BYTES = 4 * 1024 * 1024
# Seconds that a checkpoint waits for a writer before it leaves the work to the next one.
_PATIENCE = 0.5
# The first version without the race, and the first in each older series that got the repair too.
_REPAIRED_IN = (3, 51, 3)
_REPAIRED_IN_SERIES = {(3, 44): (3, 44, 6), (3, 50): (3, 50, 7)}


def has_wal_race(version: tuple[int, ...]) -> bool:
    """Returns whether a checkpoint that overlaps a commit can damage a database in this version of SQLite."""
    series = (version[0], version[1])
    return version < _REPAIRED_IN_SERIES.get(series, _REPAIRED_IN)


def _choose_driver() -> ModuleType:
    """Returns Python's own sqlite3, unless that has the race and pysqlite3 is installed."""
    if not has_wal_race(sqlite3.sqlite_version_info):
        return sqlite3
    if importlib.util.find_spec("pysqlite3") is None:
        return sqlite3
    return importlib.import_module("pysqlite3.dbapi2")


driver = _choose_driver()
# Whether SQLite's automatic checkpoints are off, and `checkpoint` does their work.
WE_CHECKPOINT = has_wal_race(driver.sqlite_version_info)
# The databases that this process opens with `driver`. A ledger that shares one of them is read with it too.
own_files: set[Path] = set()


def connect(database: Path | str, *, timeout: float = 5, uri: bool = False) -> closing[sqlite3.Connection]:
    """Returns a connection to one of our own files, for a `with` block. It commits each statement at once."""
    connection: sqlite3.Connection = driver.connect(database, timeout=timeout, uri=uri, isolation_level=None)
    return closing(connection)


def set_up(connection: sqlite3.Connection) -> None:
    """Makes a new connection's commits survive a power cut, and leaves it to us to begin transactions."""
    connection.isolation_level = None
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
    if WE_CHECKPOINT:
        connection.execute("PRAGMA wal_autocheckpoint = 0")
        # The file shrinks to this when it starts anew, so a larger one means that a checkpoint is due.
        connection.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")


def attach_scratch(connection: sqlite3.Connection, folder: Path, *, schema: str) -> None:
    """Gives the connection an empty database named `schema`, on the disk of `folder`.

    Temporary tables would do, but pysqlite3 keeps those in memory. The file loses its name before anything
    is written to it, so nothing is left behind even if we are killed.
    """
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".notifier-staging-") as file:
        connection.execute(f"ATTACH DATABASE ? AS {schema}", [file.name])
        # A journal on disk would need the name, and none of this has to survive a crash.
        for pragma in ("journal_mode = MEMORY", "synchronous = OFF", "secure_delete = OFF"):
            connection.execute(f"PRAGMA {schema}.{pragma}")


def checkpoint_is_due(path: Path) -> bool:
    """Returns whether checkpoints are left to us, and the -wal file has outgrown LOG_BYTES."""
    if not WE_CHECKPOINT:
        return False
    log = Path(f"{path.resolve()}-wal")
    return log.exists() and log.stat().st_size > LOG_BYTES


def checkpoint(path: Path, writer: sqlite3.Connection) -> None:
    """Copies the -wal file into the database. Meanwhile it locks with `writer`, so that nobody commits.

    It does nothing if another writer has the lock or the disk is full, since the next one tries again.
    """
    with suppress(driver.OperationalError):
        writer.execute("BEGIN IMMEDIATE")
        try:
            # SQLite refuses a checkpoint on a connection that is in a transaction.
            with connect(path, timeout=_PATIENCE) as other:
                other.execute("PRAGMA wal_checkpoint(PASSIVE)")
        finally:
            writer.execute("ROLLBACK")


def empty_log(path: Path) -> None:
    """Empties the -wal file, which keeps what was deleted. It gives up if readers or writers are busy."""
    with connect(path, timeout=_PATIENCE) as connection, suppress(driver.OperationalError):
        if WE_CHECKPOINT:
            _empty_log_by_a_commit(path, connection)
        else:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _empty_log_by_a_commit(path: Path, connection: sqlite3.Connection) -> None:
    """Does the work of a TRUNCATE checkpoint, which would go on without the write lock if that were taken."""
    set_up(connection)
    checkpoint(path, connection)
    # The first commit after a checkpoint cuts the file to this limit, so we make one that changes nothing.
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    connection.execute("PRAGMA journal_size_limit = 0")
    connection.execute(f"PRAGMA user_version = {version}")
