"""Which of a database's tables may hold cards, and the query that would read each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, inspect

from notifier.cards.proposal.usual_names import LIKELY, hiding_flags
from notifier.cards.records import publish_dates
from notifier.cards.sources import sql_source
from notifier.config.settings import DEFAULT_HIDDEN, Ledger

_PEOPLE = {"password", "password_hash", "email"}
# A query that left these out would make a scheduled or expired card public.
_DATES_THAT_HIDE = {*publish_dates.KEYS, publish_dates.EXPIRY}


@dataclass(frozen=True)
class Candidate:
    """A table that may hold cards, with the settings that would read it."""

    table: str
    columns: list[str]
    query: str
    hidden: dict[str, list[str]]
    has_status: bool


def likely_tables(url: str, folder: Path) -> list[Candidate]:
    """Returns the tables of a database that have something like an id and a title, likeliest first."""
    with sql_source.connect(Ledger(url=url, query="select 1"), folder) as connection:
        schema, scored = inspect(connection), []
        for table in [*schema.get_table_names(), *schema.get_view_names()]:
            columns = [column["name"] for column in schema.get_columns(table)]
            chosen = _choose(table, columns, schema.get_pk_constraint(table)["constrained_columns"])
            if {"id", "title"} <= chosen.keys():
                candidate = _candidate(connection, table=table, columns=columns, chosen=chosen)
                scored.append((-_score(columns, chosen), table, candidate))
    return [candidate for *_, candidate in sorted(scored)]


def _score(columns: Sequence[str], chosen: dict[str, str]) -> int:
    score = len(chosen)
    if "status" in chosen:
        score += 3
    if _PEOPLE.intersection(columns):
        score -= 5
    return score


def _choose(table: str, columns: Sequence[str], primary_key: Sequence[str]) -> dict[str, str]:
    """Returns the table's column for each of ours that it seems to have."""
    by_name = {column.lower(): column for column in columns}
    singular = table.lower().removesuffix("s")
    chosen = {}
    if len(primary_key) == 1:
        chosen["id"] = primary_key[0]
    for ours, usual in LIKELY.items():
        names = [*usual, *(f"{singular}_{name}" for name in usual)]
        if ours in ("title", "status"):
            names += [name for name in by_name if name.endswith(f"_{ours}")]
        present = [by_name[name] for name in names if name in by_name]
        if present:
            chosen[ours] = present[0]
    return chosen


def _candidate(
    connection: Connection, *, table: str, columns: list[str], chosen: dict[str, str]
) -> Candidate:
    quote = connection.dialect.identifier_preparer.quote
    flags = hiding_flags(columns)
    picks = []
    for ours, theirs in chosen.items():
        if theirs == ours:
            picks.append(quote(theirs))
        else:
            picks.append(f"{quote(theirs)} as {ours}")
    if "status" not in chosen:  # a card can still be announced when it appears
        picks.append("'published' as status")
    picks += [quote(name) for name in flags]
    picks += [quote(name) for name in columns if name.lower() in _DATES_THAT_HIDE]
    query = f"select {', '.join(picks)} from {quote(table)}"
    for name in columns:
        if name.lower() == "deleted_at":
            query += f" where {quote(name)} is null"
    # A `hidden` setting replaces the default, so it must repeat the default's words for a draft.
    hidden = {"status": DEFAULT_HIDDEN["status"]}
    hidden |= {name.lower(): [value] for name, value in flags.items()}
    return Candidate(table=table, columns=columns, query=query, hidden=hidden, has_status="status" in chosen)
