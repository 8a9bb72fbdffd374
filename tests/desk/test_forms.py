"""Several editors, double clicks and ended sessions."""

from tests.support.desk import Desk, Fields
from tests.support.pack import ANN, EDITOR


def test_text_for_a_draft_that_was_approved_meanwhile_meets_the_next_drafts_text(pack, desk):
    pack.change("a", "Solid")
    bobs = desk.form() | {"intro": "Bob's\r\nwords"}
    pack.approve()
    pack.write(intro="Ann's\nwords")
    refused = desk.post("/draft", bobs, action="save")
    assert (refused.status_code, "Ann&#39;s\nwords</pre>" in refused.text) == (409, True)
    pack.write(intro="Ann again")
    assert "Ann again</pre>" in desk.post("/draft", Fields(refused.text).values, action="save").text
    assert pack.draft().intro == "Ann again"


def test_a_refused_card_form_still_saves_only_what_its_editor_changed(empty):
    empty.use_builtin_ledger()
    ann, bob = Desk(empty), Desk(empty, "bob@example.org")
    ann.post("/new-card", title="Tool", status="Solid")
    refused = ann.post("/cards/tool", ann.form("/cards/tool"), url="nonsense")
    stale = ann.form("/cards/tool")
    bob.post("/cards/tool", bob.form("/cards/tool"), status="draft")
    for form in (Fields(refused.text).values, Fields(ann.post("/cards/tool", stale, url="junk").text).values):
        assert ann.post("/cards/tool", form, url="https://example.org/tool").status_code == 200
        assert empty.web.get("/cards/tool").status_code == 404


def test_a_form_that_arrives_twice_is_done_once_and_shows_its_result(pack, desk):
    pack.change("a", "Solid")
    for route, action in (("/draft", "test"), ("/draft", "dismiss:a"), ("/draft", "undismiss:a")):
        form = desk.form(route) | {"action": action}
        assert [desk.post(route, form).status_code for _ in range(2)] == [200, 200]
    assert [mail.recipient for mail in pack.send()] == [EDITOR]
    form = desk.form("/tokens") | {"name": "site", "scope": "cards"}
    first, second = (desk.post("/tokens", form).text for _ in range(2))
    assert (first == second, "pack_" in second, len(pack.newsletter.tokens.all())) == (True, True, 1)


def test_text_posted_after_the_session_ended_is_handed_back(pack, desk):
    form = desk.form() | {"intro": "Hours of <work>"}
    pack.clock.advance(days=15)
    answer = desk.post("/draft", form, action="save")
    assert (answer.status_code, "Hours of &lt;work&gt;" in answer.text) == (401, True)


def test_messages_and_history_name_cards_by_their_titles(pack, desk):
    pack.change("x-17", "Solid", title="Fine Tool")
    desk.press("dismiss:x-17", **{"note:x-17": "Mine"})
    pages = desk.get("/audit").text + desk.press("hold:x-17").text.partition("<form")[0]
    assert (pages.count("Fine Tool"), "x-17" in pages) == (3, False)


def test_a_retry_leaves_the_relays_reason_for_those_whom_it_cannot_help(pack, desk):
    dead, full = pack.crowd(2)
    pack.relay.on_rcpt = {dead: "550 5.1.1 No such user", full: "552 5.2.2 Full"}.get
    pack.announce()
    pack.confirm_refusals(ANN)
    pack.relay.on_rcpt = lambda address: None
    desk.post("/digests/1", action="retry")
    assert [mail.recipient for mail in pack.send()] == [full]
    assert "No such user" in desk.get("/digests/1").text
