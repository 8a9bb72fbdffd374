"""A ledger that lives in files: in a folder, in a git repository or at a URL."""

import hashlib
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
        last = _origin_at(place, before)
        reusable = None if accept else _reusable_origin(before, place=place, rules=rules, now=calendar.now)
        is_url = locations.is_url(ledger.files)
        # A check may run before our database exists, so only a scan knows of a server's wish to wait.
        if is_url and before is not None:
            with retry_after.as_asked(site, place):
                fetched = _fetch_in_time(settings, reusable, calendar.now)
        else:
            fetched = _fetch_in_time(settings, reusable, calendar.now)

        origin = _origin_if_unchanged(reusable, fetched, calendar.now)
        if origin:
            return Reading(ledger=ledger, calendar=calendar, rows=[], origin=origin, unchanged=True)

        memory = Memory()
        if last:
            with site.read() as tx:
                memory = known_files.load(tx)
        files = FileReading(fetched, ledger, calendar, memory=memory, last=last, rules=rules)
        if not accept:
            files.require_the_same_shape(one_reply=is_url)
        origin = Origin(
            place=place,
            rules=rules,
            version=fetched.version,
            validators=fetched.validators,
            columns=files.columns,
            fetched_at=calendar.now,
        )
        learned = files.memory()
        return replace(
            files.reading(),
            origin=origin,
            remember=lambda tx: known_files.store(tx, learned, instead_of=memory),
        )


def _origin_at(place: str, before: LastScan | None) -> Origin | None:
    """Returns what the last scan read, or None if no scan has read this place last."""
    if before is None or before.origin is None:
        return None
    if before.origin.place != place:
        return None
    return before.origin


def _reusable_origin(before: LastScan | None, *, place: str, rules: str, now: datetime) -> Origin | None:
    """Returns what the last scan read if the same files would give the same cards again, or else None."""
    if before is None or not before.holds(now):
        return None
    last = _origin_at(place, before)
    if last is None or last.rules != rules:
        return None
    return last


def _origin_if_unchanged(last: Origin | None, fetched: Fetched, now: datetime) -> Origin | None:
    """Returns the origin to store if the files are as they were, and otherwise None."""
    if last is None:
        return None
    if fetched.files is None:  # the source has only said so
        return last
    if fetched.version == last.version:
        return replace(last, validators=fetched.validators, fetched_at=now)
    return None


def _fetch_in_time(settings: Settings, reusable: Origin | None, now: datetime) -> Fetched:
    return read_deadline.within(settings.ledger.timeout, lambda: _fetch(settings, reusable, now))


def _fetch(settings: Settings, reusable: Origin | None, now: datetime) -> Fetched:
    """Returns the ledger's files. A repository or a server may instead say that `reusable` still holds."""
    ledger = settings.ledger
    selection = FileSelection(ledger.include, ledger.exclude)
    if ledger.git:
        known_commit = reusable.version if reusable else ""
        return _git_cache(settings).fetch(ledger.files, selection, known=known_commit)
    if locations.is_url(ledger.files):
        return web_files.fetch(ledger.files, ledger, web_files.validators_for(reusable, now))
    if git_files.is_remote(ledger.files):
        raise ConfigError("ledger.files is a path, or an http(s) URL.", "For a repository, set ledger.git.")
    return folder_files.fetch(settings.folder / Path(ledger.files).expanduser(), selection)


def _git_cache(settings: Settings) -> git_files.Cache:
    ledger = settings.ledger
    location = ledger.git
    if not git_files.is_remote(location):
        location = str(settings.folder / Path(location).expanduser())
    return git_files.Cache(
        caches=ledger.caches(settings.folder), location=location, branch=ledger.branch, timeout=ledger.timeout
    )


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:32]
