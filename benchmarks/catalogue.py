"""Scans of a catalogue in files: the first, an unchanged one, one after an edit, and how they grow."""

from benchmarks.measuring import processor_seconds_of_children, seconds_for, timed
from benchmarks.sending import BEFORE, SUMMARY, previous
from notifier.cards.scan import scanning
from tests.support.catalogues import Repository, page
from tests.support.installation import Installation

SMALL, LARGE = 500, 5000
SOURCES = ("files", "git")
BODY = f"\n## About\n\n{SUMMARY}\n" * 5
# Runs on either release, and prints the seconds of one scan once the program has started.
ONE_SCAN = """
import pathlib, sys, time
import {file_source}
from notifier import config
from {scanning} import scan
from notifier.site import Site

site = Site(config.load(pathlib.Path(sys.argv[1])))
start = time.perf_counter()
scan(site)
print(time.perf_counter() - start)
"""
SCRIPTS = {
    BEFORE: ONE_SCAN.format(file_source="notifier.ledger.sources.files", scanning="notifier.ledger.scan"),
    "now": ONE_SCAN.format(
        file_source="notifier.cards.sources.file_source", scanning="notifier.cards.scan.scanning"
    ),
}


def measure(figures, folder, options):
    catalogues = {size: _catalogue(folder / f"cards-{size}", size) for size in (SMALL, LARGE)}
    release = previous(folder)
    for source in SOURCES:
        for number in range(options.rounds):
            home = folder / f"{source}-{number}"
            for size, catalogue in catalogues.items():
                installation = _watching(catalogue, source, home / str(size))
                _scan_in_this_process(figures, f"{source}, {size:,} cards", installation)
            large = catalogues[LARGE]
            for name, its_release in {BEFORE: release, "now": Installation}.items():
                fresh = _watching(large, source, home / f"started {name}", release=its_release)
                seconds = float(timed(fresh.python("-c", SCRIPTS[name], fresh.config_file)).output)
                figures.add(f"{source}, {name}, first scan, s", seconds)
            before = _watching(large, source, home / "before", release=release)
            figures.add(f"{source}, {BEFORE}, first scan as a process, CPU s", _cpu_seconds_of_a_scan(before))
            ours = _watching(large, source, home / "ours")
            figures.add(f"{source}, first scan as a process, CPU s", _cpu_seconds_of_a_scan(ours))
            figures.add(f"{source}, unchanged scan as a process, CPU s", _cpu_seconds_of_a_scan(ours))
            large.commit({"0/0.md": _page(0, status=f"Changed for {home.name}")})
            figures.add(f"{source}, scan after one edit as a process, CPU s", _cpu_seconds_of_a_scan(ours))


def judge(figures):
    for source in SOURCES:
        small, large = (f"{source}, {size:,} cards" for size in (SMALL, LARGE))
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
        figures.target(
            f"{source}: first scan of {BEFORE} / ours",
            figures[f"{source}, {BEFORE}, first scan, s"] / figures[f"{source}, now, first scan, s"],
            least=2,
        )
        figures.target(
            f"{source}: one edit / unchanged scan, as processes",
            figures[f"{source}, scan after one edit as a process, CPU s"]
            / figures[f"{source}, unchanged scan as a process, CPU s"],
            most=1.5,
        )


def _page(number, status="Solid"):
    return page(status, title=f"Card {number}", category=number % 40) + BODY


def _catalogue(folder, size):
    repository = Repository(folder)
    repository.commit({f"{number % 50}/{number}.md": _page(number) for number in range(size)})
    return repository


def _watching(catalogue, source, home, release=Installation):
    home.mkdir(parents=True)
    return release.initialised(home, 1, ledger={"url": None, "query": None, source: str(catalogue.folder)})


def _scan_in_this_process(figures, name, installation):
    with installation.opened() as site:
        for which in ("first", "unchanged"):
            figures.add(f"{name}, {which} scan, s", seconds_for(lambda: scanning.scan(site)))


def _cpu_seconds_of_a_scan(installation):
    """Returns the processor time of `notifier scan` and its git."""
    before = processor_seconds_of_children()
    timed(installation.command("scan"))
    return processor_seconds_of_children() - before
