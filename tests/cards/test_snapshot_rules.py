"""What hides a card, and what makes it news, as the pure snapshot decides it."""

from datetime import UTC, datetime

import pytest

from notifier.cards.records.publish_dates import Calendar
from notifier.cards.records.seen_cards import finish
from notifier.cards.scan.snapshot import Occasion, Quiet, Snapshot, advance, describe, withdraw
from notifier.config.settings import Ledger

NOW = datetime(2026, 3, 2, tzinfo=UTC)
LEDGER = Ledger()
SOLID = {"status": "Solid"}


def see(before, record, *, quiet=Quiet.NO, accept_nulls=False):
    seen = finish("a", {"title": "Card a", **record}, LEDGER, Calendar(NOW, UTC, None))
    occasion = Occasion(LEDGER, NOW, accept_nulls=accept_nulls)
    return advance(before, seen, occasion, row_hash="hash", quiet=quiet)


def baselined(record):
    return see(Snapshot("a"), record, quiet=Quiet.BASELINE)


@pytest.mark.parametrize(
    ("earlier", "current", "public"),
    [
        ("true", "false", True),
        ("false", "true", False),
        ("false", "perhaps", False),
        ("false", None, True),
        ("true", None, False),
        ("perhaps", None, False),
        ("true", "#N/A", False),
        ("false", "#N/A", True),
    ],
)
def test_a_null_or_an_error_in_a_hiding_column_changes_nothing(earlier, current, public):
    card = see(baselined(SOLID | {"draft": earlier}), SOLID | {"draft": current})
    assert card.public is public


def test_a_null_hides_until_it_is_accepted():
    null = SOLID | {"draft": None}
    card = see(see(baselined(SOLID | {"draft": "true"}), null), null)
    assert not card.public
    assert see(card, null, accept_nulls=True).public


@pytest.mark.parametrize(("earlier", "public"), [("Draft", False), ("Solid", True), ("", False)])
@pytest.mark.parametrize("blank", ["", None, "#N/A"])
def test_a_blank_status_keeps_the_last_one(earlier, blank, public):
    assert see(baselined({"status": earlier}), {"status": blank}).public is public


@pytest.mark.parametrize(
    ("quiet", "news_since", "listed"),
    [(Quiet.NO, NOW, False), (Quiet.BASELINE, None, True), (Quiet.OLD, None, False)],
)
def test_only_a_baseline_lists_a_new_card_without_an_editor(quiet, news_since, listed):
    card = see(Snapshot("a"), SOLID, quiet=quiet)
    assert (card.news_since, card.listed) == (news_since, listed)


@pytest.mark.parametrize("quiet", list(Quiet))
def test_a_card_that_an_editor_hid_is_neither_public_nor_listed_nor_news(quiet):
    card = see(Snapshot("a", hidden_by_editor=True), SOLID, quiet=quiet)
    assert (card.public, card.listed, card.news_since) == (False, False, None)


def test_a_card_that_returns_as_it_was_is_no_news():
    absent = withdraw(baselined(SOLID), Occasion(LEDGER, NOW), {})
    assert (absent.public, absent.absent_since) == (False, NOW)
    back = see(absent, SOLID)
    assert (back.public, back.news_since) == (True, None)
    assert describe(absent, back, LEDGER) == ("returned", "")


@pytest.mark.parametrize(
    ("earlier", "current", "event"),
    [
        ("Solid", "Solid", None),
        ("Solid", "Broken", ("changed", "status: Solid → Broken")),
        ("Solid", "Draft", ("hidden", "status: Solid → Draft")),
        ("Draft", "Solid", ("created", "status: Draft → Solid")),
    ],
)
def test_the_history_tells_what_became_of_a_card(earlier, current, event):
    before = baselined({"status": earlier})
    assert describe(before, see(before, {"status": current}), LEDGER) == event
