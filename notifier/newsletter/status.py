"""How the installation stands, for the desk, `status`, /healthz and /metrics."""

import shutil
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import select

from notifier.cards.scan import doubts
from notifier.core.states import DigestState, ProblemKind
from notifier.digests import rhythm
from notifier.digests.drafts import draft_outlines
from notifier.digests.drafts.draft_outlines import DraftOutline
from notifier.site import Site
from notifier.store import problems
from notifier.store.models import Digest
from notifier.store.outbox import mail_counts
from notifier.store.outbox.mail_counts import Counts
from notifier.store.state_keys import COPIED_AWAY, LAST_SCAN, RESTORE_HOLD, SCHEDULER_RAN, SENDER_RAN
from notifier.store.transaction import Tx
from notifier.subscribers import directory, spool_folder

RoleState = Literal["ok", "stalled", "never ran"]

# Long enough for cron, every few minutes, to stand in for the service.
STALLED_AFTER = timedelta(minutes=10)
# With fewer bytes free, even a small change may not be stored.
_FULL_BELOW = 1024 * 1024
AFTER_RESTORE = (
    "What happened after the backup is undone. Those who left or were erased, removed editors and revoked "
    "tokens stay out, and hidden cards and withdrawn items stay down, as far as the replaced database could "
    "be read. If it was lost, redo those, as by importing a later export. Changes that were announced since "
    "are news again: `notifier baseline` drops them. Then run `notifier lift-hold`."
)
_AFTER_COPY = (
    "This database was copied to another, and both would send the same mail. "
    "Set database.url to the new one. If that was never used and you stay here, run `notifier lift-hold`."
)


@dataclass(frozen=True)
class ProblemSummary:
    """A problem as the desk and `status` show it."""

    cause: ProblemKind
    title: str
    message: str
    since: datetime
    # Whether `scan --accept` ends it.
    acceptable: bool = False


@dataclass(frozen=True)
class Overview:
    """How the installation stands. Its fields are the keys of `status --json`."""

    last_scan: datetime | None
    cards: int
    # Those of the collecting draft.
    draft_items: int
    # The collecting draft comes first.
    drafts: list[DraftOutline]
    # The first slot of `digest.schedule` for which nothing is approved.
    next_slot: datetime | None
    # Digest id -> state, for those that are approved, sending or paused.
    under_way: dict[int, DigestState]
    outbox: Counts
    oldest_waiting: datetime | None
    subscribers: dict[str, int]
    roles: dict[str, RoleState]
    problems: list[ProblemSummary]


def status(tx: Tx) -> Overview:
    """Returns the overview, and changes nothing."""
    last = tx.state(LAST_SCAN)
    unfinished = Digest.state.in_([DigestState.APPROVED, DigestState.SENDING, DigestState.PAUSED])
    under_way = select(Digest.id, Digest.state).where(unfinished).order_by(Digest.id)
    drafts = draft_outlines.of_all(tx)
    return Overview(
        last_scan=last.at,
        cards=last.rows,
        draft_items=drafts[0].news,
        drafts=drafts,
        next_slot=rhythm.next_free_slot(tx),
        under_way=dict(tx.execute(under_way).all()),
        outbox=mail_counts.counts(tx),
        oldest_waiting=mail_counts.oldest_waiting(tx),
        subscribers=directory.by_status(tx),
        roles=role_states(tx),
        problems=problem_summaries(tx),
    )


def problem_summaries(tx: Tx) -> list[ProblemSummary]:
    """Returns what is wrong, with a hold after a restore or a move first.

    Routine calls for an editor, such as a draft that waits, are left out.
    """
    found = []
    if since := tx.state(RESTORE_HOLD):
        found.append(_hold(tx, since))
    for row in problems.standing(tx):
        if row.kind in problems.ROUTINE:
            continue
        summary = ProblemSummary(
            cause=row.kind,
            title=problems.TITLES[row.kind],
            message=row.message,
            since=row.since,
            acceptable=row.about in doubts.ACCEPTABLE,
        )
        found.append(summary)
    return found


def _hold(tx: Tx, since: datetime) -> ProblemSummary:
    cause = ProblemKind.RESTORED
    if tx.state(COPIED_AWAY):
        return ProblemSummary(cause, title="Sending is held after a move", message=_AFTER_COPY, since=since)
    return ProblemSummary(cause, title=problems.TITLES[cause], message=AFTER_RESTORE, since=since)


def proof(site: Site, challenge: str) -> str:
    """Returns a signature by which `doctor` tells this installation from another at its address."""
    return site.keys.sign("doctor", challenge)


def storage_trouble(site: Site) -> dict[str, str]:
    """Returns what is wrong with storing on this host, as keys for /healthz. It is empty if all is well."""
    trouble = {}
    if is_disk_full(site):
        trouble["disk"] = "full"
    if spool_folder.keys(site):
        trouble["unsubscribes"] = "waiting"
    return trouble


def is_disk_full(site: Site) -> bool:
    """Returns whether the disk of our own folder, which holds a SQLite database too, has no room left."""
    return site.folder.is_dir() and shutil.disk_usage(site.folder).free < _FULL_BELOW


def role_states(tx: Tx) -> dict[str, RoleState]:
    """Returns whether the scheduler and the sender have run lately, on any host."""
    return {
        "scheduler": role_state(tx.state(SCHEDULER_RAN), tx.now),
        "sender": role_state(tx.state(SENDER_RAN), tx.now),
    }


def role_state(ran_at: datetime | None, now: datetime) -> RoleState:
    """Returns the state of a role that last ran then. A time far ahead proves no more than an old one."""
    if ran_at is None:
        return "never ran"
    if abs(now - ran_at) > STALLED_AFTER:
        return "stalled"
    return "ok"
