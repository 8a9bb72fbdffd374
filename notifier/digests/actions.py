"""Steering a released digest: pause, resume, cancel and retry."""

from sqlalchemy import and_, exists, or_, select

from notifier.common.errors import Conflict
from notifier.common.text import count
from notifier.digests import approval, auto_pause, fanout
from notifier.domain.follows import Cadence
from notifier.domain.states import OPEN, DeliveryState, DigestState
from notifier.outbox import queue
from notifier.site import Tx
from notifier.store import audit, problems
from notifier.store.models import Delivery, Digest
from notifier.store.problems import Cause

CANCELLED = "The digest was cancelled"


def pause(tx: Tx, digest_id: int, reason: str = "") -> None:
    digest = _in_state(tx, digest_id, "paused", DigestState.SENDING)
    _set(tx, digest, DigestState.PAUSED, "paused", reason or f"Paused by {tx.actor}.")


def resume(tx: Tx, digest_id: int) -> None:
    digest = _in_state(tx, digest_id, "resumed", DigestState.PAUSED)
    auto_pause.forgive(tx, digest)
    _set(tx, digest, DigestState.SENDING, "resumed")


def cancel(tx: Tx, digest_id: int) -> None:
    """Before release the digest returns to the draft. After it, what is unsent stays so."""
    digest = _in_state(
        tx, digest_id, "cancelled", DigestState.APPROVED, DigestState.SENDING, DigestState.PAUSED
    )
    if digest.state == DigestState.APPROVED:
        approval.take_back(tx, digest_id)
    else:
        _set(tx, digest, DigestState.CANCELLED, "cancelled", f"Cancelled by {tx.actor}.")


def retry_failures(tx: Tx, digest_id: int | None) -> int:
    """Of one digest, or with None of the mail that belongs to none. Consent is checked again as ever."""
    digest = None
    if digest_id is not None:
        digest = _in_state(
            tx, digest_id, "retried", DigestState.SENDING, DigestState.PAUSED, DigestState.SENT
        )
    failed = and_(
        Delivery.digest_id == digest_id, Delivery.state == DeliveryState.FAILED, Delivery.recipient != ""
    )
    total = 0
    while moved := queue.move_batch(tx, failed, DeliveryState.WAITING, attempts=0, uncertain=0):
        total += moved
    if digest and total and digest.state == DigestState.SENT:
        digest.state = DigestState.SENDING
        auto_pause.forgive(tx, digest)
    audit.record(tx, "failures retried", f"digest {digest_id}" if digest else "", count(total, "mail"))
    return total


def awaits_roundups(tx: Tx, digest: Digest) -> bool:
    """Sent to those who get each digest, and still to go to daily or weekly readers."""
    behind = (exists().where(fanout.behind(cadence, digest.release or 0)) for cadence in Cadence)
    return digest.state == DigestState.SENT and bool(tx.scalar(select(or_(*behind))))


def sweep_batch(tx: Tx) -> int:
    """Let the deliveries of resumed and cancelled digests follow. Returns how many moved."""
    cancelled = select(Digest.id).where(Digest.state == DigestState.CANCELLED)
    unsent = Delivery.state.in_([DeliveryState.WAITING, DeliveryState.HELD])
    moved = queue.move_batch(
        tx, and_(Delivery.digest_id.in_(cancelled), unsent), DeliveryState.CANCELLED, reason=CANCELLED
    )
    held = Delivery.state == DeliveryState.HELD
    if tx.scalar(select(exists().where(Digest.state == DigestState.PAUSED))):
        running = select(Digest.id).where(Digest.state.in_([DigestState.SENDING, DigestState.SENT]))
        held = and_(held, Delivery.digest_id.in_(running))
    return moved + queue.move_batch(tx, held, DeliveryState.WAITING)


def close_finished(tx: Tx) -> None:
    tx.lock_editorial()
    for digest in tx.scalars(select(Digest).where(Digest.state == DigestState.SENDING)).all():
        unqueued = exists().where(fanout.behind(Cadence.EACH, digest.release or 0))
        unsent = exists().where(Delivery.digest_id == digest.id, Delivery.state.in_(OPEN))
        if not tx.scalar(select(unqueued | unsent)):
            digest.state = DigestState.SENT


def pause_by_brake(tx: Tx, digest_id: int, reason: str) -> None:
    if approval.require(tx, digest_id, lock=True).state == DigestState.SENDING:
        pause(tx, digest_id, reason)
        auto_pause.report(tx, digest_id, reason)


def _in_state(tx: Tx, digest_id: int, verb: str, *states: DigestState) -> Digest:
    digest = approval.require(tx, digest_id, lock=True)
    if digest.state not in states and not (DigestState.SENDING in states and awaits_roundups(tx, digest)):
        state = "the draft" if digest.state == DigestState.DRAFT else digest.state
        raise Conflict(
            f"Digest {digest_id} is {state}.", f"Only one that is {' or '.join(states)} can be {verb}."
        )
    return digest


def _set(tx: Tx, digest: Digest, state: DigestState, action: str, reason: str = "") -> None:
    digest.state, digest.reason = state, reason
    problems.clear(tx, Cause.BRAKE, about=digest.id)
    tx.content_moved()
    audit.record(tx, action, f"digest {digest.id}", reason)
