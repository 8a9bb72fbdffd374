"""Roundups are bulk mail like any other: counted, paused, cancelled and retried with their digests."""

import pytest

from notifier.core.relay.failure_diagnosis import Report
from notifier.core.states import DigestState, Feedback
from notifier.subscribers import suppression
from tests.support.desk import add_editor
from tests.support.pack import ANN, BOB, CAT, EDITOR
from tests.support.samples import sample


def daily_readers(pack, number):
    emails = [f"daily{n:04}@example.org" for n in range(number)]
    pack.subscribe(*emails, cadence="daily")
    return emails


def queue_roundups(pack):
    pack.clock.advance(days=1)
    pack.run_jobs()


def shown(pack, digest_id=1):
    return pack.cli("digest", "show", digest_id, "--json").json()


@pytest.fixture
def waiting(pack):
    """Digest 1 has gone to Ann, and is in 250 queued roundups."""
    daily_readers(pack, 250)
    pack.announce("a")
    queue_roundups(pack)
    return pack


def test_waiting_roundups_show_in_the_counts_while_json_says_sent(waiting, desk):
    found = shown(waiting)
    assert (found["state"], found["actions"]) == ("sent", ["pause", "cancel"])
    assert found["deliveries"] == {"sent": 1, "waiting": 250, "failed": 0, "cancelled": 0}
    assert waiting.digest(1).state is DigestState.AWAITING_ROUNDUPS
    assert all(text in desk.get("/digests/1").text for text in ("250 waiting", ">Pause<", "Cancel the rest"))


def test_waiting_roundups_can_be_paused_and_resumed(waiting):
    waiting.cli("digest", "pause")
    assert waiting.send() == []
    waiting.cli("digest", "resume")
    assert len(waiting.send()) == 250
    assert (waiting.digest(1).state, shown(waiting)["actions"]) == (DigestState.SENT, [])


def test_waiting_roundups_can_be_cancelled(waiting):
    waiting.cli("digest", "cancel", 1)
    assert waiting.send() == []
    assert shown(waiting)["deliveries"] == {"sent": 1, "waiting": 0, "failed": 0, "cancelled": 250}
    assert waiting.cli("status", "--json").json()["outbox"]["waiting"] == 0


def test_a_roundup_counts_for_and_waits_for_only_the_digests_in_it(pack):
    pack.subscribe(BOB, cadence="daily", topics="Safety")
    pack.subscribe(CAT, cadence="daily")
    for card_id in "abc":
        pack.announce(card_id)
    queue_roundups(pack)
    assert [shown(pack, number)["deliveries"]["waiting"] for number in (1, 2, 3)] == [2, 1, 2]
    pack.newsletter.digests.act("pause", 2)
    assert [mail.recipient for mail in pack.send()] == [BOB]
    pack.newsletter.digests.act("cancel", 2)
    [mail] = pack.send()
    assert (mail.recipient, "Card a" in mail.text, "Card b" in mail.text) == (CAT, True, False)
    assert shown(pack, 2)["deliveries"] == {"sent": 1, "waiting": 0, "failed": 0, "cancelled": 1}


def test_a_failed_roundup_shows_its_reason_and_is_retried_with_its_digest(pack, desk):
    pack.configure(smtp={"retry": ["3d"]})
    pack.subscribe(BOB, cadence="daily")
    pack.announce("a")
    pack.relay.on_rcpt = {BOB: "550 5.7.1 Not today"}.get
    queue_roundups(pack)
    pack.send_until_given_up()
    assert shown(pack)["actions"] == ["retry"]
    assert "Not today" in desk.get("/digests/1").text
    pack.relay.on_rcpt = lambda address: None
    desk.post("/digests/1", action="retry")
    assert [mail.recipient for mail in pack.send()] == [BOB]


def test_the_counts_of_roundups_outlive_their_deliveries(pack):
    pack.subscribe(BOB, cadence="daily")
    pack.announce("a")
    for days in (1, 31):
        pack.clock.advance(days=days)
        pack.send()
    assert (pack.deliveries(), pack.dump()["roundup_parts"]) == ([], [])
    assert shown(pack)["deliveries"]["sent"] == 2


@pytest.mark.slow
def test_roundups_to_a_stale_list_pause_once_and_tell_the_editors(pack):
    add_editor(pack)
    readers = sample(usual=200, thorough=1000)
    pack.configure(bounces={"pause_after": readers // 5})
    dead = set(daily_readers(pack, readers)[::2])
    pack.announce("a")
    pack.announce("b")
    pack.relay.on_rcpt = lambda address: "550 5.1.1 Unknown" if address in dead else None
    queue_roundups(pack)
    pack.send()
    assert [shown(pack, number)["state"] for number in (1, 2)] == ["sent", "paused"]
    assert len(set(pack.relay.tried)) < readers * sample(usual=0.6, thorough=0.3)
    [alert] = pack.relay.to(EDITOR)
    assert "roundups bounced" in alert.text
    dead.clear()
    pack.cli("digest", "resume")
    pack.send()
    assert (shown(pack, 2)["deliveries"]["waiting"], pack.problems()) == (0, {})


def test_a_sent_digest_is_owed_again_to_a_reader_who_undoes_leaving(pack):
    pack.web.post(pack.link("manage", ANN), data={"cadence": "weekly"})
    pack.web.post(pack.link("unsubscribe", ANN))
    pack.announce("a")
    assert pack.digest(1).state is DigestState.SENT
    pack.web.post(pack.link("unsubscribe", ANN), data={"action": "undo"})
    pack.run_jobs()
    assert shown(pack)["actions"] == ["pause", "cancel"]


def test_late_complaints_about_a_digests_own_mail_do_not_pause_its_roundups(pack):
    pack.configure(bounces={"pause_after": 5})
    pack.crowd(5)
    pack.subscribe(BOB, cadence="daily")
    pack.announce("a")
    for delivery in pack.deliveries()[:3]:
        report = Report(Feedback.COMPLAINT)
        pack.do(suppression.record, report, pack.key(delivery.recipient), delivery, "test", delivery.token)
    queue_roundups(pack)
    assert [mail.recipient for mail in pack.send()] == [BOB]
