"""When a provider's word that a failure is permanent makes an address dead."""

import pytest

from notifier.core.relay.failure_diagnosis import Report
from notifier.core.states import Feedback
from notifier.delivery.providers.plain_relay import judged


@pytest.mark.parametrize("status", ["5.1.1", "5.0.0", ""])
def test_a_permanent_failure_is_a_dead_address(status):
    assert judged(Report(Feedback.SOFT, status=status), permanent=True).kind is Feedback.DEAD


@pytest.mark.parametrize(
    "report",
    [
        pytest.param(Report(Feedback.SOFT, status="5.7.1", counts=False), id="policy block"),
        pytest.param(Report(Feedback.SOFT, status="4.4.1"), id="temporary status"),
        pytest.param(Report(Feedback.SOFT, status="5.2.1"), id="disabled mailbox"),
        pytest.param(Report(Feedback.SOFT, status="5.2.2"), id="full mailbox"),
        pytest.param(Report(Feedback.SOFT, detail="550 Mailbox full"), id="full mailbox in words"),
    ],
)
def test_the_servers_own_words_outweigh_the_provider(report):
    assert judged(report, permanent=True).kind is Feedback.SOFT


def test_a_failure_that_the_provider_calls_temporary_is_soft():
    assert judged(Report(Feedback.DEAD, status="5.1.1"), permanent=False).kind is Feedback.SOFT
