"""The audit trail: who did what, and when. It never holds a reader's address."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from sqlalchemy import Select, select

from notifier.core.states import Role, TargetKind
from notifier.store.models import Digest, Event, Subscriber
from notifier.store.transaction import Tx

# The actors of what a scan found in the ledger, and of what readers did themselves.
LEDGER = "ledger"
READER = "reader"

# The stored code of each thing that can happen.
Action = Literal[
    "draft edited", "text confirmed", "items reordered", "items held", "items put back", "items dismissed",
    "dismissal undone", "test sent", "approved", "brought forward", "taken back", "sent back", "released",
    "paused", "resumed", "cancelled", "failures retried", "item corrected", "item withdrawn", "note mailed",
    "text edited on the web", "draft started", "draft discarded", "draft restored", "draft addressed",
    "items moved", "card featured", "feature removed", "sections changed", "image added",
    "standing text edited", "review requested", "changes requested",
    "created", "changed", "hidden", "returned", "card added", "card edited", "card removed", "card renamed",
    "move undone", "card hidden", "card unhidden", "card listed", "items listed without mail",
    "cards imported", "scanned", "doubts accepted", "ledger baselined",
    "signup requested", "confirmed", "follows added", "choices changed", "pause ended", "unsubscribed",
    "bounced", "complained", "unsubscribe undone", "bounce undone", "bounces undone", "erased",
    "subscribers imported",
    "subscribers exported", "requests paused", "requests resumed", "requests cancelled",
    "editor added", "admin added", "editor removed", "editor invited", "admin invited", "role changed",
    "writer added", "writer invited",
    "invitation accepted", "password changed", "signed in", "signed out",
    "token created", "token revoked", "restored from a backup", "hold lifted", "hold overruled",
]  # fmt: skip
# A text is a card's id.
Target = Digest | Subscriber | str

_ONE_SITTING = timedelta(minutes=15)
# Events about a subscriber are only for admins too. The last three can be about an address that is none.
_ONLY_FOR_ADMINS: tuple[Action, ...] = (
    "token created",
    "token revoked",
    "signup requested",
    "unsubscribed",
    "erased",
)


def record(tx: Tx, action: Action, about: Target | None = None, detail: str = "", *, actor: str = "") -> None:
    """Adds an event in the name of `actor`, or else of the transaction's."""
    event = Event(
        at=tx.now, actor=actor or tx.actor, action=action, target_kind=None, target="", detail=detail
    )
    if about:
        event.target_kind, event.target = _identify(about)
    tx.add(event)


def record_once(tx: Tx, action: Action, about: Target, detail: str) -> None:
    """Adds an event, unless it repeats what this actor has just done, as automatic saving does."""
    for last in history(tx, about, limit=1):
        is_the_same = (last.actor, last.action, last.detail) == (tx.actor, action, detail)
        if is_the_same and tx.now - last.at < _ONE_SITTING:
            return
    record(tx, action, about, detail)


def record_role(tx: Tx, email: str, role: Role) -> None:
    """Adds the event that an editor has a new role, which is its `target`.

    The detail is the bare address, as for every account, since a restore finds changed accounts by it.
    """
    tx.add(Event(at=tx.now, actor=tx.actor, action="role changed", target=str(role), detail=email))


def history(tx: Tx, about: Target, limit: int = 100) -> Sequence[Event]:
    """Returns the events of one digest, subscriber or card, newest first."""
    kind, name = _identify(about)
    theirs = select(Event).where(Event.target_kind == kind, Event.target == name)
    return tx.scalars(theirs.order_by(Event.id.desc()).limit(limit)).all()


def trail(*, admin: bool) -> Select[Event]:
    """Returns a query for what editors and the scheduler did, newest first.

    Only admins see the events of subscribers and tokens.

    What scans saw and what readers did is left to the `history` of each card and subscriber. So is that a
    card was created: one import may do that to thousands, and has an event of its own.
    """
    by_editors = select(Event).where(Event.actor.not_in([LEDGER, READER]), Event.action != "created")
    events = by_editors.order_by(Event.id.desc())
    if admin:
        return events
    about_a_subscriber = Event.target_kind.is_not_distinct_from(TargetKind.SUBSCRIBER)
    private = about_a_subscriber | Event.action.in_(_ONLY_FOR_ADMINS)
    return events.where(~private)


def _identify(about: Target) -> tuple[TargetKind, str]:
    if isinstance(about, str):
        return TargetKind.CARD, about
    if isinstance(about, Digest):
        return TargetKind.DIGEST, str(about.id)
    return TargetKind.SUBSCRIBER, str(about.id)
