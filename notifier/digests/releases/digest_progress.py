"""Keeps released digests and their mail in step. The scheduler calls both functions at every tick."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Executable, bindparam, exists, select

from notifier.cards.scan import doubts
from notifier.core.follows import Cadence
from notifier.core.states import OPEN, CancelReason, DeliveryState, DigestState
from notifier.digests import fanout, lifecycle
from notifier.digests.content import editions
from notifier.digests.lifecycle import Action
from notifier.mail.mail_kinds import Kind
from notifier.store.models import Delivery, Digest, Roundup, RoundupPart
from notifier.store.outbox import mail_counts, mail_queue, roundups
from notifier.store.transaction import Tx


class _Sweep(NamedTuple):
    """Deliveries that lag behind their digest's state, and the values that bring them into step."""

    which: ColumnElement[bool]
    values: Mapping[str, Any]


_UNSENT = Delivery.state.in_([DeliveryState.WAITING, DeliveryState.PAUSED])
_PAUSED = Delivery.state == DeliveryState.PAUSED
_IS_CANCELLED = Digest.state == DigestState.CANCELLED
_CANCEL = {"state": DeliveryState.CANCELLED, "cancel_reason": CancelReason.DIGEST_CANCELLED}
_RESUME = {"state": DeliveryState.WAITING}
_IN_AN_OPEN_ROUNDUP = select(RoundupPart.digest_id).where(
    exists().where(Delivery.roundup_id == RoundupPart.roundup_id, Delivery.state.in_(OPEN))
)
_ANY_DOUBT = select(doubts.ANY_IN_DOUBT)
_WITH_PAUSED_MAIL = select(Delivery.digest_id).where(_PAUSED)
_OWED_AGAIN = (Digest.release > bindparam("lowest")) | Digest.id.in_(_IN_AN_OPEN_ROUNDUP)
_UNFINISHED = select(Digest).where(
    Digest.state.in_(lifecycle.TRANSITIONS[Action.FINISH])
    | ((Digest.state == DigestState.SENT) & _OWED_AGAIN)
)


def sweep_batch(tx: Tx) -> int:
    """Cancels a batch of the mail of cancelled digests, or resumes that of resumed ones. Returns how much."""
    sweeps, which_are_due = _sweeps(tuple(_waiting_for_the_ledger(tx)))
    answers = tx.connection().execute(which_are_due).one()
    for sweep, is_due in zip(sweeps, answers, strict=True):
        if is_due:
            return mail_queue.move_batch(tx, sweep.which, **sweep.values)
    return 0


@lru_cache(maxsize=4)
def _sweeps(waiting: tuple[int, ...]) -> tuple[list[_Sweep], Executable]:
    """Returns the sweeps, and a query that says of each whether it has any deliveries to move.

    The digests with the `waiting` ids count as paused. A roundup is cancelled with the last of its digests,
    and resumed with the last too.
    """
    stopped = (Digest.state == DigestState.PAUSED) | Digest.id.in_(waiting)
    cancelled_digests = select(Digest.id).where(_IS_CANCELLED)
    cancelled_roundups = select(Roundup.id).except_(roundups.holding(~_IS_CANCELLED))
    running_digests = select(Digest.id).where(~stopped)
    running_roundups = select(Roundup.id).except_(roundups.holding(stopped))
    sweeps = [
        _Sweep(_UNSENT & Delivery.digest_id.in_(cancelled_digests), _CANCEL),
        _Sweep(_UNSENT & Delivery.roundup_id.in_(cancelled_roundups), _CANCEL),
        _Sweep(_PAUSED & Delivery.digest_id.in_(running_digests), _RESUME),
        _Sweep(_PAUSED & Delivery.roundup_id.in_(running_roundups), _RESUME),
        _Sweep(_PAUSED & (Delivery.kind == Kind.CORRECTION) & ~doubts.ANY_IN_DOUBT, _RESUME),
    ]
    return sweeps, select(*(exists().where(sweep.which) for sweep in sweeps))


def _waiting_for_the_ledger(tx: Tx) -> list[int]:
    """Returns the ids of the digests that have mail to send, and a card in doubt."""
    if not tx.scalar(_ANY_DOUBT):
        return []
    unfinished = select(Digest).where(
        Digest.state.in_(lifecycle.TRANSITIONS[Action.FINISH]) | Digest.id.in_(_WITH_PAUSED_MAIL)
    )
    return [digest.id for digest in tx.scalars(unfinished).all() if editions.cards_in_doubt(tx, digest)]


def update_states(tx: Tx) -> None:
    """Marks a digest as sent once nobody waits for it, or as awaiting roundups while only those remain."""
    tx.lock_editorial()
    cursors = fanout.lowest_cursors(tx)
    lowest = min(cursors.values(), default=None)
    for digest in tx.scalars(_UNFINISHED, {"lowest": lowest}).all():
        release = digest.release or 0
        unqueued = {cadence for cadence, cursor in cursors.items() if cursor < release}
        if _is_sending_its_own_mail(tx, digest, unqueued):
            continue
        if unqueued or mail_counts.has_mail(tx, digest, OPEN):
            action = Action.AWAIT_ROUNDUPS
        else:
            action = Action.FINISH
        if digest.state in lifecycle.TRANSITIONS[action]:
            lifecycle.move(digest, action)


def _is_sending_its_own_mail(tx: Tx, digest: Digest, unqueued: set[Cadence]) -> bool:
    """Returns whether more than roundups remain. Fan-out has not finished for the `unqueued` cadences."""
    if digest.state is not DigestState.SENDING:
        return False
    if Cadence.EACH in unqueued:
        return True
    unsent = exists().where(Delivery.digest_id == digest.id, Delivery.state.in_(OPEN))
    return bool(tx.scalar(select(unsent)))
