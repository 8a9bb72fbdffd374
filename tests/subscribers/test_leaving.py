import asyncio

import pytest

from notifier.core.errors import Conflict
from notifier.core.states import Status
from notifier.store import audit
from notifier.subscribers import leaving
from tests.support.pack import ANN, BOB, EDITOR

ONE_CLICK = {"List-Unsubscribe": "One-Click"}


@pytest.mark.parametrize(
    "body",
    [
        {"data": ONE_CLICK},
        {"files": {"List-Unsubscribe": (None, "One-Click")}},
        {"content": b"broken", "headers": {"content-type": "multipart/form-data"}},
        {},
    ],
)
def test_one_click_needs_no_cookie_and_may_be_sent_twice(pack, body):
    [mail] = pack.announce()
    for _ in range(2):
        answer = pack.web.post(mail.message["List-Unsubscribe"].strip("<>"), **body)
        assert (answer.status_code, dict(answer.cookies)) == (200, {})
    assert pack.statuses() == {ANN: "unsubscribed"}
    assert pack.announce("b") == []


def test_the_link_never_expires(pack):
    [mail] = pack.announce()
    pack.clock.advance(days=3650)
    pack.run_jobs()
    pack.web.post(mail.link("unsubscribe"))
    assert pack.statuses() == {ANN: "unsubscribed"}


def test_leaving_after_release_stops_the_queued_mail(pack):
    pack.queue()
    pack.web.post(pack.link("unsubscribe", ANN))
    assert (pack.send(), pack.states()) == ([], {ANN: "cancelled"})


def test_leaving_while_a_slow_relay_dawdles_stops_the_mail(pack):
    async def dawdle(address):
        pack.do(leaving.unsubscribe, pack.key(ANN), by_reader=True)
        await asyncio.sleep(0.2)

    pack.relay.on_rcpt = dawdle
    assert (pack.announce(), pack.states()) == ([], {ANN: "cancelled"})


def test_an_old_confirm_link_does_not_bring_anyone_back(pack):
    used = pack.sign_up(BOB)
    pack.clock.advance(minutes=15)
    unused = pack.sign_up(BOB)
    pack.web.post(used)
    pack.web.post(pack.link("unsubscribe", BOB))
    assert [pack.web.post(link).status_code for link in (used, unused)] == [404, 404]
    assert pack.statuses()[BOB] == "unsubscribed"


def test_a_new_signup_is_the_way_back_and_brings_no_backlog(pack):
    pack.web.post(pack.link("unsubscribe", ANN))
    pack.announce("a")
    pack.web.post(pack.sign_up(ANN))
    assert pack.send() == []
    assert len(pack.announce("b")) == 1


@pytest.mark.parametrize(("minutes", "status"), [(60, "active"), (61, "unsubscribed")])
def test_a_reader_can_undo_for_an_hour_from_the_first_click(pack, minutes, status):
    link = pack.link("unsubscribe", ANN)
    assert "Undo" in pack.web.post(link).text
    pack.clock.advance(minutes=minutes)
    pack.web.post(link)
    pack.web.post(link, data={"action": "undo"})
    assert pack.statuses() == {ANN: status}


@pytest.mark.parametrize("status", [Status.COMPLAINED, Status.BOUNCED, Status.UNSUBSCRIBED])
def test_undo_lifts_only_the_readers_own_unsubscribe(pack, status):
    link = pack.link("unsubscribe", ANN)
    pack.do(leaving.stop, pack.key(ANN), status)
    pack.web.post(link)
    pack.web.post(link, data={"action": "undo"})
    assert pack.statuses()[ANN] != "active"


def test_a_complaint_ends_the_chance_to_undo(pack):
    link = pack.link("unsubscribe", ANN)
    pack.web.post(link)
    pack.do(leaving.stop, pack.key(ANN), Status.COMPLAINED)
    pack.web.post(link, data={"action": "undo"})
    assert pack.statuses() == {ANN: "complained"}


def test_undoing_a_bounce_does_not_revive_someone_who_also_left(pack):
    pack.do(leaving.stop, pack.key(ANN), Status.BOUNCED)
    pack.web.post(pack.link("unsubscribe", ANN))
    with pytest.raises(Conflict):
        pack.newsletter.subscribers.undo_bounce(ANN)


def test_the_unsubscribe_token_opens_nothing_else(pack):
    link = pack.link("unsubscribe", ANN)
    assert "example.org" not in pack.web.get(link).text
    assert (
        pack.web.post(
            link.replace("unsubscribe", "manage"), data={"action": "erase", "sure": "1"}
        ).status_code
        == 404
    )
    assert pack.statuses() == {ANN: "active"}


def test_ineligible_subscribers_at_the_front_do_not_starve_the_rest(pack):
    pack.import_list("email,status\n" + "".join(f"gone{n}@example.org,unsubscribed\n" for n in range(1000)))
    pack.subscribe(*(f"other{n}@example.org" for n in range(1100)), topics="Tools")
    pack.subscribe(BOB)
    assert sorted(mail.recipient for mail in pack.announce("a")) == [ANN, BOB]


def test_undoing_brings_the_mail_that_was_cancelled_meanwhile(pack):
    pack.queue()
    pack.web.post(pack.link("unsubscribe", ANN))
    assert pack.send() == []
    pack.web.post(pack.link("unsubscribe", ANN), data={"action": "undo"})
    assert len(pack.send()) == 1


def test_no_test_mail_goes_to_someone_who_left(pack):
    pack.web.post(pack.link("unsubscribe", ANN))
    assert "has left" in pack.cli("digest", "test", ANN, "--sample", code=2).err


def test_the_link_of_an_address_that_we_do_not_know_offers_the_button_and_keeps_imports_out(pack):
    link = pack.link("unsubscribe", BOB)
    assert "Unsubscribe from" in pack.web.get(link).text
    page = pack.web.post(link, data={"from": "page"}, follow_redirects=True).text
    assert "You are unsubscribed" in page
    assert "We keep your address" not in page
    assert BOB not in repr(pack.dump())
    pack.subscribe(BOB)
    assert pack.readers() == [ANN]
    pack.web.post(pack.sign_up(BOB))
    assert pack.readers() == [ANN, BOB]


def test_an_address_that_an_admin_unsubscribes_before_it_is_imported_stays_out(pack):
    pack.cli("subscribers", "unsubscribe", BOB)
    pack.subscribe(BOB)
    assert pack.readers() == [ANN]


def test_after_erasing_the_unsubscribe_page_does_not_say_that_we_keep_the_address(pack):
    pack.newsletter.subscribers.erase(ANN)
    page = pack.web.get(pack.link("unsubscribe", ANN)).text
    assert "You are unsubscribed" in page
    assert "We keep your address" not in page


def test_erasing_a_signup_is_in_the_audit_trail_with_who_did_it_and_no_address(pack, desk):
    pack.sign_up(BOB)
    for _ in range(2):
        desk.post("/subscribers/erase", key=pack.key(BOB))
    trail = pack.get(lambda tx: tx.scalars(audit.trail(admin=True)).all())
    assert [(event.actor, event.detail) for event in trail if event.action == "erased"] == [
        (EDITOR, "a signup that was never confirmed")
    ]
    assert "a signup that was never confirmed" in desk.get("/audit").text
    assert BOB not in repr(pack.dump())
