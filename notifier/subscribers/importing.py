"""Imports a list of subscribers. It never revives or mails anyone who left."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import IO, Any, Literal

from sqlalchemy import delete, select

from notifier.common.text import count, listing
from notifier.common.times import say_date
from notifier.domain.follows import Cadence, Follows
from notifier.domain.states import SUBSCRIBED, Status
from notifier.files.dates import DateOrder
from notifier.outbox.queue import BATCH
from notifier.site import WRITERS_GAP, Site, Tx
from notifier.store import audit
from notifier.store.models import Erased, Signup, Subscriber
from notifier.subscribers import consent, feedback, leaving
from notifier.subscribers.directory import PENDING
from notifier.subscribers.layouts import OURS, UNKNOWN
from notifier.subscribers.staging import Skipped, Staged, Staging

Mode = Literal["consented", "reconfirm"]

_LISTMONK = (
    "In a listmonk export, people who left can still read `enabled`. "
    "It must be of one list, filtered to confirmed subscriptions."
)


@dataclass
class Report:
    dry_run: bool
    rows: int = 0
    layouts: list[str] = field(default_factory=list)
    added: int = 0
    asked: int = 0
    unchanged: int = 0
    suppressed: int = 0
    unsubscribed: int = 0
    without_proof: int = 0
    warnings: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    def in_words(self) -> list[str]:
        amounts = {
            "asked to confirm": self.asked,
            "already known": self.unchanged,
            "kept as suppressions": self.suppressed,
            "unsubscribed, having left since": self.unsubscribed,
            "not subscribed, each with its line and reason": len(self.skipped),
            "with no proof of confirmation in the file": self.without_proof,
        }
        first = f"Read {count(self.rows, 'row')} ({listing(self.layouts)}): {self.added:,} subscribed."
        return [first, *(f"{number:,} {what}." for what, number in amounts.items() if number)]


def import_list(
    site: Site,
    actor: str,
    stream: IO[bytes],
    name: str,
    mode: Mode,
    *,
    dry_run: bool = False,
    date_order: DateOrder | None = None,
    progress: Callable[[str, int], None] = lambda _step, _rows: None,
) -> Report:
    """The whole file is read first. It is then stored in batches, and safe to run again if cut short."""
    with closing(Staging(site.keys, date_order)) as staging:
        staging.load(stream, name, lambda rows: progress("Reading", rows))
        report = Report(dry_run, staging.rows, staging.layouts, skipped=staging.skipped)
        people = staging.people()
        while batch := list(islice(people, BATCH)):
            with site.read() if dry_run else site.write(actor) as tx:
                _Batch(tx, staging, mode, report).store(batch)
            progress("Storing", len(batch))
            time.sleep(WRITERS_GAP)
    report.skipped.sort()
    report.warnings += [_LISTMONK] * ("listmonk" in report.layouts)
    if not dry_run:
        with site.write(actor) as tx:
            counts = f"{report.added} added, {report.asked} asked, {report.unsubscribed} unsubscribed"
            audit.record(tx, "subscribers imported", detail=f"{mode}: {counts}")
    return report


class _Batch:
    def __init__(self, tx: Tx, staging: Staging, mode: Mode, report: Report) -> None:
        self.tx, self.staging, self.mode, self.report = tx, staging, mode, report
        self.new: list[dict[str, Any]] = []
        self.attested = f"Imported on {say_date(tx.now.date())}, attested as opted in by {tx.actor}."

    def store(self, batch: Sequence[Staged]) -> None:
        tx, keys = self.tx, [row.key for row in batch]
        if not self.report.dry_run:
            tx.lock("imports")
        known = select(Subscriber.key, Subscriber.status, Subscriber.consented_at).where(
            Subscriber.key.in_(keys)
        )
        stored = {key: (status, at) for key, status, at in tx.execute(known)}
        erased = set(tx.scalars(select(Erased.key).where(Erased.key.in_(keys))))
        asked = set(tx.scalars(select(Signup.key).where(Signup.key.in_(keys), Signup.expires_at > tx.now)))
        refusing = feedback.refusing(tx, keys)
        for row in batch:
            reason: str | None
            if row.key in erased:
                reason = "they had their data erased, and must sign up themselves"
            elif row.key in stored:
                reason = self._known(row, *stored[row.key])
            elif row.key in refusing:
                reason = "an earlier mail to them bounced or drew a complaint"
            else:
                reason = self._unknown(row, row.key in asked)
            if reason:
                self.report.skipped.append(Skipped(row.file, row.line, reason))
        if self.new and not self.report.dry_run:
            fresh = {"cursor": tx.latest_release(), "slot_after": tx.now, "backlog": 0}
            tx.insert_many(Subscriber, list(self.new[0]), [tuple(row.values()) for row in self.new], **fresh)
            leavers = [
                row["key"] for row in self.new if row["key"] in asked and row["status"] not in SUBSCRIBED
            ]
            tx.affected(delete(Signup).where(Signup.key.in_(leavers)))

    def _known(self, row: Staged, status: str, consented_at: datetime | None) -> str | None:
        person = row.person
        if person.status in (PENDING, UNKNOWN):
            return f"{person.because}; they stay {status} here"
        if person.status == Status.ACTIVE and status not in SUBSCRIBED:
            return f"they are {status} here, and only a new signup brings them back"
        left_at = self.staging.time(person.left_at)
        came_back = status in SUBSCRIBED and left_at and consented_at and consented_at > left_at
        if person.status == Status.ACTIVE or came_back or not leaving.outranks(person.status, status):
            self.report.unchanged += 1
            return None
        self.report.unsubscribed += status in SUBSCRIBED
        if not self.report.dry_run:
            leaving.stop(self.tx, row.key, Status(person.status))
        return f"{person.because}; now {person.status} here too"

    def _unknown(self, row: Staged, already_asked: bool) -> str | None:
        person, report = row.person, self.report
        if person.status == PENDING and OURS in report.layouts and not (already_asked or report.dry_run):
            consent.keep_request(
                self.tx, person.email, Follows.load(person.follows), Cadence(person.cadence), "import"
            )
        if person.status in (PENDING, UNKNOWN):
            return f"{person.because}, so not mailable"
        if person.status != Status.ACTIVE:
            report.suppressed += 1
            self._add(row)
            return f"{person.because}; kept as {person.status}, never to be mailed"
        report.without_proof += not person.proven
        if self.mode == "consented":
            report.added += 1
            self._add(row)
        elif already_asked:
            return "they already have a request to confirm"
        else:
            report.asked += 1
            if not report.dry_run:
                follows = Follows.load(person.follows)
                consent.open_request(
                    self.tx, person.email, follows, Cadence(person.cadence), consent.RECONFIRMATION
                )
        return None

    def _add(self, row: Staged) -> None:
        person, active = row.person, row.person.status == Status.ACTIVE
        paused_until = self.staging.time(person.paused_until)
        self.new.append(
            {
                "key": row.key,
                "email": person.email,
                "status": Status.PAUSED if active and paused_until else person.status,
                "follows": Follows.load(person.follows),
                "cadence": person.cadence,
                "paused_until": paused_until,
                "consented_at": self.staging.time(person.consented_at),
                "consent_source": person.source or "import",
                "consent_wording": person.wording or (self.attested if active else ""),
                "left_at": self.staging.time(person.left_at),
            }
        )
