"""What `serve` costs with nothing to do, and how soon it wakes for a confirmation. Needs Linux."""

import os
import subprocess
import time
from pathlib import Path

import httpx2

from benchmarks.measuring import seconds_for
from benchmarks.relay import Relay
from benchmarks.sending import with_draft
from tests.support.installation import Installation
from tests.support.servers import free_port, is_listening, wait_until

# Long enough to hold a scan.
SECONDS = 60


def measure(figures, folder, options):
    port = free_port()
    with Relay() as relay:
        installation = with_draft(Installation.initialised(folder, relay.port, web={"port": port}))
        installation.cli("subscribers", "import", installation.write_list(options.readers), "--consented")

        def sign_up(email):
            before = relay.received
            httpx2.post(
                f"http://127.0.0.1:{port}/subscribe", data={"email": email}, trust_env=False
            ).raise_for_status()
            wait_until(lambda: relay.received > before)

        with subprocess.Popen(installation.command("serve"), stderr=subprocess.DEVNULL) as service:
            try:
                wait_until(lambda: is_listening(port))
                time.sleep(5)
                for number in range(options.rounds):
                    before = processor_seconds(service.pid)
                    time.sleep(SECONDS)
                    figures.add(
                        "idle serve, % of a core", 100 * (processor_seconds(service.pid) - before) / SECONDS
                    )
                    waited = seconds_for(lambda number=number: sign_up(f"new{number}@example.org"))
                    figures.add("a confirmation after that, s", waited)
            finally:
                service.terminate()


def processor_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def judge(figures):
    figures.target("idle serve, % of a core", figures["idle serve, % of a core"], most=1)
    figures.target(
        "slowest confirmation after that, s", max(figures.rounds["a confirmation after that, s"]), most=2
    )
