"""How the outbox stands, and shrinking old deliveries to counts."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, func, select

from notifier.domain.states import FINISHED, OPEN, DeliveryState
from notifier.outbox.queue import BATCH
from notifier.site import Tx
from notifier.store.models import Delivery, Digest

_TALLY = "tally"


@dataclass(frozen=True)
class Counts:
    sent: int
    waiting: int
    failed: int
    cancelled: int

    @property
    def total(self) -> int:
        return self.sent + self.waiting + self.failed + self.cancelled


def counts(tx: Tx, digest: Digest | None = None) -> Counts:
    """For one digest or for all mail ever, including what retention has removed."""
    by_state = select(Delivery.state, func.count()).group_by(Delivery.state)
    tally = Counter(digest.tally if digest else tx.state(_TALLY, {}))
    for state, number in tx.execute(by_state.where(Delivery.digest_id == digest.id) if digest else by_state):
        tally[state] += number
    return Counts(
        sent=tally[DeliveryState.SENT],
        waiting=sum(tally[state] for state in OPEN),
        failed=tally[DeliveryState.FAILED],
        cancelled=tally[DeliveryState.CANCELLED],
    )


def reasons(tx: Tx, digest: Digest | None = None) -> list[tuple[str, str, int]]:
    """(state, reason, count) for what has not been sent, commonest first."""
    unsent = [DeliveryState.WAITING, DeliveryState.FAILED, *([DeliveryState.CANCELLED] if digest else [])]
    rows = tx.execute(
        select(Delivery.state, Delivery.reason, func.count())
        .where(Delivery.digest_id == (digest.id if digest else None))
        .where(Delivery.state.in_(unsent), Delivery.reason.is_not(None))
        .group_by(Delivery.state, Delivery.reason)
        .order_by(func.count().desc())
        .limit(12)
    )
    return [(state, reason or "", number) for state, reason, number in rows]


def oldest_waiting(tx: Tx) -> datetime | None:
    return tx.scalar(select(func.min(Delivery.queued_at)).where(Delivery.state.in_(OPEN)))


def shrink_batch(tx: Tx) -> int:
    """Replace a batch of old, finished deliveries by counts. Returns how many there were."""
    tx.lock("retention")
    old = select(Delivery.id).where(
        Delivery.state.in_(FINISHED),
        Delivery.bulk.in_([False, True]),  # lets the queue's index reach due_at
        Delivery.due_at <= tx.now - tx.settings.database.keep_deliveries,
    )
    removal = delete(Delivery).where(Delivery.id.in_(old.limit(BATCH)))
    removed = tx.connection().execute(removal.returning(Delivery.digest_id, Delivery.state)).all()
    for digest in tx.scalars(select(Digest).where(Digest.id.in_({digest_id for digest_id, _ in removed}))):
        own = Counter(state for digest_id, state in removed if digest_id == digest.id)
        digest.tally = dict(Counter(digest.tally) + own)
    if removed:
        tx.set_state(_TALLY, Counter(tx.state(_TALLY, {})) + Counter(state for _, state in removed))
    return len(removed)
