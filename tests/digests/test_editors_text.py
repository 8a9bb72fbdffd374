"""What the editor approved is what goes, and only stated causes take anything from it."""

import pytest

from notifier.cards import card_names
from notifier.core.errors import InvalidInput
from tests.support.databases import done_once
from tests.support.desk import Desk
from tests.support.pack import ANN, BOB, CAT, EDITOR

SECRET = "Secret Thing"


@pytest.fixture
@done_once
def pack(pack):
    pack.change("c", title=SECRET)
    pack.change("b", "Solid")


@pytest.mark.parametrize(
    ("in_draft", "subject"), [(True, "The third one"), (False, f"On the {SECRET.lower()}!")]
)
def test_text_that_may_speak_of_a_card_hidden_since_waits_until_it_is_saved_again(pack, in_draft, subject):
    pack.change("c", "Solid" if in_draft else "Promising")
    pack.write(subject=subject)
    pack.change("c", draft="true")
    assert subject in pack.cli("digest", "preview").out
    with pytest.raises(InvalidInput, match=SECRET):
        pack.approve()
    pack.cli("digest", "edit", "--subject", subject)
    pack.approve()
    assert pack.send()[0].subject == subject


@pytest.mark.parametrize("text", [{"subject": "Later Thing"}, {"notes": {"b": "See Later Thing"}}])
@pytest.mark.parametrize("card_comes_first", [True, False])
def test_text_that_names_a_never_public_card_waits_until_it_is_saved_again(pack, text, card_comes_first):
    steps = [lambda: pack.change("d", "draft", title="Later Thing"), lambda: pack.write(**text)]
    for step in steps if card_comes_first else reversed(steps):
        step()
    pack.write(intro="Saving another text confirms nothing.")
    with pytest.raises(InvalidInput, match="Later Thing"):
        pack.approve()
    pack.write(**text)
    pack.approve()
    pack.change("d", summary="An edit that changes nothing about it.")
    [mail] = pack.send()
    assert "Later Thing" in mail.subject + mail.text


def test_an_intro_waits_for_a_card_that_its_page_showed_and_that_was_hidden_before_the_save(pack, desk):
    pack.change("c", "Solid")
    typed = {**desk.form(), "intro": "The second one is big."}
    pack.change("c", draft="true")
    assert f"may speak of &#34;{SECRET}" in desk.post("/draft", typed, action="save").text


@pytest.mark.parametrize("button", ["save:b", "save:"], ids=["below a note", "Enter"])
def test_only_the_button_beside_the_warning_confirms_the_intro(pack, desk, button):
    pack.write(intro=SECRET)
    pack.change("c", draft="true")
    assert "Save: the text is right" in desk.press(button, **{"note:b": "Fine"}).text


def test_on_the_desk_a_save_confirms_only_what_its_page_warned_of(pack, desk):
    pack.write(intro=SECRET)
    unwarned = desk.form()
    pack.change("c", draft="true")
    assert "Save: the text is right" in desk.post("/draft", unwarned, action="save").text
    assert "Save: the text is right" not in desk.press("save").text


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("the **Secret** Thing.", True),
        ("Secret Things", False),
        ("see https://example.org/x", True),
        ("(c)", True),
        ("これはSecret Thingです", True),
    ],
)
def test_to_name_a_card_is_to_hold_its_title_id_or_link_as_whole_words(pack, text, named):
    pack.change("c", url="https://example.org/x")
    assert pack.get(card_names.named_in, {"text": text}) == ({"text": {"c"}} if named else {})


def test_a_letter_goes_as_approved_when_a_card_that_it_does_not_name_is_hidden(pack):
    pack.newsletter.drafts.hold(["b"])
    pack.write(subject="Hello", intro="Some words")
    digest_id = pack.approve()
    pack.change("b", draft="true")
    assert "will go as approved" in pack.problems()[f"at-risk:{digest_id}"]
    assert "Some words" in pack.send()[0].text
    assert pack.problems() == {}


@pytest.mark.parametrize("text", [{"intro": SECRET}, {"notes": {"b": f"Unlike {SECRET}"}}])
def test_text_that_names_a_card_hidden_after_approval_is_sent_back(pack, text):
    pack.write(**text)
    digest_id = pack.approve()
    pack.put("c", draft="true")
    assert (pack.send(), pack.digest(digest_id).state) == ([], "returned")
    with pytest.raises(InvalidInput, match=SECRET):
        pack.approve()


def test_after_release_such_text_pauses_the_mail_and_is_then_left_out(pack, desk):
    pack.write(subject=SECRET, intro=SECRET, notes={"b": f"Unlike {SECRET}"})
    digest_id = pack.approve()
    pack.run_jobs()
    pack.change("c", draft="true")
    assert [mail.recipient for mail in pack.send()] == [EDITOR]
    assert pack.digest(digest_id).state == "paused"
    assert "Readers no longer see the intro" in desk.get(f"/digests/{digest_id}").text
    pack.newsletter.digests.act("resume", digest_id)
    [mail] = pack.send()
    assert SECRET not in mail.subject + mail.text + pack.web.get(f"/archive/{digest_id}").text


def test_editors_are_warned_as_soon_as_a_scan_sees_that_a_scheduled_digest_will_come_back(pack, desk):
    digest_id = pack.approve(pack.clock.now.replace(day=4))
    pack.change("b", "Retired")
    assert "will be sent back" in desk.get(f"/digests/{digest_id}").text
    assert "Retired" in pack.send()[0].text
    pack.change("b", "Solid")
    assert pack.problems() == {}


def test_an_edited_summary_sends_nothing_back(pack, desk):
    pack.change("b", summary="Old words.")
    digest_id = pack.approve()
    pack.change("b", summary="New words.")
    assert "The approved one goes" in desk.get(f"/digests/{digest_id}").text
    assert "Old words." in pack.send()[0].text


def test_a_note_for_other_values_is_kept_and_not_sent_until_it_is_confirmed(pack, desk):
    pack.write(notes={"b": "Do not use it"})
    pack.change("b", "Promising")
    pack.change("b", "Recommended", reason="Fixed")
    [item] = pack.cli("digest", "show", "--json").json()["items"]
    assert (item["note"], item["unconfirmed_note"]) == ("Fixed", "Do not use it")
    desk.press("confirm-note:b")
    assert pack.draft().items[0].news.note == "Do not use it"


@pytest.mark.parametrize("announced", [True, False])
def test_a_reason_is_used_only_for_the_values_that_it_came_with(pack, announced):
    pack.change("b", reason="We reproduced it")
    if announced:
        pack.approve()
        assert "We reproduced it" in pack.send()[0].text
    pack.change("b", "Skip")
    assert pack.draft().items[0].news.note == ""


def test_a_reason_comes_back_with_its_dismissed_item(pack):
    pack.change("b", reason="Why")
    pack.newsletter.drafts.dismiss(["b"])
    pack.newsletter.drafts.undo_dismissal(["b"])
    assert pack.draft().items[0].news.note == "Why"


def test_the_intro_goes_where_letters_go_and_a_roundup_has_the_latest(pack):
    pack.subscribe(BOB, cards="b")
    pack.subscribe(CAT, cadence="daily")
    for status, intro in (("Solid", "First intro"), ("Retired", "Second intro")):
        pack.change("b", status)
        pack.write(intro=intro)
        assert "The intro goes to 2 of them" in Desk(pack).get("/draft").text
        pack.approve()
        pack.send()
    pack.clock.advance(days=1)
    pack.send()
    intros = {one: ["intro" in mail.text for mail in pack.relay.to(one)] for one in (ANN, BOB)}
    assert intros == {ANN: [True, True], BOB: [False, False]}
    assert ("First" in (text := pack.relay.to(CAT)[0].text), "Second" in text) == (False, True)


def test_a_withdrawal_is_mailed_although_its_card_is_hidden_and_can_be_mailed_later(pack, desk):
    pack.change("b", summary="Private words.", url="https://example.org/private")
    digest_id = pack.approve()
    pack.send()
    note = pack.newsletter.digests.correct(digest_id, "b", "It was wrong", withdraw=True)
    pack.change("b", draft="true", title="Renamed")
    desk.post(f"/digests/{digest_id}", mail_note=note)
    [mail] = pack.send()
    assert mail.subject == "Withdrawn: Card b"
    assert "rivate" not in mail.text + mail.html
    assert "1 reader told" in desk.get(f"/digests/{digest_id}").text


def test_a_note_that_names_a_card_hidden_since_stops_approval_until_it_is_saved_again(pack):
    pack.write(notes={"b": f"Replaced by {SECRET}"})
    pack.change("c", draft="true")
    assert SECRET in pack.draft().unconfirmed_text.cause
    pack.write(notes={"b": "Replaced"})
    pack.approve()
    assert len(pack.send()) == 1


def test_text_that_named_a_card_before_it_was_public_waits_when_that_is_hidden_again(pack):
    pack.write(intro="Soon: Later Thing")
    pack.change("d", "Solid", title="Later Thing")
    pack.change("d", draft="true")
    with pytest.raises(InvalidInput, match="Later Thing"):
        pack.approve()


def test_an_edit_from_a_page_without_the_warning_confirms_nothing(pack, desk):
    pack.write(intro=SECRET)
    unwarned = desk.form()
    pack.change("c", draft="true")
    assert "Save: the text is right" in desk.post("/draft", unwarned, subject="New", action="save").text
    assert "Save: the text is right" not in desk.press("save", subject="Newer").text


def test_a_letter_that_would_be_empty_cannot_be_resumed(pack):
    pack.newsletter.drafts.dismiss(["b"])
    pack.write(subject="Hello", intro=SECRET)
    pack.approve()
    pack.run_jobs()
    pack.change("c", draft="true")
    pack.send()
    assert "would be empty" in pack.cli("digest", "resume", code=1).err
    pack.change("c", draft="false")
    pack.cli("digest", "resume")
    assert [mail.subject for mail in pack.send()] == ["Hello"]


def test_undoing_a_dismissal_revives_no_old_reason(pack):
    pack.change("b", reason="Upgraded")
    pack.cli("baseline")
    pack.change("b", "Skip")
    pack.newsletter.drafts.dismiss(["b"])
    pack.newsletter.drafts.undo_dismissal(["b"])
    assert pack.draft().items[0].news.note == ""
