"""Correcting or withdrawing a released item, and mailing that to those who got it."""

from sqlalchemy import exists, func, select

from notifier.common.errors import Conflict, InvalidInput, NotFound
from notifier.common.text import many_lines
from notifier.common.times import say_duration
from notifier.digests import editions, lifecycle
from notifier.digests.compose import Content
from notifier.domain.states import DeliveryState
from notifier.drafts.editing import LIMITS
from notifier.mail.kinds import CorrectionMail, Kind
from notifier.outbox import queue
from notifier.outbox.queue import BulkMail
from notifier.site import Tx
from notifier.store import audit
from notifier.store.models import Correction, Delivery, Digest, Item, Subscriber


def correct(
    tx: Tx, digest_id: int, card_id: str, note: str, *, withdraw: bool = False, mail: bool = False
) -> Correction:
    """Adds a dated note to a released item, which pages, feeds and unsent mail then show.

    With `withdraw` the item drops from unsent mail. With `mail`, the scheduler mails the note to those who
    got the item.
    """
    tx.lock_editorial()
    digest = lifecycle.require(tx, digest_id)
    item = tx.scalar(select(Item).where(Item.digest_id == digest_id, Item.card_id == card_id))
    if item is None or digest.released_at is None:
        raise NotFound(
            f'Digest {digest_id} has no released item for the card "{card_id}".', "Check both ids."
        )
    note = many_lines(note)
    if not 0 < len(note) <= LIMITS["note"]:
        raise InvalidInput(
            "The note is empty or too long.", f"Keep it to {LIMITS['note']:,} characters.", "note"
        )
    for earlier in tx.scalars(select(Correction).where(Correction.item_id == item.id)):
        if earlier.withdrawn or (earlier.note == note and not withdraw):
            raise Conflict(
                f"That item {'is withdrawn' if earlier.withdrawn else 'has this correction'} already.",
                "Nothing more is needed.",
            )
    if mail and not editions.entries(tx, Item.id == item.id)[0][1]:
        raise Conflict(
            "That card is not public now, so no mail may name it.", "Save the note without mailing it."
        )
    kept = tx.settings.database.keep_deliveries
    if mail and tx.now - digest.released_at >= kept:
        raise Conflict(
            f"After {say_duration(kept)} we no longer know who got it.", "Save the note without mailing it."
        )
    correction = Correction(
        item_id=item.id, withdrawn=withdraw, note=note, at=tx.now, mailed=mail, cursor=0 if mail else None
    )
    tx.add(correction)
    tx.content_moved()
    audit.record(tx, "item withdrawn" if withdraw else "item corrected", digest, card_id)
    return correction


def queue_batch(tx: Tx) -> int:
    """Queues a correction's mail for the next batch of subscribers who got its item without it.

    Returns 1, or 0 when there is nothing to do for now.
    """
    unfinished = select(Correction).where(Correction.cursor.is_not(None)).order_by(Correction.id)
    correction = tx.scalar(unfinished.limit(1).with_for_update())
    if correction is None:
        return 0
    start = correction.cursor or 0
    end = start + queue.BATCH
    theirs = Delivery.subscriber_id.between(start + 1, end)
    # A mail on its way out may hold the uncorrected item. Wait until we know.
    if tx.scalar(select(exists().where(theirs, Delivery.state == DeliveryState.LEASED))):
        return 0
    release = select(Digest.release).join(Item).where(Item.id == correction.item_id).scalar_subquery()
    spanning = select(Subscriber.email, Subscriber.id, Delivery.carried).where(
        theirs,
        Subscriber.id == Delivery.subscriber_id,
        release.between(Delivery.first_release, Delivery.last_release),
    )
    readers = {
        reader: email
        for email, reader, carried in tx.execute(spanning)
        if carried and correction.item_id in carried.items and correction.id not in carried.corrections
    }
    about = CorrectionMail(correction=correction.id).model_dump()
    queue.add_bulk(
        tx, [BulkMail(Kind.CORRECTION, email, reader, about=about) for reader, email in readers.items()]
    )
    correction.cursor = end if end < (tx.scalar(select(func.max(Subscriber.id))) or 0) else None
    return 1


def content(tx: Tx, correction_id: int) -> Content | None:
    """The content of a correction's own mail, or None while its card is not public."""
    [(_, entry)] = editions.entries(tx, Item.id == tx.get_one(Correction, correction_id).item_id)
    if entry is None:
        return None
    notice = next(notice for notice in entry.notices if notice.id == correction_id)
    return Content(Kind.CORRECTION, {"item": entry, "notice": notice})
