"""The pure rules for one refused mail."""

from datetime import UTC, datetime, timedelta

import pytest

from notifier.core.relay import refusals
from notifier.core.relay.refusals import Claim, Fails, RelayHistory, Waits
from notifier.core.states import Feedback

DEAD, SOFT = Feedback.DEAD, Feedback.SOFT
SCHEDULE = [timedelta(minutes=minutes) for minutes in (1, 5, 30, 120, 360)]


def at(minutes):
    return datetime(2026, 6, 1, tzinfo=UTC) + timedelta(minutes=minutes)


@pytest.mark.parametrize(
    ("earlier", "says", "relay", "outcome"),
    [
        (Claim(DEAD, at(0), 4), DEAD, RelayHistory(last_accepted=at(1)), Fails(DEAD)),
        (Claim(SOFT, at(0), 4), SOFT, RelayHistory(last_accepted=at(1)), Fails(SOFT)),
        (Claim(DEAD, at(0), 4), DEAD, RelayHistory(last_accepted=at(1), misled_at=at(-1)), Fails(DEAD)),
        (Claim(DEAD, at(0), 3), DEAD, RelayHistory(last_accepted=at(1)), Claim(DEAD, at(0), 4)),
        (Claim(DEAD, at(0), 4), DEAD, RelayHistory(last_accepted=at(-1)), Claim(DEAD, at(0), 5)),
        (Claim(DEAD, at(0), 4), DEAD, RelayHistory(last_accepted=at(999)), Claim(DEAD, at(0), 5)),
        (Claim(DEAD, at(0), 4), DEAD, RelayHistory(), Claim(DEAD, at(0), 5)),
        (Claim(SOFT, at(0), 4), DEAD, RelayHistory(last_accepted=at(1)), Claim(DEAD, at(2), 1)),
        (
            Claim(DEAD, at(0), 4),
            DEAD,
            RelayHistory(last_accepted=at(1), misled_at=at(1)),
            Claim(DEAD, at(2), 1),
        ),
        (Claim(DEAD, at(0), 4), None, RelayHistory(last_accepted=at(1)), None),
    ],
)
def test_a_claim_is_believed_the_fifth_time_running_if_the_relay_has_worked_since(
    earlier, says, relay, outcome
):
    decision = refusals.after_refusal(
        attempts=5, earlier=earlier, says=says, now=at(2), relay=relay, schedule=SCHEDULE
    )
    assert decision == (outcome if isinstance(outcome, Fails) else Waits(timedelta(minutes=5), outcome))


def test_a_mail_is_tried_three_times_a_second_apart_and_then_by_the_schedule_for_four_days():
    waits = list(filter(None, (refusals.delay(SCHEDULE, attempts) for attempts in range(1, 100))))
    assert [wait.total_seconds() for wait in waits[:9]] == [1, 1, 1, 60, 300, 1800, 7200, 21_600, 21_600]
    assert timedelta(days=3, hours=18) < sum(waits, timedelta()) <= timedelta(days=4, seconds=3)
    last = refusals.after_refusal(
        attempts=99, earlier=None, says=DEAD, now=at(0), relay=RelayHistory(), schedule=SCHEDULE
    )
    assert last == Fails(bounce=None)


@pytest.mark.parametrize(
    ("took_mail_at", "failed_before", "dead"),
    [
        (None, [], True),
        (at(-500), [], False),
        (at(-500), [at(-59)], False),
        (at(-500), [at(-60), at(-5)], True),
        (at(-100), [at(-200)], False),
    ],
)
def test_an_address_that_took_mail_is_dead_only_after_two_failures_an_hour_apart(
    took_mail_at, failed_before, dead
):
    assert refusals.is_dead(took_mail_at=took_mail_at, failed_before=failed_before, now=at(0)) is dead
