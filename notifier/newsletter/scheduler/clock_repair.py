"""Mends the stored times that a clock which ran ahead has left in the future, so that nothing stalls."""

import logging
from dataclasses import replace
from datetime import datetime, timedelta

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
# The times that roundups go by stay unless they are this far ahead, or today's would be sent a second time.
_DAY = timedelta(days=1)


def went_back(tx: Tx) -> bool:
    """Returns whether something has run at a time that is still to come."""
    times = (tx.state(SCHEDULER_RAN), tx.state(SENDER_RAN), tx.state(LAST_SCAN).changed_at)
    return any(at > tx.now + _SKEW for at in times if at is not None)


def bring_back(tx: Tx) -> None:
    """Sets every time that cannot be right to now."""
    log.warning("The clock has gone back, so stored times that lie ahead of it are brought back")
    tx.lock_editorial()
    # First, since it reads the times of approval that the next step changes.
    _bring_back_releases(tx)
    _bring_back_columns(tx)
    rate_limits.forget_impossible(tx)
    rhythm.bring_back(tx, beyond=tx.now + _DAY)
    last = tx.state(LAST_SCAN)
    tx.set_state(LAST_SCAN, replace(last, changed_at=_at_latest(last.changed_at, tx.now)))
    for key in (SCHEDULER_RAN, SENDER_RAN):
        tx.set_state(key, _at_latest(tx.state(key), tx.now))


def _bring_back_releases(tx: Tx) -> None:
    """Brings back the digests that were approved to go at once. A time that an editor chose stays."""
    approved_ahead = select(Digest).where(Digest.state == DigestState.APPROVED, Digest.approved_at > tx.now)
    for digest in tx.scalars(approved_ahead):
        if digest.due_at is None or digest.approved_at is None:
            continue
        delay = digest.due_at - digest.approved_at
        if delay <= _SKEW:
            digest.due_at = tx.now + delay


def _bring_back_columns(tx: Tx) -> None:
    """Sets to now each stored time that lies beyond the latest that can be right for it."""
    now = tx.now
    smtp = tx.settings.smtp
    waiting = Delivery.state == DeliveryState.WAITING
    untried_and_ahead = waiting & (Delivery.attempts == 0) & (Delivery.queued_at > now)
    leased = Delivery.state == DeliveryState.LEASED
    every_row = true()
    # Each is a column, the latest time that can be right in it, and the rows for which that holds.
    limits = (
        (Delivery.due_at, now + max(*smtp.retry, _DAY), waiting),
        (Delivery.due_at, now, untried_and_ahead),
        (Delivery.due_at, now + smtp.lease + _SKEW, leased),
        (Delivery.queued_at, now, waiting),
        (Subscriber.slot_after, now + _DAY, every_row),
        (Digest.released_at, now + _DAY, every_row),
        (Digest.approved_at, now, every_row),
        (Digest.edited_at, now, every_row),
        (Card.news_since, now, every_row),
        (Problem.told_at, now, every_row),
        (Problem.since, now, every_row),
    )
    for column, latest, rows in limits:
        tx.affected(update(column.class_).where(rows, column > latest).values({column: now}))


def _at_latest(at: datetime | None, now: datetime) -> datetime | None:
    if at is None:
        return None
    return min(at, now)
