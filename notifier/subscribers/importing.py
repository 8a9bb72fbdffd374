"""Imports a list of subscribers. It never revives or mails anyone who left."""

import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from typing import IO, Any, Literal, NamedTuple

from sqlalchemy import delete, select, update

from notifier.common.text import count, listing, shorten
from notifier.domain.follows import Cadence, Follows
from notifier.domain.states import SUBSCRIBED, Status
from notifier.ledger import catalogue
from notifier.outbox.queue import BATCH
from notifier.site import WRITERS_GAP, Site, Tx
from notifier.store import audit
from notifier.store.models import Erased, Signup, Subscriber
from notifier.subscribers import consent, feedback, leaving, reconfirmation
from notifier.subscribers.directory import PENDING
from notifier.subscribers.lists.findings import Finding
from notifier.subscribers.lists.layouts import OURS
from notifier.subscribers.lists.options import ListOptions
from notifier.subscribers.lists.plan import make_plans
from notifier.subscribers.lists.report import ImportReport, Skipped, Unsettled
from notifier.subscribers.lists.rows import Person
from notifier.subscribers.lists.staging import Staged, Staging
from notifier.subscribers.lists.survey import survey
from notifier.subscribers.lists.vocabulary import UNKNOWN

Mode = Literal["consented", "reconfirm"]
Progress = Callable[[str, int], None]


def import_list(
    site: Site,
    actor: str,
    stream: IO[bytes],
    name: str,
    mode: Mode,
    options: ListOptions | None = None,
    *,
    dry_run: bool = False,
    review: Callable[[ImportReport], None] | None = None,
    progress: Progress = lambda _step, _rows: None,
) -> ImportReport:
    """Reads the whole file first. It is then stored in batches, and safe to run again if cut short.

    If the file raises doubts, `review` is shown a dry run before anything is stored, and may raise to stop
    there. Raises Unsettled if the file leaves open who is out, and otherwise FileError or InvalidInput.
    """
    options = options or ListOptions()
    staging = Staging(site.keys, site.settings.newsletter.timezone, options.date_order)
    with tempfile.TemporaryFile() as spool, closing(staging):
        plans = make_plans(survey(stream, name, options, spool, partial(progress, "Reading")), name, options)
        report = ImportReport.of(plans, dry_run=dry_run)
        if report.unsettled:
            report.rows = report.left_out = sum(table.rows for table in report.tables)
            raise Unsettled(report)
        staging.load(plans, partial(progress, "Checking"))
        if review and report.doubts and not dry_run:
            review(_Import(staging, mode, ImportReport.of(plans, dry_run=True)).run(site, actor, progress))
        _Import(staging, mode, report).run(site, actor, progress)
    if not dry_run:
        with site.write(actor) as tx:
            counts = f"{report.added} added, {report.asked} asked, {report.unsubscribed} unsubscribed"
            audit.record(tx, "subscribers imported", detail=f"{mode}: {counts}")
    return report


class _Stored(NamedTuple):
    status: Status
    consented_at: datetime | None
    imported_as: Status | None


class _Import:
    """One pass over the staged people, which fills in the report. Unless in a dry run, it stores them."""

    def __init__(self, staging: Staging, mode: Mode, report: ImportReport) -> None:
        self.staging, self.mode, self.report = staging, mode, report
        self.new: list[dict[str, Any]] = []
        self.topics: set[str] = set()
        self.attested = ""
        # How many follow nothing but topics that no card has, and some of those topics.
        self.following_nothing, self.strange_topics = 0, set[str]()
        self.staying = 0

    def run(self, site: Site, actor: str, progress: Progress) -> ImportReport:
        report = self.report
        with site.read() as tx:
            self.topics = set(catalogue.topics(tx))
            self.attested = site.words.gettext(
                "Imported on %(date)s, attested as opted in by %(who)s.",
                date=site.words.date(tx.now.date()),
                who=actor,
            )
        people = self.staging.people(report.skipped.add)
        while batch := list(islice(people, BATCH)):
            with site.read() if report.dry_run else site.write(actor) as tx:
                self._store(tx, batch)
            progress("Trying" if report.dry_run else "Storing", len(batch))
            time.sleep(WRITERS_GAP)
        report.rows = self.staging.rows
        report.left_out = len(report.skipped) - report.suppressed - report.unsubscribed
        report.notes += self.staging.notes
        if self.following_nothing:
            people_count = count(self.following_nothing, "person", "people")
            topics = listing([f'"{shorten(topic, 40)}"' for topic in sorted(self.strange_topics)])
            cause = (
                f"{people_count} would get nothing, as they follow only topics that no card has: {topics}."
            )
            report.notes.append(
                Finding(cause, "To have everyone follow everything: --ignore topics.", "topics")
            )
        if self.staying:
            cause = (
                f"The file leaves out {count(self.staying, 'current reader')} without saying that they left."
            )
            report.notes.append(Finding(cause, "They stay subscribed here until you unsubscribe them."))
        return report

    def _store(self, tx: Tx, batch: Sequence[Staged]) -> None:
        keys, self.new = [row.key for row in batch], []
        if not self.report.dry_run:
            tx.lock("imports")
        known = select(Subscriber.key, *(getattr(Subscriber, name) for name in _Stored._fields))
        stored = {key: _Stored(*rest) for key, *rest in tx.execute(known.where(Subscriber.key.in_(keys)))}
        erased = set(tx.scalars(select(Erased.key).where(Erased.key.in_(keys))))
        asked = set(tx.scalars(select(Signup.key).where(Signup.key.in_(keys), Signup.expires_at > tx.now)))
        refusing = feedback.refusing(tx, keys)
        for row in batch:
            reason: str | None
            if row.key in erased:
                reason = "they had their data erased, and must sign up themselves"
            elif row.key in stored:
                reason = self._known(tx, row, stored[row.key])
            elif row.key in refusing:
                reason = "an earlier mail to them bounced or drew a complaint"
            else:
                reason = self._unknown(tx, row, row.key in asked)
            if reason:
                self.report.skipped.add(Skipped(row.file, row.line, reason, row.person.email))
        if self.new and not self.report.dry_run:
            fresh = {"cursor": tx.latest_release(), "slot_after": tx.now, "backlog": 0}
            tx.insert_many(Subscriber, list(self.new[0]), [tuple(row.values()) for row in self.new], **fresh)
            leavers = [
                row["key"] for row in self.new if row["key"] in asked and row["status"] not in SUBSCRIBED
            ]
            tx.affected(delete(Signup).where(Signup.key.in_(leavers)))

    def _known(self, tx: Tx, row: Staged, stored: _Stored) -> str | None:
        person, subscribed = row.person, stored.status in SUBSCRIBED
        if person.status in (PENDING, UNKNOWN):
            self.staying += subscribed
            return f"{person.because}; they stay {stored.status} here"
        if person.status == Status.ACTIVE and not subscribed:
            return f"they are {stored.status} here, and only a new signup brings them back"
        left_at = self.staging.time(person.left_at)
        if person.status == Status.ACTIVE or (subscribed and _came_back(tx, person, left_at, stored)):
            self.report.unchanged += 1
            return None
        status, firmer = Status(person.status), leaving.outranks(person.status, stored.status)
        if not self.report.dry_run:
            if firmer:
                leaving.stop(tx, row.key, status, min(left_at or tx.now, tx.now))
            if stored.imported_as is None or leaving.outranks(status, stored.imported_as):
                tx.affected(update(Subscriber).where(Subscriber.key == row.key).values(imported_as=status))
        if not firmer:
            self.report.unchanged += 1
            return None
        self.report.unsubscribed += subscribed
        self.report.suppressed += not subscribed
        return f"{person.because}; now {status} here too"

    def _unknown(self, tx: Tx, row: Staged, already_asked: bool) -> str | None:
        person, report = row.person, self.report
        follows = Follows.load(person.follows)
        if person.status == PENDING and OURS.name in report.layouts and not (already_asked or report.dry_run):
            consent.keep_request(tx, person.email, follows, Cadence(person.cadence), "import")
        if person.status in (PENDING, UNKNOWN):
            return f"{person.because}, so not mailable"
        if person.status != Status.ACTIVE:
            report.suppressed += 1
            self._add(row, follows)
            return f"{person.because}; kept as {person.status}, never to be mailed"
        if self.mode == "consented":
            report.added += 1
            self._add(row, follows)
        elif already_asked:
            return "they already have a request to confirm"
        else:
            report.asked += 1
            if not report.dry_run:
                reconfirmation.ask(tx, person.email, follows, Cadence(person.cadence))
        report.without_proof += not person.proven
        if follows.topics and not follows.cards and self.topics.isdisjoint(follows.topics):
            self.following_nothing += 1
            self.strange_topics.update(follows.topics if len(self.strange_topics) < 5 else ())
        return None

    def _add(self, row: Staged, follows: Follows) -> None:
        person, active = row.person, row.person.status == Status.ACTIVE
        paused_until = self.staging.time(person.paused_until)
        self.new.append(
            {
                "key": row.key,
                "email": person.email,
                "status": Status.PAUSED if active and paused_until else person.status,
                "follows": follows,
                "cadence": person.cadence,
                "paused_until": paused_until,
                "consented_at": self.staging.time(person.consented_at),
                "consent_source": person.source or "import",
                "consent_wording": person.wording or (self.attested if active else ""),
                "left_at": self.staging.time(person.left_at),
                "imported_as": None if active else person.status,
            }
        )


def _came_back(tx: Tx, person: Person, left_at: datetime | None, stored: _Stored) -> bool:
    """Whether a current reader's consent is newer than the file's word that they left."""
    # We have seen this opt-out before, and they have confirmed since.
    seen = stored.imported_as is not None and not leaving.outranks(person.status, stored.imported_as)
    if left_at is None or stored.consented_at is None:
        return seen and left_at is None
    local = left_at.astimezone(tx.settings.newsletter.timezone)
    whole_day = (local.hour, local.minute, local.second) == (0, 0, 0) and not seen
    return stored.consented_at > left_at + timedelta(days=whole_day)
