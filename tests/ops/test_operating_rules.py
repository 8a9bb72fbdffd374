"""When a role counts as stalled, and where a token may be sent. Nothing here makes a connection."""

from datetime import UTC, datetime, timedelta

import pytest

from notifier.newsletter.status import role_state
from notifier.ops.api_client import keeps_a_token_secret

NOW = datetime(2027, 1, 15, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("minutes_ago", "state"), [(0, "ok"), (10, "ok"), (11, "stalled"), (-10, "ok"), (-11, "stalled")]
)
def test_a_role_is_stalled_if_its_last_run_is_over_ten_minutes_off_either_way(minutes_ago, state):
    assert role_state(NOW - timedelta(minutes=minutes_ago), NOW) == state


def test_a_role_without_a_run_is_not_called_stalled():
    assert role_state(None, NOW) == "never ran"


@pytest.mark.parametrize(
    ("url", "is_safe"),
    [
        ("https://news.example.org", True),
        ("http://127.0.0.1:8000", True),
        ("http://[::1]:8000", True),
        ("http://news.example.org", False),
        ("http://127.0.0.1.example.org", False),
        ("ftp://127.0.0.1", False),
        ("news.example.org", False),
    ],
)
def test_a_token_travels_only_encrypted_or_on_loopback(url, is_safe):
    assert keeps_a_token_secret(url) is is_safe
