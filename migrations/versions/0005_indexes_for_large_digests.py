"""Lets a page read the first items of a large digest, and count its hidden ones, without reading the rest."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_index("ix_items_place", "items", ["digest_id", "position"])
    op.drop_index("ix_items_digest_id", "items")
    where = sa.text("NOT public")
    op.create_index("ix_cards_hidden", "cards", ["id"], sqlite_where=where, postgresql_where=where)
