"""What becomes of a delivery after the relay has answered."""

import random
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from notifier.delivery.smtp import Outcome
from notifier.domain.carried import Carried
from notifier.domain.replies import Stage, Verdict, clean_reason
from notifier.domain.states import DeliveryState
from notifier.outbox.leases import Due, Result

GIVE_UP_AFTER = timedelta(days=4)
MOST_UNCERTAIN_RETRIES = 2
_STRIKES = 3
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
    """The delivery's next state after this outcome: sent, waiting until a later try, or failed."""
    attempts = due.attempts + 1
    if outcome.verdict is Verdict.SENT:
        return Result(due.id, DeliveryState.SENT, now, attempts, due.uncertain, carried=carried)
    reason = clean_reason(outcome.reason)
    if outcome.verdict is Verdict.FAULT:
        # To the back of the queue, in case it is this mail that the relay chokes on.
        return untried(due, DeliveryState.WAITING, now, reason)
    unsure = outcome.verdict is Verdict.UNCERTAIN
    uncertain, wait = due.uncertain + unsure, delay(schedule, attempts)
    again = outcome.verdict is Verdict.RETRY or (unsure and uncertain <= MOST_UNCERTAIN_RETRIES)
    state, due_at = DeliveryState.FAILED, now
    if again and wait is not None:
        state, due_at = DeliveryState.WAITING, now + wait * random.uniform(0.8, 1)
    return Result(due.id, state, due_at, attempts, uncertain, reason, carried=carried if unsure else None)


class FaultTracker:
    """Tells a relay's fault from one mail's.

    A mail that keeps failing while others go is itself the cause.
    """

    def __init__(self) -> None:
        self._successes = 0
        # Delivery id -> how many mails had gone at each of its faults.
        self._faults: defaultdict[int, set[int]] = defaultdict(set)

    def assign(self, delivery_id: int, stage: Stage, outcome: Outcome) -> Outcome:
        """Returns the outcome, or a retry of this one mail if the fault has proved to be its own."""
        self._successes += outcome.verdict is Verdict.SENT
        if outcome.verdict is not Verdict.FAULT:
            self._faults.pop(delivery_id, None)
        elif stage not in (Stage.CONNECT, Stage.MAIL):
            self._faults[delivery_id].add(self._successes)
            if len(self._faults[delivery_id]) >= _STRIKES:
                return Outcome(Verdict.RETRY, outcome.reason)
        return outcome
