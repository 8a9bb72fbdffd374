"""After release, a text leaves only while it names what readers cannot see, and can be edited for the web."""

import pytest

from notifier.core.errors import Conflict
from tests.support.databases import done_once
from tests.support.desk import Fields, add_editor
from tests.support.pack import ANN, BOB, EDITOR
from tests.upgrade.observing import cli

SECRET = "Secret Thing"
PAGES = ("/", "/archive", "/archive/1", "/feed.atom", "/cards/b")


@pytest.fixture
@done_once
def pack(pack):
    pack.change("c", title=SECRET)


def everything_public(pack):
    return "".join(pack.web.get(path).text for path in PAGES)


def release_two(pack, **texts):
    pack.change("a", "Solid", title="Atlas")
    pack.change("b", "Solid")
    pack.write(**texts)
    pack.approve()
    pack.run_jobs()


def take_away_atlas(pack, how):
    if how == "withdrawn":
        pack.cli("digest", "correct", 1, "a", "--withdraw", "--note", "Atlas was our mistake.")
    else:
        pack.sql("delete from cards where id = 'a'")
        pack.scan()


@pytest.mark.parametrize("how", ["deleted", "withdrawn"])
def test_text_that_never_named_a_lost_item_stays_and_the_editors_are_told_once(pack, how):
    add_editor(pack)
    release_two(pack, subject="Two verdicts", intro="Our essay.")
    take_away_atlas(pack, how)
    mails = {mail.recipient: mail for mail in pack.send()}
    assert (mails[ANN].subject, "Our essay." in mails[ANN].text) == ("Two verdicts", True)
    assert "Atlas" not in mails[ANN].text
    assert 'digest has lost "Atlas"' in " ".join(mails[EDITOR].text.split())
    assert all(words in pack.web.get("/archive/1").text for words in ("Two verdicts", "Our essay."))
    pack.clock.advance(days=3)
    assert (pack.send(), pack.problems()) == ([], {})


@pytest.mark.parametrize("how", ["deleted", "withdrawn"])
def test_only_the_text_that_names_a_lost_item_goes_and_unsent_mail_pauses_first(pack, how):
    release_two(pack, subject="Two verdicts", intro="Atlas at length.", notes={"b": "Good work."})
    take_away_atlas(pack, how)
    assert "at length" not in everything_public(pack)
    assert (pack.send(), pack.digest(1).state) == ([], "paused")
    pack.newsletter.digests.act("resume", 1)
    [mail] = pack.send()
    assert (mail.subject, "at length" in mail.text, "Good work." in mail.text) == (
        "Two verdicts",
        False,
        True,
    )
    assert ("Atlas was our mistake." in pack.web.get("/archive/1").text) == (how == "withdrawn")


def test_a_text_returns_with_its_card_and_the_problem_ends(pack):
    release_two(pack, intro=f"Unlike {SECRET}.")
    pack.send()
    pack.change("c", draft="true")
    pack.run_jobs()
    assert (SECRET in everything_public(pack), list(pack.problems())) == (False, ["text:1"])
    pack.change("c", draft="false")
    pack.run_jobs()
    assert (SECRET in pack.web.get("/archive/1").text, pack.problems()) == (True, {})


def test_a_confirmed_name_stays_until_its_card_has_been_public_and_is_hidden_again(pack):
    pack.change("c", draft="true")
    pack.write(intro=f"Soon: {SECRET}")
    release_two(pack, intro=f"Soon: {SECRET}")
    pack.change("c", summary="Still hidden.")
    assert SECRET in pack.send()[0].text
    for draft in ("false", "true"):
        assert SECRET in pack.web.get("/archive/1").text
        pack.change("c", draft=draft)
    assert SECRET not in everything_public(pack)


def test_a_text_follows_a_card_that_got_its_name_only_after_the_release(pack):
    release_two(pack, intro="Watch out for Later Thing.")
    pack.change("d", "draft", title="Later Thing")
    pack.change("d", "Solid")
    assert "Watch out" in everything_public(pack)
    pack.change("d", "draft")
    assert "Later Thing" not in everything_public(pack)


def test_a_correction_that_names_a_card_hidden_since_leaves_the_pages_and_is_mailed_once_that_is_back(pack):
    pack.announce("b")
    note = pack.newsletter.digests.correct(1, "b", f"See {SECRET}.", mail=True)
    assert SECRET in pack.web.get("/feed.atom").text
    pack.change("c", draft="true")
    assert pack.send() == []
    assert SECRET not in everything_public(pack)
    with pytest.raises(Conflict, match="hidden or withdrawn since"):
        pack.newsletter.digests.mail_correction(1, note)
    pack.change("c", draft="false")
    pack.newsletter.digests.mail_correction(1, note)
    assert [mail.subject for mail in pack.send()] == ["Correction: Card b"]


def test_a_withdrawal_goes_without_its_note_if_that_names_a_card_hidden_since(pack):
    pack.announce("b")
    pack.newsletter.digests.correct(1, "b", f"See {SECRET}.", withdraw=True, mail=True)
    pack.change("c", draft="true")
    [mail] = pack.send()
    assert mail.subject == "Withdrawn: Card b"
    assert SECRET not in mail.text + mail.html + everything_public(pack)


def test_withdrawals_may_name_each_other(pack):
    release_two(pack)
    pack.send()
    for card_id in "ab":
        pack.newsletter.digests.correct(1, card_id, "Atlas and Card b were wrong.", withdraw=True, mail=True)
    assert ["were wrong" in mail.text for mail in pack.send()] == [True, True]


def test_a_title_that_readers_knew_still_names_its_card(pack):
    release_two(pack, intro="An essay.")
    pack.change("a", title="Second Name")
    pack.cli("digest", "edit-page", 1, "--intro", "Atlas at length.")
    pack.change("a", draft="true", title="Removed")
    assert "Atlas" not in everything_public(pack)
    assert "Removed" in pack.cli("digest", "edit-page", 1, "--intro", "On Second Name.", code=1).err


def test_a_text_that_was_rewritten_without_the_name_stays_when_that_card_is_hidden_again(pack):
    pack.write(intro=SECRET)
    pack.change("c", draft="true")
    release_two(pack, intro="Our essay.")
    for draft in ("false", "true"):
        pack.change("c", draft=draft)
    assert "Our essay." in pack.send()[0].text


def test_a_note_that_has_left_with_its_own_item_pauses_nothing(pack):
    release_two(pack, notes={"a": f"Like {SECRET}."})
    for card_id in "ac":
        pack.change(card_id, draft="true")
    assert [mail.subject for mail in pack.send()] == ["Card b is now Solid"]


def test_a_card_that_many_digests_lose_makes_one_alert(pack):
    for step in range(7):
        pack.write(intro="Hello.")
        pack.announce("b", f"Step {step}")
    add_editor(pack)
    pack.change("b", draft="true")
    [alert] = pack.send()
    assert "Look at these digests too: 2 and 1." in " ".join(alert.text.split())


def test_a_correction_that_names_a_never_public_card_goes_only_when_it_is_saved_again(pack):
    pack.announce("b")
    pack.change("d", "draft", title="Unannounced Thing")
    command = ["digest", "correct", 1, "b", "--mail", "--note"]
    assert "Unannounced Thing" in cli(pack, *command, "Use Unannounced Thing.", code=1).err
    cli(pack, *command, "Try Unannounced Thing.", code=1)
    assert (pack.send(), "Unannounced" in everything_public(pack)) == ([], False)
    cli(pack, *command, "Try Unannounced Thing.")
    assert "Try Unannounced Thing." in pack.send()[0].text
    assert "Try Unannounced Thing." in pack.web.get("/archive/1").text


def test_on_the_desk_only_the_page_that_asked_confirms_a_correction_and_a_double_click_does_not(pack, desk):
    pack.announce("b")
    pack.change("c", draft="true")
    form = {**desk.form("/digests/1/correct?card=b"), "note": f"See {SECRET}.", "once": ""}
    asked, asked_again = (desk.post("/digests/1/correct", form) for _ in range(2))
    assert (asked.status_code, asked_again.status_code) == (409, 409)
    desk.post("/digests/1/correct", Fields(asked.text).values)
    assert SECRET in pack.web.get("/archive/1").text


def test_by_the_api_the_same_request_again_confirms(pack):
    pack.announce("b")
    pack.change("c", draft="true")
    bearer = {"authorization": f"Bearer {pack.newsletter.tokens.add('site', ['approve'])}"}
    for method, path, body in (
        ("POST", "corrections", {"card_id": "b", "note": f"Note on {SECRET}"}),
        ("PATCH", "page", {"intro": f"Intro on {SECRET}"}),
    ):
        answers = [
            pack.web.request(method, f"/api/v1/digests/1/{path}", json=body, headers=bearer) for _ in range(2)
        ]
        assert [answer.status_code for answer in answers] == [409, 200]
    assert pack.web.get("/archive/1").text.partition("<body>")[2].count(f"on {SECRET}") == 2


@pytest.mark.parametrize("queued", [True, False])
def test_a_correction_is_not_mailed_once_its_item_is_withdrawn(pack, desk, queued):
    pack.announce("b")
    earlier = pack.newsletter.digests.correct(1, "b", "Only Promising.", mail=queued)
    pack.run_jobs()
    pack.newsletter.digests.correct(1, "b", "All wrong.", withdraw=True)
    assert "withdrawn since" in desk.post("/digests/1", mail_note=earlier).text
    assert pack.send() == []


def test_an_edit_shows_on_the_web_with_its_date_and_never_enters_mail(pack):
    pack.subscribe(BOB, cadence="weekly")
    release_two(pack, subject="Old subject", intro="Old intro.", notes={"b": "Old note."})
    pack.clock.advance(days=1)
    edits = ["--subject", "New subject", "--intro", "New intro.", "--note", "b=New note."]
    pack.cli("digest", "edit-page", 1, *edits)
    page = pack.web.get("/archive/1").text
    assert all(words in page for words in ("New subject", "New intro.", "New note.", "Edited on"))
    assert "Old " not in everything_public(pack)
    pack.clock.advance(days=7)
    digest, roundup = sorted(pack.send(), key=lambda mail: mail.recipient)
    assert digest.subject == "Old subject"
    for mail in (digest, roundup):
        assert ("Old intro." in mail.text, "Old note." in mail.text, "New " in mail.text) == (
            True,
            True,
            False,
        )


def test_a_text_that_left_the_pages_returns_when_it_is_rewritten_or_confirmed(pack, desk):
    release_two(pack, subject=f"On {SECRET}", intro=f"Essay, unlike {SECRET}.")
    pack.send()
    pack.change("c", draft="true")
    pack.run_jobs()
    desk.post("/digests/1/text", desk.form("/digests/1/text"), intro="Essay.")
    assert ("Essay." in everything_public(pack), SECRET in everything_public(pack)) == (True, False)
    asked = desk.post("/digests/1/text", desk.form("/digests/1/text"), restore="subject")
    assert SECRET not in everything_public(pack)
    desk.post("/digests/1/text", Fields(asked.text).values)
    pack.run_jobs()
    assert (f"On {SECRET}" in pack.web.get("/archive").text, pack.problems()) == (True, {})


def test_an_edit_for_the_web_follows_the_same_rule_and_two_editors_do_not_overwrite_each_other(pack, desk):
    release_two(pack, intro="First.")
    form = desk.form("/digests/1/text")
    pack.cli("digest", "edit-page", 1, "--intro", f"Like {SECRET}.")
    assert "Someone else has written this" in desk.post("/digests/1/text", form, intro="Mine.").text
    pack.change("c", draft="true")
    assert SECRET not in everything_public(pack)
    assert "First." in next(mail.text for mail in pack.send() if mail.recipient == ANN)


def test_a_digest_that_is_not_released_has_no_page_to_edit(pack):
    assert "not released" in pack.cli("digest", "edit-page", 1, "--intro", "Early.", code=1).err
