"""Trouble that needs a person. Any layer may record it; a job tells the editors."""

import logging
from collections.abc import Sequence

from sqlalchemy import bindparam, delete, select, update

from notifier.core.states import ProblemKind
from notifier.store.models import Problem
from notifier.store.transaction import Tx

log = logging.getLogger(__name__)


TITLES = {
    ProblemKind.DRAFT: "A draft is waiting",
    ProblemKind.AUTO: "The draft needs an editor",
    ProblemKind.SENT_BACK: "A digest was sent back",
    ProblemKind.REVIEW: "A draft waits for your review",
    ProblemKind.REVIEWED: "Your draft was sent back",
    ProblemKind.LEDGER: "The ledger cannot be read",
    ProblemKind.ROWS: "Some ledger rows were skipped",
    ProblemKind.OUTSIDE: "Files that look like cards are left out",
    ProblemKind.DOUBT: "The ledger is in doubt",
    ProblemKind.AT_RISK: "The ledger has moved under an approved digest",
    ProblemKind.TEXT: "A released digest's text needs a look",
    ProblemKind.WELCOME: "Welcome mails are waiting",
    ProblemKind.RELAY: "Mail is held",
    ProblemKind.TEMPLATE: "A mail cannot be made",
    ProblemKind.AUTO_PAUSE: "A digest paused itself",
    ProblemKind.REQUESTS_PAUSED: "Requests to reconfirm are paused",
    ProblemKind.MAILBOX: "The bounce mailbox cannot be read",
    ProblemKind.FLOOD: "The signup form is flooded",
    ProblemKind.RESTORED: "Sending is held after a restore",
}
# These need a person too, but nothing is wrong.
ROUTINE = (ProblemKind.DRAFT, ProblemKind.REVIEW, ProblemKind.OUTSIDE)

# Every scan and every job runs these several times, so they are built once.
_IS_NAMED = (Problem.kind == bindparam("its_kind")) & (Problem.about == bindparam("its_about"))
_MESSAGE = select(Problem.message).where(_IS_NAMED)
_CLEAR = delete(Problem).where(_IS_NAMED)
_STANDING = select(Problem).order_by(Problem.since, Problem.kind, Problem.about)


def report(tx: Tx, kind: ProblemKind, text: str, about: object = "") -> None:
    """Records and logs a problem, or rewords one that stands. `about` tells apart several of one kind."""
    if message(tx, kind, about) == text:
        return
    row = tx.upsert(Problem).values(kind=kind, about=str(about), message=text, since=tx.now)
    tx.execute(row.on_conflict_do_update(index_elements=["kind", "about"], set_={"message": text}))
    if kind in ROUTINE:
        log.info("%s", TITLES[kind])  # its message may name a colleague
    else:
        log.warning("%s: %s", TITLES[kind], text)


def clear(tx: Tx, kind: ProblemKind, about: object = "") -> None:
    """Ends a problem. It is safe to call when there is none."""
    tx.affected(_CLEAR, _naming(kind, about))


def set_to(tx: Tx, kind: ProblemKind, text: str | None, about: object = "") -> None:
    """Reports the problem, or without a text ends it."""
    if text:
        report(tx, kind, text, about)
    else:
        clear(tx, kind, about)


def mark_told(tx: Tx, problem: Problem) -> None:
    """Notes that the editors have just been mailed about it. That ends one which they hear of only once."""
    if problem.kind is ProblemKind.OUTSIDE:
        clear(tx, problem.kind, problem.about)
        return
    # Not through the object: another host may have cleared the problem meanwhile.
    telling = update(Problem).where(_IS_NAMED).values(told_at=tx.now)
    tx.affected(telling, _naming(problem.kind, problem.about))


def find(tx: Tx, kind: ProblemKind) -> Problem | None:
    """Returns one standing problem of this kind, or None if there is none."""
    return tx.scalar(select(Problem).where(Problem.kind == kind).limit(1))


def message(tx: Tx, kind: ProblemKind, about: object = "") -> str | None:
    """Returns what one problem says, or None if it does not stand."""
    return tx.scalar(_MESSAGE, _naming(kind, about))


def standing(tx: Tx) -> Sequence[Problem]:
    """Returns every problem that has not ended, oldest first."""
    return tx.scalars(_STANDING).all()


def _naming(kind: ProblemKind, about: object) -> dict[str, object]:
    """Returns the parameters by which `_IS_NAMED` finds one problem."""
    return {"its_kind": kind, "its_about": str(about)}
