"""How the outbox stands, and shrinking old deliveries to counts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, exists, func, select, true, update

from notifier.core.states import FINISHED, OPEN, CancelReason, DeliveryState, DigestState
from notifier.store.models import Delivery, Digest, Subscriber
from notifier.store.outbox import roundups
from notifier.store.outbox.mail_queue import BATCH, RETRYABLE
from notifier.store.state_keys import TALLY
from notifier.store.transaction import Tx

_MOST_REASONS = 12


class Reason(NamedTuple):
    """Why some deliveries are unsent, and how many they are."""

    state: DeliveryState
    cancel_reason: CancelReason | None
    refusal: str | None
    mails: int


@dataclass(frozen=True)
class Counts:
    """Deliveries by state. `waiting` is all that is unfinished, also if it is paused or being sent."""

    sent: int
    waiting: int
    failed: int
    cancelled: int

    @property
    def total(self) -> int:
        return self.sent + self.waiting + self.failed + self.cancelled


def counts(tx: Tx, digest: Digest | None = None) -> Counts:
    """Counts the mail of one digest with its roundups, or all mail. What retention has removed counts too."""
    if digest:
        tally = Counter[str](digest.tally)
        for which in roundups.mail_of(digest):
            tally.update(by_state(tx, which))
    else:
        tally = Counter[str](tx.state(TALLY))
        tally.update(by_state(tx, true()))
    waiting = sum(tally[state] for state in OPEN)
    return Counts(waiting=waiting, **{state: tally[state] for state in FINISHED})


def by_state(tx: Tx, which: ColumnElement[bool]) -> Counter[str]:
    """Counts the deliveries that meet `which`."""
    counted = select(Delivery.state, func.count()).where(which).group_by(Delivery.state)
    return Counter(dict(tx.execute(counted).all()))


def has_mail(tx: Tx, digest: Digest, states: Sequence[DeliveryState]) -> bool:
    """Returns whether any delivery of the digest, or of a roundup that holds it, is in one of `states`."""
    return _any_mail(tx, digest, Delivery.state.in_(states))


def has_retryable_mail(tx: Tx, digest: Digest) -> bool:
    """Returns whether an editor could retry any delivery of the digest, or of a roundup that holds it."""
    return _any_mail(tx, digest, RETRYABLE)


def _any_mail(tx: Tx, digest: Digest, condition: ColumnElement[bool]) -> bool:
    return any(tx.scalar(select(exists().where(which, condition))) for which in roundups.mail_of(digest))


def reasons(tx: Tx, digest: Digest | None = None) -> list[Reason]:
    """Returns why mail is unsent, commonest first: for one digest, or for all that is no digest's own."""
    unsent = [DeliveryState.WAITING, DeliveryState.FAILED]
    if digest:
        unsent.append(DeliveryState.CANCELLED)
        conditions = roundups.mail_of(digest)
    else:
        conditions = [Delivery.digest_id.is_(None)]
    why = (Delivery.state, Delivery.cancel_reason, Delivery.refusal)
    explained = Delivery.cancel_reason.is_not(None) | Delivery.refusal.is_not(None)
    commonest = select(*why, func.count()).where(Delivery.state.in_(unsent), explained).group_by(*why)
    found = Counter[tuple[DeliveryState, CancelReason | None, str | None]]()
    for which in conditions:
        rows = tx.execute(commonest.where(which).order_by(func.count().desc()).limit(_MOST_REASONS))
        found.update({(state, reason, refusal): mails for state, reason, refusal, mails in rows})
    return [Reason(*key, mails) for key, mails in found.most_common(_MOST_REASONS)]


def oldest_waiting(tx: Tx) -> datetime | None:
    """Returns when the oldest unfinished delivery was queued, or None if all are finished."""
    return tx.scalar(select(func.min(Delivery.queued_at)).where(Delivery.state.in_(OPEN)))


def shrink_batch(tx: Tx) -> int:
    """Replaces a batch of old, finished deliveries by counts. Returns how many there were."""
    tx.lock("retention")
    old = select(Delivery.id).where(
        Delivery.state.in_(FINISHED),
        Delivery.bulk.in_([False, True]),  # lets the queue's index reach due_at
        Delivery.due_at <= tx.now - tx.settings.database.keep_deliveries,
        Delivery.cancel_reason.is_distinct_from(CancelReason.READER_PAUSED),
    )
    ids = tx.scalars(old.limit(BATCH)).all()
    _remember_who_took_mail(tx, ids)
    removal = delete(Delivery).where(Delivery.id.in_(ids))
    returning = removal.returning(Delivery.digest_id, Delivery.roundup_id, Delivery.state)
    removed = tx.connection().execute(returning).all()
    for (digest_id, roundup_id, state), number in Counter(removed).items():
        for digest in _digests_that_count(tx, digest_id, roundup_id):
            digest.tally = Counter(digest.tally) + Counter({state: number})
    if removed:
        tx.set_state(TALLY, Counter(tx.state(TALLY)) + Counter(row.state for row in removed))
    return len(removed)


def _digests_that_count(tx: Tx, digest_id: int | None, roundup_id: str | None) -> Iterable[Digest]:
    """Returns the digests among whose mail a delivery counts: its own, or its roundup's uncancelled ones."""
    if roundup_id:
        return tx.scalars(
            select(Digest).where(roundups.parts_of(roundup_id), Digest.state != DigestState.CANCELLED)
        )
    return tx.scalars(select(Digest).where(Digest.id == digest_id))


def _remember_who_took_mail(tx: Tx, delivery_ids: Sequence[int]) -> None:
    """Keeps the proof that these readers' addresses have worked, since that guards them from suppression."""
    # The concat makes the planner go by the ids, not through the index of all sent mail.
    sent = select(Delivery.subscriber_id, Delivery.key, Delivery.due_at).where(
        Delivery.id.in_(delivery_ids), Delivery.state.concat("") == DeliveryState.SENT
    )
    rows = tx.execute(sent).all()
    if not rows:
        return
    by_id = Subscriber.id.in_({row.subscriber_id for row in rows if row.subscriber_id})
    by_key = Subscriber.key.in_({row.key for row in rows if row.key})
    latest = max(row.due_at for row in rows)
    tx.affected(update(Subscriber).where(by_id | by_key).values(took_mail_at=latest))
