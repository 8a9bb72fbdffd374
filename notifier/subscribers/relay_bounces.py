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
    # A mail that an editor retries may fail again, and that must not pass for a repeat of this report.
    event = f"relay {delivery.token} {random_token()[:8]}"
    suppression.record(tx, report, key=key, delivery=delivery, source=bounce_repair.RELAY, event=event)


def _took_mail_at(tx: Tx, key: str) -> datetime | None:
    """Returns when the relay last took a mail for this address, or None if we know of none."""
    subscriber = directory.find(tx, key)
    if subscriber is None:
        return _last_sent(tx, key, subscriber_id=None)
    return _last_sent(tx, key, subscriber.id) or subscriber.took_mail_at


def _last_sent(tx: Tx, key: str, subscriber_id: int | None) -> datetime | None:
    theirs = mail_queue.addressed_to(key, subscriber_id)
    # Written with || so that the database goes by the address, and not through all sent mail.
    was_sent = Delivery.state.concat("") == DeliveryState.SENT
    return tx.scalar(select(func.max(Delivery.due_at)).where(theirs, was_sent))


def _failed_before(tx: Tx, key: str, delivery: Delivery) -> list[datetime]:
    """Returns when the relay called this address dead in reply to other mails than this one."""
    earlier = select(Bounce.at).where(
        Bounce.key == key,
        Bounce.source == bounce_repair.RELAY,
        Bounce.kind == Feedback.DEAD,
        Bounce.counts,
        ~Bounce.event.contains(delivery.token),
    )
    return list(tx.scalars(earlier))
