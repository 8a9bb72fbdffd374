"""Looking at a ledger without storing anything: which table it may be, and what a scan would see."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Connection, inspect

from notifier.config.settings import Ledger
from notifier.ledger import sources
from notifier.ledger.snapshot import Snapshot, advance
from notifier.ledger.sources import sql
from notifier.site import Site

# Our column, then the names that it goes by in other people's tables, likeliest first.
_LIKELY = {
    "id": ("slug", "id", "uuid", "key", "code"),
    "title": ("title", "name", "label", "heading"),
    "status": ("status", "state", "stage", "verdict", "lifecycle", "phase", "maturity", "confidence"),
    "summary": ("summary", "blurb", "excerpt", "description", "tagline", "abstract"),
    "url": ("url", "link", "permalink", "href", "homepage"),
    "topic": ("topics", "topic", "category", "area", "tags", "section"),
    "reason": ("reason", "status_reason", "change_note"),
}
# Flags that keep a row from the public, by the value that does so.
_HIDING = {
    "true": re.compile(r"(?:is_?)?(?:draft|hidden|private|deleted|unlisted)"),
    "false": re.compile(r"(?:is_?)?(?:published|public|visible|listed)"),
}
_PEOPLE = {"password", "password_hash", "email"}


@dataclass(frozen=True)
class Candidate:
    """A table that may hold cards, with the settings that would read it."""

    table: str
    columns: list[str]
    query: str
    hidden: dict[str, list[str]]
    has_status: bool


@dataclass(frozen=True)
class InspectedCard:
    """One card as a scan would see it."""

    id: str
    title: str
    public: bool
    values: dict[str, str | None]
    topics: list[str]
    url: str


@dataclass(frozen=True)
class Inspection:
    """What a scan of the whole ledger would see."""

    rows: int
    public: int
    hidden: int
    skipped: list[str]
    # Watched field -> its commonest values among public cards, with their counts.
    values: dict[str, dict[str, int]]
    without_link: int
    without_summary: int
    cards: list[InspectedCard]


def likely_tables(url: str, folder: Path) -> list[Candidate]:
    """The tables of a database that have something like an id and a title, likeliest first."""
    with sql.connect(Ledger(url=url, query="select 1"), folder) as connection:
        schema, scored = inspect(connection), []
        for table in [*schema.get_table_names(), *schema.get_view_names()]:
            columns = [column["name"] for column in schema.get_columns(table)]
            chosen = _choose(table, columns, schema.get_pk_constraint(table)["constrained_columns"])
            if {"id", "title"} <= chosen.keys():
                score = len(chosen) + 3 * ("status" in chosen) - 5 * bool(_PEOPLE.intersection(columns))
                scored.append((-score, table, _candidate(connection, table, columns, chosen)))
    return [candidate for *_, candidate in sorted(scored)]


def inspect_ledger(site: Site, most: int) -> Inspection:
    """Reads the configured ledger as a scan would, and stores nothing. It lists the first `most` cards."""
    reading = sources.read(site)
    ledger, difference, now = reading.ledger, reading.compare({}), datetime.now(UTC)
    cards = [advance(Snapshot(key), row, ledger, now, quiet=True) for key, row in difference.changed.items()]
    public = [card for card in cards if card.public]
    return Inspection(
        rows=len(reading.rows),
        public=len(public),
        hidden=len(cards) - len(public),
        skipped=difference.skipped,
        values={
            name: dict(
                Counter(
                    ledger.value_label(name, card.watched[name] or "(blank)") for card in public
                ).most_common(12)
            )
            for name in ledger.watch
        },
        without_link=sum(not card.url for card in public),
        without_summary=sum(not card.summary for card in public),
        cards=[
            InspectedCard(card.id, card.title, card.public, card.watched, card.topics, card.url)
            for card in cards[:most]
        ],
    )


def _choose(table: str, columns: Sequence[str], primary_key: Sequence[str]) -> dict[str, str]:
    by_name = {column.lower(): column for column in columns}
    chosen = {"id": primary_key[0]} if len(primary_key) == 1 else {}
    for ours, names in _LIKELY.items():
        prefixed = (f"{table.lower().removesuffix('s')}_{name}" for name in names)
        suffixed = (name for name in by_name if ours in ("title", "status") and name.endswith(f"_{ours}"))
        if found := next((by_name[name] for name in (*names, *prefixed, *suffixed) if name in by_name), None):
            chosen[ours] = found
    return chosen


def _candidate(connection: Connection, table: str, columns: list[str], chosen: dict[str, str]) -> Candidate:
    quote = connection.dialect.identifier_preparer.quote
    flags = {
        name: value
        for name in columns
        for value, pattern in _HIDING.items()
        if pattern.fullmatch(name.lower())
    }
    picks = [
        quote(theirs) if theirs == ours else f"{quote(theirs)} as {ours}" for ours, theirs in chosen.items()
    ]
    # Without a status, a card can still be announced when it appears.
    picks += ["'published' as status"] * ("status" not in chosen) + [quote(name) for name in flags]
    query = f"select {', '.join(picks)} from {quote(table)}" + " where deleted_at is null" * (
        "deleted_at" in columns
    )
    hidden = {"status": ["draft"], **{name.lower(): [value] for name, value in flags.items()}}
    return Candidate(table, columns, query, hidden, "status" in chosen)
