"""Trouble that needs a person. Any layer may record it; a job tells the editors."""

import logging
from collections.abc import Sequence
from enum import StrEnum

from sqlalchemy import delete, select, update

from notifier.site import Tx
from notifier.store.models import Problem

log = logging.getLogger(__name__)


class Cause(StrEnum):
    DRAFT = "draft"
    AUTO = "auto"
    SENT_BACK = "sent-back"
    LEDGER = "ledger"
    ROWS = "rows"
    RELAY = "relay"
    TEMPLATE = "template"
    BRAKE = "brake"
    MAILBOX = "mailbox"
    RESTORED = "restored"


TITLES = {
    Cause.DRAFT: "A draft is waiting",
    Cause.AUTO: "The draft needs an editor",
    Cause.SENT_BACK: "A digest was sent back",
    Cause.LEDGER: "The ledger cannot be read",
    Cause.ROWS: "Some ledger rows were skipped",
    Cause.RELAY: "Mail is held",
    Cause.TEMPLATE: "A mail cannot be made",
    Cause.BRAKE: "A digest paused itself",
    Cause.MAILBOX: "The bounce mailbox cannot be read",
    Cause.RESTORED: "Sending is held after a restore",
}


def report(tx: Tx, cause: Cause, message: str, about: object = "") -> None:
    """Record or reword a problem. `about` tells apart several with one cause."""
    key = _key(cause, about)
    if tx.scalar(select(Problem.message).where(Problem.key == key)) == message:
        return
    row = tx.upsert(Problem).values(key=key, message=message, since=tx.now)
    tx.execute(row.on_conflict_do_update(index_elements=[Problem.key], set_={"message": message}))
    log.log(logging.INFO if cause is Cause.DRAFT else logging.WARNING, "%s: %s", TITLES[cause], message)


def clear(tx: Tx, cause: Cause, about: object = "") -> None:
    tx.execute(delete(Problem).where(Problem.key == _key(cause, about)))


def mark_told(tx: Tx, problem: Problem) -> None:
    # Not through the object: another host may have cleared the problem meanwhile.
    tx.affected(update(Problem).where(Problem.key == problem.key).values(told_at=tx.now))


def stands(tx: Tx, cause: Cause) -> bool:
    return tx.scalar(select(Problem.key).where(Problem.key == cause)) is not None


def standing(tx: Tx) -> Sequence[Problem]:
    return tx.scalars(select(Problem).order_by(Problem.since, Problem.key)).all()


def cause_of(key: str) -> Cause:
    return Cause(key.partition(":")[0])


def _key(cause: Cause, about: object) -> str:
    return f"{cause}:{about}" if about else str(cause)
