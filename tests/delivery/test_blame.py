"""Whose fault a refusal is: the relay's, a domain's, a digest's or an address's."""

import asyncio
import random
import string
import threading
from itertools import count

import pytest

from notifier.delivery.sender import Sender
from notifier.digests import actions
from notifier.domain.diagnosis import Report
from notifier.domain.states import Feedback
from notifier.subscribers import feedback
from tests.support.pack import ANN, BOB, CAT


def refuse_after(pack, hook, reply, mails):
    setattr(pack.relay, hook, lambda address: reply if len(pack.relay.mails) >= mails else None)


def mend(pack):
    pack.relay.on_mail = pack.relay.on_rcpt = pack.relay.on_data = lambda address: None


def nobody_is_blamed(pack):
    counted = [row for row in pack.dump()["bounces"] if row.endswith("True)")]
    return (
        set(pack.statuses().values()) <= {"active", "pending"}
        and not counted
        and "failed" not in pack.states().values()
    )


@pytest.mark.parametrize(
    ("hook", "reply", "readers", "after"),
    [
        ("on_rcpt", "550 SMTP AUTH is required for message submission", 5, 0),
        ("on_data", "554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceeded", 5, 0),
        ("on_data", "554 5.2.2 mailbox full", 5, 0),
        ("on_rcpt", "550 5.1.1 No such user", 60, 0),
        ("on_rcpt", "451 4.3.0 Later", 5, 0),
        ("on_data", "554 Your account is on probation", 200, 100),
        ("on_rcpt", "554 Access denied", 200, 100),
    ],
)
def test_a_refusal_of_all_mail_holds_the_queue_and_all_goes_once_it_is_mended(
    pack, hook, reply, readers, after
):
    pack.crowd(readers - 1)
    refuse_after(pack, hook, reply, after)
    for card in "abc":
        pack.queue(card)
        assert reply[4:] in pack.cli("send", code=1).err
    assert nobody_is_blamed(pack)
    assert len(pack.relay.tried) < after + 70
    mend(pack)
    pack.cli("send")
    assert (len(pack.relay.mails), pack.problems()) == (3 * readers, {})


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(16))
def test_no_reader_is_blamed_for_any_refusal_of_all_mail_and_all_of_it_goes_when_that_ends(pack, seed):
    chance, pack.relay.pipelining = random.Random(seed), seed % 3 != 2
    size = chance.choice([5, 12, 40, 90])
    pack.configure(smtp={"connections": chance.choice([1, 3, 8])})
    pack.subscribe(*(f"r{number}@d{number % chance.randint(1, 4)}.example.org" for number in range(size - 1)))
    code = chance.choice([421, 450, 451, 452, 500, 550, 550, 551, 552, 553, 554])
    status = chance.choice(
        ["", f"{code // 100}.1.1 ", f"{code // 100}.{chance.randint(0, 7)}.{chance.randint(0, 9)} "]
    )
    start, length = chance.choice([0, chance.randint(0, size - 4)]), chance.choice([3, 9, 10**6, 10**6])
    calls = count()

    def answer(address):
        nonsense = "".join(chance.choices(string.ascii_letters + "  ", k=20)).strip()
        return f"{code} {status}{nonsense}" if start <= next(calls) < start + length else None

    setattr(pack.relay, chance.choice(["on_rcpt", "on_data"]), answer)
    pack.announce()
    pack.send()
    assert nobody_is_blamed(pack)
    mend(pack)
    pack.clock.advance(minutes=6)
    pack.send()
    assert (len(pack.relay.mails), len(set(pack.relay.recipients())), pack.problems()) == (size, size, {})


@pytest.mark.parametrize("reply", ["550 5.1.1 No such user", "550 Nope", "451 4.3.0 Later"])
@pytest.mark.parametrize("left", [1, 2])
def test_an_outage_that_catches_only_the_last_recipients_is_held_too(pack, reply, left):
    pack.configure(smtp={"connections": 1})
    pack.crowd(4)
    refuse_after(pack, "on_rcpt", reply, 5 - left)
    pack.announce()
    assert (nobody_is_blamed(pack), list(pack.problems())) == (True, ["relay:refusals"])
    mend(pack)
    assert len(pack.send()) == left


def test_a_quota_that_comes_back_every_day_holds_the_queue_every_day(pack):
    pack.crowd(39)
    pack.queue()
    for day in range(1, 5):
        refuse_after(pack, "on_data", "554 5.2.2 mailbox full", 10 * day)
        pack.configure(smtp={"connections": 1})
        assert (len(pack.send()), nobody_is_blamed(pack), bool(pack.problems())) == (10, True, day < 4)
        pack.clock.advance(days=1)


def test_one_body_that_is_refused_as_if_by_our_fault_holds_nothing(pack):
    *_, last = pack.crowd(5)
    pack.relay.on_data = lambda address: "421 4.7.0 Later" if address == last else None
    assert (len(pack.announce()), pack.states()[last], pack.problems()) == (5, "waiting", {})


def test_a_domain_that_starts_to_refuse_bodies_does_not_pause_the_digest(pack):
    pack.configure(smtp={"connections": 1})
    pack.subscribe(*(f"r{number}@big.example" for number in range(30)))
    pack.relay.on_data = lambda address: (
        "550 5.7.1 No" if "big" in address and len(pack.relay.mails) > 5 else None
    )
    pack.announce()
    pack.web.post("/subscribe", data={"email": BOB})
    pack.send()
    assert (pack.digest(1).state, pack.problems(), nobody_is_blamed(pack)) == ("sending", {}, True)


def test_what_was_counted_before_a_run_showed_is_undone(pack):
    for reader, card in ((BOB, "a"), (CAT, "b"), ("dan@example.org", "c")):
        pack.subscribe(reader, cards=card)
    pack.cli("subscribers", "erase", ANN, "--yes")
    pack.relay.on_rcpt = lambda address: "550 5.1.1 Unknown"
    pack.announce("a")
    assert pack.statuses()[BOB] == "bounced"
    for card in "bc":
        pack.announce(card)
    assert nobody_is_blamed(pack)
    mend(pack)
    assert len(pack.send()) == 3


def test_confirmations_alone_hold_nothing_and_only_a_clear_dead_address_counts(pack):
    pack.relay.on_rcpt = lambda address: "550 5.1.1 No such user" if address == BOB else "550 5.2.2 Full"
    for address in (BOB, *(f"typo{number}@example.org" for number in range(7))):
        pack.web.post("/subscribe", data={"email": address})
    pack.send()
    assert (set(pack.states().values()), len(pack.dump()["bounces"]), pack.problems()) == ({"failed"}, 1, {})


@pytest.mark.parametrize("reply", ["421 4.7.0 Try later", "550 5.7.1 We block you", "550 Go away"])
def test_only_a_domain_that_refuses_waits(pack, reply):
    pack.crowd(199)
    pack.subscribe(*(f"r{number}@slow.example" for number in range(150)))
    pack.relay.on_rcpt = lambda address: reply if address.endswith("slow.example") else None
    pack.announce("a")
    pack.relay.tried.clear()
    pack.web.post("/subscribe", data={"email": BOB})
    pack.clock.advance(minutes=1)
    assert len(pack.announce("b")) == 201
    assert (pack.problems(), nobody_is_blamed(pack)) == ({}, True)
    assert {state for address, state in pack.states().items() if "slow" in address} == {"waiting"}
    assert len({address for address in pack.relay.tried if "slow" in address}) < 50
    mend(pack)
    pack.clock.advance(minutes=6)
    assert len(pack.send()) == 300


def test_a_domains_time_counts_toward_giving_up_and_no_such_domain_is_dead(pack):
    pack.configure(smtp={"retry": ["3d"]})
    pack.crowd(30)
    pack.subscribe(*(f"r{number}@{name}.example" for number in range(4) for name in ("slow", "gone")))
    pack.relay.on_rcpt = lambda address: {"slow": "451 Later", "gone": "550 5.1.2 No such domain"}.get(
        address[3:7]
    )
    pack.announce()
    pack.clock.advance(days=3)
    pack.send()
    assert {pack.states()[f"r{number}@slow.example"] for number in range(4)} == {"failed"}
    assert sorted({address[3:7] for address, status in pack.statuses().items() if status == "bounced"}) == [
        "gone"
    ]


def test_a_digest_whose_content_is_refused_pauses_alone(pack):
    pack.crowd(40)
    pack.relay.on_data = lambda address: "554 Looks odd" if address != BOB else None
    pack.announce()
    pack.web.post("/subscribe", data={"email": BOB})
    assert [mail.recipient for mail in pack.send()] == [BOB]
    assert (pack.digest(1).state, list(pack.problems())) == ("paused", ["brake:1"])
    assert "failed" not in pack.states().values()
    mend(pack)
    pack.do(actions.resume, 1)
    assert len(pack.send()) == 41


@pytest.mark.parametrize("dead_come_first", [True, False])
def test_a_run_of_dead_addresses_is_suppressed_and_holds_nothing(empty, dead_come_first):
    groups = [[f"{name}{number}@example.org" for number in range(60)] for name in ("live", "dead")]
    empty.put("a", "Promising")
    empty.scan()
    for group in reversed(groups) if dead_come_first else groups:
        empty.subscribe(*group)
    empty.relay.on_rcpt = lambda address: "550 5.1.1 Unknown" if address.startswith("dead") else None
    assert len(empty.announce()) == 60
    assert (empty.readers(), empty.problems()) == (sorted(groups[0]), {})


def test_an_operator_can_overrule_a_hold(pack, desk):
    pack.crowd(49)
    pack.relay.on_rcpt = lambda address: "550 5.1.1 Unknown"
    pack.announce()
    assert "Blame the addresses" in desk.get("/bounces").text
    pack.cli("lift-hold", "--relay")
    pack.cli("send")
    assert (set(pack.statuses().values()), pack.problems()) == ({"bounced"}, {})


def test_mail_that_is_put_off_for_long_is_reported_however_little_it_is(pack):
    pack.relay.on_rcpt = lambda address: "451 4.3.0 Later"
    pack.announce()
    assert pack.problems() == {}
    pack.clock.advance(hours=1)
    pack.send()
    assert "put off all mail for 1 hour" in pack.problems()["relay:refusals"]
    mend(pack)
    pack.clock.advance(hours=1)
    assert (len(pack.send()), pack.problems()) == (1, {})


@pytest.mark.parametrize("hook", ["on_mail", "on_rcpt"])
def test_a_hold_ends_when_nothing_waits(pack, hook):
    pack.crowd(4)
    setattr(pack.relay, hook, lambda address: "554 No")
    pack.announce()
    pack.cli("digest", "cancel")
    pack.cli("send")
    assert pack.problems() == {}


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
        pack.do(feedback.record, Report(Feedback.DEAD, detail=why), pack.key(reader), None, "relay", reader)
    pack.do(feedback.record, Report(Feedback.COMPLAINT), pack.key(complained), None, "mail", "c")
    pack.do(feedback.record, Report(Feedback.DEAD), pack.key(reported), None, "ses", "d")
    first, second = pack.cli("bounces", "list", "--json").json()
    assert (first["bounces"], first["suppressed"], second["bounces"]) == (3, 2, 1)
    assert "1 reader" in pack.cli("bounces", "undo", first["id"], "--yes").out
    assert pack.readers() == [ANN, hit]
    assert "1 reader" in desk.post("/bounces", undo=second["id"]).text
    assert pack.readers() == [ANN, hit, other]


@pytest.mark.parametrize("reply", ["550 5.1.1 No such user", "550 Zonk"])
@pytest.mark.parametrize("seen", [1, 2])
@pytest.mark.parametrize("is_outage", [True, False])
def test_refusals_that_a_stopped_sender_left_open_get_a_second_try(pack, reply, seen, is_outage):
    pack.configure(smtp={"connections": 1})
    pack.crowd(9)
    pack.queue()
    stop, refused = threading.Event(), set()

    def refuse_all(address):
        refused.add(address)
        if len(refused) == seen:
            stop.set()
        return reply

    pack.relay.on_rcpt = refuse_all
    Sender(pack.site, stop).run(until_idle=True)
    pack.relay.on_rcpt = lambda address: reply if address in refused and not is_outage else None
    pack.send()
    failed = {address for address, state in pack.states().items() if state != "sent"}
    assert (len(refused), failed) == (seen, set() if is_outage else refused)
