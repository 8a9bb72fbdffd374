"""Keeps a reader's unsubscribe while the database cannot take it, because it is locked, full or away.

It waits as a note in a folder, or in memory if not even that can be written, until `apply` stores it. The
sender looks here whenever it checks consent.
"""

import logging

from sqlalchemy.exc import SQLAlchemyError

from notifier.site import Site
from notifier.store.audit import READER
from notifier.store.write_access import writing
from notifier.subscribers import leaving, spool_folder

log = logging.getLogger(__name__)

# Seconds that a reader waits for SQLite's lock, and for the database in all.
_WAIT_FOR_LOCK = 0.7
_WAIT_IN_ALL = 1.0


def unsubscribe(site: Site, key: str) -> None:
    """Takes a reader's own unsubscribe. When this returns it is on disk, and no further mail goes to them.

    If no disk takes it, this raises the database's error so that the reader tries again. This process then
    honours it all the same.
    """
    try:
        site.timed_writes.within(_WAIT_IN_ALL, lambda: _store_at_once(site, key))
    except SQLAlchemyError:
        if not _keep(site, key):
            raise


def apply(site: Site) -> None:
    """Moves all that is kept here into the database. With nothing to move, it takes no lock."""
    if not spool_folder.keys(site):
        return
    with writing(site, READER) as tx:
        # Read the notes under the locks. Until then, another process may apply one and its reader undo it.
        tx.connection()
        tx.lock("spool")
        notes = spool_folder.notes(site.spool)
        waiting = site.spool_in_memory.union(notes.values())
        for key in sorted(waiting):
            leaving.unsubscribe(tx, key, by_reader=True)
    site.spool_in_memory.difference_update(waiting)
    for note in notes:
        note.unlink(missing_ok=True)


def store(copy: Site, waiting: set[str]) -> None:
    """Unsubscribes the addresses with these keys in a copy of the database, which has no spool of its own."""
    with writing(copy, READER) as tx:
        for key in waiting:
            leaving.unsubscribe(tx, key, by_reader=True)


def reserve_room(site: Site) -> None:
    """Sets room aside for the time when the disk is full. A failure is only logged, and `doctor` names it."""
    try:
        spool_folder.fill_reserve(site.spool)
    except OSError as error:
        log.warning("Cannot reserve room for unsubscribes in %s: %s", site.spool, error.strerror)


def _store_at_once(site: Site, key: str) -> None:
    with writing(site, READER, patience=_WAIT_FOR_LOCK) as tx:
        leaving.unsubscribe(tx, key, by_reader=True)


def _keep(site: Site, key: str) -> bool:
    """Keeps the unsubscribe outside the database, and returns whether it would survive a restart."""
    try:
        spool_folder.add(site.spool, key)
    except OSError as error:
        site.spool_in_memory.add(key)
        log.error("An unsubscribe is only in memory, since %s refuses it: %s", site.spool, error.strerror)
        return False
    return True
