"""No undo, and no race, subscribes someone whose consent we do not hold."""

import pytest

from notifier import Conflict, InvalidInput, NotFound
from notifier.subscribers import consent, directory, leaving
from tests.support.desk import Fields
from tests.support.pack import ANN, BOB, CAT

NO_SUCH_USER = "550 5.1.1 No such user"


def bounce_at_the_relay(pack, address):
    """Returns the id of the group of bounces that this makes."""
    pack.relay.on_rcpt = lambda recipient: NO_SUCH_USER if recipient == address else None
    pack.announce()
    pack.confirm_refusals(ANN)
    [group] = pack.newsletter.delivery.bounces()
    return group.id


def test_an_address_that_was_imported_as_bounced_cannot_be_brought_back(pack):
    pack.import_list(f"email,status\n{BOB},bounced\n")
    with pytest.raises(Conflict, match="no consent on record"):
        pack.newsletter.subscribers.undo_bounce(BOB)
    assert pack.readers() == [ANN]


def test_undoing_the_relays_bounces_leaves_out_someone_whom_a_list_gives_as_bounced(pack):
    pack.subscribe(BOB)
    group = bounce_at_the_relay(pack, BOB)
    pack.import_list(f"email,status\n{BOB},bounced\n")
    pack.newsletter.delivery.undo_bounces(group)
    assert pack.readers() == [ANN]
    with pytest.raises(NotFound, match="no group of bounces"):
        pack.newsletter.delivery.undo_bounces(group)


def test_undoing_an_unsubscribe_subscribes_no_address_that_we_do_not_know(pack):
    assert pack.do(leaving.undo_unsubscribe, pack.key(CAT)) is False
    assert pack.readers() == [ANN]


def test_someone_who_leaves_while_their_confirmation_waits_for_its_lock_stays_out(pack, monkeypatch):
    token = pack.sign_up(BOB).rpartition("/")[2]
    claim = directory.claim

    def leave_first(tx, key):
        monkeypatch.setattr(directory, "claim", claim)
        leaving.erase(tx, key)
        return claim(tx, key)

    monkeypatch.setattr(directory, "claim", leave_first)
    assert pack.do(consent.confirm, token) is None
    assert pack.readers() == [ANN]


@pytest.mark.parametrize("days", [0, -1, 10_000])
def test_a_pause_has_a_sensible_length(pack, days):
    with pytest.raises(InvalidInput):
        pack.newsletter.subscribers.pause(ANN, days)
    assert pack.readers() == [ANN]


def test_a_reader_can_drop_the_follows_that_the_page_may_not_name(pack):
    pack.subscribe(BOB, cards="a|b")
    pack.change("b", draft="true")
    page = pack.link("manage", BOB)
    form = Fields(pack.web.get(page).text).values
    del form["unlisted"]
    pack.web.post(page, data={**form, "action": "save"})
    assert pack.subscriber(BOB).follows.cards == {"a"}


def test_a_readers_copy_of_their_data_names_no_card_that_was_hidden_since(pack):
    pack.announce("a", title="Secret Thing")
    pack.change("a", draft="true")
    pack.web.post(pack.link("manage", ANN), data={"action": "copy"})
    [mail] = pack.send()
    assert "1 card no longer public" in mail.text
    assert "Secret Thing" not in mail.text + mail.html
