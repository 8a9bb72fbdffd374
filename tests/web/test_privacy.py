import re

import httpx2
import pytest

from notifier.store.outbox.mail_counts import counts
from tests.support.pack import ANN, BOB
from tests.support.servers import free_port, is_listening, wait_until

CLIENT_IP = "203.0.113.77"


@pytest.mark.slow
def test_a_full_run_leaves_no_address_token_or_ip_in_the_logs_and_no_ip_in_the_database(pack):
    port = free_port()
    pack.configure(
        newsletter={"base_url": f"http://127.0.0.1:{port}"},
        web={"port": port, "trusted_proxies": ["127.0.0.1"]},
        log={"level": "debug", "format": "json"},
    )
    headers = {"x-forwarded-for": CLIENT_IP, "user-agent": "Telltale/1.0"}
    pack.relay.on_rcpt = lambda address: (
        f"454 4.7.0 <{address}>: try later" if len(pack.relay.tried) < 3 else None
    )
    with pack.spawn("serve") as process, httpx2.Client(headers=headers, trust_env=False) as web:
        try:
            wait_until(lambda: is_listening(port))
            web.post(pack.site.links.url("/subscribe"), data={"email": BOB})
            confirm = pack.relay.wait_for(BOB).link("confirm")
            web.post(confirm)
            pack.change("a", "Solid")
            pack.approve()
            digest = pack.relay.wait_for(BOB, 2)
            links = [confirm, digest.link("manage"), digest.link("unsubscribe")]
            assert [web.get(link).status_code for link in links] == [200] * 3
            web.post(links[-1])
        finally:
            process.terminate()
        logs = process.communicate(timeout=60)[0]
    assert "Released digest 1" in logs
    assert "try later" in logs
    assert not re.search(r"\w@\w", logs)
    assert not any(secret in logs for secret in (CLIENT_IP, "Telltale", *(link[-20:] for link in links)))
    assert not re.search(f"{CLIENT_IP}|Telltale|127.0.0.1", repr(pack.dump()))


def test_finished_deliveries_shrink_to_counts_after_thirty_days(pack):
    pack.configure(smtp={"retry": ["3d"]})
    pack.subscribe(BOB)
    pack.relay.on_rcpt = lambda address: "550 5.7.1 No" if address == BOB else None
    pack.announce("a")
    pack.send_until_given_up()
    pack.clock.advance(days=25)
    pack.queue("b")
    assert len(pack.deliveries()) == 4
    pack.clock.advance(days=31)
    pack.run_jobs()
    assert pack.states() == {ANN: "waiting", BOB: "waiting"}
    assert vars(pack.get(counts, pack.digest(1))) == {"sent": 1, "waiting": 0, "failed": 1, "cancelled": 0}
    assert pack.get(counts).total == 4


def test_a_clients_hash_is_short_lived(pack):
    pack.web.post("/subscribe", data={"email": BOB})
    assert "client" in repr(pack.dump()["counters"])
    pack.clock.advance(minutes=61)
    pack.run_jobs()
    assert "client" not in repr(pack.dump()["counters"])
