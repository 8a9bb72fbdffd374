"""Proposes the [ledger] section for a folder, a repository or a URL, and tries it out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from notifier.cards import formats
from notifier.cards.formats import feeds
from notifier.cards.formats.format_types import File, FormatOptions
from notifier.cards.mapping import site_generators
from notifier.cards.mapping.file_selection import FileSelection
from notifier.cards.proposal import pattern_proposal
from notifier.cards.proposal.catalogue_survey import RecordSet, survey
from notifier.cards.proposal.field_proposal import FieldChoice
from notifier.cards.proposal.usual_names import hiding_flags
from notifier.cards.records.publish_dates import Calendar
from notifier.cards.scan.ledger_inspection import Inspection, inspect_reading
from notifier.cards.sources import locations
from notifier.cards.sources.fetched_files import Fetched
from notifier.cards.sources.file_reading import FileReading
from notifier.cards.sources.next_pages import NeedsSetting
from notifier.config.config_loading import ledger_from_mapping
from notifier.config.settings import DEFAULT_HIDDEN, Ledger
from notifier.core.errors import NotFound
from notifier.core.text import count, listing

# A first fetch of a large repository takes longer than any scan after it.
_PATIENCE = "10m"


@dataclass(frozen=True)
class Proposal:
    """A [ledger] section, and what a scan with it would see."""

    ledger: dict[str, Any]
    # A sentence for each choice that a person should check.
    unsure: list[str]
    left_out: list[str]
    found: Inspection


def propose(place: str, given: Mapping[str, Any] | None = None, cache: Path | None = None) -> Proposal:
    """`given` are settings that a person has chosen already. Raises a NotifierError if there are no cards."""
    given = dict(given or {})
    hints = ledger_from_mapping(
        {**given, "timeout": _PATIENCE, "git": place, "cache": cache}, Path.cwd(), "The options"
    )
    where, fetched = _fetch(place, hints)
    files = fetched.files or []
    alone = len(files) == 1 and files[0].chosen and not hints.include
    section: dict[str, Any] = {}
    unsure: list[str] = []
    left_out: list[str] = []
    if not (alone and feeds.is_feed(files[0])):
        sets = survey(
            files if alone else _candidates(files, hints), FormatOptions(hints.records, hints.encoding)
        )
        if sets:
            section, unsure = _section(sets[0], where, alone=alone)
            left_out = [
                _describe(one) for one in sets[1:4] if one.statuses and one.score >= sets[0].score / 10
            ]
            if any(one.score > sets[0].score * 0.6 for one in sets[1:]):
                unsure.append(f"The cards could also be {_describe(sets[1])}.")
        elif not files:
            raise NotFound(
                f"{locations.shown(place)} has no file that we read.",
                f"We read {listing(formats.SUFFIXES, 20)}.",
            )
    fields = section.pop("fields", {}) | hints.fields
    section = where | section | given | {"fields": fields}
    section = {key: value for key, value in section.items() if value or key == "hidden"}
    ledger = ledger_from_mapping(section, Path.cwd(), "The proposal")
    taken = files if alone else _as_a_scan_reads(files, ledger)
    calendar = Calendar(datetime.now(UTC), UTC, ledger.date_order)
    found = inspect_reading(FileReading(replace(fetched, files=taken), ledger, calendar).reading(), 10)
    return Proposal(section, unsure, [*_files_left_out(files, taken), *left_out], found)


def _fetch(place: str, hints: Ledger) -> tuple[dict[str, str], Fetched]:
    """Returns the settings that lead to all of a place's files or pages, and those files."""
    selection = FileSelection(hints.include, hints.exclude, readmes=True)
    try:
        return locations.fetch_once(place, hints, selection)
    except NeedsSetting as error:
        paging = {"next_page": error.next_page}
    where, fetched = locations.fetch_once(place, hints.model_copy(update=paging), selection)
    return where | paging, fetched


def _candidates(files: Sequence[File], hints: Ledger) -> list[File]:
    """Returns the files that may hold cards, without those that were read only since they may hide some."""
    selection = FileSelection(hints.include, hints.exclude, readmes=True)
    return [one for one in files if not site_generators.governs(one.path) or selection.takes(one.path)]


def _as_a_scan_reads(files: Sequence[File], ledger: Ledger) -> list[File]:
    selection = FileSelection(ledger.include, ledger.exclude)
    needed = selection.needed([one.path for one in files])
    return [replace(one, chosen=selection.by_pattern) for one in files if one.path in needed]


def _section(found: RecordSet, where: Mapping[str, str], *, alone: bool) -> tuple[dict[str, Any], list[str]]:
    templates = pattern_proposal.templates(found.cards, found.statuses[0].key if found.statuses else "")
    cards = [one for one in found.cards if one.path not in templates]
    mapping = FieldChoice(found, cards)
    section: dict[str, Any] = {}
    if not alone:
        section["include"] = pattern_proposal.include(
            {one.path for one in cards}, one_card_each=mapping.one_card_each
        )
        section["exclude"] = [
            pattern_proposal.literal(path)
            for path in templates
            if FileSelection(section["include"]).takes(path)
        ]
    section["records"] = found.way_in
    # `draft` and `published` are understood as they are.
    flags = {
        key: [value]
        for key, value in hiding_flags(found.keys).items()
        if key.rstrip("?") not in ("draft", "published")
    }
    if flags:
        section["hidden"] = DEFAULT_HIDDEN | flags
    section["fields"] = mapping.fields
    if "url" not in mapping.fields and (link := _link_to_file(where)):
        section["fields"]["url"] = link
        mapping.doubts.append("The cards have no link, so each leads to its file. Check the sample's.")
    return section, mapping.doubts


def _link_to_file(where: Mapping[str, str]) -> str:
    # A repository that needs credentials has no pages for readers.
    public = re.fullmatch(r"(https://[^@?{}]+?)(?:\.git)?/?", where.get("git", ""))
    if not public:
        return ""
    branch, folder = where.get("branch", "HEAD"), where.get("files", "").strip("/")
    return "/".join(filter(None, (public[1], "blob", branch, folder, "{{ file.path }}")))


def _describe(found: RecordSet) -> str:
    paths = list(dict.fromkeys(one.path for one in found.cards))
    under = f' with records = "{found.way_in}"' if found.way_in else ""
    return f"{count(len(found.cards), 'record')} in {listing(paths, 2)}{under}"


def _files_left_out(files: Sequence[File], taken: Sequence[File]) -> list[str]:
    paths = {one.path for one in taken}
    others = sorted(
        (one.path for one in files if one.path not in paths), key=lambda path: (path.count("/"), path)
    )
    return [f"{count(len(others), 'file')}: {listing(others, 4)}"] if others else []
