import pytest

from notifier.core.relay.smtp_replies import Stage, classify
from tests.support.pack import BOB
from tests.support.relay import DROP, STALL, once


@pytest.mark.parametrize(
    ("stage", "reply", "verdict"),
    [
        (Stage.RCPT, "550 5.1.1 No such user", "dead"),
        (Stage.RCPT, "556 5.1.10 Null MX", "dead"),
        (Stage.RCPT, "550 5.1.1 <throttling@example.org>: No such user", "dead"),
        (Stage.RCPT, "550 No such user", "dead"),
        (Stage.RCPT, "550 5.1.1 Your host is on a spam blocklist", "refused"),
        (Stage.BODY, "432 4.3.2 Concurrent connections limit exceeded", "unavailable"),
        (Stage.RCPT, "552 5.2.2 Over quota", "soft"),
        (Stage.RCPT, "550 No", "refused"),
        (Stage.RCPT, "550 See 10.5.1.1 for help", "refused"),
        (Stage.RCPT, "550 5.7.1 Policy", "refused"),
        (Stage.BODY, "552 5.3.4 Too big", "refused"),
        (Stage.BODY, "550 Spam", "refused"),
        (Stage.RCPT, "452 4.2.2 Later", "refused"),
        (Stage.RCPT, "552 Too many recipients", "refused"),
        (Stage.RCPT, "553 5.1.8 Bad sender", "refused"),
        (Stage.RCPT, "554 5.7.1 Relay access denied", "refused"),
        (Stage.MAIL, "550 5.1.1 Who are you", "refused"),
        (Stage.MAIL, "530 5.7.0 Sign in first", "unavailable"),
        (Stage.BODY, "550 5.1.1 No such user", "refused"),
        (Stage.BODY, "554 5.2.2 Mailbox full", "refused"),
        (Stage.RCPT, "550 Account disabled", "soft"),
        (Stage.BODY, "454 Throttling failure: Daily message quota exceeded", "refused"),
        (Stage.DATA, "550 5.4.5 Daily user sending limit exceeded", "refused"),
        (Stage.BODY, "421 4.3.2 Closing", "refused"),
    ],
)
def test_a_reply_is_judged_by_stage_and_enhanced_code(stage, reply, verdict):
    assert classify(stage, int(reply[:3]), reply[4:]) == verdict


def test_only_those_refused_for_now_are_retried_and_counts_show_it(pack):
    refused = pack.crowd(9)[:5]
    pack.relay.on_data = lambda address: "451 4.3.0 Later" if address in refused else None
    assert len(pack.announce()) == 5
    assert pack.cli("digest", "show", 1, "--json").json()["deliveries"] == {
        "sent": 5,
        "waiting": 5,
        "failed": 0,
        "cancelled": 0,
    }
    assert len({row.due_at for row in pack.deliveries() if row.state == "waiting"}) > 1, "no jitter"
    pack.relay.on_data = lambda address: None
    pack.clock.advance(seconds=45)
    assert pack.send() == []
    pack.clock.advance(seconds=15)
    assert sorted(mail.recipient for mail in pack.send()) == refused


def test_a_lost_250_is_uncertain_and_repeated_with_the_same_message_id_at_most_twice(pack):
    pack.relay.after_data = lambda address: DROP
    pack.announce()
    assert [(row.state, row.uncertain) for row in pack.deliveries()] == [("waiting", 1)]
    for _ in range(4):
        pack.clock.advance(hours=6)
        pack.send()
    assert (len(pack.relay.mails), len({mail.message["Message-ID"] for mail in pack.relay.mails})) == (3, 1)
    [row] = pack.deliveries()
    assert (row.state, "may have arrived" in row.refusal) == ("failed", True)


@pytest.mark.parametrize("hook", ["on_mail", "on_rcpt", "on_data"])
def test_a_stall_times_out_and_sent_equals_the_250s(pack, hook):
    pack.configure(smtp={"timeout": "0.2s"})
    pack.crowd(4)
    setattr(pack.relay, hook, once(STALL))
    pack.announce()
    assert list(pack.states().values()).count("sent") == len(pack.relay.mails) >= 4


def test_failed_mail_whose_address_is_forgotten_is_not_retried(pack):
    pack.relay.on_rcpt = {BOB: "550 5.7.1 No"}.get
    pack.configure(smtp={"retry": ["5d"]})
    pack.web.post("/subscribe", data={"email": BOB})
    pack.send()
    assert pack.states() == {BOB: "failed"}
    pack.clock.advance(days=8)
    pack.run_jobs()
    assert pack.newsletter.delivery.retry(None) == 0
    assert len(pack.announce()) == 1
