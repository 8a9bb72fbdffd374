"""The desk with a long list, several drafts and a second tab."""

import re
from datetime import timedelta
from html import unescape

import pytest

from tests.support.desk import Desk, Fields
from tests.support.pack import BOB
from tests.support.pictures import picture


@pytest.fixture
def many(pack):
    """62 new cards, of which the second page has the last twelve."""
    ids = [f"n{number:02}" for number in range(62)]
    pack.sql(
        "insert into cards (id, title, status) values (?, ?, 'Solid')",
        rows=[(one, one.upper()) for one in ids],
    )
    pack.scan()
    return ids


def chosen(page):
    return int(re.search(r'id="chosen-count">(\d+)', page.text)[1])


def message(page):
    return unescape(re.search(r'role="status">\s*(?:<span>)?([^<]+)', page.text)[1])


def test_a_choice_survives_paging_and_saving_and_its_size_is_shown(pack, desk, many):
    page = desk.press("page:2", item=["n00", "n01"])
    page = desk.press_on(page, "save", item=["n60"], intro="Hello")
    assert chosen(page) == 3
    page = desk.press_on(page, "page:1")
    assert (chosen(page), Fields(page.text).values["item"]) == (3, ["n00", "n01"])
    assert chosen(desk.press_on(page, "hold")) == 0
    assert [item.card_id for item in pack.draft().held] == ["n00", "n01", "n60"]


def test_all_less_some_covers_every_page_and_a_refusal_keeps_the_choice(pack, desk, many):
    page = desk.press_on(desk.press("choose-all"), "dismiss", item=many[2:50], subject="x" * 300)
    assert (page.status_code, chosen(page)) == (422, 60)
    desk.press_on(page, "dismiss", subject="")
    assert list(pack.news()) == ["n00", "n01"]


def test_keeping_only_some_holds_the_rest_of_what_the_page_showed_and_can_be_undone(pack, desk, many):
    page = desk.get("/draft")
    pack.change("a", "Solid")
    page = desk.press_on(page, "keep", item=["n07"])
    assert list(pack.news()) == ["n07", "a"]
    desk.press_on(page, "unhold")
    assert len(pack.news()) == 63


@pytest.mark.parametrize(
    ("action", "undo"), [("hold", "unhold"), ("dismiss", "undismiss"), ("list", "undismiss")]
)
def test_a_rows_button_keeps_the_place_names_the_item_and_offers_undo(pack, desk, many, action, undo):
    page = desk.press_on(desk.press("page:2"), f"{action}:n55")
    assert (page.url.params["page"], page.url.fragment) == ("2", f"item-{b'n56'.hex()}")
    assert ('"N55"' in message(page), f'value="{undo}">Undo' in page.text) == (True, True)
    assert message(desk.press_on(page, undo)) == 'Back in the draft: "N55".'
    assert len(pack.news()) == 62


def test_undoing_the_dismissal_of_a_hidden_card_does_not_say_that_it_is_back(pack, desk):
    pack.change("a", "Solid")
    desk.press("dismiss:a")
    pack.change("a", draft="true")
    assert "not in this draft" in message(desk.press("undismiss:a"))


def test_every_dismissal_and_hold_can_be_reached(pack, desk, many):
    pack.newsletter.drafts.hold(many)
    assert "unhold:n61" in desk.press("held-page:2").text
    pack.newsletter.drafts.dismiss(many)
    assert "62 dismissed" in desk.get("/draft").text
    assert "undismiss:n61" in desk.press("dismissed-page:2").text


@pytest.mark.parametrize("route", ["/draft", "/drafts/2"])
def test_the_overview_shows_a_waiting_letter(pack, desk, route):
    pack.newsletter.drafts.new()
    desk.press("save", route, subject="Hello", intro="Dear all")
    assert "No news" not in desk.get("/").text


def test_the_checks_say_who_gets_another_subject(pack, desk):
    pack.subscribe(BOB, topics="Safety")
    pack.change("a", "Solid")
    assert "Another subject" not in desk.press("save", subject="Mine").text
    pack.change("b", "Solid")
    assert "Another subject, made from their items, goes to the 1 who" in desk.get("/draft").text


def test_after_another_tabs_approval_saving_is_refused_once_and_the_text_is_kept(pack, desk):
    pack.change("a", "Solid")
    page = desk.press("save", intro="First words")
    desk.press("approve")
    refused = desk.press_on(page, "save", intro="First words, and more")
    assert (refused.status_code, "Someone else" in refused.text) == (409, False)
    assert desk.press_on(refused, "save").status_code == 200
    assert pack.draft().intro == "First words, and more"


def test_text_for_another_draft_that_was_approved_meanwhile_is_shown(pack, desk):
    letter = pack.newsletter.drafts.new()
    page = desk.press("save", f"/drafts/{letter}", subject="Hello", intro="First words")
    assert [desk.press_on(page, "approve").url.path for _ in range(2)] == [f"/desk/digests/{letter}"] * 2
    refused = desk.press_on(page, "save", intro="Hours of work")
    assert (refused.status_code, "Hours of work" in refused.text) == (409, True)


def test_taking_a_scheduled_digest_back_opens_it_and_leaves_next_weeks_essay_alone(pack, desk):
    pack.change("a", "Solid")
    old_tab = desk.press("save", intro="A tpyo")
    pack.approve(at=pack.clock.now + timedelta(days=3))
    desk.press("save", intro="Half an essay")
    page = desk.post("/digests/1", action="take-back")
    assert (page.url.path, Fields(page.text).values["intro"]) == ("/desk/drafts/1", "A tpyo")
    desk.press_on(old_tab, "save", intro="A typo")
    assert (pack.draft(1).intro, pack.draft().intro) == ("A typo", "Half an essay")


def test_sections_are_made_filled_stepped_through_and_removed_by_buttons(pack, desk):
    for card_id in "abc":
        pack.change(card_id, "Solid")

    def layout():
        return [(item.news.section_id, item.card_id) for item in pack.draft().items]

    desk.press("move", item=["c"], to="section:new")
    desk.press("add-section", **{"heading:1": "Top"})
    desk.press("up:a", **{"heading:2": "Aside", "section:2": "Text alone"})
    assert layout() == [(1, "c"), (1, "a"), (0, "b")]
    desk.press("drop:b", **{"drop-section": "1", "drop-before": "c"})
    desk.press("section-down:1")
    assert ([one.heading for one in pack.draft().sections], layout()[0]) == (["Aside", "Top"], (1, "b"))
    page = desk.press("move", item=["a", "b", "c"], to="draft:new")
    assert "has lost its items" in page.text
    desk.press_on(page, "move-back")
    page = desk.press("remove-section:1")
    assert (layout(), "Changed since" in page.text) == ([(0, "a"), (0, "b"), (0, "c")], False)


def test_a_card_is_found_and_featured(pack, desk):
    pack.change("a", "Solid")
    pack.change("c", draft="true")
    page = desk.press("enter", find="card")
    assert (re.findall(r'value="feature:(\w+)"', page.text), page.url.fragment) == (["b"], "feature")
    assert message(desk.press_on(page, "feature:b")) == 'Featured "Card b".'


def test_an_image_is_added_without_a_script_and_a_refused_one_keeps_the_text(pack, desk):
    def upload(file, **fields):
        form = {**desk.form(), "intro": "Look:", "action": "image", **fields}
        return desk.post("/draft", form, files={"image": ("chart.png", file)})

    refused = upload(b"no image", alt="A chart")
    assert (refused.status_code, Fields(refused.text).values["intro"]) == (422, "Look:")
    upload(picture(), alt="A chart")
    assert pack.draft().intro.startswith("Look:\n\n![A chart](image:")


def test_an_automatic_save_renews_the_fingerprint_only_while_nothing_else_has_changed(pack, desk):
    pack.change("a", "Solid")
    form = desk.form()
    answer = desk.post("/draft", form, action="autosave", intro="Hello", **{"note:a": "Noted"}).json()
    assert (answer["fingerprint"], "Hello" in answer["mail"]["html"]) == (pack.draft().fingerprint, True)
    form = desk.form()
    pack.change("b", "Solid")
    answer = desk.post("/draft", form, action="autosave", intro="Hello again").json()
    assert (answer["fingerprint"], "Added: Card b" in answer["parts"]) == (form["fingerprint"], True)
    assert desk.post("/draft", form, action="autosave", intro="Stale").status_code == 409


def test_automatic_saves_confirm_nothing_and_leave_one_event(pack, desk):
    pack.change("c", draft="true")
    for intro in ("On Card c", "On Card c, again"):
        desk.press("autosave", intro=intro)
    assert (bool(pack.draft().concerns), desk.get("/audit").text.count("Draft edited")) == (True, 1)


def test_the_standing_closing_is_edited_on_the_desk_and_overridden_in_a_draft(pack, desk):
    stale = desk.form("/texts")
    desk.post("/texts/closing", stale, closing="Bye")
    assert "Someone else" in desk.post("/texts/closing", stale, closing="Ciao").text
    assert desk.form()["closing"] == "Bye"
    desk.press("save", closing="Just this once")
    assert (pack.draft().closing, pack.newsletter.texts.all()["closing"].text) == ("Just this once", "Bye")
    desk.press("standing-closing")
    assert pack.draft().closing == "Bye"


def test_a_built_in_card_can_be_deleted(empty):
    empty.use_builtin_ledger()
    empty.newsletter.cards.put_all([{"id": "kept", "status": "Solid"}])
    desk = Desk(empty)
    desk.post("/new-card", id="oops", title="Oops", status="Solid")
    assert 'value="remove"' in desk.get("/cards/oops").text
    assert "deleted" in desk.post("/card-actions", card="oops", action="remove").text
    assert empty.draft().empty
