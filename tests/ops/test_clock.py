import threading
from datetime import UTC, datetime, timedelta

import pytest

from notifier.newsletter.scheduler.background import Background, TickTrigger
from tests.support.pack import ANN, BOB
from tests.support.relay import once


def test_one_run_a_year_ahead_delays_no_retry_roundup_or_limit(pack):
    pack.configure(smtp={"per_day": 3})
    pack.subscribe(BOB, cadence="daily")
    pack.queue("a")
    pack.relay.on_rcpt = once("451 4.3.0 Later")
    pack.clock.advance(days=365)
    pack.send()
    pack.clock.advance(days=-365)
    assert pack.web.get("/healthz").json()["status"] == "degraded"
    pack.announce("b")
    pack.clock.advance(days=1, hours=1)
    pack.send()
    assert [len(pack.relay.to(reader)) for reader in (ANN, BOB)] == [2, 2]


def test_an_hours_step_back_delays_no_release_or_mail(pack):
    pack.queue("a")
    pack.change("b", "Solid")
    pack.approve()
    pack.clock.advance(hours=-1)
    assert len(pack.send()) == 2


@pytest.mark.slow
def test_the_ticks_go_on_when_the_clock_steps_back(pack, monkeypatch):
    class Earlier(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) - timedelta(hours=1)

    ticks = threading.Semaphore(0)
    with Background(pack.site, supervised=True, sender=False, on_tick=ticks.release):
        assert ticks.acquire(timeout=20)
        for module in ("apscheduler.schedulers.base", "notifier.newsletter.scheduler.background"):
            monkeypatch.setattr(f"{module}.datetime", Earlier)
        assert all(ticks.acquire(timeout=20) for _ in range(2))


@pytest.mark.slow
def test_a_step_of_a_year_ahead_costs_one_tick_and_not_all_that_were_skipped(pack, monkeypatch):
    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(days=365)

    ticks = threading.Semaphore(0)
    with Background(pack.site, supervised=True, sender=False, on_tick=ticks.release):
        assert ticks.acquire(timeout=20)
        for module in ("apscheduler.schedulers.base", "notifier.newsletter.scheduler.background"):
            monkeypatch.setattr(f"{module}.datetime", Later)
        assert all(ticks.acquire(timeout=20) for _ in range(2))


def test_the_next_tick_is_counted_from_now_however_long_ago_the_last_one_was():
    now = datetime(2027, 1, 1, tzinfo=UTC)
    trigger = TickTrigger(seconds=1, timezone=UTC)
    assert trigger.get_next_fire_time(now - timedelta(days=365), now) == now + timedelta(seconds=1)
