"""One digest through a relay that misbehaves, on a simulated clock, decided by the product's pure code.

It stands in for the database and the network only.
"""

import heapq
import math
import random
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count

from notifier.core.relay import refusals
from notifier.core.relay.pacing import Try, Watcher, admit
from notifier.core.relay.smtp_replies import Stage, classify
from notifier.core.states import Feedback

START = datetime(2026, 6, 1, 9, tzinfo=UTC)
SCHEDULE = [timedelta(minutes=minutes) for minutes in (1, 5, 30, 120, 360)]
DIGEST = "digest 1"
NO_SUCH_USER = (Stage.RCPT, "550 5.1.1 No such user")


def moment(seconds):
    return START + timedelta(seconds=seconds)


@dataclass(eq=False)
class Mail:
    domain: str
    dead: bool = False
    took_mail: bool = True
    attempts: int = 0
    refused: bool = False
    claim: refusals.Claim | None = None
    arrived_at: float | None = None
    failed: bool = False
    suppressed: bool = False


@dataclass
class Relay:
    """Each kind of trouble has a reply of its own, as (stage, words)."""

    limit: float = math.inf
    limit_reply: tuple = (Stage.RCPT, "454 Too fast")
    # With a domain, the limit and the outage are for that alone.
    domain: str | None = None
    outage: tuple = (0, 0)
    outage_reply: tuple = NO_SUCH_USER
    round_trip: float = 0.02
    refusals: int = 0
    _empty_at: float = -math.inf

    def answer(self, mail, now):
        reply = self._trouble(now) if self.domain in (None, mail.domain) else None
        if reply is None and mail.dead:
            reply = NO_SUCH_USER
        self.refusals += reply is not None
        return reply

    def _trouble(self, now):
        if self.outage[0] <= now < self.outage[1]:
            return self.outage_reply
        # A bucket that holds one second's worth.
        empty_at = max(self._empty_at, now - 1) + 1 / self.limit
        if empty_at > now + 1e-9:
            return self.limit_reply
        self._empty_at = empty_at
        return None


@dataclass
class Simulation:
    mails: list
    relay: Relay
    senders: int = 1
    # Each has eight connections, and with pipelining two mails on each.
    slots: int = 16
    seed: int = 0
    paces: dict = field(default_factory=dict)
    holds: set = field(default_factory=set)
    now: float = 0
    last_accepted: datetime | None = None
    misled_at: datetime | None = None

    def run(self, until=5 * 86_400):
        self.chance, self.serial = random.Random(self.seed), count()
        self.fresh, self.retries, self.answers = deque(self.mails), [], []
        self.watchers = [Watcher() for _ in range(self.senders)]
        self.free = deque(self.watchers * self.slots)
        while (self.fresh or self.retries or self.answers) and self.now < until:
            self._start_mail()
            self._advance()
        return self

    def _start_mail(self):
        while self.free and (mail := self._next_mail()):
            scopes = self.paces.keys() & {DIGEST, mail.domain}
            if not admit([self.paces[scope] for scope in scopes], moment(self.now), first=not mail.refused):
                self.retries.append((0, next(self.serial), mail))
                continue
            reply = self.relay.answer(mail, self.now)
            ends = self.now + self.relay.round_trip * self.chance.uniform(0.8, 1.2)
            heapq.heappush(
                self.answers, (ends, next(self.serial), self.now, mail, reply, self.free.popleft())
            )

    def _next_mail(self):
        closed = {scope for scope, pace in self.paces.items() if not pace.has_room(moment(self.now))}
        if DIGEST in closed:
            return None
        due = (entry for entry in self.retries if entry[0] <= self.now and entry[2].domain not in closed)
        retry = min(due, default=None)
        fresh = next((mail for mail in self.fresh if mail.domain not in closed), None)
        if retry and not (fresh and self._is_held(retry[2])):
            self.retries.remove(retry)
            return retry[2]
        if fresh:
            self.fresh.remove(fresh)
        return fresh

    def _is_held(self, mail):
        return any(self.paces[scope].held for scope in self.paces.keys() & {DIGEST, mail.domain})

    def _advance(self):
        opens = [(pace.next_at - START).total_seconds() + 1e-6 for pace in self.paces.values() if pace.limits]
        later = [at for at in (*opens, *(entry[0] for entry in self.retries)) if at > self.now]
        if self.answers and self.answers[0][0] <= min(later, default=math.inf):
            self.now, _, began, mail, reply, watcher = heapq.heappop(self.answers)
            self.free.append(watcher)
            self._record(mail, reply, moment(began), watcher)
        else:
            self.now = min(later)

    def _record(self, mail, reply, began, watcher):
        now, was_held = moment(self.now), self._is_held(mail)
        attempt = Try(DIGEST, mail.domain, first=not mail.refused, began=began, refusal=reply and reply[1])
        watcher.observe(self.paces, attempt, now)
        self.paces = {scope: pace for scope, pace in self.paces.items() if not pace.is_forgotten}
        if reply is None:
            mail.arrived_at = self.now
            self.misled_at = now if mail.claim else self.misled_at
            self.last_accepted = max(began, self.last_accepted or began)
            return
        mail.refused = True
        if self._is_held(mail):
            self._hold(mail, was_held)
        else:
            self._decide(mail, reply, now)

    def _hold(self, mail, was_held):
        self.holds |= {scope for scope, pace in self.paces.items() if pace.held}
        self.retries.append((self.now, next(self.serial), mail))
        mail.claim = None
        for at, (_, number, other) in enumerate(self.retries if not was_held else ()):
            if self._is_held(other):
                self.retries[at], other.claim = (self.now, number, other), None

    def _decide(self, mail, reply, now):
        stage, words = reply
        mail.attempts += 1
        decision = refusals.after_refusal(
            attempts=mail.attempts,
            earlier=mail.claim,
            says=classify(stage, int(words[:3]), words[4:]).bounce,
            now=now,
            relay=refusals.RelayHistory(self.last_accepted, self.misled_at),
            schedule=SCHEDULE,
        )
        if isinstance(decision, refusals.Waits):
            mail.claim = decision.claim
            wait = decision.delay.total_seconds()
            wait *= 1 if wait <= 1 else self.chance.uniform(0.8, 1)
            self.retries.append((self.now + wait, next(self.serial), mail))
            return
        mail.failed = True
        took_mail_at = START - timedelta(days=7) if mail.took_mail else None
        if decision.bounce is Feedback.DEAD:
            mail.suppressed = refusals.is_dead(took_mail_at=took_mail_at, failed_before=[], now=now)
