"""Scans of a catalogue in files: the first, an unchanged one, and how they grow."""

from benchmarks.measuring import seconds_for
from benchmarks.sending import SUMMARY
from notifier.ledger import scan
from tests.support.catalogues import Repository, page
from tests.support.installation import Installation

SIZES = (500, 5000)
SOURCES = ("files", "git")


def measure(figures, folder, options):
    for size in SIZES:
        repository = Repository(folder / f"cards-{size}")
        body = f"\n## About\n\n{SUMMARY}\n" * 5
        repository.commit(
            {f"{n % 50}/{n}.md": page(title=f"Card {n}", category=n % 40) + body for n in range(size)}
        )
        for source in SOURCES:
            for number in range(options.rounds):
                (home := folder / f"{source}-{size}-{number}").mkdir()
                ledger = {"url": None, "query": None, source: str(repository.folder)}
                with Installation.initialised(home, 1, ledger=ledger).opened() as site:
                    for which in ("first", "unchanged"):
                        figures.add(
                            f"{source}, {size:,} cards, {which} scan, s", seconds_for(lambda: scan.scan(site))
                        )


def judge(figures):
    for source in SOURCES:
        small, large = (f"{source}, {size:,} cards" for size in SIZES)
        figures.target(
            f"{source}: unchanged / first scan",
            figures[f"{large}, unchanged scan, s"] / figures[f"{large}, first scan, s"],
            most=0.1,
        )
        figures.target(
            f"{source}: ten times the files",
            figures[f"{large}, first scan, s"] / figures[f"{small}, first scan, s"],
            most=12,
        )
