"""Replaces the installation with a backup, for this release or for the one before it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import delete, select, update
from sqlalchemy.exc import DBAPIError

from notifier.core.errors import Conflict, NotifierError
from notifier.core.states import OPEN, CancelReason, DeliveryState, DigestState
from notifier.core.text import listing
from notifier.digests.lifecycle import Action
from notifier.digests.releases import digest_actions
from notifier.digests.review import returning
from notifier.ops.backups import backup, previous_format
from notifier.ops.backups.carry_over import carry_over
from notifier.ops.backups.row_copying import (
    Progress,
    beside,
    holds_anything,
    refill_dropped_columns,
    refill_dropped_state,
    transfer,
)
from notifier.site import Site
from notifier.store import audit, models, presence, schema, scratch_folders, sqlite
from notifier.store.engine import is_disk_error, open_as_it_is, sqlite_file, writing_to
from notifier.store.models import Delivery, Digest
from notifier.store.state_keys import COPIED_AWAY, NEEDS_AN_EDITOR, RESTORE_HOLD, RUNNING
from notifier.store.transaction import Tx
from notifier.store.write_access import writing
from notifier.subscribers import reconfirmation, spool, spool_folder


class Restored(NamedTuple):
    """What became of the data that a restore replaced."""

    # The file in which the replaced data is kept, if there was any.
    kept: Path | None
    # Whether that file could tell us of everyone who left, and all that was taken down, since the backup.
    carried_over: bool


def restore(site: Site, source: Path, actor: str, progress: Progress) -> Restored:
    """Replaces the installation with a backup of any released format, and puts sending on hold.

    Whoever has left since the backup stays out, and whatever was taken down stays down.
    """
    backup.require_backup(source, "Nothing was changed.")
    with _prepared(site, source, actor=actor, progress=progress) as (copy, restored):
        schema.upgrade(site.engine, site.settings.ledger)
        with writing(site) as tx:
            transfer(copy, tx, progress)
    return restored


def downgrade(site: Site, source: Path, actor: str, progress: Progress) -> Restored:
    """Restores a backup from before the upgrade as `restore` does, but in the previous release's format.

    That release cannot read our database, so only we can carry over what has happened since.
    """
    backup.require_backup(source, "Nothing was changed.")
    original = open_as_it_is(source)
    found = schema.revision(original)
    if found != schema.PREVIOUS:
        raise Conflict(
            f"{source} has schema {found}, and the previous release has {schema.PREVIOUS}.",
            "Name the copy that `notifier init` kept of its database, or a backup that it made.",
        )
    _require_no_editors_hiding(site)
    with _prepared(site, source, actor=actor, progress=progress) as (copy, restored), writing(site) as tx:
        # That release may not find the spool, or may forget those in it whom it does not know.
        spool.store(copy, spool_folder.keys(site))
        with writing(copy) as prepared:
            previous_format.fit(prepared)
        schema.rebuild_as_previous(tx.connection())
        transfer(copy, tx, progress)
        refill_dropped_columns(original, tx)
        refill_dropped_state(original, tx)
    return restored


@contextmanager
def _prepared(site: Site, source: Path, *, actor: str, progress: Progress) -> Iterator[tuple[Site, Restored]]:
    """Yields a copy of the backup that is held already, so that no crash leaves it live and sending."""
    with writing_to(site.folder):
        site.folder.mkdir(parents=True, exist_ok=True)
        with scratch_folders.folder(site.folder) as folder:
            shutil.copyfile(source, folder / "restored.db")
            with beside(site, folder / "restored.db") as copy:
                with writing(copy, actor) as tx:
                    _hold(tx)
                if not holds_anything(site):
                    yield copy, Restored(kept=None, carried_over=False)
                    return
                kept = _set_aside(site, progress)
                carried_over = _carry_over(kept, copy, folder=folder, actor=actor)
                yield copy, Restored(kept, carried_over)


def _hold(tx: Tx) -> None:
    """Drops all that the backup still owed, since it may have been sent since, and puts sending on hold."""
    _cancel_owed_mail(tx)
    _stop_digests(tx)
    tx.affected(delete(models.Credential).where(models.Credential.editor_id.is_not(None)))
    reconfirmation.after_restore(tx)
    tx.set_state(RUNNING, {})
    tx.set_state(NEEDS_AN_EDITOR, True)
    tx.content_moved()
    tx.set_state(RESTORE_HOLD, tx.now)
    tx.set_state(COPIED_AWAY, False)
    audit.record(tx, "restored from a backup")


def _cancel_owed_mail(tx: Tx) -> None:
    """Cancels the mail that is queued or could return to the queue, and skips what was not yet queued."""
    may_return = Delivery.cancel_reason.in_([CancelReason.READER_PAUSED, CancelReason.NOTHING_LEFT])
    owed = Delivery.state.in_(OPEN) | may_return
    unsent = update(Delivery).where(owed).values(lease_owner=None, due_at=tx.now)
    tx.affected(unsent.values(state=DeliveryState.CANCELLED, cancel_reason=CancelReason.RESTORED))
    tx.affected(update(models.Subscriber).values(cursor=tx.latest_release()))
    tx.affected(update(models.Correction).values(cursor=None))


def _stop_digests(tx: Tx) -> None:
    """Cancels the digests that were being sent, and sends the approved ones back to the editors."""
    reason = "Restored from a backup"
    under_way = select(Digest.id).where(Digest.state.in_([DigestState.SENDING, DigestState.PAUSED]))
    for digest_id in tx.scalars(under_way).all():
        digest_actions.cancel(tx, digest_id, f"{reason}.")
    approved = select(Digest).where(Digest.state == DigestState.APPROVED)
    for digest in tx.scalars(approved).all():
        returning.to_draft(
            tx, digest, Action.SEND_BACK, f"{reason}: it may have gone out since.", needs_editor=True
        )


def _set_aside(site: Site, progress: Progress) -> Path:
    """Keeps what the database holds in a file of its own, and returns that."""
    kept = site.folder / f"before-restore-{site.clock():%Y%m%d-%H%M%S-%f}.db"
    own = sqlite_file(site.engine)
    if own and not backup.is_sound(own):
        site.close()
        _move_database(own, to=kept)
        return kept
    _require_stopped(site)
    if own is None:
        schema.upgrade(site.engine, site.settings.ledger)  # its rows are read by today's models
    backup.write_copy(site, kept, progress, leavers=set())
    return kept


def _move_database(path: Path, *, to: Path) -> None:
    """Moves a SQLite file, with those that SQLite keeps beside it."""
    for suffix in ("", "-wal", "-shm"):
        part = Path(f"{path}{suffix}")
        if part.exists():
            part.replace(f"{to}{suffix}")


def _require_no_editors_hiding(site: Site) -> None:
    """Raises Conflict if editors have hidden a card that the ledger shows."""
    if not holds_anything(site) or schema.revision(site.engine) != schema.HEAD:
        return
    with site.read() as tx:
        shown_there = models.Card.hidden_by_editor & models.Card.public_in_ledger
        hidden = tx.scalars(select(models.Card.id).where(shown_there)).all()
    if hidden:
        raise Conflict(
            f"The previous release would publish what editors have hidden: {listing(hidden)}.",
            "Hide those cards in the ledger itself, and scan. Nothing was changed.",
        )


def _require_stopped(site: Site) -> None:
    with site.read() as tx:
        if presence.alive(tx):
            raise Conflict(
                "A service or a sender is running, so the restore would miss who leaves meanwhile.",
                "Stop it. After a crash, wait a minute.",
            )


def _carry_over(kept: Path, restored: Site, *, folder: Path, actor: str) -> bool:
    """Carries over from `kept` into the restored copy, and returns whether all of it could be read.

    A full disk raises, since that can be mended and tried again.
    """
    # We read a copy, since reading it means bringing its schema up to date.
    for suffix in ("", "-wal"):
        if Path(f"{kept}{suffix}").exists():
            shutil.copyfile(f"{kept}{suffix}", folder / f"replaced.db{suffix}")
    try:
        with beside(restored, folder / "replaced.db") as replaced, writing(restored, actor) as tx:
            return carry_over(replaced, tx)
    except (DBAPIError, sqlite.driver.Error, NotifierError) as error:
        if is_disk_error(error):
            raise
        return False
