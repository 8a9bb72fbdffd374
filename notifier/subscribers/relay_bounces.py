"""Counts the relay's final word on a mail against its address."""

from datetime import datetime

from sqlalchemy import func, select

from notifier.core.links import random_token
from notifier.core.relay import refusals
from notifier.core.relay.failure_diagnosis import Report, enhanced_status
from notifier.core.states import DeliveryState, Feedback
from notifier.store.models import Bounce, Delivery
from notifier.store.outbox import mail_queue
from notifier.store.transaction import Tx
from notifier.subscribers import bounce_repair, directory, suppression


def record(tx: Tx, delivery_id: int, key: str, kind: Feedback, reason: str, *, overruled: bool) -> None:
    """Stores the bounce of a mail that has just failed, which may suppress the address with this `key`.

    With `overruled`, an operator has said that the relay is right, so a dead address needs no second mail.
    """
    directory.claim(tx, key)
    delivery = tx.get(Delivery, delivery_id, populate_existing=True)
    if delivery is None or not delivery.recipient:  # the reader was erased meanwhile
        return
    certain = overruled or refusals.is_dead(
        took_mail_at=_took_mail_at(tx, key), failed_before=_failed_before(tx, key, delivery), now=tx.now
    )
    report = Report(kind, delivery.recipient, enhanced_status(reason), reason, certain=certain)
    suppression.record(
        tx, report, key, delivery, bounce_repair.RELAY, f"relay {delivery.token} {random_token()[:8]}"
    )


def _took_mail_at(tx: Tx, key: str) -> datetime | None:
    subscriber = directory.find(tx, key)
    theirs = mail_queue.addressed_to(key, subscriber.id if subscriber else None)
    # Written with || so that the database goes by the address, and not through all sent mail.
    was_sent = Delivery.state.concat("") == DeliveryState.SENT
    lately = tx.scalar(select(func.max(Delivery.due_at)).where(theirs, was_sent))
    if lately or subscriber is None:
        return lately
    return subscriber.took_mail_at


def _failed_before(tx: Tx, key: str, delivery: Delivery) -> list[datetime]:
    earlier = select(Bounce.at).where(
        Bounce.key == key,
        Bounce.source == bounce_repair.RELAY,
        Bounce.kind == Feedback.DEAD,
        Bounce.counts,
        ~Bounce.event.contains(delivery.token),
    )
    return list(tx.scalars(earlier))
