"""Lets a search find cards by their status and summary, and sorts numbers in titles by their value."""

import re

import sqlalchemy as sa
from alembic import context, op

revision = "0012"
down_revision = "0011"

CARDS = sa.table(
    "cards",
    *map(sa.column, ("id", "title", "summary", "search", "sort_key")),
    sa.column("watched", sa.JSON),
)


def upgrade() -> None:
    op.add_column("cards", sa.Column("sort_key", sa.Text, nullable=False, server_default=sa.text("''")))
    main_field = (context.config.attributes.get("ledger") or {"watch": ["status"]})["watch"][0]
    rows = [
        {
            "card_id": card.id,
            "search": f"{card.search} {card.watched.get(main_field) or ''} {card.summary}".strip().casefold(),
            "sort_key": re.sub("[0-9]+", lambda number: number[0].zfill(12), card.title.strip().casefold()),
        }
        for card in op.get_bind().execute(sa.select(CARDS))
    ]
    if rows:
        op.get_bind().execute(CARDS.update().where(CARDS.c.id == sa.bindparam("card_id")), rows)
