"""What becomes of one mail that the relay has refused. Time settles whose fault that is. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from notifier.core.states import Feedback

QUICK_RETRIES = 3
QUICK_WAIT = timedelta(seconds=1)
GIVE_UP_AFTER = timedelta(days=4)
_BELIEVED_AFTER = 5
# Two mails that fail within this time may have met one outage.
_SAME_OUTAGE = timedelta(hours=1)


@dataclass(frozen=True)
class Claim:
    """The relay has said of one mail, so many times running, that its address is dead or its mailbox full."""

    kind: Feedback
    since: datetime
    times: int = 1


@dataclass(frozen=True)
class RelayHistory:
    """What the relay has done lately, by which its claims are weighed."""

    # When the latest mail began that it took, which shows that it worked then.
    last_accepted: datetime | None = None
    # When it last took a mail whose address it had called dead or full.
    misled_at: datetime | None = None


@dataclass(frozen=True)
class Waits:
    """The mail is tried again. `claim` is what the relay has been saying of its address, if anything."""

    delay: timedelta
    claim: Claim | None


@dataclass(frozen=True)
class Fails:
    """The mail is given up. It counts against the address only if it has a `bounce`."""

    bounce: Feedback | None


def after_refusal(
    *,
    attempts: int,
    earlier: Claim | None,
    says: Feedback | None,
    now: datetime,
    relay: RelayHistory,
    schedule: Sequence[timedelta],
) -> Waits | Fails:
    """Decides on a mail after so many `attempts`, of which the last was refused.

    `says` is what that reply clearly says of the address. It is believed the fifth time running, if the relay
    has taken a mail that began meanwhile. The count starts again whenever such a reply has proved wrong.
    """
    if earlier and _is_between(relay.misled_at, earlier.since, now):
        earlier = None
    claim = _continued(earlier, says, now)
    if claim and _is_believed(claim, relay, now):
        return Fails(bounce=claim.kind)
    wait = delay(schedule, attempts)
    if wait is None:
        return Fails(bounce=None)
    return Waits(delay=wait, claim=claim)


def delay(schedule: Sequence[timedelta], attempts: int) -> timedelta | None:
    """Returns the wait after this many attempts, or None to give up.

    Giving up goes by the waits that add up, not by the calendar, so time spent held does not count.
    """
    if attempts <= QUICK_RETRIES:
        return QUICK_WAIT
    waits = attempts - QUICK_RETRIES
    repeats = max(0, waits - len(schedule))
    repeated = max(schedule[-1], QUICK_WAIT)
    waited = sum(schedule[:waits], timedelta()) + repeats * repeated
    if waited > GIVE_UP_AFTER:
        return None
    if repeats:
        return repeated
    return schedule[waits - 1]


def is_dead(*, took_mail_at: datetime | None, failed_before: Sequence[datetime], now: datetime) -> bool:
    """Returns whether to suppress an address for which a mail has just failed with "no such address".

    One that has never taken mail is suppressed at once. Any other must also have failed since it last took
    mail, at least an hour ago. `failed_before` are the times at which other mails failed so.
    """
    if took_mail_at is None:
        return True
    return any(took_mail_at < at <= now - _SAME_OUTAGE for at in failed_before)


def _is_believed(claim: Claim, relay: RelayHistory, now: datetime) -> bool:
    if claim.times < _BELIEVED_AFTER:
        return False
    return _is_between(relay.last_accepted, claim.since, now)


def _is_between(moment: datetime | None, start: datetime, end: datetime) -> bool:
    return moment is not None and start <= moment <= end


def _continued(earlier: Claim | None, says: Feedback | None, now: datetime) -> Claim | None:
    """Returns the claim with this reply counted, a new one if it differs, or None if it claims nothing."""
    if says is None:
        return None
    if earlier is None or earlier.kind is not says:
        return Claim(kind=says, since=now)
    return replace(earlier, times=earlier.times + 1)
