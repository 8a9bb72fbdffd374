"""What changes after a mail is queued, or even made, still decides whether and how it goes."""

from notifier.core.states import Feedback
from notifier.delivery.sending.sender import Sender
from notifier.subscribers import relay_bounces
from tests.support.desk import add_editor
from tests.support.pack import ANN, BOB, EDITOR


def before_the_first_body(pack, action):
    """Runs the action once, when the relay is given a recipient and our mail for them is already made."""
    waiting = [action]

    def on_rcpt(_address):
        while waiting:
            waiting.pop()()

    pack.relay.on_rcpt = on_rcpt


def test_a_card_hidden_just_before_the_body_leaves_a_mail_that_still_goes(pack):
    pack.change("b", "Solid", title="Secret Thing")
    pack.queue("a")
    before_the_first_body(pack, lambda: pack.change("b", draft="true"))
    [mail] = pack.send()
    assert (mail.recipient, mail.subject) == (ANN, "Card a is now Solid")
    assert "Secret Thing" not in mail.text + mail.html


def test_a_queued_request_to_confirm_is_not_sent_once_it_has_expired(pack):
    pack.newsletter.subscribers.request(BOB)
    pack.clock.advance(days=60)
    assert pack.send() == []


def test_a_queued_alert_is_not_sent_to_an_editor_who_was_removed(pack):
    add_editor(pack)
    add_editor(pack, BOB)
    pack.change("a", "Solid")
    pack.clock.advance(days=1)
    pack.run_jobs()
    assert {BOB, EDITOR} <= pack.states().keys()
    pack.cli("editors", "remove", BOB)
    assert [mail.recipient for mail in pack.send()] == [EDITOR]


def test_a_queued_mail_of_a_cancelled_digest_is_not_sent_even_before_the_sweep(pack):
    digest_id = pack.queue()
    pack.newsletter.digests.act("cancel", digest_id)
    Sender(pack.site).run(until_idle=True)
    assert (pack.relay.mails, pack.states()) == ([], {ANN: "cancelled"})


def test_a_reader_who_is_erased_during_their_last_refusal_leaves_no_bounce(pack):
    pack.subscribe(BOB)
    pack.relay.on_rcpt = lambda address: "550 5.1.1 No such user" if address == BOB else None
    pack.announce()
    [refused] = [one for one in pack.deliveries() if one.recipient == BOB]
    pack.newsletter.subscribers.erase(BOB)
    pack.do(relay_bounces.record, refused.id, pack.key(BOB), Feedback.DEAD, "550 5.1.1", overruled=True)
    assert pack.dump()["bounces"] == []
