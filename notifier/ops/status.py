"""How the installation stands, for the desk, `status`, /healthz and /metrics."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from sqlalchemy import select

from notifier.delivery import dispatch
from notifier.domain.states import DigestState
from notifier.drafts import draft
from notifier.ledger import scan
from notifier.outbox import counts
from notifier.outbox.counts import Counts
from notifier.service import jobs
from notifier.site import Site, Tx
from notifier.store import problems
from notifier.store.models import Digest
from notifier.subscribers import directory

Pulse = Literal["ok", "stalled", "never ran"]

# Long enough for cron, every few minutes, to stand in for the service.
STALLED_AFTER = timedelta(minutes=10)


@dataclass(frozen=True)
class Trouble:
    cause: str
    title: str
    message: str
    since: datetime


@dataclass(frozen=True)
class Status:
    last_scan: datetime | None
    cards: int
    draft_items: int
    # Digest id -> state, for those that are approved, sending or paused.
    under_way: dict[int, str]
    outbox: Counts
    oldest_waiting: datetime | None
    subscribers: dict[str, int]
    roles: dict[str, Pulse]
    problems: list[Trouble]


def status(tx: Tx) -> Status:
    last = scan.last(tx)
    unfinished = Digest.state.in_([DigestState.APPROVED, DigestState.SENDING, DigestState.PAUSED])
    return Status(
        last_scan=datetime.fromtimestamp(last.timestamp, UTC) if last.timestamp else None,
        cards=last.rows,
        draft_items=draft.size_and_age(tx)[0],
        under_way=dict(
            tx.execute(select(Digest.id, Digest.state).where(unfinished).order_by(Digest.id)).all()
        ),
        outbox=counts.counts(tx),
        oldest_waiting=counts.oldest_waiting(tx),
        subscribers=directory.by_status(tx),
        roles=pulses(tx),
        problems=troubles(tx),
    )


def troubles(tx: Tx) -> list[Trouble]:
    found = ((problems.cause_of(row.key), row) for row in problems.standing(tx))
    return [
        Trouble(cause, problems.TITLES[cause], row.message, row.since)
        for cause, row in found
        if cause is not problems.Cause.DRAFT
    ]


def proof(site: Site, challenge: str) -> str:
    """Lets `doctor` tell this installation from any other that answers at its address."""
    return site.keys.sign("doctor", challenge)


def pulses(tx: Tx) -> dict[str, Pulse]:
    def pulse(key: str) -> Pulse:
        beat = tx.state(key)
        if beat is None:
            return "never ran"
        return "stalled" if tx.now - datetime.fromtimestamp(beat, UTC) > STALLED_AFTER else "ok"

    return {"scheduler": pulse(jobs.HEARTBEAT), "sender": pulse(dispatch.HEARTBEAT)}
