"""A ledger that lives in files: in a folder, in a git repository or at a URL."""

import hashlib
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from notifier.cards.mapping.file_selection import FileSelection
from notifier.cards.records.publish_dates import Calendar
from notifier.cards.sources import (
    folder_files,
    git_files,
    known_files,
    locations,
    read_deadline,
    retry_after,
    web_files,
)
from notifier.cards.sources.fetched_files import Fetched, shown
from notifier.cards.sources.file_reading import FileReading
from notifier.cards.sources.known_files import Memory
from notifier.cards.sources.ledger_reading import Reading
from notifier.config import Settings
from notifier.core.errors import ConfigError
from notifier.core.version import __version__
from notifier.site import Site
from notifier.store.state_keys import LastScan, Origin


class FileSource:
    """The cards in `ledger.files` or `ledger.git`."""

    editable = False
    advice_when_empty = "See `notifier ledger check`."

    def read(self, site: Site, before: LastScan | None = None, *, accept: bool = False) -> Reading:
        settings, ledger = site.settings, site.settings.ledger
        calendar = Calendar(site.clock(), settings.newsletter.timezone, ledger.date_order)
        place = _hash(shown(ledger.git), ledger.branch, shown(ledger.files))
        rules = _hash(__version__, calendar.zone, ledger.model_dump(exclude={"scan_every", "timeout"}))
        last_scan = before or LastScan()
        last = _origin_at(place, last_scan)
        # It is set if the files that gave the last reading would give the same again.
        still = None
        if last and last.rules == rules and last_scan.holds(calendar.now) and not accept:
            still = last
        # A check may run before our database exists, so only a scan knows of a server's wish to wait.
        is_a_scan_of_a_url = before is not None and locations.is_url(ledger.files)
        with retry_after.as_asked(site, place) if is_a_scan_of_a_url else nullcontext():
            fetched = read_deadline.within(ledger.timeout, lambda: _fetch(settings, still, calendar.now))
        if still and (origin := _origin_if_unchanged(still, fetched, calendar.now)):
            return Reading(ledger=ledger, calendar=calendar, rows=[], origin=origin, unchanged=True)
        memory = Memory()
        if last:
            with site.read() as tx:
                memory = known_files.load(tx)
        files = FileReading(fetched, ledger, calendar, memory=memory, last=last, rules=rules)
        if not accept:
            files.require_the_same_shape(one_reply=locations.is_url(ledger.files))
        origin = Origin(
            place, rules, fetched.version, fetched.validators, columns=files.columns, fetched_at=calendar.now
        )
        learned = files.memory()
        return replace(
            files.reading(),
            origin=origin,
            remember=lambda tx: known_files.store(tx, learned, instead_of=memory),
        )


def _origin_at(place: str, last_scan: LastScan) -> Origin | None:
    """Returns what the last scan read, unless that was another place."""
    if last_scan.origin and last_scan.origin.place == place:
        return last_scan.origin
    return None


def _origin_if_unchanged(last: Origin, fetched: Fetched, now: datetime) -> Origin | None:
    """Returns the origin to store if the files are as they were, and otherwise None."""
    if fetched.files is None:  # the source has only said so
        return last
    if fetched.version == last.version:
        return replace(last, validators=fetched.validators, fetched_at=now)
    return None


def _fetch(settings: Settings, still: Origin | None, now: datetime) -> Fetched:
    ledger = settings.ledger
    selection = FileSelection(ledger.include, ledger.exclude)
    if ledger.git:
        location = (
            ledger.git
            if git_files.is_remote(ledger.git)
            else str(settings.folder / Path(ledger.git).expanduser())
        )
        cache = git_files.Cache(ledger.caches(settings.folder), location, ledger.branch, ledger.timeout)
        return cache.fetch(ledger.files, selection, known=still.version if still else "")
    if locations.is_url(ledger.files):
        return web_files.fetch(ledger.files, ledger, web_files.validators_for(still, now))
    if git_files.is_remote(ledger.files):
        raise ConfigError("ledger.files is a path, or an http(s) URL.", "For a repository, set ledger.git.")
    return folder_files.fetch(settings.folder / Path(ledger.files).expanduser(), selection)


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:32]
