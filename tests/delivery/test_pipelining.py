"""One round trip a mail, against a relay that shows what came in each write."""

import asyncio
import random
import socket
from collections import Counter

import pytest

from benchmarks.relay import Relay
from notifier.delivery.sending.eligibility import Eligibility
from notifier.delivery.sending.smtp_line import SmtpLine
from tests.support.certificates import make_certificate
from tests.support.servers import Postfix, wait_until

READERS = 12
STEPS = ("MAIL", "RCPT", "DATA", "body")


class Scripted(Relay):
    """`script` takes a step and its mail's number, and returns a reply, "drop", or None to accept.

    Like some real relays, it asks for a body even when it has refused the recipient.
    """

    def __init__(self):
        super().__init__()
        self.script, self.pieces = lambda step, number: None, lambda replies: [replies]
        self.mails, self.round_trips, self.number, self.sending_until = [], 0, 0, 0

    def deliver(self, session, replies):
        self.round_trips += 1
        *first, last = self.pieces(replies)
        if not first and self.loop.time() > self.sending_until:
            session.write(last)
            return
        for piece in (*first, last):
            self.sending_until = max(self.sending_until, self.loop.time()) + 0.002
            self.loop.call_at(self.sending_until, session.write, piece)

    def command(self, session, line):
        step = line[:4]
        if step == "MAIL":
            self.number += 1
            session.number, session.recipient = self.number, None
        if not (step in STEPS and self._spoils(session, step)):
            super().command(session, line)

    def body(self, session, raw):
        reply = self._spoils(session, "body")
        if not reply:
            super().body(session, raw)
        if (reply or "250").startswith("250"):
            self.mails.append((session.recipient, raw))

    def _spoils(self, session, step):
        reply = self.script(step, session.number)
        if reply == "drop":
            session.drop()
        elif reply:
            session.say(reply)
        return reply

    def copies(self):
        assert all(to and f"To: {to}".encode() in raw for to, raw in self.mails), "a stray or empty mail"
        return Counter(to for to, _ in self.mails)


@pytest.fixture
def relay(pack):
    with Scripted() as relay:
        pack.configure(smtp={"port": relay.port, "connections": 1})
        pack.crowd(READERS - 1)
        yield relay


def once_each(pack):
    return dict.fromkeys(pack.readers(), 1)


@pytest.mark.parametrize(("pipelining", "least", "most"), [(True, 1, 1.2), (False, 4, 4.2)])
def test_a_mail_takes_one_round_trip_unless_that_is_switched_off(pack, relay, pipelining, least, most):
    pack.configure(smtp={"pipelining": pipelining})
    pack.subscribe(*(f"more{number}@example.org" for number in range(100 - READERS)))
    pack.announce()
    assert relay.copies() == once_each(pack)
    assert least <= relay.round_trips / 100 <= most


def test_a_relay_that_does_not_offer_it_gets_one_command_at_a_time(pack):
    pack.relay.pipelining, waiting = False, []

    async def handle_mail(server, session, envelope, address, options):
        waiting.append(bytes(server._reader._buffer))
        envelope.mail_from = address
        return "250 OK"

    pack.relay.handle_MAIL = handle_mail
    pack.crowd(READERS - 1)
    assert (len(pack.announce()), waiting) == (READERS, [b""] * READERS)


@pytest.mark.parametrize("number", [1, 2, 6, READERS])
@pytest.mark.parametrize("fault", ["drop", "451 4.3.0 Later", "421 4.3.2 Closing"])
@pytest.mark.parametrize("step", STEPS)
def test_a_refusal_or_a_dropped_line_at_any_position_loses_and_repeats_nothing(
    pack, relay, step, fault, number
):
    relay.script = lambda *at: fault if at == (step, number) else None
    pack.announce()
    pack.clock.advance(minutes=6)
    pack.send()
    assert (relay.copies(), set(pack.states().values())) == (once_each(pack), {"sent"})


@pytest.mark.parametrize(
    "nonsense",
    ["HTTP/1.1 400 Bad Request", "250x", "\r\n".join(["250-And so on"] * 50_000)],
    ids=["not SMTP", "no separator", "endless"],
)
def test_an_answer_that_is_no_reply_loses_and_repeats_nothing(pack, relay, nonsense):
    relay.script = lambda *at: nonsense if at == ("RCPT", 3) else None
    pack.announce()
    pack.clock.advance(minutes=6)
    pack.send()
    assert (relay.copies(), set(pack.states().values())) == (once_each(pack), {"sent"})


def test_what_a_relay_says_before_the_body_is_not_taken_for_its_acceptance(pack, relay):
    relay.script = lambda *at: "354 Go on\r\n250 Taken" if at == ("DATA", 3) else None
    pack.announce()
    pack.clock.advance(minutes=6)
    pack.send()
    assert (relay.copies(), set(pack.states().values())) == (once_each(pack), {"sent"})


@pytest.mark.parametrize("data_reply", [None, "554 5.5.1 No valid recipients"], ids=["354", "554"])
def test_a_refused_recipient_is_the_only_one_to_be_tried_again(pack, relay, data_reply):
    replies = {("RCPT", 5): "550 5.1.1 No such user", ("DATA", 5): data_reply}
    relay.script = lambda *at: replies.get(at)
    pack.announce()
    assert [row.attempts for row in pack.deliveries()] == [1] * 4 + [2] + [1] * 7
    assert relay.copies() == once_each(pack)


@pytest.mark.parametrize("seed", range(4))
def test_replies_may_be_split_or_joined_in_any_way(pack, relay, seed):
    chance = random.Random(seed)

    def pieces(replies):
        cuts = sorted(chance.sample(range(1, len(replies)), chance.randint(0, 5)))
        return [replies[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]

    replies = {("body", 3): "250-Queued\r\n250 as 3", ("RCPT", 7): "550-5.1.1 No such user\r\n550 5.1.1 Bye"}
    relay.pieces, relay.script = pieces, lambda *at: replies.get(at)
    pack.announce()
    assert relay.copies() == once_each(pack)
    assert [row.attempts for row in pack.deliveries()] == [1] * 6 + [2] + [1] * 5


def test_a_reader_who_leaves_after_the_354_gets_nothing_not_even_an_empty_mail(pack, relay):
    pack.queue()
    leaver = pack.deliveries()[5].recipient

    def leave(*at):
        if at == ("DATA", 6):
            pack.web.post(pack.link("unsubscribe", leaver)).raise_for_status()

    relay.script = leave
    pack.send()
    assert (pack.states()[leaver], relay.copies()) == ("cancelled", once_each(pack))
    assert len(relay.mails) == READERS - 1


def test_a_digest_that_is_paused_after_a_354_stops_at_that_mail(pack, relay):
    digest = pack.queue()

    def pause(*at):
        if at == ("DATA", 6):
            pack.newsletter.digests.act("pause", digest)

    relay.script = pause
    pack.send()
    assert len(relay.copies()) == 5
    pack.newsletter.digests.act("resume", digest)
    pack.send()
    assert relay.copies() == once_each(pack)


@pytest.mark.parametrize("pipelining", [True, False])
@pytest.mark.parametrize("connections", [1, 4])
def test_a_body_leaves_only_when_its_connections_last_result_is_stored(pack, relay, connections, pipelining):
    pack.configure(smtp={"connections": connections, "pipelining": pipelining})
    pack.subscribe(*(f"more{number}@example.org" for number in range(40)))
    last, before, body, chance = {}, [], relay.body, random.Random(1)

    def look(session, raw):
        if session in last:
            before.append(pack.states()[last[session]])
        last[session] = session.recipient
        body(session, raw)

    # Uneven delays take the connections out of step.
    relay.deliver = lambda session, replies: relay.loop.call_later(
        chance.uniform(0, 0.02), session.write, replies
    )
    relay.body = look
    pack.announce()
    assert before == ["sent"] * (READERS + 40 - len(last))
    assert len(last) == connections


@pytest.mark.slow
def test_postfix_takes_pipelined_mail_over_starttls(pack, tmp_path):
    everyone, certificate = len(pack.crowd(59)) + 1, make_certificate(tmp_path)
    strict = (
        f"smtpd_tls_security_level = encrypt\nsmtpd_tls_cert_file = {certificate}\n"
        "smtpd_data_restrictions = reject_unauth_pipelining"
    )
    with Postfix(pack.smtp.port, strict) as postfix:
        pack.configure(smtp={"port": postfix.port, "security": "starttls", "ca_file": certificate})
        pack.queue()
        pack.cli("send")
        wait_until(lambda: len(pack.relay.mails) >= everyone)
    assert pack.relay.recipients() == sorted(pack.readers())
    assert all("with ESMTPS" in mail.message["Received"] for mail in pack.relay.mails)


def test_a_reader_who_leaves_while_their_mail_is_decided_anew_gets_nothing(pack, monkeypatch):
    pack.queue()
    pack.relay.on_rcpt = lambda address: pack.change("c", summary="A reason to decide anew.") and None
    decide, decisions = Eligibility.decide, []

    def leave_meanwhile(self, tx, due):
        decisions.append(decide(self, tx, due))
        if len(decisions) == 2:
            pack.web.post(pack.link("unsubscribe", due.recipient)).raise_for_status()
        return decisions[-1]

    monkeypatch.setattr(Eligibility, "decide", leave_meanwhile)
    assert (pack.send(), set(pack.states().values())) == ([], {"cancelled"})


@pytest.mark.parametrize("title", [".", "x" * 70 + "." * 200], ids=["at the start", "at a soft break"])
def test_a_line_that_begins_with_a_dot_arrives_whole(pack, title):
    pack.change("a", "Solid")
    pack.write(intro=f"First\n\n{title}\n\n{title}last")
    pack.approve()
    [mail] = pack.send()
    assert b"\r\n." in mail.raw
    assert f"\n{title}last" in mail.text


def test_the_time_limit_is_for_each_reply_and_not_for_the_connection():
    async def exchange():
        ours, theirs = socket.socketpair()
        loop = asyncio.get_running_loop()
        line = SmtpLine((await loop.create_connection(asyncio.Protocol, sock=ours))[0])
        with theirs:
            # The first wait's timer fires during the second. The second's would be too late for the third.
            for limit, delay in ((0.02, 0), (600, 0.05)):
                loop.call_later(delay, line.data_received, b"250-two\r\n250 lines\r\n")
                assert await line.reply(limit) == (250, "two\nlines")
            with pytest.raises(TimeoutError, match="waiting for the relay"):
                await asyncio.wait_for(line.reply(0.01), 30)

    asyncio.run(exchange())
