import re

import pytest

from tests.support.pack import ANN, BOB


def test_only_the_post_behind_the_mailed_link_subscribes(pack):
    link = pack.sign_up(BOB)
    assert pack.statuses()[BOB] == "pending"
    assert [mail.recipient for mail in pack.announce("a")] == [ANN]
    assert "You are subscribed" in pack.web.post(link).text
    assert pack.send() == []
    assert sorted(mail.recipient for mail in pack.announce("b")) == [ANN, BOB]


def test_we_keep_when_how_and_to_what_wording(pack):
    pack.configure(newsletter={"consent": "Yes, mail me."})
    link = pack.sign_up(BOB)
    pack.clock.advance(hours=2)
    assert "Yes, mail me." in pack.web.get(link).text
    pack.web.post(link)
    pack.configure(newsletter={"consent": "Other words."})
    bob = pack.subscriber(BOB)
    assert (bob.consented_at, bob.consent_source, bob.consent_wording) == (
        pack.clock.now,
        "form",
        "Yes, mail me.",
    )


def test_get_and_head_on_every_link_of_every_mail_change_nothing(pack):
    confirm = pack.sign_up(BOB)
    pack.announce()
    pack.web.post("/manage", data={"email": ANN})
    pack.send()
    links = {
        link for mail in pack.relay.mails for link in re.findall(r'https://[^\s"<>]+', mail.text + mail.html)
    }
    assert len(links) == 6
    before = pack.dump()
    for link in [*links] * 3:
        assert pack.web.get(link).status_code == pack.web.head(link).status_code == 200
    assert pack.dump() == before
    pack.web.post(confirm)
    assert pack.statuses()[BOB] == "active"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Bob@Example.org", "bob@example.org"),
        ("bob@faß.de", "BOB@xn--fa-hia.de"),
        ("Zoë@example.org", "zoe\u0308@example.org"),
    ],
)
def test_one_subscriber_whatever_the_spelling(pack, first, second):
    for email in (first, second):
        pack.web.post(pack.sign_up(email))
        pack.clock.advance(minutes=15)
    assert len(pack.statuses()) == 2


def test_plus_addresses_stay_distinct(pack):
    pack.web.post(pack.sign_up("ann+news@example.org"))
    assert pack.statuses() == {ANN: "active", "ann+news@example.org": "active"}


def test_the_form_answers_the_same_for_every_valid_address(pack):
    pack.subscribe("gone@example.org")
    pack.web.post(pack.link("unsubscribe", "gone@example.org"))
    answers = [
        pack.web.post("/subscribe", data={"email": email}) for email in (ANN, BOB, BOB, "gone@example.org")
    ]
    assert len({(answer.status_code, answer.text) for answer in answers}) == 1


def test_a_stranger_cannot_change_a_known_readers_choices(pack):
    pack.subscribe(BOB, topics="Tools", cadence="weekly")
    answer = pack.web.post("/subscribe", data={"email": BOB, "card": "a", "cadence": "daily"})
    assert not re.search("/(confirm|manage|unsubscribe)/", answer.text)
    assert (pack.subscriber(BOB).follows.cards, pack.subscriber(BOB).cadence) == (set(), "weekly")
    pack.web.post(pack.send()[0].link("confirm"))
    bob = pack.subscriber(BOB)
    assert (bob.follows.topics, bob.follows.cards, bob.cadence) == ({"tools"}, {"a"}, "daily")


def test_following_a_card_does_not_narrow_everything(pack):
    pack.web.post(pack.sign_up(ANN, card="a"))
    assert pack.subscriber(ANN).follows.everything


def test_a_link_applies_once(pack):
    link = pack.sign_up(BOB, topic="Safety")
    pack.web.post(link)
    pack.web.post(pack.link("manage", BOB), data={"scope": "some", "topic": "Tools"})
    assert pack.web.post(link).status_code == 200
    assert pack.subscriber(BOB).follows.topics == {"tools"}


def test_a_request_lasts_seven_days_and_then_leaves_no_address_behind(pack):
    link = pack.sign_up(BOB)
    pack.clock.advance(days=7, seconds=-1)
    assert pack.web.get(link).status_code == 200
    pack.clock.advance(seconds=1)
    assert "Sign up again" in pack.web.post(link).text
    pack.run_jobs()
    assert BOB not in repr(pack.dump())


@pytest.mark.parametrize(
    "email", ["", "bob", "bob@", "a b@example.org", "bob@example.org\nBcc: x@example.org", "x" * 300]
)
def test_a_bad_address_is_refused_beside_the_field(pack, email):
    answer = pack.web.post("/subscribe", data={"email": email, "cadence": "weekly"})
    assert answer.status_code == 422
    assert 'id="email-error"' in answer.text
    assert 'value="weekly" checked' in answer.text
    assert pack.send() == []
