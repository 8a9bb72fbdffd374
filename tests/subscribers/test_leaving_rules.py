"""Which way of leaving replaces which, and for how long a reader can take theirs back."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from notifier.store.models import Subscriber
from notifier.subscribers import leaving

NOW = datetime(2026, 4, 3, 12, tzinfo=UTC)
SECOND = timedelta(seconds=1)


@pytest.mark.parametrize(
    ("firmer", "weaker"),
    [
        ("bounced", "active"),
        ("bounced", "paused"),
        ("unsubscribed", "bounced"),
        ("complained", "unsubscribed"),
    ],
)
def test_a_status_gives_way_only_to_a_firmer_one(firmer, weaker):
    assert leaving.outranks(firmer, weaker)
    assert not leaving.outranks(weaker, firmer)
    assert not leaving.outranks(firmer, firmer)


@pytest.mark.parametrize(
    ("undo_until", "allowed"), [(NOW + SECOND, True), (NOW, True), (NOW - SECOND, False), (None, False)]
)
def test_an_unsubscribe_can_be_undone_only_within_its_window(undo_until, allowed):
    assert leaving.can_undo(SimpleNamespace(now=NOW), Subscriber(undo_until=undo_until)) is allowed


def test_an_unknown_address_has_nothing_to_undo():
    assert not leaving.can_undo(SimpleNamespace(now=NOW), None)
