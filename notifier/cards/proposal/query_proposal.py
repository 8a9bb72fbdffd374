"""Which of a database's tables may hold cards, and the query that would read each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection, inspect

from notifier.cards.proposal.usual_names import LIKELY, hiding_flags
from notifier.cards.sources import sql_source
from notifier.config.settings import Ledger

_PEOPLE = {"password", "password_hash", "email"}


@dataclass(frozen=True)
class Candidate:
    """A table that may hold cards, with the settings that would read it."""

    table: str
    columns: list[str]
    query: str
    hidden: dict[str, list[str]]
    has_status: bool


def likely_tables(url: str, folder: Path) -> list[Candidate]:
    """The tables of a database that have something like an id and a title, likeliest first."""
    with sql_source.connect(Ledger(url=url, query="select 1"), folder) as connection:
        schema, scored = inspect(connection), []
        for table in [*schema.get_table_names(), *schema.get_view_names()]:
            columns = [column["name"] for column in schema.get_columns(table)]
            chosen = _choose(table, columns, schema.get_pk_constraint(table)["constrained_columns"])
            if {"id", "title"} <= chosen.keys():
                score = len(chosen) + 3 * ("status" in chosen) - 5 * bool(_PEOPLE.intersection(columns))
                scored.append((-score, table, _candidate(connection, table, columns, chosen)))
    return [candidate for *_, candidate in sorted(scored)]


def _choose(table: str, columns: Sequence[str], primary_key: Sequence[str]) -> dict[str, str]:
    by_name = {column.lower(): column for column in columns}
    chosen = {"id": primary_key[0]} if len(primary_key) == 1 else {}
    for ours, names in LIKELY.items():
        prefixed = (f"{table.lower().removesuffix('s')}_{name}" for name in names)
        suffixed = (name for name in by_name if ours in ("title", "status") and name.endswith(f"_{ours}"))
        if found := next((by_name[name] for name in (*names, *prefixed, *suffixed) if name in by_name), None):
            chosen[ours] = found
    return chosen


def _candidate(connection: Connection, table: str, columns: list[str], chosen: dict[str, str]) -> Candidate:
    quote = connection.dialect.identifier_preparer.quote
    flags = hiding_flags(columns)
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
