"""The ways off the list, and the two ways back that need no new confirmation."""

from datetime import datetime, timedelta
from typing import cast

from sqlalchemy import delete, update

from notifier.core.errors import Conflict
from notifier.core.states import SUBSCRIBED, Status
from notifier.store import audit
from notifier.store.models import Bounce, Erased, Subscriber
from notifier.store.outbox import mail_queue
from notifier.store.transaction import Tx
from notifier.subscribers import consent, directory

UNDO_WINDOW = timedelta(hours=1)
# A status gives way only to a later one, so undoing a bounce cannot revive someone who also left.
_FIRMNESS = (Status.ACTIVE, Status.PAUSED, Status.BOUNCED, Status.UNSUBSCRIBED, Status.COMPLAINED)


def outranks(status: str, other: str) -> bool:
    """Returns whether `status` replaces `other`. A complaint outranks leaving, which outranks a bounce."""
    return _FIRMNESS.index(Status(status)) > _FIRMNESS.index(Status(other))


def unsubscribe(tx: Tx, key: str, *, by_reader: bool) -> Subscriber | None:
    """Unsubscribes an address, and returns its subscriber if it has one.

    It is safe to repeat. With `by_reader`, a subscriber can undo it for an hour. An address that we do not
    know, as after a restore, is remembered by its keyed hash, so that no import brings it back.
    """
    subscriber = directory.claim(tx, key)
    if subscriber is None:
        consent.void_signups(tx, key)
        if _keep_out(tx, key):
            audit.record(tx, "unsubscribed", detail="an address that was not on the list")
        return None
    # `stop` ends any chance to undo. A reader's repeated click must neither end nor extend theirs.
    undo_until = subscriber.undo_until
    if subscriber.status in SUBSCRIBED:
        undo_until = tx.now + UNDO_WINDOW
    stop(tx, key, Status.UNSUBSCRIBED)
    if by_reader:
        subscriber.undo_until = undo_until
    return subscriber


def stop(tx: Tx, key: str, status: Status, at: datetime | None = None) -> None:
    """Takes an address off the list with this status, unless it has a firmer one, and voids its signups.

    `at` is when they left, if that was before now.
    """
    subscriber = directory.claim(tx, key)
    consent.void_signups(tx, key)
    if subscriber is None:
        return
    subscriber.undo_until = None
    if subscriber.status is Status.PAUSED:
        mail_queue.end_pause(tx, subscriber.id, left=True)
    if outranks(status, subscriber.status):
        subscriber.status = status
        subscriber.left_at = at or tx.now
        audit.record(tx, cast(audit.Action, status.value), subscriber)


def has_left(tx: Tx, key: str) -> bool:
    """Returns whether the address unsubscribed, bounced, complained or was erased."""
    subscriber = directory.find(tx, key)
    if subscriber is None:
        return tx.get(Erased, key) is not None
    return subscriber.status not in SUBSCRIBED


def can_undo(tx: Tx, subscriber: Subscriber | None) -> bool:
    """Returns whether the subscriber may still undo their own unsubscribe."""
    if subscriber is None or subscriber.undo_until is None:
        return False
    return tx.now <= subscriber.undo_until


def undo_unsubscribe(tx: Tx, key: str) -> bool:
    """Undoes a reader's own unsubscribe if it is not too late. Returns whether they are subscribed now."""
    subscriber = directory.claim(tx, key)
    if subscriber is None:
        return False
    if can_undo(tx, subscriber):
        reinstate(tx, subscriber, "unsubscribe undone")
    return subscriber.status in SUBSCRIBED


def undo_bounce(tx: Tx, key: str) -> None:
    """Subscribes a bounced address again, and stops counting its reports.

    Raises Conflict if the address has not bounced, or has no consent on record.
    """
    subscriber = directory.claim(tx, key)
    if subscriber is None or subscriber.status != Status.BOUNCED:
        raise Conflict("Only a bounce can be undone.", "Someone who left or complained must sign up again.")
    if not directory.has_consented(subscriber):
        raise Conflict(
            "This address was imported as bounced, with no consent on record.", "It must sign up again."
        )
    tx.affected(update(Bounce).where(Bounce.key == key).values(counts=False))
    reinstate(tx, subscriber, "bounce undone")


def erase(tx: Tx, key: str) -> None:
    """Deletes all that we hold about an address, and cancels its mail.

    Only its keyed hash stays, to keep imports from bringing it back.
    """
    subscriber = directory.claim(tx, key)
    signups = consent.void_signups(tx, key)
    if subscriber:
        mail_queue.end_pause(tx, subscriber.id, left=True)
        mail_queue.forget_address(tx, key, subscriber.id)
    else:
        mail_queue.forget_address(tx, key, None)
    tx.affected(delete(Bounce).where(Bounce.key == key))
    is_new = _keep_out(tx, key)
    if subscriber:
        audit.record(tx, "erased", subscriber)
        tx.delete(subscriber)
    elif signups:
        audit.record(tx, "erased", detail="a signup that was never confirmed")
    elif is_new:
        audit.record(tx, "erased", detail="an address that was not on the list")


def reinstate(tx: Tx, subscriber: Subscriber, action: audit.Action) -> None:
    """Subscribes someone again as they were. The caller has checked that they may be."""
    mail_queue.revive(tx, subscriber.id, subscriber.left_at or tx.now)
    subscriber.status = Status.PAUSED if subscriber.paused_until else Status.ACTIVE
    subscriber.left_at = subscriber.undo_until = None
    # What was released while they were away goes as one mail, however long that was.
    subscriber.backlog = tx.latest_release()
    audit.record(tx, action, subscriber)


def _keep_out(tx: Tx, key: str) -> bool:
    """Stores the keyed hash that keeps imports from subscribing an address. Returns whether it is new."""
    row = tx.upsert(Erased).values(key=key).on_conflict_do_nothing()
    return tx.scalar(row.returning(Erased.key)) is not None
