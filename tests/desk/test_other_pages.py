import pytest

from notifier.core.states import Status
from notifier.subscribers import leaving
from tests.support.desk import Desk, Fields
from tests.support.pack import ANN, BOB


@pytest.fixture
def builtin(empty):
    empty.use_builtin_ledger()
    return empty


def test_a_sent_digest_shows_reasons_and_retries_only_the_failures(pack, desk):
    pack.subscribe(BOB)
    pack.relay.on_rcpt = lambda address: "550 5.7.1 Looks like spam" if address == BOB else None
    pack.announce()
    assert "550 5.7.1 Looks like spam" in desk.get("/digests/1").text
    pack.send_until_given_up()
    page = desk.get("/digests/1").text
    assert all(text in page for text in ("1 sent", "1 failed", "550 5.7.1 Looks like spam"))
    pack.relay.on_rcpt = lambda address: None
    desk.post("/digests/1", action="retry")
    assert [mail.recipient for mail in pack.send()] == [BOB]


def test_a_sending_digest_is_paused_resumed_and_cancelled(pack, desk):
    pack.queue()
    for action, state in (("pause", "paused"), ("resume", "sending"), ("cancel", "cancelled")):
        desk.post("/digests/1", action=action)
        assert pack.digest(1).state == state
    assert "is cancelled" in desk.post("/digests/1", action="resume").text
    assert pack.send() == []


def test_the_overview_shows_trouble_and_a_chart(pack, desk):
    pack.relay.on_mail = lambda address: "530 5.7.0 Authentication required"
    pack.announce()
    pack.clock.advance(days=1)
    pack.subscribe(BOB)
    pack.run_jobs()
    page = desk.get("/").text
    assert all(
        text in page
        for text in ("Mail is held", "Authentication required", "1 waiting", "From 1 subscribers")
    )


def test_cards_are_found_and_have_a_history(pack, desk):
    pack.announce("a", "Solid", title="100% Ünique")
    assert "Card b" not in desk.get("/cards?q=0%25 üni").text
    assert "Ünique" in desk.get("/cards?q=0%25 üni").text
    page = desk.get("/cards/a").text
    assert "status: Promising → Solid" in page
    assert "digest 1" in page
    assert "outside ledger" in desk.post("/new-card", title="X", status="Solid").text


def test_a_card_added_by_hand_is_news_even_as_the_first(builtin):
    desk = Desk(builtin)
    refused = desk.post("/new-card", title="My Card", status="Solid", url="javascript:x")
    assert 'id="url-error"' in refused.text
    assert Fields(refused.text).values["title"] == "My Card"
    desk.post("/new-card", title="My Card", status="Solid", topics="A, B", reason="Because")
    [item] = builtin.draft().items
    assert (item.news.card_id, item.news.topics, item.news.note) == ("my-card", ("A", "B"), "Because")
    assert "already" in desk.post("/new-card", title="My card", status="Solid").text


def test_two_editors_of_one_card_do_not_overwrite_each_other(builtin):
    desk = Desk(builtin)
    desk.post("/new-card", id="a/b", title="Card", status="Promising", reason="First")
    form = desk.form("/cards/a/b")
    desk.post("/cards/a/b", form, status="Solid")
    desk.post("/cards/a/b", form, summary="Added.")
    assert desk.post("/cards/a/b", form, status="Retired").status_code == 409
    [item] = builtin.draft().items
    assert (item.news.changes[0].new, item.news.summary, item.news.note) == ("Solid", "Added.", "")


def test_an_admin_finds_unsubscribes_and_erases(pack, desk):
    pack.subscribe(BOB)
    found = desk.post("/subscribers", q="ANN").text
    assert (ANN in found, BOB in found) == (True, False)
    route = f"/subscribers/{pack.subscriber(ANN).id}"
    assert "attested as opted in" in desk.get(route).text
    desk.post(route, action="unsubscribe")
    assert f"{ANN},unsubscribed" in desk.post("/subscribers/export").text
    desk.post(route, action="erase")
    assert ANN not in repr(pack.dump())


def test_an_admin_undoes_a_bounce_but_never_a_complaint(pack, desk):
    pack.relay.on_rcpt = lambda address: "550 5.1.1 No such user"
    pack.announce()
    route = f"/subscribers/{pack.subscriber(ANN).id}"
    assert "550 5.1.1 No such user" in desk.get(route).text
    desk.post(route, action="undo-bounce")
    assert pack.statuses() == {ANN: "active"}
    pack.do(leaving.stop, pack.key(ANN), Status.COMPLAINED)
    assert desk.post(route, action="undo-bounce").status_code == 409


def test_a_scan_that_the_database_cannot_store_is_not_taken_for_done(pack, desk):
    with pack.site.engine.begin() as connection:
        connection.exec_driver_sql("alter table state rename to gone")
    assert desk.client.post("/desk/scan", data={"csrf": desk.csrf}, follow_redirects=False).status_code == 503
