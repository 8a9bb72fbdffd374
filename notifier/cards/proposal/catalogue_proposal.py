"""Proposes the [ledger] section for a folder, a repository or a URL, and tries it out."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from posixpath import basename
from tempfile import TemporaryDirectory
from typing import Any

from notifier.cards import formats
from notifier.cards.formats import feeds
from notifier.cards.formats.format_types import File
from notifier.cards.mapping import site_generators
from notifier.cards.mapping.file_selection import FileSelection
from notifier.cards.mapping.site_generators import Governs
from notifier.cards.proposal import published_sites, questions, recent_news
from notifier.cards.proposal.mapping_choice import MappingChoice
from notifier.cards.proposal.recent_news import Earlier, RecentNews
from notifier.cards.proposal.repository_history import History
from notifier.cards.records.publish_dates import Calendar
from notifier.cards.scan.ledger_inspection import Inspection, inspect_reading
from notifier.cards.sources import locations
from notifier.cards.sources.fetched_files import Fetched
from notifier.cards.sources.file_reading import FileReading
from notifier.cards.sources.git_files import Commit
from notifier.cards.sources.next_pages import NeedsSetting
from notifier.config.config_loading import ledger_from_mapping
from notifier.config.settings import Ledger
from notifier.core.errors import NotFound, NotifierError
from notifier.core.text import count, listing

# A first fetch of a large repository takes longer than any scan after it.
_PATIENCE = "10m"
_CARDS_LISTED = 10


@dataclass(frozen=True)
class Proposal:
    """A [ledger] section, and what a scan with it would see."""

    ledger: dict[str, Any]
    # A sentence for each choice that a person should check.
    unsure: list[str]
    left_out: list[str]
    found: Inspection
    # For a repository with a history, what the section would have found in it.
    recent: RecentNews | None


@dataclass(frozen=True)
class _Survey:
    """All that a place holds, before any mapping is chosen."""

    # The settings that lead to the place.
    where: dict[str, str]
    fetched: Fetched
    files: Sequence[File]
    # Those of the files that may hold cards.
    candidates: Sequence[File]
    is_one_file: bool

    def as_a_scan_reads(self, ledger: Ledger) -> list[File]:
        """Returns the files that a scan with these settings would take."""
        if self.is_one_file:
            return list(self.files)
        selection = FileSelection(ledger.include, ledger.exclude)
        needed = selection.needed([one.path for one in self.files])
        return [replace(one, chosen=selection.by_pattern) for one in self.files if one.path in needed]


class _SurveySelection(FileSelection):
    """Also takes READMEs, which may be the catalogue, and the settings that say where a site is."""

    def __init__(self, hints: Ledger) -> None:
        super().__init__(hints.include, hints.exclude, readmes=True)

    def takes(self, path: str) -> bool:
        return basename(path) in published_sites.SETTINGS_FILES or super().takes(path)


def propose(
    place: str,
    given: Mapping[str, Any] | None = None,
    cache: Path | None = None,
    *,
    ask: questions.Ask = questions.refuse,
) -> Proposal:
    """Returns the proposal for a place. `given` are the settings that a person has chosen already.

    A repository's copy is kept in `cache`. Raises Unanswered if it must ask and nobody answers, and another
    NotifierError if there are no cards.
    """
    with TemporaryDirectory(prefix="notifier-") as scratch:
        return _propose(place, dict(given or {}), caches=cache or Path(scratch), ask=ask)


def _propose(place: str, given: dict[str, Any], *, caches: Path, ask: questions.Ask) -> Proposal:
    """Fetches the place's files, chooses a mapping for them, and tries it out."""
    hints = _hints(place, given, caches)
    given = given | {"fields": hints.fields}
    survey = _survey(place, hints)
    history = History(survey.where, caches)
    choice = MappingChoice(survey.candidates, history=history, given=given, ask=ask)
    section = _section(survey.where, _chosen_settings(survey, choice), given)
    ledger = ledger_from_mapping(section, Path.cwd(), "The proposal")
    taken = survey.as_a_scan_reads(ledger)
    found, recent = _try_out(ledger, replace(survey.fetched, files=taken), history)
    left_out = [*_files_left_out(survey.candidates, taken), *choice.runners_up]
    return Proposal(ledger=section, unsure=choice.notes, left_out=left_out, found=found, recent=recent)


def _hints(place: str, given: Mapping[str, Any], caches: Path) -> Ledger:
    """Returns a person's choices as checked settings, by which the place is fetched."""
    settings = {**given, "timeout": _PATIENCE, "git": place, "cache": caches}
    return ledger_from_mapping(settings, Path.cwd(), "The options")


def _survey(place: str, hints: Ledger) -> _Survey:
    """Returns what the place holds. Raises NotFound if we read none of its files."""
    where, fetched = _fetch(place, hints)
    files = fetched.files
    if not files:
        raise NotFound(
            f"{locations.shown(place)} has no file that we read.", f"We read {listing(formats.SUFFIXES, 20)}."
        )
    if _is_one_named_file(files, hints):
        return _Survey(where, fetched, files=files, candidates=files, is_one_file=True)
    return _Survey(where, fetched, files=files, candidates=_candidates(files, hints), is_one_file=False)


def _chosen_settings(survey: _Survey, choice: MappingChoice) -> dict[str, Any]:
    """Returns the settings that we propose. A feed needs none, since its entries come under our own keys."""
    if survey.is_one_file and feeds.is_feed(survey.files[0]):
        return {}
    return choice.section(survey.where, survey.files, is_one_file=survey.is_one_file)


def _fetch(place: str, hints: Ledger) -> tuple[dict[str, str], Fetched]:
    """Returns the settings that lead to all of a place's files or pages, and those files."""
    try:
        return locations.fetch_once(place, hints, _SurveySelection(hints))
    except NeedsSetting as error:
        paging = {"next_page": error.next_page}
    where, fetched = locations.fetch_once(place, hints.model_copy(update=paging), _SurveySelection(hints))
    return where | paging, fetched


def _is_one_named_file(files: Sequence[File], hints: Ledger) -> bool:
    """Returns whether the place is itself a file, rather than a folder in which one was found."""
    if len(files) != 1 or hints.include:
        return False
    return files[0].chosen


def _candidates(files: Sequence[File], hints: Ledger) -> list[File]:
    """Returns the files that may hold cards, without those that only speak of others."""
    selection = FileSelection(hints.include, hints.exclude, readmes=True)
    taken = [file for file in files if selection.takes(file.path)]
    return [file for file in taken if site_generators.governs(file.path) is not Governs.JEKYLL_SITE]


def _section(where: Mapping[str, str], chosen: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the keys that are set, with a person's choices over ours."""
    section = {**where, **chosen, **given}
    if "exclude" in chosen:  # it has the given patterns too
        section["exclude"] = chosen["exclude"]
    del section["fields"]  # a table comes last
    section["fields"] = chosen.get("fields", {}) | given["fields"]
    return {key: value for key, value in section.items() if value or key == "hidden"}


def _try_out(ledger: Ledger, fetched: Fetched, history: History) -> tuple[Inspection, RecentNews | None]:
    """Returns what a first scan would see, and what scans would have found lately."""
    calendar = Calendar(datetime.now(UTC), UTC, ledger.date_order)
    if history.commits:  # this reports only the links and submodules that a scan would meet
        newest = history.files_at(history.commits[0], FileSelection(ledger.include, ledger.exclude))
        fetched = newest or fetched
    now = FileReading(fetched, ledger, calendar)
    found = inspect_reading(now.reading(), most=sys.maxsize)
    parsed = now.memory()

    def cards_at(commit: Commit) -> Earlier:
        earlier = history.files_at(commit, FileSelection(ledger.include, ledger.exclude))
        if earlier is None:
            return Earlier()
        try:
            reading = FileReading(earlier, ledger, calendar, memory=parsed).reading()
        except NotifierError:  # the cards were not there yet, or not in this form
            return Earlier()
        return Earlier(inspect_reading(reading, most=sys.maxsize).cards, set(reading.unreadable))

    recent = recent_news.find(history.commits, found.cards, cards_at)
    return replace(found, cards=found.cards[:_CARDS_LISTED]), recent


def _files_left_out(files: Sequence[File], taken: Sequence[File]) -> list[str]:
    """Returns a line that counts and names the files which are not taken, or no line if all are."""
    paths = {one.path for one in taken}
    others = [one.path for one in files if one.path not in paths]
    if not others:
        return []
    others.sort(key=lambda path: (path.count("/"), path))
    return [f"{count(len(others), 'file')}: {listing(others, 3)}"]
