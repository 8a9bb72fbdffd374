"""Which values of a record hide its card. In doubt, a card stays hidden."""

import pytest

from notifier.cards.records import hiding_rules

RULES = {"status": ["draft", "c"], "private": ["true"], "listed": ["false"]}


def is_hidden(**record):
    return hiding_rules.is_hidden(record, RULES, watched=["status"])


@pytest.mark.parametrize("status", ["draft", "DRAFT", "Draft.", "📝 Draft", "Draft (old)", ["new", "draft"]])
def test_a_listed_word_hides_however_it_is_dressed(status):
    assert is_hidden(status=status)


@pytest.mark.parametrize("status", ["final", "redrafted", "C++", "C#", "", None])
def test_another_status_does_not_hide(status):
    assert not is_hidden(status=status)


@pytest.mark.parametrize(("yes", "no"), [(True, False), (1, 0), ("t", "f"), ("Yes", "No"), (b"\1", b"\0")])
def test_a_flag_is_understood_as_any_database_writes_it(yes, no):
    assert is_hidden(private=yes)
    assert is_hidden(listed=no)
    assert not is_hidden(private=no, listed=yes)


@pytest.mark.parametrize(
    ("value", "said"),
    [("2026-03-01", "yes"), ("ask ann", '"ask ann"'), ("#REF!", "unknown"), ("Loading...", "unknown")],
)
def test_a_flag_that_is_neither_yes_nor_no_hides(value, said):
    assert hiding_rules.read({"private": value}, RULES, watched=[]) == {"private": said}
    assert is_hidden(private=value)


def test_a_column_that_the_record_lacks_says_nothing():
    assert hiding_rules.read({"title": "draft"}, RULES, watched=["status"]) == {}
