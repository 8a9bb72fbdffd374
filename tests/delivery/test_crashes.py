"""Senders that die, freeze, or lose their database. These run on the real clock, as other processes do."""

import asyncio
import resource
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from benchmarks import soak
from notifier.core.follows import Cadence
from notifier.delivery.sending.sender import Sender
from notifier.digests import fanout
from notifier.digests.releases import release
from notifier.ops.service import Service
from notifier.site import Site
from notifier.store.outbox import mail_queue
from tests.support.pack import ANN
from tests.support.relay import Barrier
from tests.support.samples import sample
from tests.support.servers import PostgreSQL, wait_until

pytestmark = pytest.mark.slow


@contextmanager
def running(pack, *arguments, **options):
    with pack.spawn(*arguments, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def copies(pack):
    return Counter(pack.relay.recipients())


def test_a_release_that_was_cut_short_goes_on_where_it_stopped(pack, monkeypatch):
    monkeypatch.setattr(mail_queue, "BATCH", 4)
    everyone = sorted([ANN, *pack.crowd(9)])
    pack.change("a", "Solid")
    pack.approve()
    release.release_due(pack.site)
    assert pack.do(fanout.queue_batch, Cadence.EACH) == 4
    with pytest.raises(ZeroDivisionError):
        pack.do(lambda tx: fanout.queue_batch(tx, Cadence.EACH) / 0)
    pack.configure()
    pack.send()
    assert pack.relay.recipients() == everyone


def test_a_killed_sender_repeats_at_most_one_mail_per_connection(pack):
    pack.configure(smtp={"lease": "1s", "connections": 3})
    pack.crowd(29)
    pack.queue()
    barrier = Barrier()
    pack.relay.after_data = lambda address: barrier(address) if len(pack.relay.mails) > 10 else None
    with running(pack, "send"):
        wait_until(lambda: len(pack.relay.mails) == 13)
    barrier.opened.set()
    pack.cli("send")
    assert Counter(copies(pack).values()) == {1: 27, 2: 3}
    assert len({mail.message["Message-ID"] for mail in pack.relay.mails}) == 30


def test_a_sender_that_wakes_after_losing_its_lease_sends_no_more_of_it(pack):
    pack.configure(smtp={"lease": "1s"})
    pack.queue()
    barrier = pack.relay.on_rcpt = Barrier()
    with running(pack, "send") as frozen:
        assert barrier.reached.wait(60)
        frozen.send_signal(signal.SIGSTOP)
        barrier.opened.set()
        pack.cli("send")
        assert copies(pack) == {ANN: 1}
        frozen.send_signal(signal.SIGCONT)
        assert frozen.wait(60) == 0
    assert (copies(pack), pack.states()) == ({ANN: 1}, {ANN: "sent"})


def test_several_sends_at_once_through_a_slow_relay_give_one_copy_each(pack):
    pack.configure(smtp={"connections": 2})
    pack.crowd(119)
    pack.change("a", "Solid")
    pack.approve()
    pack.relay.on_data = lambda address: asyncio.sleep(0.05)
    at_once = sample(usual=2, thorough=4)
    with ExitStack() as stack:
        senders = [stack.enter_context(running(pack, "send")) for _ in range(at_once)]
        assert [sender.wait(120) for sender in senders] == [0] * at_once
    assert Counter(copies(pack).values()) == {1: 120}


def test_a_lease_is_renewed_while_its_sender_waits_for_the_relay(pack):
    pack.configure(smtp={"lease": "3s"})
    pack.queue()
    barrier = pack.relay.on_data = Barrier()
    with running(pack, "send") as slow:
        assert barrier.reached.wait(60)
        pack.cli("send")
        barrier.opened.set()
        assert slow.wait(60) == 0
    assert copies(pack) == {ANN: 1}


def test_schedulers_that_race_make_one_digest(pack):
    pack.configure(digest={"review": "auto", "settle": "0s"})
    pack.crowd(9)
    start = threading.Barrier(3)

    def tick(_):
        start.wait()
        pack.scan()
        pack.run_jobs()

    with ThreadPoolExecutor(3) as hosts:
        for step in range(5):
            pack.put("a", f"Step {step}")
            list(hosts.map(tick, range(3)))
    Sender(pack.site).run(until_idle=True)
    assert set(copies(pack).values()) == {5}
    assert pack.draft().id == 6


def test_the_service_survives_a_database_restart(new_pack):
    with PostgreSQL() as server:
        pack = new_pack(server.new_database()).fill()
        pack.crowd(59)
        pack.queue()
        barrier = Barrier()
        pack.relay.after_data = lambda address: barrier(address) if len(pack.relay.mails) > 20 else None
        with Service(site := Site(pack.site.settings), ["scheduler", "sender"]) as service:
            assert barrier.reached.wait(60)
            server.stop()
            barrier.opened.set()
            assert pack.web.post(pack.link("unsubscribe", ANN)).status_code == 200
            server.start()
            wait_until(lambda: pack.digest(1).state == "sent")
            assert not service.stop.is_set()
        site.close()
        assert pack.statuses()[ANN] == "unsubscribed"
        others = [number for reader, number in copies(pack).items() if reader != ANN]
        assert Counter(others) == {1: 59}


def test_a_full_disk_stops_sending_rather_than_sending_unrecorded(new_pack):
    pack = new_pack(on_sqlite=True).fill()
    pack.configure(smtp={"connections": 2, "lease": "1s"})
    pack.crowd(99)
    pack.queue()
    pack.close()

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    with running(pack, "serve", "--roles", "sender", preexec_fn=limit_file_size) as sender:
        warnings = (line for line in sender.stdout if "waits for the database" in line)
        assert next(warnings)
        assert next(warnings)
    recorded = list(pack.states().values()).count("sent")
    assert 0 < recorded < 100
    assert len(pack.relay.mails) - recorded <= 2
    pack.cli("send")
    assert len(copies(pack)) == 100


@pytest.mark.rehearsal
def test_a_small_soak_loses_nothing(empty):
    url = empty.settings["database"]["url"]
    kills = 8
    found = soak.run(url, readers=400, kills=kills, senders=1 if url.startswith("sqlite") else 4, seed=1)
    assert (found.lost, found.unexpected, found.changed_ids) == (0, 0, 0)
    assert found.repeated <= found.allowed
    assert (found.owed, sum(found.kills.values())) == (224, kills)
