"""Backups, and moving to another database. A backup is always a SQLite file."""

from pathlib import Path

from notifier.core.errors import ConfigError, Conflict, NotifierError
from notifier.ops.backups.row_copying import Progress, beside, holds_anything, transfer
from notifier.site import Site
from notifier.store import presence, schema, scratch_folders, sqlite
from notifier.store.engine import is_disk_error, sqlite_file, writing_to
from notifier.store.outbox import leases
from notifier.store.state_keys import COPIED_AWAY, RESTORE_HOLD
from notifier.store.transaction import Tx
from notifier.store.write_access import writing
from notifier.subscribers import spool, spool_folder


def backup(site: Site, target: Path, progress: Progress) -> None:
    """Writes the installation as of one moment, with the unsubscribes that wait in the spool.

    It works while the service runs, and `target` appears whole or not at all. Raises NotifierError if
    `target` has no folder, or is a file that must not be overwritten.
    """
    if _is_the_database(site, target):
        raise ConfigError(f"{target} is the database itself.", "Name another file.")
    if not target.parent.is_dir():
        raise ConfigError(f"There is no folder {target.parent}.", "Make it first.")
    if target.exists() and target.stat().st_size:
        require_backup(target, "It was left as it is; name another file.")
    write_copy(site, target, progress, leavers=spool_folder.keys(site))


def write_copy(site: Site, target: Path, progress: Progress, *, leavers: set[str]) -> None:
    """Writes the database to `target` as one file, in which the addresses with these keys have left."""
    with writing_to(target.parent), scratch_folders.folder(target.parent) as folder:
        partial = folder / "backup.db"
        if own := sqlite_file(site.engine):
            schema.copy_sqlite(own, partial)
        else:
            with beside(site, partial) as copy, writing(copy) as tx:
                transfer(site, tx, progress)
        if leavers:
            with beside(site, partial) as copy:
                spool.store(copy, leavers)
        with sqlite.connect(partial) as database:
            database.execute("PRAGMA journal_mode = DELETE")  # so that it is one file
        partial.replace(target)


def copy_to(site: Site, url: str, progress: Progress) -> None:
    """Copies the installation into the empty database at `url`, and holds sending in this one.

    Raises Conflict while a service runs, or if that database is not empty.
    """
    with site.read() as tx:
        if _is_running(tx):
            raise Conflict(
                "A service or a sender is running, so the copy would repeat its mail and miss who leaves.",
                "Stop it. After a crash, run `notifier send` and wait a minute.",
            )
    spool.apply(site)
    with beside(site, url) as target:
        if holds_anything(target):
            raise Conflict(f"{target.engine.url} holds an installation already.", "Name an empty database.")
        with writing(target) as tx:
            transfer(site, tx, progress)
    with writing(site) as tx:
        tx.set_state(RESTORE_HOLD, tx.now)
        tx.set_state(COPIED_AWAY, True)


def is_sound(path: Path) -> bool:
    """Returns whether the file is an undamaged database of ours, in any format."""
    try:
        with sqlite.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True) as database:
            ours = database.execute("SELECT 1 FROM state WHERE key = 'secret'").fetchone()
            if not ours:
                return False
            verdict: tuple[str] = database.execute("PRAGMA quick_check").fetchone()
            return verdict == ("ok",)
    except sqlite.driver.Error as error:
        if is_disk_error(error):  # a failing disk says nothing about the file
            raise
        return False


def require_backup(path: Path, consequence: str) -> None:
    """Raises NotifierError, which ends with `consequence`, unless the file is a whole backup."""
    if not is_sound(path):
        raise NotifierError(f"{path} is not a whole backup from `notifier backup`.", consequence)


def _is_the_database(site: Site, path: Path) -> bool:
    own = sqlite_file(site.engine)
    if own is None or not path.exists():
        return False
    return path.samefile(own)


def _is_running(tx: Tx) -> bool:
    if presence.alive(tx):
        return True
    return leases.any_leased(tx, ending_by=tx.now + 2 * tx.settings.smtp.lease)
