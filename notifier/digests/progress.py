"""Keeps released digests and their mail in step. The scheduler calls both functions at every tick."""

from sqlalchemy import exists, select

from notifier.digests import fanout, lifecycle
from notifier.digests.lifecycle import Action
from notifier.domain.follows import Cadence
from notifier.domain.states import OPEN, CancelReason, DeliveryState, DigestState
from notifier.outbox import counts, queue, roundups
from notifier.site import Tx
from notifier.store.models import Delivery, Digest, Roundup, RoundupPart

_UNSENT = Delivery.state.in_([DeliveryState.WAITING, DeliveryState.PAUSED])
_PAUSED = Delivery.state == DeliveryState.PAUSED
_IS_CANCELLED, _IS_PAUSED = Digest.state == DigestState.CANCELLED, Digest.state == DigestState.PAUSED
_TO_CANCEL = (
    _UNSENT & Delivery.digest_id.in_(select(Digest.id).where(_IS_CANCELLED)),
    _UNSENT & Delivery.roundup_id.in_(select(Roundup.id).except_(roundups.holding(~_IS_CANCELLED))),
)
_TO_RESUME = (
    _PAUSED & Delivery.digest_id.in_(select(Digest.id).where(~_IS_PAUSED, ~_IS_CANCELLED)),
    _PAUSED & Delivery.roundup_id.in_(select(Roundup.id).except_(roundups.holding(_IS_PAUSED))),
)
_IN_AN_OPEN_ROUNDUP = select(RoundupPart.digest_id).where(
    exists().where(Delivery.roundup_id == RoundupPart.roundup_id, Delivery.state.in_(OPEN))
)


def sweep_batch(tx: Tx) -> int:
    """Cancels a batch of the mail of cancelled digests, or resumes that of resumed ones. Returns how much."""
    reason = CancelReason.DIGEST_CANCELLED
    cancelled = sum(
        queue.move_batch(tx, which, DeliveryState.CANCELLED, cancel_reason=reason) for which in _TO_CANCEL
    )
    return cancelled or sum(queue.move_batch(tx, which, DeliveryState.WAITING) for which in _TO_RESUME)


def update_states(tx: Tx) -> None:
    """Marks a digest as sent once nobody waits for it, or as awaiting roundups while only those remain."""
    tx.lock_editorial()
    queued_until = fanout.lowest_cursors(tx)
    for_everyone = min(queued_until.values())
    owed_again = (Digest.state == DigestState.SENT) & (
        (Digest.release > for_everyone) | Digest.id.in_(_IN_AN_OPEN_ROUNDUP)
    )
    unfinished = Digest.state.in_(lifecycle.TRANSITIONS[Action.FINISH])
    for digest in tx.scalars(select(Digest).where(unfinished | owed_again)).all():
        release, unsent = (
            digest.release or 0,
            exists().where(Delivery.digest_id == digest.id, Delivery.state.in_(OPEN)),
        )
        if digest.state is DigestState.SENDING and (
            release > queued_until[Cadence.EACH] or tx.scalar(select(unsent))
        ):
            continue
        owed = release > for_everyone or counts.has_mail(tx, digest, OPEN)
        if digest.state in lifecycle.TRANSITIONS[action := Action.AWAIT_ROUNDUPS if owed else Action.FINISH]:
            lifecycle.move(digest, action)
