"""A scan of unchanged cards, and the time to start."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from benchmarks.measuring import seconds_for, timed
from benchmarks.sending import SUMMARY
from notifier.cards.scan import scanning
from tests.support.installation import Installation

CARDS = 100_000
EVERYTHING = "import notifier.cli, notifier.ops.service"


def measure(figures, folder, options):
    installation = Installation.initialised(folder, 1)
    rows = [
        (f"card-{n}", f"Card {n}", SUMMARY, f"https://example.org/{n}", f"Topic {n % 40}")
        for n in range(CARDS)
    ]
    installation.sql("insert into cards values (?, ?, 'Solid', ?, ?, ?)", rows=rows)

    def fetch():
        with closing(sqlite3.connect(folder / "ledger.db")) as ledger:
            ledger.execute("select * from cards").fetchall()

    with installation.opened() as site:
        figures.add("first scan of 100,000 cards, s", seconds_for(lambda: scanning.scan(site)))
        for _ in range(max(5, options.rounds)):
            figures.add("bare SELECT and fetch, s", seconds_for(fetch))
            figures.add("scan, unchanged, s", seconds_for(lambda: scanning.scan(site)))
            figures.add(
                "notifier --help, s",
                timed([str(Path(sys.executable).with_name("notifier")), "--help"]).seconds,
            )
            figures.add("importing the application, s", timed([sys.executable, "-c", EVERYTHING]).seconds)


def judge(figures):
    figures.target(
        "unchanged scan / bare SELECT",
        figures["scan, unchanged, s"] / figures["bare SELECT and fetch, s"],
        most=5,
    )
    figures.target(
        "--help / importing the application",
        figures["notifier --help, s"] / figures["importing the application, s"],
        most=0.5,
    )
