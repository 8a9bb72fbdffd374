"""What editors do to a digest after they have approved it. Each raises Conflict if its state forbids that."""

from collections import Counter
from collections.abc import Callable

from sqlalchemy import ColumnElement

from notifier.core.errors import Conflict, InvalidInput
from notifier.core.states import OPEN, DeliveryState, DigestState, ProblemKind
from notifier.core.text import count, listing
from notifier.digests import lifecycle
from notifier.digests.content import editions, losses
from notifier.digests.drafts import several_drafts
from notifier.digests.lifecycle import Action
from notifier.digests.releases import auto_pause
from notifier.digests.review import returning
from notifier.store import audit, problems
from notifier.store.models import Delivery, Digest
from notifier.store.outbox import mail_counts, mail_queue, roundups
from notifier.store.transaction import Tx

# The columns of a delivery that has not been tried yet.
_UNTRIED = {"attempts": 0, "uncertain": 0, "cancel_reason": None, "refused_at": None, "claim": None}


def send_now(tx: Tx, digest_id: int) -> None:
    """Makes an approved digest due at once. One that was released meanwhile is left as it is."""
    if lifecycle.require(tx, digest_id).release:
        return
    digest = lifecycle.claim(tx, digest_id, Action.SEND_NOW)
    digest.due_at = tx.now
    audit.record(tx, "brought forward", digest)


def take_back(tx: Tx, digest_id: int) -> None:
    """Undoes an approval. The digest's news and text are in a draft again, which auto mode leaves alone."""
    digest = lifecycle.claim(tx, digest_id, Action.TAKE_BACK)
    returning.to_draft(tx, digest, Action.TAKE_BACK, f"Taken back by {tx.actor}.", needs_editor=True)
    audit.record(tx, "taken back", digest)


def pause(tx: Tx, digest_id: int, reason: str = "") -> None:
    """Stops the digest's unsent mail, and the roundups that hold it, until it is resumed or cancelled."""
    digest = lifecycle.claim(tx, digest_id, Action.PAUSE)
    _steer(tx, digest, Action.PAUSE, event="paused", reason=reason or f"Paused by {tx.actor}.")


def resume(tx: Tx, digest_id: int) -> None:
    """Lets a paused digest go on. The automatic pause then judges only the mail that follows."""
    digest = lifecycle.claim(tx, digest_id, Action.RESUME)
    if digest.letter and editions.of_digest(tx, digest).empty:
        raise Conflict(
            "This letter would be empty, since its text names a card that readers cannot see.",
            "Make that public again, or cancel the letter.",
        )
    auto_pause.start_afresh(tx, digest)
    _steer(tx, digest, Action.RESUME, event="resumed", reason="")


def cancel(tx: Tx, digest_id: int, reason: str = "") -> None:
    """Takes the approval back, or after release stops the unsent mail. Roundups then go without it."""
    digest = lifecycle.claim(tx, digest_id, Action.CANCEL)
    if digest.state is DigestState.APPROVED:
        take_back(tx, digest_id)
        return
    # Its roundups stop being its mail, so it keeps their counts as they stand.
    _, in_roundups = roundups.mail_of(digest)
    found = mail_counts.by_state(tx, in_roundups)
    found[DeliveryState.CANCELLED] += sum(found.pop(state, 0) for state in OPEN)
    digest.tally = Counter(digest.tally) + found
    _steer(tx, digest, Action.CANCEL, event="cancelled", reason=reason or f"Cancelled by {tx.actor}.")


def retry_failures(tx: Tx, digest_id: int | None) -> int:
    """Queues failed and emptied mail again, and returns how much. Consent is checked before each one goes.

    With a digest, that is its own mail and its roundups. With None, it is all mail that is no digest's own.
    """
    if digest_id is None:
        total = _queue_again(tx, Delivery.digest_id.is_(None))
        audit.record(tx, "failures retried", detail=count(total, "mail"))
        return total
    digest = lifecycle.claim(tx, digest_id, Action.RETRY)
    total = sum(_queue_again(tx, which) for which in roundups.mail_of(digest))
    if total:
        if digest.state is not DigestState.SENDING:
            auto_pause.start_afresh(tx, digest)
        lifecycle.move(digest, Action.RETRY)
    audit.record(tx, "failures retried", digest, count(total, "mail"))
    return total


def pause_automatically(tx: Tx) -> None:
    """Pauses each digest whose mail is going badly, and tells the editors why."""
    tx.lock_editorial()
    while found := auto_pause.next_to_pause(tx):
        digest_id, reason = found
        advice = "Check the reasons on its page and where the list came from, then resume or cancel it."
        _pause_and_tell(tx, digest_id, reason, advice)


def pause_for_hidden_cards(tx: Tx) -> None:
    """Tells the editors what released digests have lost, and pauses those whose mail would lack a text."""
    tx.lock_editorial()
    for digest_id, reason in losses.take_notice(tx).items():
        advice = "Resume it to send the rest without that text, or make the card public again first."
        _pause_and_tell(tx, digest_id, reason, advice)


_BY_NAME: dict[str, Callable[[Tx, int], object]] = {
    Action.DISCARD: several_drafts.discard,
    Action.RESTORE: several_drafts.restore,
    Action.SEND_NOW: send_now,
    Action.TAKE_BACK: take_back,
    Action.PAUSE: pause,
    Action.RESUME: resume,
    Action.CANCEL: cancel,
    Action.RETRY: retry_failures,
}


def perform(tx: Tx, action: str, digest_id: int | None) -> Digest:
    """Does the action of this name, and returns the digest. Without an id, only one digest may allow it."""
    if action not in _BY_NAME:
        raise InvalidInput("A digest has no such action.", f"Choose {listing(list(_BY_NAME), 10)}.")
    if digest_id is None:
        digest_id = lifecycle.only_one(tx, Action(action))
    _BY_NAME[action](tx, digest_id)
    return lifecycle.require(tx, digest_id)


def _queue_again(tx: Tx, which: ColumnElement[bool]) -> int:
    """Queues those of these deliveries that can be retried, and returns how many."""
    retryable = which & mail_queue.RETRYABLE
    total = 0
    while moved := mail_queue.move_batch(tx, retryable, DeliveryState.WAITING, **_UNTRIED):
        total += moved
    return total


def _pause_and_tell(tx: Tx, digest_id: int, reason: str, advice: str) -> None:
    pause(tx, digest_id, reason)
    problems.report(tx, ProblemKind.AUTO_PAUSE, f"Digest {digest_id}: {reason} {advice}", about=digest_id)


def _steer(tx: Tx, digest: Digest, action: Action, *, event: audit.Action, reason: str) -> None:
    """Changes a released digest's state, and has its unsent mail follow."""
    lifecycle.move(digest, action)
    digest.reason = reason
    problems.clear(tx, ProblemKind.AUTO_PAUSE, about=digest.id)
    tx.content_moved()
    audit.record(tx, event, digest, reason)
