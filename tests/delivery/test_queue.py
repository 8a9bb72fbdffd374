from itertools import count

import pytest

from notifier.delivery.sending.mail_selection import MailSelection
from tests.support.desk import add_editor
from tests.support.pack import ANN, BOB


def test_pausing_after_four_of_ten_and_resuming_gives_each_one(pack):
    pack.configure(smtp={"connections": 1})
    everyone = sorted([ANN, *pack.crowd(9)])

    def pause_after_four(_address):
        if len(pack.relay.mails) == 4:
            pack.newsletter.digests.act("pause", 1)

    pack.relay.after_data = pause_after_four
    assert len(pack.announce() + pack.send()) == 4
    pack.cli("digest", "resume")
    pack.send()
    assert (pack.relay.recipients(), pack.digest(1).state) == (everyone, "sent")


def test_a_confirmation_goes_ahead_of_bulk_mail(pack):
    pack.configure(smtp={"connections": 1})
    pack.crowd(5)
    pack.queue()
    pack.web.post("/subscribe", data={"email": BOB})
    assert pack.send()[0].recipient == BOB


def test_bulk_mail_to_one_address_keeps_release_order_through_a_retry(pack):
    pack.relay.on_rcpt = lambda address: "451 4.3.0 Later"
    assert pack.announce("a") == []
    pack.relay.on_rcpt = lambda address: None
    assert pack.announce("b") == []
    pack.clock.advance(minutes=1)
    assert [mail.subject for mail in pack.send()] == ["Card a is now Solid", "Card b is now Solid"]


@pytest.mark.parametrize(
    ("limit", "later"),
    [("per_minute", {"seconds": 62}), ("per_hour", {"minutes": 61}), ("per_day", {"hours": 25})],
)
def test_a_limit_holds_across_restarts_and_leaves_room_for_confirmations(pack, limit, later):
    pack.configure(smtp={limit: 10})
    pack.crowd(14)
    assert len(pack.announce()) == 9
    pack.configure()
    assert pack.send() == []
    for name in "xy":
        pack.web.post("/subscribe", data={"email": f"{name}@example.org"})
    assert [mail.recipient for mail in pack.send()] == ["x@example.org"]
    pack.clock.advance(**later)
    assert len(pack.send()) == 7


def test_the_limit_per_second_is_shared_by_all_senders(pack):
    pack.configure(smtp={"per_second": 5})
    pack.crowd(19)
    pack.queue()
    first, second = (MailSelection(owner, pack.site.settings.smtp) for owner in "12")
    assert [len(pack.do(sender.take, 3, bulk=True).mails) for sender in (first, second)] == [3, 2]
    pack.clock.advance(milliseconds=900)
    waiting = pack.do(first.take, 3, bulk=True)
    assert (waiting.mails, waiting.more_at > pack.clock.now) == ([], True)
    pack.clock.advance(milliseconds=120)
    assert len(pack.do(second.take, 8, bulk=True).mails) == 5


def test_a_sender_keeps_to_its_limit_per_second(pack):
    pack.configure(smtp={"per_second": 5})
    pack.crowd(19)
    began = pack.clock.now
    assert len(pack.announce()) == 20
    assert (pack.clock.now - began).total_seconds() >= 3


def test_an_outage_does_not_use_up_the_days_limit(pack):
    pack.configure(smtp={"per_day": 3})
    pack.relay.on_mail = lambda address: "421 4.3.2 Closing"
    pack.announce()
    pack.relay.on_mail = lambda address: None
    assert len(pack.send()) == 1


def test_every_kind_of_mail_goes_although_a_scan_changes_other_cards_just_before_its_body(pack):
    add_editor(pack)
    pack.announce("a")
    pack.newsletter.digests.correct(1, "a", "Sorry", mail=True)
    pack.queue("b")
    pack.web.post("/subscribe", data={"email": BOB})
    pack.web.post("/manage", data={"email": ANN})
    pack.web.post(pack.link("manage", ANN), data={"action": "copy"})
    edits = count()
    pack.relay.on_rcpt = lambda address: pack.change("c", summary=f"Edit {next(edits)}") and None
    before = len(pack.relay.tried)
    assert len(pack.send()) == 5
    # The copy of Ann's data lists her three other mails, so it is made anew if one goes meanwhile.
    assert len(pack.relay.tried) - before <= 5 + 3
