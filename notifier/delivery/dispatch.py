"""The sender's side of the database: it records results and leases more mail, in short transactions."""

import logging
import secrets
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sqlalchemy.exc import SQLAlchemyError

from notifier.delivery import blame, retries
from notifier.delivery.blame import Blame
from notifier.delivery.eligibility import Cleared, Eligibility, Stopped
from notifier.delivery.smtp import Outcome
from notifier.delivery.throttle import Throttle
from notifier.digests import actions, auto_pause
from notifier.domain.refusals import Success
from notifier.domain.replies import Stage, Verdict
from notifier.domain.states import FINISHED
from notifier.mail.kinds import Kind
from notifier.outbox import leases
from notifier.outbox.leases import Due, Result
from notifier.site import SYSTEM, Site, Tx
from notifier.store import presence
from notifier.store.plain_sql import PlainSql, PlainWriter
from notifier.store.state_keys import CONTENT_VERSION, RESTORE_HOLD, SENDER_RAN
from notifier.subscribers import reconfirmation, spool

log = logging.getLogger(__name__)

_REFUSALS = (Verdict.DEAD, Verdict.SOFT, Verdict.REFUSED, Verdict.RETRY, Verdict.FAULT)
# Seconds after which the queue is read from its head again, where mail that had to wait may have become free.
_FROM_THE_HEAD_EVERY = 2


class Job(NamedTuple):
    """A leased delivery that may be sent."""

    due: Due
    cleared: Cleared
    # The content version under which it was cleared.
    version: str


@dataclass(frozen=True)
class Probe:
    """Asks the relay whether it would take mail for this address, and sends none."""

    address: str
    began_after: int


class Finished(NamedTuple):
    """A job that has ended and is not yet recorded. `outcome` is None if the relay never saw it."""

    due: Due
    result: Result
    outcome: Outcome | None = None
    stage: Stage = Stage.CONNECT
    # The number of the latest refusal when it began.
    began_after: int = 0

    @property
    def verdict(self) -> Verdict | None:
        return self.outcome.verdict if self.outcome else None

    @property
    def success(self) -> Success:
        """It as evidence about the relay, if it was sent."""
        return Success(self.due.id, self.due.domain, self.due.group, self.began_after)

    @property
    def signup(self) -> str | None:
        """The token of the request to reconfirm whose mail has ended with this job, if it is one."""
        ended = self.due.kind is Kind.CONFIRM and self.due.bulk and self.result.state in FINISHED
        return (self.due.about or {}).get("signup") if ended else None


@dataclass
class Turn:
    """What one turn gave: `jobs` to send, and mail that may not go, whose results are still to record."""

    jobs: list[Job] = field(default_factory=list)
    stopped: list[Finished] = field(default_factory=list)
    # The ids of those that waited for their body's turn, and may go on.
    cleared: set[int] = field(default_factory=set)
    # Bulk mail must wait, for the relay's refusals or after a restore.
    queue_waits: bool = False
    # More is due, and the limit per second is all that holds it back.
    throttled: bool = False
    probe: Probe | None = None
    # Refusals were ruled on, which may have made more mail due.
    ruled: bool = False


class Dispatcher:
    """Does all the database work of one sender, under a lease owner's name of its own."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._owner = secrets.token_hex(8)
        self._plain = PlainWriter(site.engine, site.clock)
        self._eligibility = Eligibility()
        self._throttle = Throttle(site.settings.smtp)
        self._last_heartbeat: datetime | None = None
        # Mail before this place waits behind other mail, and is not looked at again in every turn.
        self._place, self._from_the_head_at = leases.START, 0.0
        self.blame = Blame()
        # After a restore.
        self.on_hold = False
        self.any_due = True

    def turn(
        self,
        finished: Sequence[Finished],
        wanted: int,
        *,
        bulk: bool,
        idle: bool = False,
        waiting: Sequence[Job] = (),
    ) -> Turn:
        """Records what has `finished`, checks the mail `waiting` for its body, and leases `wanted` more.

        That is one commit, so no connection sends a body before its last result is safe. Without `bulk`, it
        leases only single mail, such as confirmations. `idle` says that this sender has no mail on its way.
        """
        turn, found = Turn(), list[Due]()
        if (wanted and (bulk or idle)) or not self._plain_turn(turn, finished, waiting, look=wanted > 0):
            # On the same connection, since SQLite empties one's cache when another has written.
            with self._plain.connected() as connection, Tx(self._site, SYSTEM, connection) as tx, tx.begin():
                self.blame.refresh(tx)
                self._record(tx, finished)
                turn.queue_waits = self.on_hold or self.blame.stops_the_queue(tx)
                turn.cleared = self._unchanged(tx.plain, waiting)
                if wanted and not self.on_hold:
                    found = self._take(tx, turn, wanted, bulk, idle)
        if not (found or len(turn.cleared) < len(waiting)):
            return turn
        # Without the write lock, since a large digest takes time to load. If this fails, the leases run out.
        with suppress(SQLAlchemyError):
            spool.apply(self._site)
            with self._site.read() as tx:
                self._eligibility.refresh(tx)
                turn.cleared |= {
                    job.due.id for job in waiting if job.due.id not in turn.cleared and self._stands(tx, job)
                }
                for due in found:
                    self._clear(tx, turn, due)
        return turn

    def probed(self, probe: Probe, outcome: Outcome) -> None:
        """Records the relay's answer to a probe."""
        if outcome.verdict is not Verdict.SENT:
            self.blame.note_witness_refused()
            return
        with self._site.write() as tx:
            self.blame.note(tx, [Success(None, probe.address.rpartition("@")[2], "", probe.began_after)])

    def upkeep(self, in_flight: Collection[int]) -> None:
        """Renews our leases, frees those of dead senders, and notices the hold after a restore."""
        with self._site.write() as tx:
            if in_flight:
                leases.renew(tx, self._owner, in_flight)
            if freed := leases.take_over_expired(tx):
                log.warning("Took over %d deliveries from a sender that stopped answering", freed)
            self.on_hold, self.any_due = tx.state(RESTORE_HOLD) is not None, leases.any_due(tx)
            self.blame.tidy(tx)
            if not self._last_heartbeat or abs(tx.now - self._last_heartbeat) > presence.BEAT_EVERY:
                self._last_heartbeat = tx.now
                tx.set_state(SENDER_RAN, tx.now)
                presence.beat(tx, self._owner)

    def leave(self) -> None:
        """Says that this sender has stopped."""
        self._last_heartbeat = None
        self._plain.close()
        with self._site.write() as tx:
            presence.leave(tx, self._owner)

    def check_auto_pause(self) -> None:
        """Pauses the bulk mail that is going badly. It takes the write lock only if there is some."""
        with self._site.read() as tx:
            digests, requests = auto_pause.next_to_pause(tx), reconfirmation.reason_to_pause(tx)
        for due, pause in (
            (digests, actions.pause_automatically),
            (requests, reconfirmation.pause_automatically),
        ):
            if due:
                with self._site.write() as tx:
                    pause(tx)

    def others_have_leases(self, ending_by: datetime) -> bool:
        """Whether any delivery has a lease that ends by then."""
        with self._site.read() as tx:
            return leases.any_leased(tx, ending_by)

    def _plain_turn(
        self, turn: Turn, finished: Sequence[Finished], waiting: Sequence[Job], *, look: bool
    ) -> bool:
        """Most turns only record successes, check consent and `look` in vain for single mail.

        That needs no session. Returns whether this was such a turn.
        """
        successes = [done.success for done in finished if done.verdict is Verdict.SENT and not done.signup]
        if self.on_hold or len(successes) < len(finished):
            return False
        with self._plain.write() as sql:
            if (look and leases.any_single_due(sql)) or not self.blame.note_if_plain(sql, successes):
                return False
            leases.record_sent(sql, [done.result for done in finished])
            turn.cleared = self._unchanged(sql, waiting)
        return True

    def _unchanged(self, sql: PlainSql, waiting: Sequence[Job]) -> set[int]:
        # Under the write lock, whoever has left is in the spool or in the tables.
        if not waiting or spool.keys(self._site):
            return set()
        version = sql.state(CONTENT_VERSION)
        return leases.unchanged(sql, self._owner, [job.due for job in waiting if job.version == version])

    def _record(self, tx: Tx, finished: Sequence[Finished]) -> None:
        if requests := [done.signup for done in finished if done.signup]:
            reconfirmation.start_lifetime(tx, requests)
        leases.record(tx, self._owner, [done.result for done in finished])
        results: list[Success | blame.Refused] = []
        for done in finished:
            due, verdict = done.due, done.verdict
            if verdict is Verdict.SENT:
                results.append(done.success)
            elif verdict and verdict in _REFUSALS:
                results.append(
                    blame.refused(tx, due, done.stage, verdict, done.result.refusal or "", done.began_after)
                )
        self.blame.note(tx, results)
        verdicts = [done.verdict for done in finished if done.verdict is not Verdict.SENT]
        self._throttle.refund(
            tx, sum(one in (*_REFUSALS, Verdict.UNAVAILABLE) for one in verdicts), verdicts.count(None)
        )
        if self.blame.requeued or any(done.result.due_at == done.due.due_at for done in finished):
            self._place, self.blame.requeued = leases.START, False

    def _stands(self, tx: Tx, job: Job) -> bool:
        """Whether the lease, the reader's consent and the mail's content all still stand."""
        due = leases.still_leased(tx, self._owner, job.due.id)
        decision = due and self._eligibility.decide(tx, due)
        return isinstance(decision, Cleared) and decision.content.key == job.cleared.content.key

    def _take(self, tx: Tx, turn: Turn, wanted: int, bulk: bool, idle: bool) -> list[Due]:
        total, in_bulk = self._throttle.allowance(tx, wanted)
        queue_runs = bulk and not turn.queue_waits
        found = leases.due(tx, total, bulk=False) if total else []
        if queue_runs and in_bulk > len(found):
            found += self._next_in_bulk(tx, in_bulk - len(found), idle=idle)
        if not found and self._throttle.brief:
            waiting = self.blame.inquiry is not None or self.blame.evidence.open
            turn.throttled = bool(
                waiting or leases.due(tx, 1, bulk=False) or (queue_runs and leases.due(tx, 1, bulk=True))
            )
        # While only a rate limit keeps other mail back, refusals stay open.
        if not found and idle and (in_bulk if bulk else total):
            latest = self.blame.evidence.open
            step = self.blame.next_step(tx, bulk=bulk)
            turn.ruled = step is None and len(latest) != len(self.blame.evidence.open)
            turn.probe = Probe(step, self.blame.evidence.latest) if isinstance(step, str) else None
            found = [step] if isinstance(step, Due) else []
        leases.lease(tx, self._owner, [due.id for due in found])
        self._throttle.spend(tx, len(found))
        self.any_due |= bool(found)
        return found

    def _next_in_bulk(self, tx: Tx, most: int, *, idle: bool) -> list[Due]:
        from_the_head = self._place == leases.START or time.monotonic() >= self._from_the_head_at
        found = [] if from_the_head else leases.due(tx, most, bulk=True, after=self._place)
        if from_the_head or (idle and not found):
            found = leases.due(tx, most, bulk=True)
            self._place, self._from_the_head_at = leases.START, time.monotonic() + _FROM_THE_HEAD_EVERY
        if found:
            self._place = found[-1].due_at, found[-1].id
        return found

    def _clear(self, tx: Tx, turn: Turn, due: Due) -> None:
        decision = self._eligibility.decide(tx, due)
        if isinstance(decision, Stopped):
            result = retries.untried(due, decision.state, tx.now)._replace(cancel_reason=decision.reason)
            turn.stopped.append(Finished(due, result))
        elif reason := self.blame.domain_waits(tx, due):
            state, due_at = retries.later(tx.settings.smtp.retry, due.attempts + 1, tx.now)
            turn.stopped.append(
                Finished(due, Result(due.id, state, due_at, due.attempts + 1, due.uncertain, reason))
            )
        else:
            turn.jobs.append(Job(due, decision, self._eligibility.version))
