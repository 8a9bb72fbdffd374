"""The audit trail: who did what, and when. It never holds a reader's address."""

from collections.abc import Sequence

from sqlalchemy import select

from notifier.site import Tx
from notifier.store.models import Event

# The actor of what a scan found in the ledger.
LEDGER = "ledger"


def record(tx: Tx, action: str, target: str = "", detail: str = "") -> None:
    """`target` is "digest 3", "card helm" or "subscriber 7"."""
    tx.add(Event(at=tx.now, actor=tx.actor, action=action, target=target, detail=detail))


def history(tx: Tx, target: str, limit: int = 100) -> Sequence[Event]:
    newest = select(Event).where(Event.target == target).order_by(Event.id.desc())
    return tx.scalars(newest.limit(limit)).all()
