import re
from html import unescape

import pytest

from tests.support.databases import done_once
from tests.support.desk import Desk, Fields
from tests.support.pack import ANN, BOB, EDITOR


@pytest.fixture(autouse=True)
@done_once
def news(pack):
    pack.change("a", "Solid", summary="About a.", url="https://example.org/a")
    pack.change("b", "Solid")


def frame(desk, page):
    return desk.client.get(unescape(re.search(r'<iframe[^>]* src="([^"]+)"', page.text)[1]))


@pytest.mark.parametrize(("reader", "email"), [("", ANN), ("topic:safety", BOB)])
def test_the_delivered_body_equals_the_preview_but_for_the_readers_links(pack, desk, reader, email):
    pack.subscribe(BOB, topics="Safety")
    desk.press(
        "save",
        subject="Mine",
        intro="An *intro*\r\nin two lines",
        **{"note:a": "A [note](https://example.org/n)"},
    )
    page = desk.get(f"/draft?as={reader}")
    html, text = (
        frame(desk, page).text,
        unescape(re.search(r"<pre[^>]*>(.*?)</pre>", page.text, re.DOTALL)[1]),
    )
    desk.press("approve")
    pack.clock.advance(seconds=60)
    pack.send()
    [mail] = pack.relay.to(email)
    own = re.compile(r"(/(?:manage|unsubscribe)/)[\w-]+")
    assert (own.sub(r"\1sample", mail.html), own.sub(r"\1sample", mail.text)) == (html, text)
    assert f">{mail.subject}</strong>" in page.text


def test_the_frame_is_sandboxed_and_never_shows_a_newer_draft_than_its_page(pack, desk):
    page = desk.get("/draft")
    assert "unsafe" not in page.headers["content-security-policy"]
    assert "sandbox" in frame(desk, page).headers["content-security-policy"]
    pack.change("c", "Solid")
    assert "has just changed" in frame(desk, page).text


def test_approving_leaves_a_minute_to_undo(pack, desk):
    assert "Goes out in 1 minute" in desk.press("approve").text
    pack.clock.advance(seconds=59)
    assert pack.send() == []
    assert "back in the draft" in desk.post("/digests/1", action="take-back").text
    pack.clock.advance(hours=1)
    assert [mail.recipient for mail in pack.send()] == [EDITOR]


def test_a_double_click_sends_once(pack, desk):
    form = {**desk.form(), "action": "approve"}
    assert [desk.post("/draft", form).url.path for _ in range(2)] == ["/desk/digests/1"] * 2
    pack.clock.advance(minutes=1)
    assert len(pack.send()) == 1


def test_text_that_was_typed_but_not_previewed_is_saved_and_not_approved(pack, desk):
    assert "not yet approved" in desk.press("approve", intro="Unseen").text
    assert pack.draft().intro == "Unseen"


def test_a_stale_approval_shows_what_has_changed(pack, desk):
    form = desk.form()
    pack.put("a", "Retired")
    pack.put("b", "Promising")
    pack.change("c", "Solid")
    pack.write(intro="Theirs")
    answer = desk.post("/draft", form, action="approve")
    assert answer.status_code == 409
    for line in (
        "Changed again: Card a (status Promising → Retired)",
        "Gone: Card b",
        "Added: Card c",
        "The intro was edited",
    ):
        assert line in answer.text


def test_a_time_is_in_the_newsletters_zone_and_a_refused_one_is_kept(pack):
    pack.configure(newsletter={"timezone": "Asia/Tokyo"})
    desk = Desk(pack)
    refused = desk.press("schedule", at="2026-05-01T09:00")
    assert 'id="at-error"' in refused.text
    assert Fields(refused.text).values["at"] == "2026-05-01T09:00"
    desk.press("schedule", at="2026-06-05T09:00")
    assert pack.digest(1).due_at.isoformat() == "2026-06-05T00:00:00+00:00"


def test_the_second_editor_sees_both_texts_and_may_then_replace(pack, desk):
    other = Desk(pack, "other@example.org")
    form = desk.form()
    other.press("save", intro="Theirs")
    refused = desk.post("/draft", form, action="save", intro="Mine", subject="My subject")
    assert ">Theirs</pre>" in refused.text
    assert pack.draft().intro == "Theirs"
    desk.post("/draft", Fields(refused.text).values, action="save")
    assert (pack.draft().intro, pack.draft().subject) == ("Mine", "My subject")


def test_a_refused_text_is_kept_with_the_reason_beside_it(desk):
    refused = desk.press("save", subject="x" * 300, intro="Keep me")
    assert 'id="subject-error"' in refused.text
    assert Fields(refused.text).values["intro"] == "Keep me"


def test_a_note_on_an_item_that_has_gone_is_shown_rather_than_lost(pack, desk):
    form = desk.form()
    pack.change("b", "Promising")
    assert "My long note" in desk.post("/draft", {**form, "note:b": "My long note"}, action="save").text


def test_two_thousand_items_are_paged_and_can_be_handled_at_once(pack, desk):
    numbers = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 1998) select i from n"
    pack.sql(f"insert into cards (id, title, status) select 'n' || i, 'N' || i, 'Solid' from ({numbers})")
    pack.scan()
    form = Fields(desk.press("choose-all").text).values
    assert len([name for name in form if name.startswith("note:")]) == 50
    pack.change("late", "Solid")
    desk.post("/draft", form, action="dismiss")
    assert list(pack.news()) == ["late"]
    desk.press("undismiss-last")
    assert len(pack.news()) == 2001


def test_items_are_moved_held_and_put_back(pack, desk):
    desk.press("down:a")
    assert list(pack.news()) == ["b", "a"]
    desk.press("hold", item=["a", "b"])
    assert pack.news() == {}
    desk.press("unhold-all")
    assert list(pack.news()) == ["b", "a"]
    assert "Choose at least one item" in desk.press("dismiss").text


def test_checks_stand_beside_the_approve_button(pack, desk):
    pack.subscribe(BOB, cadence="weekly")
    pack.subscribe("elsewhere@example.org", cards="c")
    page = desk.press("save", intro="日本語" * 6000).text
    for expected in (
        "2 people will get it: 1 at release and 1",
        "Gmail may clip",
        "No summary: Card b.",
        "card page: Card b.",
    ):
        assert expected in page


def test_what_the_guard_refuses_blocks_approval(pack):
    (pack.folder / "mine/parts").mkdir(parents=True)
    (pack.folder / "mine/parts/item.html").write_text('<img src="https://t.example/p.gif">')
    pack.configure(newsletter={"templates": "mine"})
    desk = Desk(pack)
    assert "tracking guard refuses a remote image" in desk.get("/draft").text
    assert desk.press("approve").status_code == 409


def test_a_test_goes_to_the_editors_own_address(pack, desk):
    desk.press("test")
    [test] = pack.send()
    assert (test.recipient, test.subject) == (EDITOR, "[Test] Card a is now Solid, and 1 more")
    assert test.message["List-Unsubscribe"] == "<https://example.org/unsubscribe/sample>"


def test_actions_land_in_the_audit_trail_with_who_and_when(pack, desk):
    for action in ("hold:a", "dismiss:b", "unhold:a", "test", "approve"):
        desk.press(action)
    page = desk.get("/audit").text.replace("\n", "")
    for action in ("Items held", "Items dismissed", "Items put back", "Test sent", "Approved"):
        assert f'09:00 UTC</td><td data-label="Who">{EDITOR}</td><td data-label="What">{action}' in page
