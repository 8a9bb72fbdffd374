"""Slows a mailing or a domain down while the relay refuses its mail, and holds it while all is refused. Pure.

It goes by first tries, whatever their refusals say, since a dead address is refused at any speed. Later tries
count only once the relay has shown that it takes mail which it had refused.
"""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

SECOND = timedelta(seconds=1)
# So many first tries must be refused in a row before a scope is held.
HOLD_AFTER = 16

# The rate settles where about one first try in sixteen is refused.
_SLOWER = 0.8
_FASTER = 1.015
# In mails a second.
_LOWEST_RATE = 1.0
_LOWEST_FIRST_RATE = 10.0
_UNLIMITED_RATE = 5000.0
# A sender that comes late may catch up by this much.
_CATCH_UP = timedelta(seconds=0.1)
# Each try lets earlier refusals fade, so that three among the last few count as common.
_FADE = 0.92
_COMMON = 2.5
_FORGOTTEN = 0.2
_PROBE_EVERY = timedelta(seconds=20)
_TRIES_REMEMBERED = 32
_ENOUGH_OTHERS = 4


class Try(NamedTuple):
    """One attempt at a bulk mail, which the relay accepted or else refused."""

    # The names of its two scopes: the digest or other bulk mail that it is part of, and its domain.
    mailing: str
    domain: str
    first: bool
    began: datetime
    refusal: str | None


@dataclass
class Pace:
    """How the mail of one scope may go. A scope that has met no refusal needs none."""

    # Mails a second, or None at full speed.
    rate: float | None = None
    next_at: datetime | None = None
    slowed_at: datetime | None = None
    # The last room for a mail was left free.
    rested: bool = False
    # Grows by one with each refusal that counts, and fades with every try.
    trouble: float = 0
    # The first tries and the later ones that were refused since a mail was last accepted.
    run: int = 0
    run_since: datetime | None = None
    run_of_retries: int = 0
    # A mail that had been refused was accepted later.
    relents: bool = False
    held: bool = False
    # An operator has said that the relay works, and that these addresses are at fault.
    overruled: bool = False
    refusal: str = ""

    @property
    def limits(self) -> bool:
        """Whether it slows or holds any mail."""
        return self.held or self.rate is not None

    @property
    def is_forgotten(self) -> bool:
        """Whether it has recovered so far that it need not be kept."""
        if self.limits or self.overruled:
            return False
        return self.trouble < _FORGOTTEN

    @property
    def needs_rest(self) -> bool:
        """Whether room must be left free before a later try, so that it does not meet the limit again."""
        if self.rate is None:
            return False
        if self.rested or self.held:
            return False
        return self.rate >= 2 * _LOWEST_RATE

    def has_room(self, now: datetime) -> bool:
        """Returns whether a mail may start now."""
        if not self.limits or self.next_at is None:
            return True
        # A time further ahead than any wait was stored by a clock that has since gone back.
        return not now < self.next_at <= now + _PROBE_EVERY

    def use_room(self, now: datetime, *, rest: bool = False) -> None:
        """Uses up the room for one mail. With `rest`, no mail starts in it."""
        self.rested = rest
        if self.held:
            self.next_at = now + _PROBE_EVERY
        elif self.rate is not None:
            earliest = now - _CATCH_UP
            planned = max(self.next_at or now, earliest)
            due = min(now, planned)
            self.next_at = due + SECOND / self.rate

    def accept(self, attempt: Try) -> None:
        """Ends a hold or a run of refusals, and speeds up."""
        if self.held:
            self._recover(attempt)
            return
        self.run = self.run_of_retries = 0
        self.run_since = None
        self.relents |= not attempt.first
        self.trouble *= _FADE
        if self.rate is None:
            return
        self.rate *= _FASTER
        if self.rate > _UNLIMITED_RATE:
            self.rate = None

    def refuse(self, attempt: Try, now: datetime, recent_rate: float) -> None:
        """Slows down or holds. `recent_rate` is how many of its mails were accepted in the last second."""
        if self.overruled:
            return
        self.refusal = attempt.refusal or ""
        if self.held:
            return
        if attempt.first:
            self.run += 1
            self.run_since = self.run_since or now
        else:
            self.run_of_retries += 1
        if self._counts(attempt):
            self.trouble = self.trouble * _FADE + 1
            self._slow_down(attempt, now, recent_rate)
        if self._is_refusing_all(now):
            self.held = True
            self.slowed_at = now
            self.next_at = now + _PROBE_EVERY

    def _counts(self, refused: Try) -> bool:
        """Returns whether this refusal is a sign of going too fast."""
        if refused.first:
            return True
        return self.relents and self.run_of_retries > 1

    def _is_refusing_all(self, now: datetime) -> bool:
        if self.run_since is None:
            return False
        # A limit for each second can refuse a whole burst, so the run must also outlast a second.
        return self.run >= HOLD_AFTER and now - self.run_since > SECOND

    def _slow_down(self, attempt: Try, now: datetime, recent_rate: float) -> None:
        if self.rate is None and self.trouble < _COMMON:
            return
        # The mails that were on their way at the last slowing have been answered by it.
        if self.slowed_at is not None and attempt.began <= self.slowed_at <= now:
            return
        lately = max(recent_rate, _LOWEST_FIRST_RATE)
        if self.rate is None:
            self.rate = lately
        else:
            # A rate far above what really goes would take many refusals to bring down.
            self.rate = max(_LOWEST_RATE, min(self.rate, 2 * lately) * _SLOWER)
        self.slowed_at = now
        self.next_at = now + SECOND / self.rate

    def _recover(self, attempt: Try) -> None:
        """Ends the hold and starts afresh at a low rate, if this accepted mail began after the hold did."""
        # A mail that was already on its way shows nothing about the relay now.
        if self.slowed_at is not None and attempt.began < self.slowed_at <= attempt.began + _PROBE_EVERY:
            return
        vars(self).update(vars(Pace(rate=_LOWEST_FIRST_RATE, relents=True)))


def admit(paces: Sequence[Pace], now: datetime, *, first: bool) -> bool:
    """Returns whether a mail with these paces may start now, and if so uses up its room in each."""
    if not first:
        for pace in paces:
            if pace.needs_rest and pace.has_room(now):
                pace.use_room(now, rest=True)
    if not all(pace.has_room(now) for pace in paces):
        return False
    for pace in paces:
        pace.use_room(now)
    return True


class Watcher:
    """One sender's memory of its latest tries, by which it tells a domain's trouble from a mailing's."""

    def __init__(self) -> None:
        self._first_tries: dict[str, deque[Try]] = defaultdict(partial(deque, maxlen=_TRIES_REMEMBERED))
        self._accepted: deque[tuple[datetime, Try]] = deque()

    def observe(self, paces: dict[str, Pace], attempt: Try, now: datetime) -> None:
        """Changes the paces of a try's two scopes, which all senders share. It may add them to `paces`."""
        domain = paces.get(attempt.domain)
        if attempt.refusal is None:
            tells_of_the_mailing = domain is None or not domain.limits
            self._accept(paces, attempt, now)
        else:
            scopes = self._scopes_at_fault(attempt, domain)
            tells_of_the_mailing = attempt.mailing in scopes
            for scope in scopes:
                pace = paces.setdefault(scope, Pace())
                pace.refuse(attempt, now, self._recent_rate(scope, now))
        if attempt.first and tells_of_the_mailing:
            self._first_tries[attempt.mailing].append(attempt)

    def _accept(self, paces: dict[str, Pace], attempt: Try, now: datetime) -> None:
        self._accepted.append((now, attempt))
        while not now - SECOND < self._accepted[0][0] <= now:
            self._accepted.popleft()
        for scope in (attempt.mailing, attempt.domain):
            if scope in paces:
                paces[scope].accept(attempt)

    def _scopes_at_fault(self, attempt: Try, domain: Pace | None) -> list[str]:
        """Returns the scopes that a refusal counts against. `domain` is its domain's pace, if it has one."""
        elsewhere = [one for one in self._first_tries[attempt.mailing] if one.domain != attempt.domain]
        others_go = _are_mostly_accepted(elsewhere)
        if _has_trouble(domain):
            if others_go or not elsewhere:
                return [attempt.domain]
        elif others_go:
            return [attempt.mailing, attempt.domain]
        return [attempt.mailing]

    def _recent_rate(self, scope: str, now: datetime) -> int:
        lately = (one for at, one in self._accepted if now - at < SECOND)
        return sum(scope in (one.mailing, one.domain) for one in lately)


def _are_mostly_accepted(tries: Sequence[Try]) -> bool:
    """Returns whether there are enough tries to judge by, and hardly any of them was refused."""
    if len(tries) < _ENOUGH_OTHERS:
        return False
    refused = sum(one.refusal is not None for one in tries)
    return refused <= len(tries) / HOLD_AFTER


def _has_trouble(pace: Pace | None) -> bool:
    if pace is None:
        return False
    return pace.limits or pace.run > 0
