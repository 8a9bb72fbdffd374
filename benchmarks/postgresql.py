"""Mails a second on PostgreSQL, with one sender and with two. The server runs beside them, and syncs."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

from benchmarks import postfix
from benchmarks.measuring import timed
from benchmarks.sending import with_draft
from tests.support.installation import Installation
from tests.support.servers import PostgreSQL


def measure(figures, folder, options):
    with postfix.sink() as port, PostgreSQL(durable=True) as server:
        for _ in range(options.rounds):
            for senders in (1, 2):
                (folder / "site").mkdir()
                installation = with_draft(
                    Installation.initialised(folder / "site", port, server.new_database())
                )
                installation.cli(
                    "subscribers", "import", installation.write_list(options.readers), "--consented"
                )
                installation.cli("digest", "approve", "--yes")
                with ThreadPoolExecutor(senders) as threads:
                    runs = list(threads.map(timed, [installation.command("send", "--json")] * senders))
                assert sum(json.loads(run.output)["sent"] for run in runs) == options.readers
                figures.add(
                    f"PostgreSQL, {senders} senders, mails/s",
                    options.readers / max(run.seconds for run in runs),
                )
                shutil.rmtree(folder / "site")


def judge(figures):
    one, two = (figures[f"PostgreSQL, {senders} senders, mails/s"] for senders in (1, 2))
    figures.target("PostgreSQL, two senders / one", two / one)
