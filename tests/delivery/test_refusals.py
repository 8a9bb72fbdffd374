"""Whose fault a refusal is, against a real relay. The clock moves on by itself while `send` waits."""

import asyncio

import pytest
from sqlalchemy import select

from notifier.core.relay.failure_diagnosis import Report
from notifier.core.states import Feedback
from notifier.delivery.sending.sender import Sender
from notifier.store.models import Bounce
from notifier.subscribers import suppression
from tests.support.desk import add_editor
from tests.support.pack import ANN, BOB, EDITOR
from tests.support.relay import STALL, Limit
from tests.support.samples import first_of, sample
from tests.upgrade.observing import cli

NO_SUCH_USER = "550 5.1.1 No such user"


def refuse_after(pack, hook, reply, mails):
    setattr(pack.relay, hook, lambda address: reply if len(pack.relay.mails) >= mails else None)


def mend(pack):
    pack.relay.on_mail = pack.relay.on_rcpt = pack.relay.on_data = lambda address: None


def send_later(pack, **span):
    pack.clock.advance(**span)
    return pack.send()


def nobody_is_blamed(pack):
    return (
        set(pack.statuses().values()) <= {"active", "pending"}
        and pack.get(lambda tx: tx.scalar(select(Bounce.id))) is None
        and "failed" not in {delivery.state for delivery in pack.deliveries()}
    )


def refuse_bob_for_good(pack, card, reply=NO_SUCH_USER):
    """Announces a card, and has the relay refuse Bob five times while it takes a later mail to Ann."""
    pack.relay.on_rcpt = {BOB: reply}.get
    pack.announce(card)
    pack.confirm_refusals(ANN)


@pytest.mark.parametrize(
    ("hook", "reply"),
    first_of(
        [
            ("on_rcpt", NO_SUCH_USER),
            ("on_rcpt", "454 Throttling failure"),
            ("on_data", "554 5.2.2 Mailbox full"),
            ("on_mail", "450 4.7.1 Slow down"),
        ]
    ),
)
def test_a_relay_that_limits_its_rate_gets_all_mail_at_about_that_rate_and_nobody_is_blamed(
    pack, hook, reply
):
    readers = len(pack.crowd(149)) + 1
    limit = Limit(pack.clock, per_second=14, reply=reply)
    setattr(pack.relay, hook, limit)
    began = pack.clock.now
    assert len(pack.announce()) == readers
    assert (nobody_is_blamed(pack), pack.problems()) == (True, {})
    assert (pack.clock.now - began).total_seconds() < readers / 14 * 1.3
    assert limit.refusals < readers / 3
    assert len(pack.relay.peers) <= pack.site.settings.smtp.connections


@pytest.mark.parametrize(
    ("hook", "reply", "readers", "after"),
    [
        ("on_rcpt", "550 SMTP AUTH is required for message submission", 30, 0),
        ("on_rcpt", NO_SUCH_USER, 60, 0),
        ("on_mail", "553 5.7.1 Not your address", 30, 0),
        ("on_data", "454 4.7.0 Quota", 30, 0),
        ("on_data", "554 Your account is on probation", 200, 100),
        ("on_rcpt", "421 4.3.2 Closing", 100, 40),
    ],
)
def test_a_refusal_of_all_mail_holds_the_digest_and_all_goes_once_it_is_mended(
    pack, hook, reply, readers, after
):
    pack.crowd(readers - 1)
    refuse_after(pack, hook, reply, after)
    pack.queue()
    assert reply[4:] in cli(pack, "send", code=1).err
    for _ in range(6):
        send_later(pack, days=1)
    assert (nobody_is_blamed(pack), list(pack.problems())) == (True, ["relay:digest 1"])
    mend(pack)
    cli(pack, "send")
    assert (len(pack.relay.mails), pack.problems()) == (readers, {})


def test_readers_who_took_mail_are_not_blamed_when_the_relay_says_no_such_user_to_all(pack):
    pack.subscribe(BOB)
    pack.announce("a")
    pack.relay.on_rcpt = lambda address: NO_SUCH_USER
    pack.queue("b")
    assert "accepted none" in cli(pack, "send", code=1).err
    for minutes in (1, 5, 30, 120):
        send_later(pack, minutes=minutes)
    assert nobody_is_blamed(pack)
    mend(pack)
    assert len(send_later(pack, hours=6)) == 2


def test_send_stays_for_three_more_tries_a_second_apart(pack):
    times = []
    pack.relay.on_rcpt = lambda address: times.append(pack.clock.now) or "550 Nope"
    pack.announce()
    assert [round((at - times[0]).total_seconds()) for at in times] == [0, 1, 2, 3]
    [row] = pack.deliveries()
    assert (row.state, row.refusal) == ("waiting", "550 Nope")


def test_a_dead_address_that_never_took_mail_is_suppressed_at_the_fifth_refusal(pack):
    pack.subscribe(BOB)
    refuse_bob_for_good(pack, "a")
    assert (pack.relay.tried.count(BOB), pack.states()[BOB], pack.statuses()[BOB]) == (5, "failed", "bounced")


@pytest.mark.parametrize("records_are_gone", [False, True])
def test_an_address_that_took_mail_is_suppressed_only_by_a_second_mail_an_hour_later(pack, records_are_gone):
    pack.subscribe(BOB)
    pack.announce("a", "First")
    send_later(pack, days=40 if records_are_gone else 1)
    for card, hours in (("a", 0.5), ("b", 1)):
        refuse_bob_for_good(pack, card)
        assert (pack.states()[BOB], pack.statuses()[BOB]) == ("failed", "active")
        pack.clock.advance(hours=hours)
    refuse_bob_for_good(pack, "c")
    assert pack.statuses()[BOB] == "bounced"


def test_taking_mail_clears_an_addresses_record(pack):
    pack.subscribe(BOB)
    for card in "ab":
        mend(pack)
        pack.announce("c", f"Before {card}")
        pack.clock.advance(hours=2)
        refuse_bob_for_good(pack, card)
        pack.clock.advance(hours=2)
    assert (pack.states()[BOB], pack.statuses()[BOB]) == ("failed", "active")


def test_a_full_mailbox_is_a_soft_bounce_and_suppresses_after_several_digests(pack):
    pack.subscribe(BOB)
    for card in "abc":
        assert pack.statuses()[BOB] == "active"
        pack.clock.advance(hours=1)
        refuse_bob_for_good(pack, card, "552 5.2.2 Mailbox full")
    assert pack.statuses()[BOB] == "bounced"


def test_a_refusal_in_unknown_words_fails_after_four_days_and_blames_nobody(pack):
    pack.configure(smtp={"retry": ["1m", "2d"]})
    pack.subscribe(BOB)
    refuse_bob_for_good(pack, "a", "550 Zonk")
    assert pack.states()[BOB] == "waiting"
    send_later(pack, days=2)
    assert (pack.states()[BOB], pack.statuses()[BOB], pack.dump()["bounces"]) == ("failed", "active", [])


@pytest.mark.parametrize("reply", first_of([NO_SUCH_USER, "421 4.7.0 Try later"]))
def test_only_a_domain_that_refuses_is_held_and_the_editors_are_told(pack, reply):
    add_editor(pack)
    pack.subscribe(*(f"r{number}@slow.example" for number in range(60)))
    pack.crowd(199)
    pack.relay.on_rcpt = lambda address: reply if address.endswith("slow.example") else None
    assert len(pack.announce("a")) == 201
    assert "Mail to slow.example" in pack.relay.to(EDITOR)[0].text
    assert len(pack.announce("b")) == 200
    assert (list(pack.problems()), nobody_is_blamed(pack)) == (["relay:domain slow.example"], True)
    mend(pack)
    assert (len(pack.send()), pack.problems()) == (120, {})


def test_a_digest_whose_content_is_refused_is_held_alone_and_confirmations_go(pack):
    pack.crowd(40)
    pack.relay.on_data = lambda address: "554 Looks odd" if address != BOB else None
    pack.announce()
    pack.web.post("/subscribe", data={"email": BOB})
    assert [mail.recipient for mail in pack.send()] == [BOB]
    assert (list(pack.problems()), nobody_is_blamed(pack)) == (["relay:digest 1"], True)


@pytest.mark.parametrize("dead_come_first", first_of([True, False]))
def test_a_digest_goes_in_mixed_order_so_that_a_run_of_dead_addresses_holds_nothing(pack, dead_come_first):
    groups = [
        [f"live{number}@example.org" for number in range(580)],
        [f"dead{n}@example.org" for n in range(20)],
    ]
    for group in reversed(groups) if dead_come_first else groups:
        pack.subscribe(*group)
    pack.relay.on_rcpt = lambda address: NO_SUCH_USER if address.startswith("dead") else None
    assert (len(pack.announce()), pack.problems()) == (581, {})
    places = [at for at, row in enumerate(pack.deliveries()) if row.recipient.startswith("dead")]
    assert max(places) - min(places) > 150


def test_a_stale_list_loses_its_dead_addresses_and_pauses_its_digest(pack):
    pack.configure(bounces={"pause_after": 20})
    add_editor(pack)
    dead = set(pack.crowd(sample(usual=119, thorough=299))[::3])
    pack.relay.on_rcpt = lambda address: NO_SUCH_USER if address in dead else None
    pack.announce()
    assert pack.digest(1).state == "paused"
    assert "paused itself" in pack.relay.to(EDITOR)[-1].subject
    suppressed = {address for address, status in pack.statuses().items() if status == "bounced"}
    assert suppressed
    assert suppressed <= dead
    dead.clear()
    pack.newsletter.digests.act("resume", 1)
    send_later(pack, minutes=1)
    assert (pack.digest(1).state, pack.problems()) == ("sent", {})


def test_an_operator_can_overrule_a_hold(pack, desk):
    pack.crowd(49)
    pack.relay.on_rcpt = lambda address: NO_SUCH_USER if address != EDITOR else None
    pack.announce()
    assert "Blame the addresses" in desk.get("/bounces").text
    cli(pack, "lift-hold", "--relay")
    pack.send()
    assert (set(pack.statuses().values()), pack.problems(), pack.dump()["paces"]) == ({"bounced"}, {}, [])


def test_half_an_hour_without_an_accepted_mail_is_a_problem_however_little_mail_there_is(pack):
    pack.relay.on_rcpt = lambda address: "451 4.3.0 Later"
    pack.announce()
    assert pack.problems() == {}
    send_later(pack, minutes=40)
    assert "taken no mail for 40 minutes" in pack.problems()["relay:refusing"]
    mend(pack)
    assert (len(send_later(pack, hours=1)), pack.problems()) == (1, {})


@pytest.mark.parametrize("hook", ["on_mail", "on_rcpt", "on_data"])
def test_a_relay_that_hangs_is_reported_as_that_within_one_timeout(pack, desk, hook):
    pack.configure(smtp={"timeout": "0.3s", "lease": "0.6s"})
    pack.queue()
    stalls, reported = [], []
    setattr(pack.relay, hook, lambda address: stalls.append(address) or STALL)
    sender = Sender(pack.site)
    sender.run(
        until_idle=True, progress=lambda _: reported.append((len(stalls), pack.problems().get("relay")))
    )
    stalled_once, message = next(one for one in reported if one[1])
    assert (stalled_once <= 2, "has not answered" in message) == (True, True)
    assert "Blame the addresses" not in desk.get("/bounces").text


@pytest.mark.parametrize(("hook", "reply"), [("on_mail", "421 Closing"), ("on_rcpt", "554 No")])
def test_a_hold_ends_when_nothing_waits(pack, hook, reply):
    pack.crowd(29)
    setattr(pack.relay, hook, lambda address: reply)
    pack.announce()
    assert pack.problems()
    cli(pack, "digest", "cancel")
    cli(pack, "send")
    assert pack.problems() == {}


def test_two_senders_share_a_pace_and_a_hold(pack):
    pack.crowd(59)
    pack.relay.on_rcpt = lambda address: "554 No"
    pack.announce()
    pack.relay.tried.clear()
    for _ in range(2):
        Sender(pack.site).run(until_idle=True)
    assert len(pack.relay.tried) == 2, "each new sender tries one mail"


def test_any_2xx_is_accepted(pack):
    pack.relay.after_data = lambda address: "251 Will forward"
    pack.announce()
    assert pack.states() == {ANN: "sent"}


def test_a_relay_that_wants_fewer_connections_gets_fewer(pack):
    pack.crowd(59)
    busy, refusals = set(), []

    async def answer(address):
        if len(busy) >= 2:
            refusals.append(address)
            return "432 4.3.2 STOREDRV.ClientSubmit; sender thread limit exceeded"
        busy.add(address)
        await asyncio.sleep(0.01)
        busy.remove(address)
        return None

    pack.relay.on_data = answer
    assert (len(pack.announce()), 0 < len(refusals) < 30) == (60, True)


def test_an_admin_undoes_a_group_of_bounces_but_nobodys_own_word_or_a_providers(pack, desk):
    hit, complained, reported, other = pack.crowd(4)
    for number, reader in enumerate((hit, complained, reported, other)):
        why = "550 5.1.1 Unknown" if reader == other else f"550 5.1.1 Sign in first, id=Q{number}x"
        pack.do(
            suppression.record, Report(Feedback.DEAD, detail=why), pack.key(reader), None, "relay", reader
        )
    pack.do(suppression.record, Report(Feedback.COMPLAINT), pack.key(complained), None, "mail", "c")
    pack.do(suppression.record, Report(Feedback.DEAD), pack.key(reported), None, "ses", "d")
    first, second = pack.cli("bounces", "list", "--json").json()
    assert (first["bounces"], first["suppressed"], second["bounces"]) == (3, 2, 1)
    assert "1 reader" in pack.cli("bounces", "undo", first["id"], "--yes").out
    assert pack.readers() == [ANN, hit]
    assert "1 reader" in desk.post("/bounces", undo=second["id"]).text
    assert pack.readers() == [ANN, hit, other]
