"""How long a reader waits for `serve` when idle, in a large release, and at full speed."""

import statistics
import subprocess
import time
from itertools import count

import httpx2
from sqlalchemy import exists, select

from benchmarks.measuring import seconds_for
from notifier.core.follows import EVERYTHING
from notifier.store.models import Delivery, Subscriber
from notifier.store.write_access import writing
from notifier.subscribers import consent
from tests.support.installation import Installation, address
from tests.support.servers import free_port, is_listening, wait_until

PAIRS = 100


def measure(figures, folder, relay_port, readers):
    port, numbers = free_port(), count()
    installation = Installation.initialised(folder, relay_port, web={"port": port})
    with (
        installation.opened() as site,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as web,
    ):
        with writing(site) as tx:
            tokens = [
                consent.keep_request(tx, f"new{n}@example.org", EVERYTHING, "each", "form").token
                for n in range(3 * PAIRS)
            ]

        def ask(query):
            with site.read() as tx:
                return tx.scalar(query)

        def post(route, **fields):
            return seconds_for(lambda: web.post(route, data=fields).raise_for_status())

        def phase(name):
            waits, delays = [], []
            for step in range(PAIRS):
                key = site.keys.address_key(address(next(numbers)))
                waits += [
                    post(f"/unsubscribe/{site.keys.reader_token('unsubscribe', key)}"),
                    post(f"/confirm/{tokens.pop()}"),
                ]
                if step % 20 == 0:
                    delays.append(seconds_for(lambda: sign_up(f"signup{next(numbers)}@example.org")))
            figures.add(
                f"p99 of unsubscribe and confirm, {name}, ms",
                1000 * statistics.quantiles(waits, n=100, method="inclusive")[-1],
            )
            figures.add(f"slowest confirmation mail, {name}, s", max(delays))

        def sign_up(email):
            post("/subscribe", email=email)
            wait_until(
                lambda: (
                    ask(select(Delivery.state).where(Delivery.key == site.keys.address_key(email))) == "sent"
                )
            )

        releasing = select(exists().where(Subscriber.status == "active", Subscriber.cursor < 1))
        with subprocess.Popen(installation.command("serve"), stderr=subprocess.DEVNULL) as service:
            try:
                wait_until(lambda: is_listening(port))
                time.sleep(2)
                phase("idle")
                installation.cli("digest", "approve", "--yes")
                wait_until(lambda: ask(select(exists().where(Delivery.digest_id == 1))))
                phase("releasing")
                assert ask(releasing), (
                    f"{readers:,} readers are too few: the release ended before it was measured"
                )
                wait_until(lambda: not ask(releasing), seconds=1800)
                phase("sending")
                assert ask(select(exists().where(Delivery.digest_id == 1, Delivery.state == "waiting")))
            finally:
                service.terminate()


def judge(figures):
    allowed = max(250, 10 * figures["p99 of unsubscribe and confirm, idle, ms"])
    for phase in ("releasing", "sending"):
        for name, most in (
            (f"p99 of unsubscribe and confirm, {phase}, ms", allowed),
            (f"slowest confirmation mail, {phase}, s", 2),
        ):
            figures.target(name, figures[name], most=most)
