"""Mends the stored times that a clock which ran ahead has left in the future, so that nothing stalls."""

import logging
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import select, true, update

from notifier.core.states import DeliveryState, DigestState
from notifier.digests import rhythm
from notifier.store import rate_limits
from notifier.store.models import Card, Delivery, Digest, Problem, Subscriber
from notifier.store.state_keys import LAST_SCAN, SCHEDULER_RAN, SENDER_RAN
from notifier.store.transaction import Tx

log = logging.getLogger(__name__)

# Hosts' clocks may differ by this much.
_SKEW = timedelta(minutes=5)
# A smaller step must not bring today's roundup a second time.
_DAY = timedelta(days=1)


def went_back(tx: Tx) -> bool:
    """Whether something has run at a time that is still to come."""
    times = (tx.state(SCHEDULER_RAN), tx.state(SENDER_RAN), tx.state(LAST_SCAN).changed_at)
    return any(at and at > tx.now + _SKEW for at in times)


def bring_back(tx: Tx) -> None:
    """Sets every time that cannot be right to now."""
    log.warning("The clock has gone back, so stored times that lie ahead of it are brought back")
    tx.lock_editorial()
    now, smtp = tx.now, tx.settings.smtp
    for digest in tx.scalars(
        select(Digest).where(Digest.state == DigestState.APPROVED, Digest.approved_at > now)
    ):
        # A time that an editor chose stays.
        if digest.due_at and digest.approved_at and digest.due_at - digest.approved_at <= _SKEW:
            digest.due_at = now + (digest.due_at - digest.approved_at)
    waiting = Delivery.state == DeliveryState.WAITING
    for column, limit, which in (
        (Delivery.due_at, now + max(*smtp.retry, _DAY), waiting),
        (Delivery.due_at, now, waiting & (Delivery.attempts == 0) & (Delivery.queued_at > now)),
        (Delivery.due_at, now + smtp.lease + _SKEW, Delivery.state == DeliveryState.LEASED),
        (Delivery.queued_at, now, waiting),
        (Subscriber.slot_after, now + _DAY, true()),
        (Digest.released_at, now + _DAY, true()),
        (Digest.approved_at, now, true()),
        (Digest.edited_at, now, true()),
        (Card.news_since, now, true()),
        (Problem.told_at, now, true()),
        (Problem.since, now, true()),
    ):
        tx.affected(update(column.class_).where(which, column > limit).values({column: now}))
    rate_limits.forget_impossible(tx)
    rhythm.bring_back(tx, beyond=now + _DAY)
    last = tx.state(LAST_SCAN)
    tx.set_state(LAST_SCAN, replace(last, changed_at=last.changed_at and min(last.changed_at, now)))
    for key in (SCHEDULER_RAN, SENDER_RAN):
        tx.set_state(key, (at := tx.state(key)) and min(at, now))
