"""Import, release and sending with a large list, beside a list of a tenth its size."""

import shutil
import threading
import time

from benchmarks import latency, postfix
from benchmarks.measuring import timed
from benchmarks.sending import with_draft
from notifier.delivery.sending.sender import Sender
from notifier.store.outbox.mail_counts import counts
from tests.support.installation import Installation
from tests.support.servers import free_port

SAMPLE = 10_000


def measure(figures, folder, options):
    with postfix.sink() as port:
        for _ in range(options.rounds):
            for size, readers in (("small", options.large // 10), ("large", options.large)):
                (folder / size).mkdir()
                # Nothing listens on this port, so `send` does the release and then stops.
                installation = with_draft(Installation.initialised(folder / size, free_port()))
                run = timed(
                    installation.command(
                        "subscribers", "import", installation.write_list(readers), "--consented"
                    )
                )
                note(figures, f"import, {size}", run)
                if size == "large":
                    latency.measure(figures, shutil.copytree(folder / size, folder / "served"), port, readers)
                    shutil.rmtree(folder / "served")
                installation.cli("digest", "approve", "--yes")
                note(figures, f"release, {size}", timed(installation.command("send"), code=1))
                installation.configure(smtp={"port": port})
                figures.add(f"sending, {size} queue, mails/s", sending_rate(installation, readers))
                shutil.rmtree(folder / size)


def note(figures, what, run):
    figures.add(f"{what}, s", run.seconds)
    figures.add(f"{what}, MB", run.megabytes)


def sending_rate(installation, readers):
    with installation.opened() as site:
        with site.read() as tx:
            assert counts(tx).waiting == readers
        stop = threading.Event()
        sender, start = Sender(site, stop), time.perf_counter()
        sender.run(until_idle=True, progress=lambda _: sender.finished >= SAMPLE and stop.set())
        return sender.finished / (time.perf_counter() - start)


def judge(figures):
    for work in ("import", "release"):
        figures.target(
            f"{work}, time, large / small",
            figures[f"{work}, large, s"] / figures[f"{work}, small, s"],
            most=12,
        )
        figures.target(
            f"{work}, memory, large / small",
            figures[f"{work}, large, MB"] / figures[f"{work}, small, MB"],
            most=1.3,
        )
        figures.target(f"{work}, memory, large, MB", figures[f"{work}, large, MB"], most=250)
    large, small = (f"sending, {size} queue, mails/s" for size in ("large", "small"))
    figures.target("sending, large queue / small", figures[large] / figures[small])
    figures.target(
        "sending, large queue / the small one's slowest round",
        figures[large] / min(figures.rounds[small]),
        least=1,
    )
    latency.judge(figures)
