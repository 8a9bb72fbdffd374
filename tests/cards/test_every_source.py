"""What holds for a ledger, whatever it is kept in."""

import pytest

from tests.support import ledgers
from tests.support.ledgers import card
from tests.support.pack import ANN, BOB

A, B, SECRET = card("a"), card("b"), card("secret", "Draft")


@pytest.fixture(params=ledgers.KINDS)
def show(request, empty):
    """Makes the ledger hold the given cards. At first it held A, B and SECRET, and Ann is a reader."""
    show_cards = request.param(empty)
    show_cards([A, B, SECRET])
    empty.subscribe(ANN)
    return lambda *cards: show_cards(list(cards))


def on_pages(pack, *card_ids):
    return [card_id for card_id in card_ids if pack.web.get(f"/cards/{card_id}").status_code == 200]


def test_the_first_reading_lists_its_public_cards_and_is_no_news(empty, show):
    assert (empty.news(), on_pages(empty, "a", "b", "secret")) == ({}, ["a", "b"])
    show(card("a", "Retired"), B, SECRET)
    assert empty.news() == {"a": "Solid>Retired"}


def test_a_new_card_is_on_the_pages_only_once_it_is_released(empty, show):
    show(card("c"), A, B, SECRET)
    assert (empty.news(), on_pages(empty, "c")) == ({"c": "Solid"}, [])
    assert "Tool c" not in empty.web.get("/cards?q=tool").text
    empty.approve()
    assert (len(empty.send()), on_pages(empty, "c")) == (1, ["c"])


@pytest.mark.parametrize("status", ["", "#N/A", "Loading...", "#¡VALOR!"])
def test_without_a_status_an_old_card_keeps_its_last_and_a_new_one_is_not_public(empty, show, status):
    show(card("c", status), card("a", status), B, card("secret", status))
    assert (empty.news(), on_pages(empty, "a", "c", "secret")) == ({}, ["a"])
    show(card("c"), A, B, SECRET)
    assert empty.news() == {"c": "Solid"}


@pytest.mark.parametrize("word", ["Brouillon", "Entwurf", "下書き"])
def test_the_word_for_a_draft_hides_in_each_language(empty, show, word):
    show(card("c", word), card("a", word), B, SECRET)
    assert (empty.news(), on_pages(empty, "a")) == ({}, [])


def test_a_card_waits_for_its_publish_date(empty, show):
    show(card("c", publish_date="2026-06-03"), A, B, SECRET)
    assert empty.news() == {}
    empty.clock.advance(days=2)
    empty.scan()
    assert empty.news() == {"c": "Solid"}


@pytest.mark.parametrize("date", ["end of 2026", "31. Dezbr. 2026", "soon"])
def test_a_publish_date_that_we_cannot_read_hides_the_card_and_is_reported(empty, show, date):
    show(card("c", publish_date=date), A, B, SECRET)
    assert (empty.news(), date in empty.problems()["doubt:dates"]) == ({}, True)
    show(card("c", publish_date="2026-05-01"), A, B, SECRET)
    assert (empty.news(), empty.problems()) == ({"c": "Solid"}, {})


def test_a_card_that_is_deleted_goes_down_and_its_return_is_no_news(empty, show):
    show(B, SECRET)
    assert on_pages(empty, "a") == []
    show(A, B, SECRET)
    assert (empty.news(), on_pages(empty, "a")) == ({}, ["a"])


def test_mail_that_was_emptied_by_an_absence_goes_when_the_card_returns(empty, show):
    retired = card("a", "Retired")
    show(retired, B, SECRET)
    empty.approve()
    empty.run_jobs()
    show(B, SECRET)
    assert (empty.send(), empty.states()) == ([], {ANN: "cancelled"})
    empty.clock.advance(hours=23)
    show(retired, B, SECRET)
    assert [mail.recipient for mail in empty.send()] == [ANN]


def test_a_card_keeps_its_followers_and_links_under_a_new_id(empty, show):
    empty.subscribe(BOB, cards="a")
    show(A | {"id": "z"}, B, SECRET)
    assert (empty.news(), on_pages(empty, "a", "z")) == ({}, ["a", "z"])
    show(A | {"id": "z", "status": "Retired"}, B, SECRET)
    assert empty.news() == {"z": "Solid>Retired"}
    empty.approve()
    assert sorted(mail.recipient for mail in empty.send()) == [ANN, BOB]


def test_an_editors_hiding_outlasts_changes_and_a_new_id(empty, show):
    empty.cli("ledger", "hide", "a")
    show(A | {"id": "z", "status": "Retired"}, B, SECRET)
    assert (empty.news(), on_pages(empty, "a", "z")) == ({}, [])
    empty.cli("ledger", "unhide", "z")
    assert (empty.news(), on_pages(empty, "z")) == ({"z": "Solid>Retired"}, ["z"])


def test_auto_mode_keeps_back_what_may_be_a_draft_by_a_mark_that_we_do_not_know(empty, show):
    empty.configure(digest={"review": "auto", "settle": "0s"})
    show(card("c"), card("d", geheim="yes"), card("e", "Embargo"), A, B, SECRET)
    [mail] = empty.send()
    assert ("Tool c" in mail.text, "Tool d" in mail.text, "Tool e" in mail.text) == (True, False, False)
    assert (sorted(empty.news()), on_pages(empty, "c", "d", "e")) == (["d", "e"], ["c"])
    assert all(words in empty.problems()["auto"] for words in ("geheim: yes", '"Embargo"'))
