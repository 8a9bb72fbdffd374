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
    """Gathers the overview. It changes nothing."""
    last = tx.state(LAST_SCAN)
    unfinished = Digest.state.in_([DigestState.APPROVED, DigestState.SENDING, DigestState.PAUSED])
    drafts = draft_outlines.of_all(tx)
    return Overview(
        last_scan=last.at,
        cards=last.rows,
        draft_items=drafts[0].news,
        drafts=drafts,
        next_slot=rhythm.next_free_slot(tx),
        under_way=dict(
            tx.execute(select(Digest.id, Digest.state).where(unfinished).order_by(Digest.id)).all()
        ),
        outbox=mail_counts.counts(tx),
        oldest_waiting=mail_counts.oldest_waiting(tx),
        subscribers=directory.by_status(tx),
        roles=role_states(tx),
        problems=problem_summaries(tx),
    )


def problem_summaries(tx: Tx) -> list[ProblemSummary]:
    """What needs attention. The hold after a restore is among it, and a waiting draft is not."""
    found = [
        ProblemSummary(
            row.kind, problems.TITLES[row.kind], row.message, row.since, row.about in doubts.ACCEPTABLE
        )
        for row in problems.standing(tx)
        if row.kind not in problems.ROUTINE
    ]
    if since := tx.state(RESTORE_HOLD):
        found.insert(0, _hold(tx, since))
    return found


def _hold(tx: Tx, since: datetime) -> ProblemSummary:
    if tx.state(COPIED_AWAY):
        return ProblemSummary(ProblemKind.RESTORED, "Sending is held after a move", _AFTER_COPY, since)
    return ProblemSummary(ProblemKind.RESTORED, problems.TITLES[ProblemKind.RESTORED], AFTER_RESTORE, since)


def proof(site: Site, challenge: str) -> str:
    """A signature of `challenge`, by which `doctor` tells this installation from another at its address."""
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
    """Whether the scheduler and the sender have run lately, on any host."""
    ran = {"scheduler": tx.state(SCHEDULER_RAN), "sender": tx.state(SENDER_RAN)}
    return {
        role: "never ran" if at is None else "stalled" if abs(tx.now - at) > STALLED_AFTER else "ok"
        for role, at in ran.items()
    }
