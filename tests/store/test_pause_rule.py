"""The rates at which bulk mail pauses itself."""

from collections import Counter

import pytest

from notifier.config.settings import Bounces
from notifier.core.states import DeliveryState, Feedback
from notifier.store.outbox.pause_rule import reason_to_pause

DEAD, COMPLAINT, FAILED = Feedback.DEAD, Feedback.COMPLAINT, DeliveryState.FAILED
SETTINGS = Bounces(pause_at_bounces=0.05, pause_at_complaints=0.003, pause_after=200)


@pytest.mark.parametrize(
    ("results", "reason"),
    [
        ({"tried": 200, DEAD: 11}, "11 of 200 mails bounced, over 5.0%."),
        ({"tried": 200, COMPLAINT: 2}, "2 of 200 mails drew a complaint, over 0.3%."),
        ({"tried": 2000, FAILED: 1601}, "1,601 of 2,000 mails failed, over 80.0%."),
    ],
)
def test_a_rate_over_its_limit_pauses(results, reason):
    assert reason_to_pause(Counter(results), "mails", SETTINGS) == reason


@pytest.mark.parametrize(
    "results",
    [
        pytest.param({}, id="nothing tried"),
        pytest.param({"tried": 199, DEAD: 199}, id="too few tried"),
        pytest.param({"tried": 200, DEAD: 10}, id="exactly at the limit"),
        pytest.param({"tried": 200, COMPLAINT: 1}, id="a single complaint"),
    ],
)
def test_too_little_evidence_pauses_nothing(results):
    assert reason_to_pause(Counter(results), "mails", SETTINGS) is None


def test_a_limit_of_zero_is_switched_off():
    results = Counter({"tried": 200, DEAD: 100})
    assert reason_to_pause(results, "mails", Bounces(pause_at_bounces=0)) is None
