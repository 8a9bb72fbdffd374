"""A stop, a bug, an old relay or a bad key in the middle of sending loses no mail."""

import threading

import pytest

from notifier import ConfigError
from notifier.delivery.sending.message_builder import MessageBuilder
from notifier.delivery.sending.sender import Sender
from notifier.delivery.sending.smtp_connection import Connection
from tests.support.pack import ANN, BOB
from tests.support.relay import DROP, STALL


def test_a_sender_that_is_stopped_records_the_mail_in_flight_and_leaves_the_rest(pack):
    pack.configure(smtp={"connections": 1})
    everyone = sorted([ANN, *pack.crowd(9)])
    pack.queue()
    stop = threading.Event()
    pack.relay.on_data = lambda address: stop.set()
    Sender(pack.site, stop).run(until_idle=False)
    states = pack.states()
    assert sorted(address for address in states if states[address] == "sent") == pack.relay.recipients()
    assert set(states.values()) == {"sent", "waiting"}
    pack.send()
    assert pack.relay.recipients() == everyone


@pytest.mark.parametrize(("hook", "copies"), [("on_rcpt", 1), ("after_data", 2)])
def test_a_stop_does_not_wait_for_a_silent_relay_beyond_its_grace_and_the_mail_goes_later(pack, hook, copies):
    pack.queue()
    stop = threading.Event()

    def stop_and_stall(address):
        stop.set()
        return STALL

    setattr(pack.relay, hook, stop_and_stall)
    Sender(pack.site, stop, grace=0).run(until_idle=False)
    assert pack.states()[ANN] in ("leased", "waiting")
    setattr(pack.relay, hook, lambda address: None)
    pack.clock.advance(minutes=10)
    pack.send()
    assert (pack.states(), pack.relay.recipients()) == ({ANN: "sent"}, [ANN] * copies)
    assert len({mail.message["Message-ID"] for mail in pack.relay.mails}) == 1


def test_a_mail_over_which_the_line_always_drops_fails_in_the_end_and_blames_nobody(pack):
    pack.configure(smtp={"retry": ["3d"]})
    pack.subscribe(BOB)
    pack.relay.on_rcpt = {BOB: DROP}.get
    pack.announce()
    assert pack.states() == {ANN: "sent", BOB: "waiting"}
    pack.clock.advance(days=3)
    pack.send()
    assert pack.states() == {ANN: "sent", BOB: "failed"}
    assert (pack.statuses()[BOB], pack.dump()["bounces"]) == ("active", [])


@pytest.mark.parametrize(("part", "step"), [(MessageBuilder, "envelope"), (Connection, "offer")])
def test_a_bug_in_one_mail_delays_only_that_mail(pack, monkeypatch, part, step):
    pack.subscribe(BOB)
    as_it_is = getattr(part, step)

    def fail_once(*_arguments):
        monkeypatch.setattr(part, step, as_it_is)
        raise ZeroDivisionError

    monkeypatch.setattr(part, step, fail_once)
    assert pack.announce()
    pack.clock.advance(hours=1)
    pack.send()
    assert pack.relay.recipients() == [ANN, BOB]


def test_a_relay_that_knows_only_helo_gets_the_mail(pack):
    async def refuse_ehlo(server, session, envelope, hostname, replies):
        return ["502 5.5.2 Command not recognized"]

    pack.relay.handle_EHLO = refuse_ehlo
    assert [mail.recipient for mail in pack.announce()] == [ANN]


def test_nothing_goes_unsigned_while_the_dkim_key_is_not_a_key(pack):
    pack.queue()
    (pack.folder / "key.pem").write_text("Not a key")
    pack.configure(dkim={"domain": "example.org", "selector": "s", "key_file": "key.pem"})
    with pytest.raises(ConfigError, match="not an RSA private key"):
        pack.send()
    assert (pack.relay.mails, pack.states()) == ([], {ANN: "waiting"})
