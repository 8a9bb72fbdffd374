"""Hiding and listing from our side, beyond their plain use."""

import pytest

from notifier import Conflict


def test_hiding_a_card_twice_changes_nothing_the_second_time(pack):
    pack.newsletter.cards.hide("a")
    before = pack.dump()
    pack.newsletter.cards.hide("a")
    assert pack.dump() == before


@pytest.mark.parametrize("columns", [{}, {"draft": "true"}], ids=["with news", "hidden"])
def test_a_new_card_that_nobody_dismissed_cannot_be_listed(pack, columns):
    pack.change("new", "Solid", title="Secret Thing", **columns)
    with pytest.raises(Conflict, match="is hidden, or has news"):
        pack.newsletter.cards.list_dismissed("new")
    assert "Secret Thing" not in pack.web.get("/cards").text
