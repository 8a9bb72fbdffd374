"""Reads cards for an import. Nothing is stored here, so one broken file stops the whole import."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from notifier.cards import formats
from notifier.cards.formats.format_types import File
from notifier.cards.mapping import field_templates, file_records, folder_rules, repeated_ids
from notifier.cards.mapping.file_contents import FileContents
from notifier.cards.records.card_parts import as_text
from notifier.cards.records.publish_dates import Calendar
from notifier.cards.scan.census import Census
from notifier.cards.scan.ledger_inspection import inspect_reading
from notifier.cards.sources import locations
from notifier.cards.sources.ledger_reading import Reading, by_id
from notifier.config.settings import Ledger
from notifier.core.errors import ConfigError, FileError
from notifier.core.files.decoding import Warn
from notifier.core.files.table_files import column_name
from notifier.core.text import listing, suggestion


@dataclass(frozen=True)
class CardsRead:
    """Cards by id, and what a report should say about them."""

    cards: dict[str, dict[str, Any]]
    census: Census


@dataclass(frozen=True)
class Imported:
    """What an import of cards did, or in a dry run would do."""

    added: int
    changed: int
    unchanged: int
    removed: int
    baseline: bool
    dry_run: bool
    added_ids: list[str]
    changed_ids: list[str]
    removed_ids: list[str]
    # The new cards that a quiet import has put on our pages, and old id -> new id for those that moved.
    listed_ids: list[str]
    moved: dict[str, str]


class _Placed(NamedTuple):
    path: str
    where: str
    record: dict[str, Any]


def read_cards(
    places: Sequence[Path | str],
    ledger: Ledger | None = None,
    *,
    id_from: str = "id",
    renames: Mapping[str, str] | None = None,
    warn: Warn = lambda _: None,
    progress: Callable[[int, int], None] = lambda _done, _total: None,
) -> CardsRead:
    """Reads files, folders, URLs and remote repositories by `ledger`'s mapping. Raises a NotifierError.

    `id_from` is "path" or a key. `renames` is {our key: their key}.
    """
    ledger = ledger or Ledger()
    renames = renames or {}
    fields = ledger.fields | field_templates.from_options(renames, id_from)
    ledger = ledger.model_copy(update={"fields": fields})
    calendar = Calendar(datetime.now(UTC), UTC, ledger.date_order)
    reader = file_records.Mapping(ledger, calendar)
    by_place, skipped = locations.gather(places, ledger)
    total = sum(map(len, by_place))
    read: list[tuple[File, FileContents]] = []
    for files in by_place:
        read += _read(reader, files, lambda: progress(1, total))
    found = [contents for _, contents in read]
    _require_keys({*renames.values(), id_from} - {"id", "path"}, found)
    for contents in found:
        for warning in contents.warnings:
            warn(warning)
    for warning in field_templates.check_templates(ledger, reader.variables, found):
        warn(warning)
    _require_no_flaw(read, places, ledger)
    if ledger.repeats:
        cards = repeated_ids.merged((file.path, contents) for file, contents in read)
    else:
        cards = _by_id(read, id_from)
    skipped += [contents.stray.cause for contents in found if contents.stray]
    reading = Reading(ledger=ledger, calendar=calendar, rows=list(cards.items()), skipped_files=skipped)
    return CardsRead(cards, inspect_reading(reading, most=0).census)


def _read(
    reader: file_records.Mapping, files: Sequence[File], advance: Callable[[], None]
) -> Iterator[tuple[File, FileContents]]:
    """Yields the files of one place, each with what it gives."""
    by_path = {}
    for file in files:
        by_path[file.path] = reader.read(file)
        advance()
    by_path = folder_rules.together(by_path)
    yield from ((file, by_path[file.path]) for file in files)


def _require_keys(wanted: Collection[str], found: Sequence[FileContents]) -> None:
    known = sorted({key for contents in found for key in contents.keys})
    missing = sorted(set(map(column_name, wanted)).difference(known))
    if known and missing:
        raise ConfigError(
            f'No card has the key "{missing[0]}".{suggestion(missing[0], known)}', "Correct --map."
        )


def _require_no_flaw(
    read: Sequence[tuple[File, FileContents]], places: Sequence[Path | str], ledger: Ledger
) -> None:
    """Raises a NotifierError for the first flaw, or if there are no cards.

    A file that is not about cards is a flaw only if it was named, or if no other has any.
    """
    for _, contents in read:
        if contents.flaws:
            raise contents.flaws[0].error
    any_cards = any(contents.records for _, contents in read)
    named = set(map(str, places))
    for file, contents in read:
        should_hold_cards = file.name in named or not any_cards
        if contents.stray and should_hold_cards:
            raise contents.stray.error
    if any_cards:
        return
    names = [locations.shown(str(place)) for place in places]
    fix = "Correct `include`." if ledger.include else f"We read {listing(formats.SUFFIXES, 20)}."
    raise FileError(f"There are no cards in {listing(names)}.", fix)


def _by_id(read: Sequence[tuple[File, FileContents]], id_from: str) -> dict[str, dict[str, Any]]:
    """Returns the records by id. Raises FileError if an id repeats."""
    cards = [
        _Placed(file.path, where, record)
        for file, contents in read
        for where, record in zip(contents.places, contents.records, strict=True)
    ]
    single, repeated = by_id((card.record["id"], card) for card in cards)
    if not repeated:
        return {card_id: card.record for card_id, card in single.items()}
    named = []
    for card_id, twins in repeated.items():
        places = listing([card.where for card in twins])
        named.append(f'"{card_id}" is in {places}')
    in_one_file = any(map(_share_a_file, repeated.values()))
    raise FileError(
        f"Nothing was imported, because ids repeat: {'; '.join(named[:10])}.",
        f"Change one{_way_out(cards, id_from, in_one_file=in_one_file)}.",
    )


def _share_a_file(cards: Sequence[_Placed]) -> bool:
    return len({card.path for card in cards}) < len(cards)


def _way_out(cards: Sequence[_Placed], id_from: str, *, in_one_file: bool) -> str:
    """Returns a clause with another way to tell the cards apart, or "" if we see none."""
    # A record's place ends in a number if its file holds several.
    any_numbered = any(card.where.endswith(tuple("0123456789")) for card in cards)
    if id_from == "path" and not any_numbered:
        return ", or import their common folder"
    if not in_one_file:
        return ", or use --id-from path to name cards by their files"
    for key in ("slug", "name", "title", "url"):
        distinct = {as_text(card.record.get(key)) for card in cards} - {""}
        if len(distinct) == len(cards):
            return f", or use --id-from {key} to name cards by their {key} as it is written"
    return ""
