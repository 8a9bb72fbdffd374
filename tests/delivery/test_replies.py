from datetime import timedelta

import pytest

from notifier.delivery.retries import delay
from notifier.digests import actions
from notifier.domain.replies import Stage, classify
from tests.support.pack import ANN, BOB, CAT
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
        (Stage.RCPT, "550 No", "soft"),
        (Stage.RCPT, "550 See 10.5.1.1 for help", "soft"),
        (Stage.RCPT, "550 5.7.1 Policy", "refused"),
        (Stage.BODY, "552 5.3.4 Too big", "refused"),
        (Stage.BODY, "550 Spam", "refused"),
        (Stage.RCPT, "452 4.2.2 Later", "retry"),
        (Stage.RCPT, "552 Too many recipients", "retry"),
        (Stage.RCPT, "553 5.1.8 Bad sender", "fault"),
        (Stage.RCPT, "554 5.7.1 Relay access denied", "fault"),
        (Stage.MAIL, "550 5.1.1 Who are you", "unavailable"),
        (Stage.BODY, "454 Throttling failure: Daily message quota exceeded", "fault"),
        (Stage.DATA, "550 5.4.5 Daily user sending limit exceeded", "fault"),
        (Stage.BODY, "421 4.3.2 Closing", "fault"),
    ],
)
def test_a_reply_is_judged_by_stage_and_enhanced_code(stage, reply, verdict):
    assert classify(stage, int(reply[:3]), reply[4:]) == verdict


def test_only_a_dead_address_is_suppressed(pack):
    pack.subscribe(BOB, CAT)
    pack.relay.on_rcpt = {ANN: "550 5.1.1 Unknown", BOB: "550 5.7.1 Policy", CAT: "452 4.2.2 Full"}.get
    pack.announce()
    assert pack.statuses() == {ANN: "bounced", BOB: "active", CAT: "active"}
    assert pack.states() == {ANN: "failed", BOB: "failed", CAT: "waiting"}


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


def test_retries_back_off_and_end_after_four_days_of_waiting(pack):
    schedule = pack.site.settings.smtp.retry
    waits = list(filter(None, (delay(schedule, attempt) for attempt in range(1, 100))))
    assert waits[:7] == [timedelta(minutes=minutes) for minutes in (1, 5, 30, 120, 360, 360, 360)]
    assert timedelta(days=3, hours=18) < sum(waits, timedelta()) <= timedelta(days=4)
    pack.configure(smtp={"retry": ["2d"]})
    pack.relay.on_rcpt = lambda address: "451 4.3.0 Later"
    pack.announce()
    for state in ("waiting", "failed"):
        pack.clock.advance(days=30)
        pack.send()
        assert pack.states() == {ANN: state}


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


def test_repeated_soft_bounces_across_digests_suppress(pack):
    pack.subscribe(BOB)
    pack.relay.on_rcpt = {ANN: "552 5.2.2 Full"}.get
    pack.announce("a")
    for _ in range(3):
        pack.do(actions.retry_failures, 1)
        pack.send()
    pack.announce("b")
    assert pack.statuses()[ANN] == "active"
    pack.announce("c")
    assert pack.statuses()[ANN] == "bounced"


def test_failed_mail_whose_address_is_forgotten_is_not_retried(pack):
    pack.relay.on_rcpt = once("550 5.7.1 No")
    pack.web.post("/subscribe", data={"email": BOB})
    pack.send()
    pack.clock.advance(days=8)
    pack.run_jobs()
    assert pack.do(actions.retry_failures, None) == 0
    assert len(pack.announce()) == 1
