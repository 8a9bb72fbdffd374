"""The sender's side of the database: it records results and leases more mail, in short transactions."""

import logging
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from notifier.delivery import retries
from notifier.delivery.eligibility import Cleared, Eligibility, Stopped
from notifier.delivery.smtp import Outcome
from notifier.delivery.throttle import Throttle
from notifier.digests import actions, auto_pause
from notifier.domain.diagnosis import Report
from notifier.domain.replies import Verdict, enhanced_status
from notifier.domain.states import FINISHED, Feedback
from notifier.mail.kinds import Kind
from notifier.outbox import leases
from notifier.outbox.leases import Due, Result
from notifier.site import Site, Tx
from notifier.store import presence
from notifier.store.models import Delivery
from notifier.store.state_keys import RESTORE_HOLD, SENDER_RAN
from notifier.subscribers import feedback, reconfirmation

log = logging.getLogger(__name__)

_BOUNCES = {Verdict.DEAD: Feedback.DEAD, Verdict.SOFT: Feedback.SOFT}


@dataclass(frozen=True)
class Job:
    """A leased delivery that may be sent."""

    due: Due
    cleared: Cleared


@dataclass(frozen=True)
class Finished:
    """A job that has ended and is not yet recorded. `outcome` is None if the relay never saw it."""

    due: Due
    result: Result
    outcome: Outcome | None = None

    @property
    def faulted(self) -> bool:
        return self.outcome is not None and self.outcome.verdict is Verdict.FAULT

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


class Dispatcher:
    """Does all the database work of one sender, under a lease owner's name of its own."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._owner = secrets.token_hex(8)
        self._eligibility = Eligibility()
        self._throttle = Throttle(site.settings.smtp)
        self._last_heartbeat: datetime | None = None
        self._urgent_mail_faulted = False
        self.on_hold = False

    def turn(self, finished: Sequence[Finished], wanted: int, *, bulk: bool) -> Turn:
        """Records the `finished` jobs and leases up to `wanted` more, in one commit.

        So no connection starts a mail before its last result is safe. Without `bulk`, only confirmations and
        other single mail are leased.
        """
        turn = Turn()
        if finished:
            # The relay may choke on that one mail only, which must not keep the other lane waiting.
            self._urgent_mail_faulted = finished[-1].faulted and not finished[-1].due.bulk
        with self._site.write() as tx:
            # Addresses are locked before deliveries, as erasing does, or the two could wait for each other.
            bounced = [
                (done.due, done.outcome)
                for done in finished
                if done.outcome and done.outcome.verdict in _BOUNCES
            ]
            for due, outcome in sorted(bounced, key=lambda pair: pair[0].recipient):
                _record_bounce(tx, due, outcome)
            if requests := [done.signup for done in finished if done.signup]:
                reconfirmation.start_lifetime(tx, requests)
            leases.record(tx, self._owner, [done.result for done in finished])
            self._throttle.refund(tx, sum(done.faulted for done in finished))
            if wanted and not self.on_hold:
                self._take(tx, turn, wanted, bulk)
        return turn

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
            self.on_hold = tx.state(RESTORE_HOLD) is not None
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

    def _take(self, tx: Tx, turn: Turn, wanted: int, bulk: bool) -> None:
        total, in_bulk = self._throttle.allowance(tx, wanted)
        lanes = [(False, total), (True, in_bulk if bulk else 0)]
        found: list[Due] = []
        for is_bulk, most in reversed(lanes) if self._urgent_mail_faulted else lanes:
            if most > len(found):
                found += leases.due(tx, most - len(found), bulk=is_bulk)
        if self._throttle.brief and not found:
            turn.throttled = bool(leases.due(tx, 1, bulk=False) or (bulk and leases.due(tx, 1, bulk=True)))
        if not found:
            return
        self._eligibility.refresh(tx)
        for due in found:
            decision = self._eligibility.decide(tx, due)
            if isinstance(decision, Stopped):
                result = retries.untried(due, decision.state, tx.now)
                turn.stopped.append(result._replace(cancel_reason=decision.reason))
            else:
                turn.jobs.append(Job(due, decision))
        leases.lease(tx, self._owner, [due.id for due in found])
        leases.record(tx, self._owner, turn.stopped)
        self._throttle.spend(tx, len(turn.jobs))


def _record_bounce(tx: Tx, due: Due, outcome: Outcome) -> None:
    delivery = tx.get(Delivery, due.id)
    if delivery and delivery.recipient:  # unless they were erased meanwhile
        kind = _BOUNCES[outcome.verdict]
        report = Report(kind, due.recipient, enhanced_status(outcome.reason), outcome.reason)
        event = f"relay {due.token} {secrets.token_hex(4)}"
        feedback.record(tx, report, tx.site.keys.address_key(due.recipient), delivery, "relay", event)
