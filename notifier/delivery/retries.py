"""What becomes of a delivery after the relay has answered."""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta

from notifier.delivery.smtp import Outcome
from notifier.domain.carried import Carried
from notifier.domain.replies import Verdict, clean_reason
from notifier.domain.states import DeliveryState
from notifier.outbox.leases import Due, Result

GIVE_UP_AFTER = timedelta(days=4)
MOST_UNCERTAIN_RETRIES = 2
# If nothing rules on its refusal sooner, a mail is tried again after this.
OPEN_FOR = timedelta(minutes=10)
_LEAST_REPEATED = timedelta(seconds=1)


def delay(schedule: Sequence[timedelta], attempts: int) -> timedelta | None:
    """The wait after this many attempts, or None to give up.

    Giving up goes by the waits that add up, not by the calendar, so time spent held does not count.
    """
    repeats, repeated = max(0, attempts - len(schedule)), max(schedule[-1], _LEAST_REPEATED)
    if sum(schedule[:attempts], repeats * repeated) > GIVE_UP_AFTER:
        return None
    return repeated if repeats else schedule[attempts - 1]


def untried(due: Due, state: DeliveryState, at: datetime, refusal: str | None = None) -> Result:
    """The result for a delivery that the relay did not judge, which uses up no attempt."""
    return Result(due.id, state, at, due.attempts, due.uncertain, refusal)


def result(
    due: Due, outcome: Outcome, carried: Carried | None, schedule: Sequence[timedelta], now: datetime
) -> Result:
    """The delivery's next state. After a refusal it waits, until `blame.py` has found whose that is."""
    attempts = due.attempts + 1
    if outcome.verdict is Verdict.SENT:
        return Result(due.id, DeliveryState.SENT, now, attempts, due.uncertain, carried=carried)
    reason = clean_reason(outcome.reason)
    if outcome.verdict is not Verdict.UNCERTAIN:
        wait = timedelta() if outcome.verdict is Verdict.UNAVAILABLE else OPEN_FOR
        return untried(due, DeliveryState.WAITING, now + wait, reason)
    state, due_at = (
        later(schedule, attempts, now)
        if due.uncertain < MOST_UNCERTAIN_RETRIES
        else (DeliveryState.FAILED, now)
    )
    return Result(due.id, state, due_at, attempts, due.uncertain + 1, reason, carried=carried)


def later(schedule: Sequence[timedelta], attempts: int, now: datetime) -> tuple[DeliveryState, datetime]:
    """The state and time after a temporary failure: waiting for the next try, or failed for good."""
    wait = delay(schedule, attempts)
    return (
        (DeliveryState.FAILED, now)
        if wait is None
        else (DeliveryState.WAITING, now + wait * random.uniform(0.8, 1))
    )
