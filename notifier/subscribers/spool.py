"""Keeps an unsubscribe that finds SQLite locked by a large job, so that the reader need not wait for that.

Each is an empty file, named for the address's key, in a folder beside the database. It is deleted once the
database has it. The sender looks here whenever it checks consent. PostgreSQL locks rows, and needs none.
"""

import os
import re
import secrets
from pathlib import Path

from sqlalchemy.exc import OperationalError

from notifier.site import Site
from notifier.store.audit import READER
from notifier.store.engine import is_locked
from notifier.subscribers import leaving

# Seconds that a reader waits for the database.
_PATIENCE = 1.0
_NOTE = re.compile(r"(?:[2-7][0-9a-f])+\.[0-9a-f]{8}")


def unsubscribe(site: Site, key: str) -> None:
    """A reader's own unsubscribe. When this returns it is on disk, and no further mail goes to them."""
    try:
        with site.write(READER, patience=_PATIENCE) as tx:
            leaving.unsubscribe(tx, key, by_reader=True)
    except OperationalError as error:
        if not (is_locked(error) and (folder := site.spool)):
            raise
        folder.mkdir(mode=0o700, exist_ok=True)
        # In hex, since some file systems ignore case. The suffix lets `apply` delete only what it saw.
        (folder / f"{key.encode().hex()}.{secrets.token_hex(4)}").touch()
        _sync(folder)
        _sync(folder.parent)


def keys(site: Site) -> set[str]:
    """The address keys of those who have left, though the database may not say so yet."""
    return set(_notes(site).values())


def apply(site: Site) -> None:
    """Moves all that is kept here into the database. With nothing to move, it takes no lock."""
    if not _notes(site):
        return
    with site.write(READER) as tx:
        tx.connection()  # takes the lock first, since a note that is applied meanwhile may be undone too
        notes = _notes(site)
        for key in set(notes.values()):
            leaving.unsubscribe(tx, key, by_reader=True)
    for path in notes:
        path.unlink(missing_ok=True)


def _notes(site: Site) -> dict[Path, str]:
    # The sender asks at every turn, and mostly there is no folder.
    paths = site.spool.iterdir() if site.spool and os.access(site.spool, os.F_OK) else ()
    return {path: bytes.fromhex(path.stem).decode() for path in paths if _NOTE.fullmatch(path.name)}


def _sync(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
