"""The sender's side of the database: it records results and leases more mail, in short transactions."""

import logging
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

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
from notifier.site import Site, Tx
from notifier.store import presence
from notifier.store.state_keys import RESTORE_HOLD, SENDER_RAN
from notifier.subscribers import reconfirmation

log = logging.getLogger(__name__)

_REFUSALS = (Verdict.DEAD, Verdict.SOFT, Verdict.REFUSED, Verdict.RETRY, Verdict.FAULT)


@dataclass(frozen=True)
class Job:
    """A leased delivery that may be sent."""

    due: Due
    cleared: Cleared
    # The number of the latest refusal when it was leased.
    began_after: int


@dataclass(frozen=True)
class Probe:
    """Asks the relay whether it would take mail for this address, and sends none."""

    address: str
    began_after: int


@dataclass(frozen=True)
class Finished:
    """A job that has ended and is not yet recorded. `outcome` is None if the relay never saw it."""

    due: Due
    result: Result
    outcome: Outcome | None
    stage: Stage
    began_after: int

    @property
    def verdict(self) -> Verdict | None:
        return self.outcome.verdict if self.outcome else None

    @property
    def signup(self) -> str | None:
        """The token of the request to reconfirm whose mail has ended with this job, if it is one."""
        ended = self.due.kind is Kind.CONFIRM and self.due.bulk and self.result.state in FINISHED
        return (self.due.about or {}).get("signup") if ended else None


@dataclass
class Turn:
    """What one transaction leased: `jobs` to send, and the results of those that may not go."""

    jobs: list[Job] = field(default_factory=list)
    stopped: list[Result] = field(default_factory=list)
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
        self._eligibility = Eligibility()
        self._throttle = Throttle(site.settings.smtp)
        self._last_heartbeat: datetime | None = None
        self.blame = Blame()
        # After a restore.
        self.on_hold = False
        self.any_due = True

    def turn(self, finished: Sequence[Finished], wanted: int, *, bulk: bool, idle: bool = False) -> Turn:
        """Records the `finished` jobs and leases up to `wanted` more, in one commit.

        So no connection starts a mail before its last result is safe. Without `bulk`, only confirmations and
        other single mail are leased. `idle` says that this sender has no other mail on its way.
        """
        turn = Turn()
        with self._site.write() as tx:
            self.blame.refresh(tx)
            self._record(tx, finished)
            if wanted and not self.on_hold:
                self._take(tx, turn, wanted, bulk, idle)
        return turn

    def probed(self, probe: Probe, outcome: Outcome) -> None:
        """Records the relay's answer to a probe."""
        if outcome.verdict is not Verdict.SENT:
            self.blame.note_witness_refused()
            return
        with self._site.write() as tx:
            self.blame.note(tx, [Success(None, probe.address.rpartition("@")[2], "", probe.began_after)])

    def still_cleared(self, job: Job) -> bool:
        """Whether the lease, the reader's consent and the mail's content all still stand."""
        with self._site.read() as tx:
            self._eligibility.refresh(tx)
            due = leases.still_leased(tx, self._owner, job.due.id)
            decision = due and self._eligibility.decide(tx, due)
        return isinstance(decision, Cleared) and decision.content.key == job.cleared.content.key

    def upkeep(self, in_flight: Collection[int]) -> None:
        """Renew our leases, free those of dead senders, and notice the hold after a restore."""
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

    def _record(self, tx: Tx, finished: Sequence[Finished]) -> None:
        if requests := [done.signup for done in finished if done.signup]:
            reconfirmation.start_lifetime(tx, requests)
        leases.record(tx, self._owner, [done.result for done in finished])
        results: list[Success | blame.Refused] = []
        for done in finished:
            due, verdict = done.due, done.verdict
            if verdict is Verdict.SENT:
                results.append(Success(due.id, due.domain, due.group, done.began_after))
            elif verdict and verdict in _REFUSALS:
                results.append(
                    blame.refused(tx, due, done.stage, verdict, done.result.refusal or "", done.began_after)
                )
        self.blame.note(tx, results)
        self._throttle.refund(tx, sum(done.verdict in (*_REFUSALS, Verdict.UNAVAILABLE) for done in finished))

    def _take(self, tx: Tx, turn: Turn, wanted: int, bulk: bool, idle: bool) -> None:
        total, in_bulk = self._throttle.allowance(tx, wanted)
        queue_runs = bulk and not self.blame.stops_the_queue(tx)
        found = leases.due(tx, total, bulk=False) if total else []
        if queue_runs and in_bulk > len(found):
            found += leases.due(tx, in_bulk - len(found), bulk=True)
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
        if found:
            self._lease(tx, turn, found)

    def _lease(self, tx: Tx, turn: Turn, found: Sequence[Due]) -> None:
        self._eligibility.refresh(tx)
        for due in found:
            decision = self._eligibility.decide(tx, due)
            if isinstance(decision, Stopped):
                result = retries.untried(due, decision.state, tx.now)
                turn.stopped.append(result._replace(cancel_reason=decision.reason))
            elif reason := self.blame.domain_waits(tx, due):
                state, due_at = retries.later(tx.settings.smtp.retry, due.attempts + 1, tx.now)
                turn.stopped.append(Result(due.id, state, due_at, due.attempts + 1, due.uncertain, reason))
            else:
                turn.jobs.append(Job(due, decision, self.blame.evidence.latest))
        leases.lease(tx, self._owner, [due.id for due in found])
        self.any_due = True
        leases.record(tx, self._owner, turn.stopped)
        self._throttle.spend(tx, len(turn.jobs))
