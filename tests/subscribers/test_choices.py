"""No reader loses news or a choice."""

import pytest

from tests.support.desk import Fields
from tests.support.pack import ANN, BOB


def page(pack, link):
    return Fields(pack.web.get(link).text).values


@pytest.mark.parametrize("ending", ["resume", "time"])
def test_a_pause_skips_only_what_is_released_during_it(pack, ending):
    pack.subscribe(BOB, cadence="weekly")
    pack.announce("a")
    pack.newsletter.subscribers.pause(BOB, 40)
    pack.announce("b")
    pack.newsletter.subscribers.resume(BOB) if ending == "resume" else pack.clock.advance(days=40, hours=1)
    pack.announce("c")
    pack.clock.advance(days=7)
    pack.send()
    text = "".join(mail.text for mail in pack.relay.to(BOB))
    assert [text.count(f"\nCard {card}\n") for card in "abc"] == [1, 0, 1]


def test_mail_that_waited_when_a_pause_began_comes_afterwards_however_long_that_is(pack):
    pack.relay.on_rcpt = {ANN: "451 4.3.0 Later"}.get
    pack.announce("a")
    pack.relay.on_rcpt = {}.get
    pack.newsletter.subscribers.pause(ANN, 91)
    for _ in range(2):
        pack.clock.advance(days=45)
        assert pack.send() == []
    pack.clock.advance(days=2)
    assert [mail.subject for mail in pack.send()] == ["Card a is now Solid"]


def test_confirming_lets_the_next_request_through_at_once(pack):
    for card in "ab":
        pack.web.post(pack.sign_up(BOB, card=card))
    pack.web.post(pack.link("unsubscribe", BOB))
    pack.web.post(pack.sign_up(BOB, card="c", cadence="weekly"))
    pack.web.post(pack.sign_up(BOB, card="a"))
    assert (pack.subscriber(BOB).follows.cards, pack.subscriber(BOB).cadence) == ({"a", "c"}, "weekly")


def test_the_limit_only_delays_one_mail_whose_page_offers_every_request(pack):
    pack.sign_up(BOB, card="a")
    for card in "bcb":
        pack.web.post("/subscribe", data={"email": BOB, "card": card})
        pack.clock.advance(minutes=1)
    assert pack.send() == []
    pack.clock.advance(minutes=15)
    [mail] = pack.send()
    form = page(pack, link := mail.link("confirm"))
    assert pack.web.post(link, data={"shown": form["shown"]}).status_code == 422
    pack.web.post(link, data={**form, "request": [form["request"][0], form["request"][2]]})
    assert (pack.subscriber(BOB).follows.cards, pack.send()) == ({"a", "b"}, [])


@pytest.mark.parametrize("button", [{"action": "enter"}, {"action": "pause", "days": "7"}])
def test_a_stale_manage_page_saves_only_what_was_changed_whichever_button_is_pressed(pack, button):
    pack.subscribe(BOB, cards="a", topics="Tools")
    stale = page(pack, link := pack.link("manage", BOB))
    pack.web.post(pack.sign_up(BOB, card="c"))
    del stale["topic"]
    pack.web.post(link, data={**stale, "cadence": "weekly", **button})
    bob = pack.subscriber(BOB)
    assert (bob.follows.cards, bob.follows.topics, bob.cadence) == ({"a", "c"}, set(), "weekly")


def test_someone_who_left_is_pointed_to_their_link_and_gets_it(pack):
    assert "ask for your manage link" in pack.web.post(pack.link("unsubscribe", ANN)).text
    pack.web.post("/manage", data={"email": ANN})
    pack.web.post(pack.send()[0].link("manage"), data={"action": "erase", "sure": "yes"})
    assert pack.statuses() == {}


def test_a_copy_is_complete_and_plain_and_one_that_must_wait_says_so_and_comes(pack):
    pack.announce("a")
    answers = []
    for _ in range(2):
        answers.append(
            pack.web.post(pack.link("manage", ANN), data={"action": "copy"}, follow_redirects=True).text
        )
        pack.send()
    assert ("on its way" in answers[0], "wait its turn" in answers[1]) == (True, True)
    pack.clock.advance(minutes=16)
    [copy] = pack.send()
    assert all(text in copy.text for text in ("about Card a", "How often: with each digest"))


def test_only_an_erasure_ends_a_manage_link_and_nothing_ends_an_unsubscribe_link(pack):
    manage, unsubscribe = pack.link("manage", ANN), pack.link("unsubscribe", ANN)
    pack.web.post(unsubscribe)
    pack.web.post(pack.sign_up(ANN))
    assert pack.web.get(manage).status_code == 200
    pack.newsletter.subscribers.erase(ANN)
    pack.web.post(pack.sign_up(ANN))
    assert pack.web.post(manage, data={"action": "pause", "days": "7"}).status_code == 404
    assert pack.web.get(pack.announce()[0].link("manage")).status_code == 200
    pack.web.post(unsubscribe)
    assert pack.statuses() == {ANN: "unsubscribed"}


def test_an_erased_address_is_in_no_file_after_housekeeping(new_pack, tmp_path):
    pack = new_pack(f"sqlite:///{tmp_path}/own.db").fill()
    pack.announce()
    pack.newsletter.subscribers.erase(ANN)
    pack.clock.advance(minutes=11)
    pack.run_jobs()
    files = [path for path in tmp_path.glob("own.db*") if path.is_file()]
    assert tmp_path / "own.db" in files
    assert [path for path in files if ANN.encode() in path.read_bytes()] == []


def test_an_admin_finds_and_erases_a_pending_address_and_finds_one_by_its_start(pack, desk):
    pack.sign_up(BOB, card="a")
    pack.subscribe("sam@firm.co.uk")
    found = desk.post("/subscribers", q="sam@firm.co")
    assert ("sam@firm.co.uk" in found.text, "firm" in str(found.url)) == (True, False)
    assert "Card a" in desk.post("/subscribers", q=BOB).text
    assert "Status: pending" in pack.cli("subscribers", "show", BOB).out
    desk.post("/subscribers/erase", key=pack.key(BOB))
    assert BOB not in repr(pack.dump())


def test_a_bad_address_keeps_its_card_and_a_trailing_slash_finds_its_page(pack):
    refused = pack.web.post("/subscribe", data={"email": "bob@", "card": "a"})
    assert (refused.status_code, "<h1>Card a" in refused.text, Fields(refused.text).values["card"]) == (
        422,
        True,
        "a",
    )
    assert pack.web.get("/archive/", follow_redirects=True).status_code == 200


def test_a_roundups_link_opens_with_the_items_that_it_had_no_room_for(pack):
    pack.configure(digest={"max_items": 1})
    pack.subscribe(BOB, cadence="daily", topics="Safety")
    for card in "abc":
        pack.announce(card)
    pack.clock.advance(days=1)
    link = pack.send()[0].text.partition("on the web: ")[2].split()[0]
    rest, _, others = pack.web.get(link).text.partition("All else")
    assert [[f"Card {card}" in part for card in "bc"] for part in (rest, others)] == [
        [False, True],
        [True, False],
    ]
