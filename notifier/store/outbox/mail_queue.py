"""Putting mail into the outbox, and acting on a digest's mail as a whole."""

import secrets
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, exists, or_, select, update

from notifier.core.batches import batches
from notifier.core.states import FINISHED, OPEN, SUBSCRIBED, CancelReason, DeliveryState
from notifier.mail.mail_kinds import Kind, Mail
from notifier.store.models import Delivery, Editor, Item, Reopening, RoundupPart, Subscriber
from notifier.store.transaction import Tx

# Rows in one transaction of a long job. Other writers wait for at most one such batch.
BATCH = 1000
TOKEN_LENGTH = 24
# Multiplying by this spreads neighbouring ids evenly, so that a run of dead addresses is no run of refusals.
_MIXER = 2_654_435_761
_FOR_EDITORS = (Kind.ACCOUNT, Kind.ALERT, Kind.TEST)
# Mail that failed, or whose cards were all hidden. That of a leaver stays as it is, with its reason.
RETRYABLE = and_(
    Delivery.state.in_([DeliveryState.FAILED, DeliveryState.CANCELLED]),
    (Delivery.state == DeliveryState.FAILED) | (Delivery.cancel_reason == CancelReason.NOTHING_LEFT),
    Delivery.recipient != "",
    ~exists().where(Subscriber.id == Delivery.subscriber_id, Subscriber.status.not_in(SUBSCRIBED)),
)


class BulkMail(NamedTuple):
    """One mail to a subscriber. Its fields are columns of `deliveries`."""

    kind: Kind
    recipient: str
    subscriber_id: int
    digest_id: int | None = None
    roundup_id: str | None = None
    first_release: int | None = None
    last_release: int | None = None
    about: dict[str, Any] | None = None


def add(tx: Tx, mail: Mail, recipient: str, *, bulk: bool = False, at: datetime | None = None) -> int:
    """Queues one mail to any address, and returns its delivery's id.

    It is due now, or else `at` a time. Unless `bulk`, it goes ahead of digests.
    """
    delivery = Delivery(
        token=secrets.token_hex(TOKEN_LENGTH // 2),
        kind=mail.kind,
        bulk=bulk,
        recipient=recipient,
        key=tx.site.keys.address_key(recipient),
        about=mail.model_dump() or None,
        queued_at=tx.now,
        due_at=at or tx.now,
    )
    tx.add(delivery)
    tx.flush()
    return delivery.id


def add_bulk(tx: Tx, mails: Sequence[BulkMail]) -> None:
    """Queues many mails in one statement, in mixed order. Those to one subscriber leave as given."""
    if not mails:
        return
    mails = sorted(mails, key=lambda mail: mail.subscriber_id * _MIXER % 2**32)
    rows = [(*mail, token) for mail, token in zip(mails, _tokens(len(mails)), strict=True)]
    fresh = {
        "state": DeliveryState.WAITING,
        "attempts": 0,
        "uncertain": 0,
        "queued_at": tx.now,
        "due_at": tx.now,
    }
    tx.insert_many(Delivery, [*BulkMail._fields, "token"], rows, bulk=True, **fresh)


def _tokens(count: int) -> list[str]:
    """Returns random tokens for a batch of deliveries."""
    # A prefix shared by the batch keeps its tokens on a few pages of the index, however large that is.
    prefix = secrets.token_hex(2)
    length = TOKEN_LENGTH - len(prefix)
    noise = secrets.token_hex(length * count // 2)
    return [prefix + noise[start : start + length] for start in range(0, len(noise), length)]


def move_batch(tx: Tx, which: ColumnElement[bool], state: DeliveryState, **values: Any) -> int:
    """Puts up to BATCH of the deliveries that meet `which` into `state`, and sets the columns in `values`.

    Returns how many it moved. To move them all, call it until that is 0.
    """
    found = select(Delivery.id, Delivery.state).where(which).limit(BATCH).with_for_update(of=Delivery)
    state_by_id = dict(tx.execute(found).all())
    for earlier, mails in Counter(state_by_id.values()).items():
        if earlier is not state:
            note_reopened(tx, earlier, mails)
    moved = update(Delivery).where(Delivery.id.in_(state_by_id))
    return tx.affected(moved.values(state=state, due_at=tx.now, **values))


def note_reopened(tx: Tx, earlier: DeliveryState, mails: int = 1) -> None:
    """Records that so many deliveries have left the state `earlier`, if that is a finished one.

    Call it whenever some may have, so that the counters of finished mail never fall.
    """
    if mails and earlier in FINISHED:
        tx.add(Reopening(state=earlier, mails=mails))


def revive(tx: Tx, subscriber_id: int, since: datetime) -> None:
    """Queues again what was cancelled because the subscriber had left, now that they have undone that."""
    theirs = (Delivery.subscriber_id == subscriber_id) & (Delivery.due_at >= since)
    _queue_again(tx, theirs & (Delivery.cancel_reason == CancelReason.NO_CONSENT))


def revive_emptied(tx: Tx, card_ids: Collection[str], *, since: datetime) -> None:
    """Queues again the mail of these cards' digests that was cancelled since then for having nothing left."""
    emptied = (Delivery.cancel_reason == CancelReason.NOTHING_LEFT) & (Delivery.due_at >= since)
    for some in batches(list(card_ids)):
        digests = select(Item.digest_id).where(Item.card_id.in_(some))
        roundups = select(RoundupPart.roundup_id).where(RoundupPart.digest_id.in_(digests))
        theirs = Delivery.digest_id.in_(digests) | Delivery.roundup_id.in_(roundups)
        _queue_again(tx, emptied & theirs)


def end_pause(tx: Tx, subscriber_id: int, *, left: bool = False) -> None:
    """Queues again what was put aside for a subscriber's pause, or cancels it if they have `left`."""
    aside = (Delivery.subscriber_id == subscriber_id) & (Delivery.cancel_reason == CancelReason.READER_PAUSED)
    if not left:
        _queue_again(tx, aside)
        return
    theirs = update(Delivery).where(aside)
    tx.affected(
        theirs.values(state=DeliveryState.CANCELLED, cancel_reason=CancelReason.NO_CONSENT, due_at=tx.now)
    )


def _queue_again(tx: Tx, cancelled: ColumnElement[bool]) -> None:
    """Makes the cancelled deliveries that meet this condition due now."""
    found = update(Delivery).where(cancelled)
    revived = tx.affected(found.values(state=DeliveryState.WAITING, due_at=tx.now, cancel_reason=None))
    note_reopened(tx, DeliveryState.CANCELLED, revived)


def addressed_to(key: str, subscriber_id: int | None) -> ColumnElement[bool]:
    """Returns the condition for all deliveries to one address, whether or not it is a subscriber's."""
    return or_(Delivery.key == key, Delivery.subscriber_id == (subscriber_id or 0))


def forget_address(tx: Tx, key: str, subscriber_id: int | None) -> None:
    """Cancels what is still to go to a reader's address, and leaves its deliveries as bare counts.

    If the address is also an editor's, the mail that it gets for that reason is left alone.
    """
    theirs = update(Delivery).where(addressed_to(key, subscriber_id))
    if _is_an_editors(tx, key):
        theirs = theirs.where(Delivery.kind.not_in(_FOR_EDITORS))
    cancelled = theirs.where(Delivery.state.in_(OPEN))
    tx.affected(cancelled.values(state=DeliveryState.CANCELLED, due_at=tx.now, lease_owner=None))
    tx.affected(theirs.values(recipient="", key=None, subscriber_id=None, about=None, refusal=None))


def _is_an_editors(tx: Tx, key: str) -> bool:
    emails = tx.scalars(select(Editor.email)).all()
    return any(tx.site.keys.address_key(email) == key for email in emails)
