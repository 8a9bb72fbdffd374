"""A digest's lifecycle: which action is allowed in which state, and the state that it leads to.

A digest's state is set nowhere else, and the desk, the command line and the API offer what this table allows.
"""

from enum import StrEnum

from sqlalchemy import select

from notifier.core.errors import Conflict, NotFound
from notifier.core.states import DigestState
from notifier.core.text import listing
from notifier.store.models import Digest
from notifier.store.outbox import mail_counts
from notifier.store.transaction import Tx


class Action(StrEnum):
    """What can happen to a digest. Commands, routes and JSON name an action by its value."""

    APPROVE = "approve"
    DISCARD = "discard"
    RESTORE = "restore"
    SEND_NOW = "send-now"
    TAKE_BACK = "take-back"
    PAUSE = "pause"
    RESUME = "resume"
    CANCEL = "cancel"
    RETRY = "retry"
    # The scheduler's own.
    RELEASE = "release"
    SEND_BACK = "send-back"
    REOPEN = "reopen"
    AWAIT_ROUNDUPS = "await-roundups"
    FINISH = "finish"


DRAFT, APPROVED, RETURNED = DigestState.DRAFT, DigestState.APPROVED, DigestState.RETURNED
SENDING, PAUSED, CANCELLED = DigestState.SENDING, DigestState.PAUSED, DigestState.CANCELLED
AWAITING_ROUNDUPS, SENT, DISCARDED = DigestState.AWAITING_ROUNDUPS, DigestState.SENT, DigestState.DISCARDED

# Action -> {the state that it is allowed in: the state that it leads to}
EDITORS_TRANSITIONS = {
    Action.APPROVE: {DRAFT: APPROVED},
    Action.DISCARD: {DRAFT: DISCARDED},
    Action.RESTORE: {DISCARDED: DRAFT},
    Action.SEND_NOW: {APPROVED: APPROVED},
    Action.TAKE_BACK: {APPROVED: RETURNED},
    Action.PAUSE: {SENDING: PAUSED, AWAITING_ROUNDUPS: PAUSED},
    Action.RESUME: {PAUSED: SENDING},
    Action.CANCEL: {APPROVED: RETURNED, SENDING: CANCELLED, PAUSED: CANCELLED, AWAITING_ROUNDUPS: CANCELLED},
    Action.RETRY: {SENDING: SENDING, PAUSED: PAUSED, AWAITING_ROUNDUPS: SENDING, SENT: SENDING},
}
TRANSITIONS = {
    **EDITORS_TRANSITIONS,
    Action.RELEASE: {APPROVED: SENDING},
    Action.SEND_BACK: {APPROVED: RETURNED},
    # One that does not rejoin the collecting draft is a draft by itself.
    Action.REOPEN: {RETURNED: DRAFT},
    # A reader who takes back their leaving is owed a roundup of digests that were sent already.
    Action.AWAIT_ROUNDUPS: {SENDING: AWAITING_ROUNDUPS, SENT: AWAITING_ROUNDUPS},
    Action.FINISH: {SENDING: SENT, AWAITING_ROUNDUPS: SENT},
}


def require(tx: Tx, digest_id: int) -> Digest:
    """Returns the digest as it is stored now. Raises NotFound."""
    digest = None
    if 0 < digest_id < 2**31:  # the range of the column
        digest = tx.get(Digest, digest_id, populate_existing=True)
    if digest is None:
        raise NotFound(
            f"There is no digest {digest_id}.", "Check its number.", hint="`notifier digest list` shows them."
        )
    return digest


def claim(tx: Tx, digest_id: int, action: Action) -> Digest:
    """Takes the editorial lock, and returns the digest. Raises Conflict unless its state allows `action`."""
    tx.lock_editorial()
    digest = require(tx, digest_id)
    if digest.state in TRANSITIONS[action]:
        return digest
    cause = f'Digest {digest_id} is {shown_state(digest)}, so "{action}" does not apply.'
    if digest.release and action is Action.TAKE_BACK:
        cause += " It is already released."
    others = listing([f'"{other}"' for other in allowed(tx, digest)]) or "nothing"
    raise Conflict(cause, f"It allows {others} now.")


def move(digest: Digest, action: Action) -> None:
    """Sets the state that `action` leads to. The caller has the editorial lock and has checked it."""
    digest.state = TRANSITIONS[action][digest.state]


def allowed(tx: Tx, digest: Digest) -> list[Action]:
    """Returns what an editor can do to the digest now. A retry is offered only if there is mail for it."""
    actions = [action for action, states in EDITORS_TRANSITIONS.items() if digest.state in states]
    if Action.RETRY in actions and not mail_counts.has_retryable_mail(tx, digest):
        actions.remove(Action.RETRY)
    return actions


def only_one(tx: Tx, action: Action) -> int:
    """Returns the id of the one digest that allows `action`. Raises Conflict if none or several do."""
    fitting = tx.scalars(select(Digest).where(Digest.state.in_(TRANSITIONS[action]))).all()
    # Those that only await roundups are many, and would hide the one that is sending. They show as sent, so
    # only a pause, which can be undone, falls back on them.
    ids = [one.id for one in fitting if one.state is not AWAITING_ROUNDUPS]
    if not ids and action is Action.PAUSE:
        ids = [one.id for one in fitting]
    if len(ids) != 1:
        raise Conflict(
            f'{len(ids) or "No"} digests allow "{action}".',
            "Name one.",
            hint="`notifier digest list` shows them.",
        )
    return ids[0]


def shown_state(digest: Digest) -> DigestState:
    """Returns the state as JSON and the desk give it. There, a digest that awaits roundups is sent."""
    if digest.state is AWAITING_ROUNDUPS:
        return SENT
    return digest.state
