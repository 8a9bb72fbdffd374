"""A note belongs to what its author's page showed, and what an editor did not type stays marked."""

import pytest

from tests.support.databases import done_once
from tests.support.desk import Desk, Fields

MARKED = "Changed since you last looked"
NOTE = "Card a is now safe to rely on"
BUTTONS = [
    *("save", "save:a", "approve", "schedule", "test", "view", "page:1"),
    *("up:a", "down:a", "top", "bottom", "hold", "hold:b", "dismiss", "dismiss:b", "confirm-note:a"),
    *("unhold:b", "unhold-all", "undismiss:b", "undismiss-last"),
    *("enter", "choose-all", "add-section", "feature:c", "find", "ask", "new-draft", "autosave"),
]


@pytest.fixture(autouse=True)
@done_once
def news(pack):
    pack.change("a", "Solid")
    pack.change("b", "Solid")


def test_a_note_typed_before_its_card_changed_again_is_not_sent_and_the_changes_are_shown(pack, desk):
    typed = {**desk.form(), "note:a": NOTE}
    pack.change("a", "Retired")
    pack.change("c", "Solid")
    page = desk.post("/draft", typed, action="approve").text
    for words in ("Changed again: Card a (status Promising → Retired)", "Added: Card c", "other values"):
        assert words in page
    desk.post("/draft", Fields(page).values, action="approve")
    pack.clock.advance(minutes=1)
    [mail] = pack.send()
    assert ("Retired" in mail.text, NOTE in mail.text) == (True, False)


def test_a_refused_form_keeps_the_values_that_its_note_was_typed_for(pack, desk):
    typed = {**desk.form(), "note:a": NOTE, "subject": "x" * 300}
    pack.change("a", "Retired")
    refused = desk.post("/draft", typed, action="save")
    assert MARKED in refused.text
    desk.post("/draft", Fields(refused.text).values, subject="Short", action="save")
    item = pack.draft().items[0]
    assert (item.news.note, item.unconfirmed_note) == ("", NOTE)


def test_rewording_a_note_whose_card_has_moved_is_no_conflict_and_confirms_nothing(pack, desk):
    desk.press("save", **{"note:a": "First"})
    typed = {**desk.form(), "note:a": "Second"}
    pack.change("a", "Retired")
    assert desk.post("/draft", typed, action="save").status_code == 200
    assert pack.draft().items[0].unconfirmed_note == "Second"


@pytest.mark.parametrize("button", BUTTONS)
def test_whichever_button_is_pressed_anothers_note_stays_marked(pack, desk, button):
    stale = desk.form()
    Desk(pack, "other@example.org").press("save", **{"note:a": "Theirs"})
    desk.post("/draft", stale, item="b", action=button)
    desk.press("save", intro="Mine")
    assert "Reworded: the text or note of Card a." in desk.get("/draft").text


def test_a_note_from_ones_own_other_tab_is_marked_too(desk):
    first_tab = desk.form()
    desk.press("save", **{"note:b": "From the second tab"})
    assert MARKED not in desk.get("/draft").text
    assert "Reworded: the text or note of Card b." in desk.post("/draft", first_tab, action="test").text


def test_what_an_editor_does_themself_is_not_marked(desk):
    desk.press("save", subject="Mine", intro="Mine too", **{"note:a": "And this"})
    for button in ("down:a", "hold:b", "unhold:b", "dismiss:a", "undismiss:a"):
        assert MARKED not in desk.press(button).text


def test_a_reload_marks_what_changed_since_the_last_button(pack, desk):
    desk.press("save")
    pack.write(subject="Theirs")
    Desk(pack, "other@example.org").press("down:a")
    page = desk.get("/draft").text
    assert "The subject is now: Theirs" in page
    assert "another order" in page


def test_acknowledging_covers_only_the_marks_that_its_page_showed(pack, desk):
    desk.press("save")
    pack.change("a", "Retired")
    marked = desk.form()
    pack.change("c", "Solid")
    page = desk.post("/draft", marked, action="acknowledge").text
    assert ("Changed again: Card a" in page, "Added: Card c" in page) == (False, True)
    assert MARKED not in desk.press("acknowledge").text


def test_each_editor_has_marks_of_their_own_and_approval_ends_them(pack, desk):
    other = Desk(pack, "other@example.org")
    for one in (desk, other):
        one.press("save")
    pack.change("c", "Solid")
    other.press("acknowledge")
    assert [MARKED in one.get("/draft").text for one in (desk, other)] == [True, False]
    desk.press("approve")
    assert MARKED not in desk.get("/draft").text


def test_using_a_note_all_the_same_covers_only_the_note_that_the_page_showed(pack, desk):
    other = Desk(pack, "other@example.org")
    desk.press("save", **{"note:a": "Harmless"})
    theirs = {**other.form(), "note:a": NOTE}
    pack.change("a", "Retired")
    mine = desk.form()
    other.post("/draft", theirs, action="save")
    assert desk.post("/draft", mine, action="confirm-note:a").status_code == 409
    assert pack.draft().items[0].news.note == ""


@pytest.mark.parametrize(("away", "back"), [("hold:b", "unhold:b"), ("dismiss:b", "undismiss:b")])
def test_an_item_that_changed_while_it_was_put_aside_is_marked_when_it_is_put_back(pack, desk, away, back):
    desk.press(away)
    pack.change("b", summary="Reworded meanwhile.")
    assert "Added: Card b" in desk.press(back).text


def test_anothers_approval_that_is_undone_leaves_the_marks(pack, desk):
    other = Desk(pack, "other@example.org")
    stale = desk.form()
    other.press("save", **{"note:a": "Theirs"})
    desk.post("/draft", stale, action="test")
    other.press("approve")
    pack.newsletter.digests.act("take-back", 1)
    assert "Reworded: the text or note of Card a." in desk.get("/draft").text
    desk.press("acknowledge")
    assert "Reworded: the text or note of Card a." in desk.post("/draft", stale, action="approve").text
