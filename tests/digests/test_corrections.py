import pytest

from notifier.core.errors import Conflict
from tests.support.pack import ANN, BOB, CAT


def test_pages_feeds_and_unsent_mail_show_a_dated_note(pack):
    pack.queue("a")
    pack.clock.advance(days=1)
    pack.newsletter.digests.correct(1, "a", "It was *Shaky* before.")
    [mail] = pack.send()
    for text in (
        mail.text,
        mail.html,
        *(pack.web.get(path).text for path in ("/archive/1", "/cards/a", "/feed.atom")),
    ):
        assert "Corrected on 2 June 2026" in text
        assert "Shaky" in text


def test_a_withdrawn_item_drops_from_unsent_mail_and_only_its_title_stays_on_the_pages(pack):
    pack.change("a", "Solid", summary="A wrong claim.")
    pack.write(notes={"a": "The wrong claim, at length."})
    pack.queue("b")
    pack.cli("digest", "correct", 1, "a", "--withdraw", "--note", "Our mistake.")
    [mail] = pack.send()
    page = pack.web.get("/archive/1").text
    assert mail.subject == "Card b is now Solid"
    assert "wrong claim" not in mail.text + page + pack.web.get("/feed.atom").text
    assert "Withdrawn on" in page


def test_it_is_mailed_to_exactly_those_who_got_the_item_uncorrected(pack):
    pack.subscribe(BOB, topics="Tools")
    pack.subscribe(CAT, cadence="daily")
    pack.subscribe("weekly@example.org", cadence="weekly")
    pack.subscribe("leaver@example.org", "refused@example.org")
    pack.relay.on_rcpt = lambda address: "552 5.2.2 Full" if address.startswith("refused") else None
    pack.put("b", "Solid")
    pack.announce("a")
    pack.confirm_refusals(ANN)
    pack.relay.on_rcpt = lambda address: None
    pack.clock.advance(days=1)
    pack.send()
    pack.subscribe("latecomer@example.org")
    pack.web.post(pack.link("unsubscribe", "leaver@example.org"))
    pack.web.post(pack.link("manage", ANN), data={"scope": "some", "topic": "Tools"})
    pack.newsletter.digests.correct(1, "a", "It is only Promising.", mail=True)
    assert sorted((mail.recipient, mail.subject) for mail in pack.send()) == [
        (ANN, "Correction: Card a"),
        (CAT, "Correction: Card a"),
    ]
    pack.clock.advance(days=7)
    [roundup] = pack.send()
    assert "It is only Promising." in roundup.text


def test_no_correction_names_a_hidden_card(pack):
    pack.announce("a")
    pack.newsletter.digests.correct(1, "a", "First", mail=True)
    pack.change("a", "draft")
    assert pack.send() == []
    with pytest.raises(Conflict, match="not public"):
        pack.newsletter.digests.correct(1, "a", "Second", mail=True)


def test_a_double_click_mails_one_correction(pack, desk):
    pack.announce("a")
    for _ in range(2):
        desk.post("/digests/1/correct", card="a", note="Sorry.", mail="yes")
    assert [mail.subject for mail in pack.send() if mail.recipient == ANN] == ["Correction: Card a"]


def test_mailing_is_refused_once_we_no_longer_know_who_got_it(pack):
    pack.announce("a")
    pack.clock.advance(days=30)
    with pytest.raises(Conflict, match="no longer know"):
        pack.newsletter.digests.correct(1, "a", "Late", mail=True)
