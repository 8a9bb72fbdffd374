"""Reads cards for an import. Nothing is stored here, so one broken file stops the whole import."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any

from notifier.common.errors import FileError
from notifier.common.text import listing
from notifier.config.settings import Ledger
from notifier.files.decoding import Warn
from notifier.files.tables import column_name
from notifier.ledger import census, formats, hiding, publish_dates
from notifier.ledger.reader import Card, Reader
from notifier.ledger.rows import as_text
from notifier.ledger.sources import locations


@dataclass(frozen=True)
class Batch:
    """Cards by id, and what a report should say about them."""

    cards: dict[str, dict[str, Any]]
    census: census.Census


def read_cards(
    places: Sequence[Path | str],
    ledger: Ledger | None = None,
    *,
    id_from: str = "id",
    renames: Mapping[str, str] | None = None,
    warn: Warn = lambda _: None,
    progress: Callable[[int, int], None] = lambda _done, _total: None,
) -> Batch:
    """Reads files, folders, URLs and remote repositories by `ledger`'s mapping. Raises a NotifierError.

    `id_from` is "path" or a key. `renames` is {our key: their key}.
    """
    ledger, now = ledger or Ledger(), datetime.now(UTC)
    renames = {column_name(ours): column_name(theirs) for ours, theirs in (renames or {}).items()}
    if id_from not in ("id", "path"):
        renames["id"] = column_name(id_from)
    files, passed_over = locations.gather(places, ledger)
    found = Reader(ledger, now, renames=renames).read(files, progress)
    for warning in found.warnings:
        warn(warning)
    named = {file.path for file in files if file.name in map(str, places)}
    for flaw in (
        *found.broken,
        *found.nameless,
        *(one for one in found.stray if one.path in named or not found.cards),
    ):
        raise flaw.error
    if not found.cards:
        raise FileError(
            f"There are no cards in {listing([locations.shown(str(place)) for place in places])}.",
            "Correct `include`." if ledger.include else f"We read {listing(formats.SUFFIXES, 20)}.",
        )
    cards = _by_id(_named_by_path(found.cards) if id_from == "path" else found.cards, id_from)
    skipped = [*passed_over, *(one.error.cause for one in found.stray)]
    return Batch(cards, _census(list(cards.values()), ledger, now, skipped))


def _named_by_path(cards: Sequence[Card]) -> list[Card]:
    in_file = Counter(card.path for card in cards)

    def named(card: Card) -> str:
        stem = str(PurePosixPath(card.path).with_suffix(""))
        return as_text(
            stem
            if in_file[card.path] == 1 or card.where.endswith(card.path)
            else f"{stem}/{card.record['id']}"
        )

    return [card._replace(record=card.record | {"id": named(card)}) for card in cards]


def _by_id(cards: Sequence[Card], id_from: str) -> dict[str, dict[str, Any]]:
    places = defaultdict(list)
    for card in cards:
        places[card.record["id"]].append(card)
    if repeats := {card_id: its for card_id, its in places.items() if len(its) > 1}:
        named = [
            f'"{card_id}" is in {listing([card.where for card in its])}' for card_id, its in repeats.items()
        ]
        in_one_file = any(len({card.path for card in its}) < len(its) for its in repeats.values())
        raise FileError(
            f"Nothing was imported, because ids repeat: {'; '.join(named[:10])}.",
            f"Change one{_way_out(cards, id_from, in_one_file=in_one_file)}.",
        )
    return {card.record["id"]: card.record for card in cards}


def _way_out(cards: Sequence[Card], id_from: str, *, in_one_file: bool) -> str:
    if id_from == "path" and not any(card.where.endswith(tuple("0123456789")) for card in cards):
        return ", or import their common folder"
    if not in_one_file:
        return ", or use --id-from path to name cards by their files"
    for key in ("slug", "name", "title", "url"):
        if len({as_text(card.record.get(key)) for card in cards} - {""}) == len(cards):
            return f", or use --id-from {key} to name cards by their {key} as it is written"
    return ""


def _census(
    cards: Sequence[dict[str, Any]], ledger: Ledger, now: datetime, skipped: list[str]
) -> census.Census:
    by_default = [card for card in cards if not card.get("status") and "status" not in ledger.fields]
    default = {} if "status" in ledger.fields else {"status": census.DEFAULT_STATUS}
    as_stored = (
        default
        | {key: value for key, value in card.items() if value}
        | ({hiding.NOT_YET: ""} if publish_dates.waits_until(card, now, UTC, ledger.date_order) else {})
        for card in cards
    )
    return census.take(as_stored, ledger, len(by_default), skipped)
