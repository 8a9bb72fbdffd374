"""Slowing down, holding and recovering, on a simulated clock."""

import math
import random

import pytest

from notifier.core.relay.pacing import Pace, Try, admit
from notifier.core.relay.smtp_replies import Stage
from tests.support.samples import sample
from tests.support.simulation import DIGEST, NO_SUCH_USER, Mail, Relay, Simulation, moment

ONE_DOMAIN, MANY_DOMAINS, ONE_LARGE_DOMAIN = [1], [1] * 50, [60, 15, 5, *[1] * 20]


def readers(number, domains, *, dead=0, seed=0):
    chance = random.Random(seed)
    return [
        Mail(f"domain {domain}", dead=chance.random() < dead)
        for domain in chance.choices(range(len(domains)), domains, k=number)
    ]


def refuse(pace, seconds, *, first=True, recent_rate=0):
    pace.refuse(Try(DIGEST, "domain 0", first, moment(seconds), "550 No"), moment(seconds), recent_rate)


def accept(pace, seconds):
    pace.accept(Try(DIGEST, "domain 0", True, moment(seconds), None))


def test_a_rare_refusal_slows_nothing_and_is_forgotten():
    pace = Pace()
    for second in range(200):
        refuse(pace, second) if second % 40 == 0 else accept(pace, second)
        assert not pace.limits
    assert pace.is_forgotten


def test_common_refusals_slow_down_to_what_went_lately_and_never_below_a_mail_a_second():
    pace, rates = Pace(), []
    for second in range(60):
        refuse(pace, second, recent_rate=14)
        rates.append(pace.rate)
        if second % 10 == 9:
            accept(pace, second)
    assert rates[:4] == [None, None, 14, pytest.approx(11.2)]
    assert (min(filter(None, rates)), pace.held) == (1, False)


def test_the_refusals_of_one_burst_slow_down_once_and_hold_nothing():
    pace = Pace()
    for _ in range(40):
        refuse(pace, 0, recent_rate=14)
    assert (pace.rate, pace.held) == (14, False)


@pytest.mark.parametrize(
    ("first", "tries", "held"), [(True, 15, False), (True, 16, True), (False, 99, False)]
)
def test_sixteen_first_tries_in_a_row_hold(first, tries, held):
    pace = Pace()
    for second in range(tries):
        refuse(pace, second, first=first)
    assert pace.held is held


def test_a_hold_tries_three_times_a_minute_and_ends_with_an_accepted_mail():
    pace = Pace()
    for second in range(16):
        refuse(pace, second)
    assert [second for second in range(16, 76) if admit([pace], moment(second), first=True)] == [35, 55, 75]
    accept(pace, 75)
    assert (pace.held, pace.rate) == (False, 10)


def test_a_pace_from_a_clock_that_ran_ahead_stalls_nothing():
    assert Pace(rate=1, next_at=moment(86_400)).has_room(moment(0))


@pytest.mark.parametrize("senders", [1, 2])
@pytest.mark.parametrize(
    "domains", [ONE_DOMAIN, MANY_DOMAINS, ONE_LARGE_DOMAIN], ids=["one", "many", "large"]
)
@pytest.mark.parametrize("size", [300, 1000])
def test_a_limit_is_used_to_85_percent_with_at_most_one_refusal_in_five_mails(size, domains, senders):
    run = Simulation(readers(size, domains), Relay(limit=14), senders=senders).run()
    assert size / run.now >= 0.85 * 14
    assert (run.relay.refusals <= size / 5, run.holds) == (True, set())


@pytest.mark.parametrize(("trouble", "holds"), [({"limit": 5}, set()), ({"outage": (0, 600)}, {"domain 0"})])
def test_a_domains_own_refusals_slow_or_hold_that_domain_alone(trouble, holds):
    run = Simulation(readers(1500, ONE_LARGE_DOMAIN), Relay(domain="domain 0", **trouble)).run()
    assert max(mail.arrived_at for mail in run.mails if mail.domain != "domain 0") < 20
    assert (run.holds, all(mail.arrived_at for mail in run.mails)) == (holds, True)


def test_a_few_dead_addresses_fail_and_hardly_slow_the_rest():
    run = Simulation(readers(2000, MANY_DOMAINS, dead=0.02), Relay()).run()
    assert max(mail.arrived_at or 0 for mail in run.mails) < 5
    assert all(mail.failed == mail.dead for mail in run.mails)


def any_reply(chance):
    """Often words that blame the address, and else any stage, code and words."""
    if chance.random() < 0.5:
        return chance.choice([NO_SUCH_USER, (Stage.RCPT, "552 5.2.2 Mailbox full")])
    stage = chance.choice([Stage.RCPT, Stage.DATA, Stage.BODY])
    code = chance.choice([421, 450, 451, 452, 454, 550, 551, 552, 553, 554])
    status = chance.choice(["", f"{code // 100}.{chance.randint(0, 7)}.{chance.randint(0, 9)} "])
    return stage, f"{code} {status}{''.join(chance.choices('abcdefghij klmnop', k=20))}"


@pytest.mark.parametrize("senders", [1, 3])
def test_whatever_the_relay_does_all_mail_to_live_readers_arrives_and_none_is_suppressed(senders):
    suppressed = holds = 0
    for seed in range(sample(usual=50, thorough=150)):
        chance = random.Random(seed)
        start = chance.choice([0, chance.uniform(0, 3), chance.uniform(0, 30)])
        relay = Relay(
            limit=chance.choice([math.inf, 2, 14, 100]),
            limit_reply=any_reply(chance),
            outage=(start, start + chance.choice([0, 0.5, 5, 90, 900, 7200])),
            outage_reply=any_reply(chance),
        )
        domains = chance.choice([ONE_DOMAIN, MANY_DOMAINS, ONE_LARGE_DOMAIN])
        mails = readers(
            chance.choice([2, 10, 40, 200]), domains, dead=chance.choice([0, 0.02, 0.3]), seed=seed
        )
        for mail in mails:
            mail.took_mail = not mail.dead
        run = Simulation(mails, relay, senders=senders, seed=seed).run()
        assert [
            mail for mail in mails if not mail.dead and (mail.arrived_at is None or mail.suppressed)
        ] == [], seed
        suppressed += sum(mail.suppressed for mail in mails)
        holds += bool(run.holds)
    assert min(suppressed, holds) > sample(usual=3, thorough=10)
