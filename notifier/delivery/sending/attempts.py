"""What an attempt's outcome means for its delivery, for its address and for the pace of other mail."""

import logging
import random
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from notifier.core.carried_items import Carried
from notifier.core.relay import refusals
from notifier.core.relay.pacing import Pace, Try, Watcher
from notifier.core.relay.smtp_replies import Verdict, clean_reason
from notifier.core.states import FINISHED, DeliveryState, Feedback
from notifier.delivery.providers import PROVIDERS
from notifier.delivery.sending.smtp_connection import Outcome
from notifier.delivery.sending.throttle import Throttle
from notifier.mail.mail_kinds import Kind
from notifier.site import Site
from notifier.store.outbox import leases, paces
from notifier.store.outbox.leases import Due, Result
from notifier.store.state_keys import LAST_ACCEPTED, MISLED_AT
from notifier.store.transaction import Tx
from notifier.subscribers import reconfirmation, relay_bounces

log = logging.getLogger(__name__)

_MOST_UNCERTAIN_RETRIES = 2
_MOST_UNWATCHED = 1000


class Attempt(NamedTuple):
    """One try at handing a mail to the relay."""

    due: Due
    outcome: Outcome
    began: datetime
    # What the mail held, if its body left.
    carried: Carried | None = None


@dataclass
class Recorded:
    """What one call of `Recorder.record` has stored."""

    results: list[Result] = field(default_factory=list)
    # Some mail is now slowed or held, so what was leased at full speed should be given back.
    slowed: bool = False


class _Bounce(NamedTuple):
    """A refusal that counts against its address. It is `overruled` if only an admin's word makes it count."""

    due: Due
    kind: Feedback
    reason: str
    overruled: bool


class Recorder:
    """Stores one sender's attempts, in the transaction that it is given."""

    def __init__(self, site: Site, owner: str) -> None:
        self._owner = owner
        self._smtp = site.settings.smtp
        self._provider = PROVIDERS[self._smtp.provider]
        self._throttle = Throttle(self._smtp)
        self._watcher = Watcher()
        # When the latest mail began that the relay took. Storing that with every commit would be dear.
        self._last_accepted: datetime | None = None
        # Whether any mailing or domain has a pace, as last seen. Without one, an acceptance changes none.
        self._any_pace = True
        # The latest attempts that the watcher has yet to see, each with its time. It needs them only once
        # there is a refusal to judge.
        self._unwatched: deque[tuple[Attempt, datetime]] = deque(maxlen=_MOST_UNWATCHED)
        self.accepted = 0
        self.last_refusal: str | None = None

    def expect_paces(self, *, any_pace: bool) -> None:
        """Notes whether any pace is stored. While none is, recording accepted mail looks for none."""
        self._any_pace = any_pace

    def record(self, tx: Tx, attempts: Sequence[Attempt], untried: Sequence[Result]) -> Recorded:
        """Stores the results of these attempts, in the order in which they came, and of untried mail."""
        unsent = [one.outcome.verdict for one in attempts if one.outcome.verdict is not Verdict.SENT]
        recorded = Recorded()
        bounces: list[_Bounce] = []
        self._any_pace |= any(verdict.is_refusal for verdict in unsent)
        claimed = self._claim_paces(tx, attempts)
        by_scope = claimed.by_scope if claimed else {}
        self._watch(attempts, claimed, tx.now)
        for attempt in attempts:
            recorded.results.append(self._result(tx, attempt, by_scope, bounces))
        # Addresses are locked before deliveries, or we could deadlock with an erasure.
        _record_bounces(tx, bounces)
        _start_lifetimes(tx, attempts, recorded.results)
        recorded.results += untried
        leases.record(tx, self._owner, recorded.results)
        if claimed:
            claimed.store()
            recorded.slowed = claimed.newly_limiting()
        not_taken = sum(verdict is not Verdict.UNCERTAIN for verdict in unsent)
        self._throttle.refund(tx, refused=not_taken, untried=len(untried))
        return recorded

    def share_last_accepted(self, tx: Tx) -> None:
        """Tells other senders and later runs when the relay last worked for us."""
        latest = self._latest_accepted(tx)
        if latest != tx.state(LAST_ACCEPTED):
            tx.set_state(LAST_ACCEPTED, latest)

    def _latest_accepted(self, tx: Tx) -> datetime | None:
        """Returns when the relay last took a mail from any sender, or None if that is not known."""
        known = (self._last_accepted, tx.state(LAST_ACCEPTED))
        # A time that is still to come was stored by a clock which has since gone back.
        return max((at for at in known if at and at <= tx.now), default=None)

    def _claim_paces(self, tx: Tx, attempts: Sequence[Attempt]) -> paces.Claimed | None:
        """Locks and returns the paces that these attempts may change, or returns None if they change none."""
        if not self._any_pace:
            return None
        scopes: set[str] = set()
        for attempt in attempts:
            if attempt.due.bulk:
                scopes.update((attempt.due.mailing, attempt.due.domain))
        if not scopes:
            return None
        return paces.Claimed(tx, scopes)

    def _watch(self, attempts: Sequence[Attempt], claimed: paces.Claimed | None, now: datetime) -> None:
        """Shows the attempts to the watcher, or keeps them for later while no pace can change."""
        if claimed is None:
            self._unwatched.extend((attempt, now) for attempt in attempts)
            return
        while self._unwatched:
            earlier, at = self._unwatched.popleft()
            self._pace(earlier, {}, at)
        for attempt in attempts:
            self._pace(attempt, claimed.by_scope, now)

    def _pace(self, attempt: Attempt, by_scope: dict[str, Pace], now: datetime) -> None:
        """Shows the watcher a bulk mail that was accepted or refused. Other outcomes say nothing of pace."""
        due, verdict = attempt.due, attempt.outcome.verdict
        if not due.bulk:
            return
        if verdict is Verdict.SENT:
            refusal = None
        elif verdict.is_refusal:
            refusal = clean_reason(attempt.outcome.reason)
        else:
            return
        tried = Try(
            due.mailing, due.domain, first=due.refused_at is None, began=attempt.began, refusal=refusal
        )
        self._watcher.observe(by_scope, tried, now)

    def _result(self, tx: Tx, attempt: Attempt, by_scope: dict[str, Pace], bounces: list[_Bounce]) -> Result:
        """Returns the delivery's next state. Adds to `bounces` if the address is to blame."""
        due, verdict = attempt.due, attempt.outcome.verdict
        if verdict is Verdict.SENT:
            return self._sent(tx, attempt)
        reason = clean_reason(attempt.outcome.reason)
        self.last_refusal = reason
        log.debug("Delivery %d was not accepted: %s", due.id, reason)
        if verdict is Verdict.UNAVAILABLE:
            return Result.untried(due, DeliveryState.WAITING, tx.now)._replace(refusal=reason)
        if verdict is Verdict.IMPOSSIBLE:
            return _tried(due, DeliveryState.FAILED, tx.now, reason)
        if verdict is Verdict.NO_REPLY:
            return put_off(due, reason, tx.now, self._smtp.retry)
        if verdict is Verdict.UNCERTAIN:
            return self._uncertain(attempt, reason, tx.now)
        result = self._refused(
            tx, attempt, reason=reason, its_paces=due.paces_among(by_scope), bounces=bounces
        )
        return result._replace(refused_at=due.refused_at or tx.now)

    def _sent(self, tx: Tx, attempt: Attempt) -> Result:
        """Returns the result for an accepted mail, and notes that the relay works."""
        due = attempt.due
        self.accepted += 1
        self._last_accepted = attempt.began
        if due.claim:  # the relay had blamed this address, wrongly
            tx.set_state(MISLED_AT, tx.now)
        return Result(
            id=due.id,
            state=DeliveryState.SENT,
            due_at=tx.now,
            attempts=due.attempts + 1,
            uncertain=due.uncertain,
            relay_id=self._provider.own_message_id(attempt.outcome.reason),
            carried=attempt.carried,
        )

    def _uncertain(self, attempt: Attempt, reason: str, now: datetime) -> Result:
        """Returns the result for a body that got no reply. Each retry may be a repeat, so there are few."""
        due = attempt.due
        if due.uncertain < _MOST_UNCERTAIN_RETRIES:
            result = put_off(due, reason, now, self._smtp.retry)
        else:
            result = _tried(due, DeliveryState.FAILED, now, reason)
        return result._replace(uncertain=due.uncertain + 1, carried=attempt.carried)

    def _refused(
        self, tx: Tx, attempt: Attempt, *, reason: str, its_paces: Sequence[Pace], bounces: list[_Bounce]
    ) -> Result:
        """Returns the delivery's next state after a refusal. Adds to `bounces` if the address is to blame."""
        due = attempt.due
        # What the reply clearly says of the address, if anything: that it is dead, or its mailbox full.
        says = attempt.outcome.verdict.bounce
        # During a hold the relay refuses everything, so this counts against neither the mail nor its address.
        if any(pace.held for pace in its_paces):
            return Result.untried(due, DeliveryState.WAITING, tx.now)._replace(refusal=reason, claim=None)
        # An admin has overruled the hold, so the relay is believed the first time.
        if says and any(pace.overruled for pace in its_paces):
            bounces.append(_Bounce(due, says, reason, overruled=True))
            return _tried(due, DeliveryState.FAILED, tx.now, reason)
        relay = refusals.RelayHistory(last_accepted=self._latest_accepted(tx), misled_at=tx.state(MISLED_AT))
        decision = refusals.after_refusal(
            attempts=due.attempts + 1,
            earlier=due.claim,
            says=says,
            now=tx.now,
            relay=relay,
            schedule=self._smtp.retry,
        )
        if isinstance(decision, refusals.Waits):
            waiting = _tried(due, DeliveryState.WAITING, tx.now + _spread(decision.delay), reason)
            return waiting._replace(claim=decision.claim)
        if decision.bounce:
            bounces.append(_Bounce(due, decision.bounce, reason, overruled=False))
        return _tried(due, DeliveryState.FAILED, tx.now, reason)


def put_off(due: Due, reason: str, now: datetime, schedule: Sequence[timedelta]) -> Result:
    """Returns the result after trouble that is no refusal, and so gets no quick retries."""
    attempts = max(due.attempts, refusals.QUICK_RETRIES) + 1
    wait = refusals.delay(schedule, attempts)
    if wait is None:
        return _tried(due, DeliveryState.FAILED, now, reason)
    return _tried(due, DeliveryState.WAITING, now + _spread(wait), reason)._replace(attempts=attempts)


def _tried(due: Due, state: DeliveryState, at: datetime, reason: str) -> Result:
    """Returns the result of a try that failed and uses up an attempt."""
    return Result.untried(due, state, at)._replace(attempts=due.attempts + 1, refusal=reason, claim=None)


def _spread(wait: timedelta) -> timedelta:
    """Returns a long wait shortened by up to a fifth, so that mails which failed together return apart."""
    if wait <= refusals.QUICK_WAIT:
        return wait
    return wait * random.uniform(0.8, 1)


def _record_bounces(tx: Tx, bounces: Sequence[_Bounce]) -> None:
    # Addresses are locked in one order, or two transactions could wait for each other.
    for due, kind, reason, overruled in sorted(bounces, key=lambda bounce: bounce.due.address_key):
        relay_bounces.record(tx, due.id, due.address_key, kind, reason, overruled=overruled)


def _start_lifetimes(tx: Tx, attempts: Sequence[Attempt], results: Sequence[Result]) -> None:
    """Starts the week for which an imported request to confirm lasts, once its mail has ended."""
    signups = []
    for attempt, result in zip(attempts, results, strict=True):
        due = attempt.due
        is_imported_request = due.kind is Kind.CONFIRM and due.bulk
        if not is_imported_request:
            continue
        if due.about and result.state in FINISHED:
            signups.append(due.about["signup"])
    if signups:
        reconfirmation.start_lifetime(tx, signups)
