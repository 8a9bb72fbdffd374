import pytest

from tests.support.desk import Desk
from tests.support.pack import ANN, BOB


@pytest.fixture
def welcoming(pack):
    pack.newsletter.texts.set("welcome", "Glad to *have* you")
    return pack


def confirm(pack, email=BOB, **choices):
    """Returns the mail that follows the confirmation."""
    pack.web.post(pack.sign_up(email, **choices))
    return pack.send()


def test_it_says_what_they_follow_and_how_often_and_links_to_the_latest_digest(welcoming):
    welcoming.announce()
    [mail] = confirm(welcoming, topic="Safety", card="secret", cadence="weekly")
    for words in ("Glad to", "You follow Safety and 1 card not public", "once a week", "/archive/1"):
        assert (words in mail.text, words in mail.html) == (True, True)
    assert mail.message["List-Unsubscribe"] == f"<{welcoming.link('unsubscribe', BOB)}>"
    assert "Glad to" in Desk(welcoming).get("/mail?kind=welcome").text


def test_it_goes_once_and_never_to_an_imported_reader(welcoming):
    assert len(confirm(welcoming)) == 1
    assert confirm(welcoming, topic="Tools") == []
    welcoming.newsletter.subscribers.unsubscribe(BOB)
    assert confirm(welcoming) + confirm(welcoming, ANN) == []
    welcoming.import_list("email\nold@example.org", mode="reconfirm")
    welcoming.web.post(welcoming.send()[0].link("confirm"))
    assert ("old@example.org" in welcoming.readers(), welcoming.send()) == (True, [])


def test_without_a_text_there_is_none(welcoming, tmp_path):
    (tmp_path / "empty.md").write_text("\n")
    assert "is off" in welcoming.cli("texts", "set", "welcome", tmp_path / "empty.md").out
    assert confirm(welcoming) == []


def test_someone_who_has_left_by_then_gets_none(welcoming):
    welcoming.web.post(welcoming.sign_up(BOB))
    welcoming.web.post(welcoming.link("unsubscribe", BOB))
    assert welcoming.send() == []


@pytest.mark.parametrize("text", ["Start with Card c", "Start anywhere"])
def test_it_waits_while_it_names_a_hidden_card_until_it_is_confirmed_or_changed(pack, text):
    pack.newsletter.texts.set("welcome", "Start with Card c")
    pack.change("c", draft="true")
    assert confirm(pack) + pack.send() == []
    assert "Card c" in pack.problems()["welcome"]
    pack.newsletter.texts.set("welcome", text)
    assert ([text in mail.text for mail in pack.send()], pack.problems()) == ([True], {})
